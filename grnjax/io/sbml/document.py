"""An SBML file as libSBML reads it, refused by name if it needs what we cannot simulate."""

import warnings
from pathlib import Path
from typing import Any

from grnjax.errors import InputError, import_extra, listing, require

# Our exports mark genes, hidden states, stimuli and constants with an annotation of this name.
NAMESPACE = "urn:grnjax"
REMEDY = "Simulate it with libRoadRunner or COPASI, or remove that from the file."

_DRAWINGS = ("layout", "render", "groups", "l3v2extendedmath")
# libSBML's numbers for faults in the XML declaration, annotations, notes, units and SBO terms.
_HARMLESS = (
    *(1001, 1002, 1003, 10101, 10307, 10308, 10309, 10311, 20421),
    *range(10401, 10405),
    *range(10801, 10806),
)
# Its numbers for attributes that are missing, and for empty lists, which have natural defaults.
_LAX = (20203, 20517, 20623, 20706, 21103, 21110, 21116, 21123)


def library() -> Any:
    return import_extra("libsbml", "sbml", "Reading SBML")


def read_document(path: Path) -> Any:
    libsbml = library()
    document = libsbml.readSBMLFromFile(str(path))
    errors = [document.getError(number) for number in range(document.getNumErrors())]
    _refuse_packages(document, path)
    for error in errors:
        serious = error.getSeverity() >= libsbml.LIBSBML_SEV_ERROR
        if not serious or error.getPackage() in _DRAWINGS or error.getErrorId() in _HARMLESS:
            continue
        detail = " ".join(error.getMessage().strip().splitlines()[-1].split()).rstrip(".")
        empty = error.getErrorId() in (20203, 21103, 21123)
        require(
            error.getErrorId() in _LAX and (empty or "missing" in detail),
            f"{path}, line {error.getLine()}: this is not valid SBML ({detail}). Mend that, or "
            "export the model again.",
        )
    model = document.getModel()
    require(model is not None, f"{path} holds no SBML model. Check the path.")
    _refuse_constructs(model, path)
    if model.getNumConstraints():
        warnings.warn(f"{path}: the model's constraints are not checked.", stacklevel=2)
    return document


def role(element: Any) -> str:
    """What our own export says that this element is, or nothing."""
    annotation = element.getAnnotation()
    for number in range(annotation.getNumChildren() if annotation else 0):
        if (child := annotation.getChild(number)).getURI() == NAMESPACE:
            return child.getAttrValue("role")
    return ""


def _refuse_packages(document: Any, path: Path) -> None:
    plugins = map(document.getPlugin, range(document.getNumPlugins()))
    names = [plugin.getPackageName() for plugin in plugins]
    for uri in map(document.getUnknownPackageURI, range(document.getNumUnknownPackages())):
        if document.getPackageRequired(uri):
            names.append(uri)
    # A package that is not required leaves the equations alone. A flux balance has none.
    used = [
        name
        for name in names
        if name not in _DRAWINGS and (name == "fbc" or document.getPackageRequired(name))
    ]
    require(
        not used,
        f"{path} uses the SBML package {listing(used)}, which grnjax does not support. Export the "
        "model as plain SBML with kinetic laws, flattened if it has submodels.",
    )


def _refuse_constructs(model: Any, path: Path) -> None:
    found = {
        "events": list(model.getListOfEvents()),
        "algebraic rules": [rule for rule in model.getListOfRules() if rule.isAlgebraic()],
        "fast reactions": [r for r in model.getListOfReactions() if r.isSetFast() and r.getFast()],
    }
    places = [
        f"{name} ({listing(' '.join([e.getId(), f'on line {e.getLine()}']).strip() for e in of)})"
        for name, of in found.items()
        if of
    ]
    if places:
        raise InputError(
            f"{path} has {' and '.join(places)}, which grnjax does not support. {REMEDY}"
        )
