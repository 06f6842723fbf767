"""An imported model as SBML again: its own file, with the values that it has now."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from jaxtyping import Float

from grnjax.errors import require
from grnjax.io.export.steps import Steps
from grnjax.io.sbml.document import library, role
from grnjax.models.reactions import ReactionModel


def updated_sbml(
    model: ReactionModel, start: Float[np.ndarray, " gene"], doses: Mapping[str, Steps]
) -> str:
    document = library().readSBMLFromString(model.source)
    written = document.getModel()
    named = [*written.getListOfCompartments(), *written.getListOfParameters()]
    named += written.getListOfSpecies()
    elements = {one.getId(): one for one in named}
    for reaction in written.getListOfReactions():
        law = reaction.getKineticLaw()
        local = map(law.getParameter, range(law.getNumParameters()))
        elements |= {f"{reaction.getId()}.{one.getId()}": one for one in local}
    for name, value in model.parameters.items():
        _set(elements[name], float(value))
    elements |= {one.getName(): one for one in named if role(one) not in ("", "constant")}
    own = model.units.to_user(model.start)
    levels = {
        g: level for g, level, old in zip(model.genes, start, own, strict=True) if level != old
    }
    for name, level in levels.items():
        # A species in a changing compartment is a state by its amount.
        element = elements.get(name) or written.getSpecies(name[len("amount(") : -1])
        written.removeInitialAssignment(element.getId())
        _set(element, float(level), amount=name not in elements)
    for name, steps in doses.items():
        _dose(written, elements[name], steps)
    return library().writeSBMLToString(document)


def _dose(written: Any, element: Any, steps: Steps) -> None:
    local = written.getElementBySId(element.getId()) != element
    require(
        not steps.times and np.isfinite(steps.values[0]),
        f"An imported model is exported with constant doses. Give {element.getId()} one number.",
    )
    if not local:
        written.removeInitialAssignment(element.getId())
        written.removeRule(element.getId())
    _set(element, steps.values[0])


def _set(element: Any, value: float, amount: bool = False) -> None:
    if element.getElementName() == "compartment":
        element.setSize(value)
    elif element.getElementName() not in ("species", "specie"):
        element.setValue(value)
    else:
        place = element.getModel().getCompartment(element.getCompartment())
        amount |= element.getHasOnlySubstanceUnits() or place.getSpatialDimensionsAsDouble() == 0
        (element.setInitialAmount if amount else element.setInitialConcentration)(value)
