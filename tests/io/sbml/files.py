"""Small SBML files, and libRoadRunner's runs of them."""

import numpy as np
import pytest

libsbml = pytest.importorskip("libsbml")
roadrunner = pytest.importorskip("roadrunner")

_NAMESPACES = {
    (2, 4): "http://www.sbml.org/sbml/level2/version4",
    (3, 1): "http://www.sbml.org/sbml/level3/version1/core",
    (3, 2): "http://www.sbml.org/sbml/level3/version2/core",
}
_FLAGS = {"hasOnlySubstanceUnits": "false", "boundaryCondition": "false", "constant": "false"}


def math(formula):
    text = libsbml.writeMathMLToString(libsbml.parseL3Formula(formula))
    return text[text.index("<math") :]


def tag(kind, inside="", /, **attributes):
    spelt = "".join(f' {key}="{value}"' for key, value in attributes.items())
    return f"<{kind}{spelt}>{inside}</{kind}>"


def listed(kind, parts):
    return tag(f"listOf{kind}", "\n".join(parts)) if parts else ""


def sbml(
    species=None,
    reactions=(),
    parameters=None,
    rules=None,
    *,
    starts=None,
    functions=None,
    sizes=None,
    level=(3, 2),
    extra="",
    header="",
    model=None,
):
    """A rule for `X'` is a rate rule, and a reaction is ("2 A + B -> C", law, local parameters)."""
    rules, new = rules or {}, level[0] == 3
    ruled = {name.rstrip("'") for name in rules}

    def constant(name):
        return str(name not in ruled).lower()

    def reference(term):
        *count, name = term.split()
        if count and not count[0][0].isdigit():
            if new:
                return tag(
                    "speciesReference", species=name, id=count[0], constant=constant(count[0])
                )
            return tag("speciesReference", tag("stoichiometryMath", math(count[0])), species=name)
        fixed = {"constant": "true"} if new else {}
        return tag("speciesReference", species=name, stoichiometry=(count or [1])[0], **fixed)

    def reaction(number, scheme, law, local=None):
        sides = [[reference(t) for t in s.split("+") if t.strip()] for s in scheme.split("->")]
        kind = "localParameter" if new else "parameter"
        own = [tag(kind, id=name, value=value) for name, value in (local or {}).items()]
        law = tag("kineticLaw", math(law) + listed("LocalParameters" if new else "Parameters", own))
        inside = listed("Reactants", sides[0]) + listed("Products", sides[1]) + law
        slow = {"fast": "false"} if level == (3, 1) else {}
        return tag("reaction", inside, id=f"R{number}", reversible="true", **slow)

    def one_species(name, given):
        given = given if isinstance(given, dict) else {"initialConcentration": given}
        return tag("species", **{"id": name, "compartment": "cell"} | _FLAGS | given)

    def rule(name, formula):
        kind = "rateRule" if name.endswith("'") else "assignmentRule"
        return tag(kind, math(formula), variable=name.rstrip("'"))

    parts = {
        "FunctionDefinitions": [
            tag("functionDefinition", math(f), id=name) for name, f in (functions or {}).items()
        ],
        "Compartments": [
            tag("compartment", id=name, size=size, spatialDimensions=3, constant=constant(name))
            for name, size in (sizes or {"cell": 1}).items()
        ],
        "Species": [one_species(*one) for one in (species or {}).items()],
        "Parameters": [
            tag(
                "parameter", id=name, constant=constant(name), **({} if x is None else {"value": x})
            )
            for name, x in (parameters or {}).items()
        ],
        "InitialAssignments": [
            tag("initialAssignment", math(f), symbol=name) for name, f in (starts or {}).items()
        ],
        "Rules": [rule(*one) for one in rules.items()],
        "Reactions": [reaction(number, *one) for number, one in enumerate(reactions)],
    }
    inside = "\n".join(listed(*part) for part in parts.items()) + extra
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<sbml xmlns="{_NAMESPACES[level]}" '
        f'level="{level[0]}" version="{level[1]}" {header}>\n'
        f"{tag('model', inside, id='m', **model or {})}</sbml>"
    )


def saved(folder, text):
    path = folder / "model.xml"
    path.write_text(text, encoding="utf-8")
    return path


def reference(path, times, names, amounts=(), **values):
    """Each species as the file's formulas see it: a concentration, or else an amount."""
    document = libsbml.readSBMLFromFile(str(path))
    species = document.getModel().getListOfSpecies()
    dissolved = {one.getId() for one in species if not one.getHasOnlySubstanceUnits()}
    dissolved -= {*amounts}
    runner = roadrunner.RoadRunner(str(path))
    runner.integrator.relative_tolerance, runner.integrator.absolute_tolerance = 1e-12, 1e-14
    runner.integrator.maximum_num_steps = 10**6
    for name, value in values.items():
        runner[name] = value
    selections = [f"[{name}]" if name in dissolved else name for name in names]
    return np.array(runner.simulate(times=list(times), selections=selections))
