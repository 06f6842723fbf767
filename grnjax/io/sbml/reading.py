"""An SBML file as a model."""

import math
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from grnjax.errors import InputError, listing, require
from grnjax.io.sbml.document import library, read_document, role
from grnjax.io.sbml.rates import Rate, rates
from grnjax.io.sbml.symbols import Symbols, changed_by, stoichiometry
from grnjax.models.pilot import piloted
from grnjax.models.program import inputs_of
from grnjax.models.reactions import ReactionModel


def read_sbml(path: Path) -> ReactionModel:
    document = read_document(path)
    try:
        model = _model(Symbols(document.getModel(), path), document.toSBML())
    except RecursionError:
        raise InputError(
            f"{path} has a function that calls itself, or formulas that nest hundreds deep. "
            "Simplify them."
        ) from None
    start = model.initial_state(model.start)
    with np.errstate(all="ignore"):
        checks = {"initial value": start, "rate at the start": model.host_field()(0.0, start)}
    for what, values in checks.items():
        wrong = [name for name, x in zip(model.states, values, strict=True) if not np.isfinite(x)]
        require(
            not wrong,
            f"{path}: the {what} of {listing(wrong)} is not a finite number. Look for a division "
            "by 0, or a piecewise in which no case applies.",
        )
    return piloted(model)


def _model(symbols: Symbols, source: str) -> ReactionModel:
    build, elements = symbols.build, symbols.elements
    species = [one.getId() for one in symbols.model.getListOfSpecies()]
    ruled = [name for name in elements if name in symbols.rules and name not in species]
    values = {name: symbols.value(name) for name in (*species, *ruled)}
    changes = {symbols.state_name(name): rate for name, rate in rates(symbols).items()}
    hidden = {name for name in species if role(elements[name]) == "hidden"}
    shown = [n for n in values if n not in hidden and (n in species or not symbols.is_assigned(n))]
    genes = [symbols.state_name(name) for name in shown if not symbols.is_assigned(name)]
    require(genes, f"{symbols.path} has no species and no rate rule, so nothing to simulate.")
    states = [symbols.state_name(name) for name in values if not symbols.is_assigned(name)]
    variables: Any = tuple(
        (name, 1.0, symbols.starts[name], *changes.get(name, Rate(build.zero, None)))
        for name in dict.fromkeys((*genes, *states, *symbols.starts))
    )
    readouts = {
        symbols.label(name): node
        for name, node in values.items()
        if build.nodes[node][0] != "state"
        and (name in species or build.states(node) or inputs_of(build.nodes, [node], "time"))
    }
    nodes = [
        ("number", math.nan) if node[0] == "dose" and node[1] in symbols.fixed else node
        for node in build.nodes
    ]
    return ReactionModel(
        parameters={
            name: value if name in symbols.constants else np.array(value)
            for name, value in sorted(symbols.parameters.items())
        },
        nodes=tuple(nodes),
        variables=variables,
        readouts=tuple(readouts.items()),
        columns=tuple(map(symbols.label, shown)),
        aliases=_aliases(symbols, values),
        equations=_equations(symbols),
        source=source,
        genes=tuple(genes),
        stimuli=tuple(symbols.label(n) for n, one in elements.items() if role(one) == "stimulus"),
    )


def _aliases(symbols: Symbols, variables: dict[str, int]) -> tuple[tuple[str, str], ...]:
    """Every id, and each name that only one element bears, with what the model calls it."""
    elements = {n: one for n, one in symbols.elements.items() if one.getElementName() != "reaction"}
    own = {n: symbols.state_name(n) if n in variables else symbols.label(n) for n in elements}
    bearers = Counter(one.getName() for one in elements.values())
    names = {one.getName(): own[n] for n, one in elements.items() if bearers[one.getName()] == 1}
    return tuple((other, name) for other, name in (names | own).items() if other not in ("", name))


def _equations(symbols: Symbols) -> tuple[str, ...]:
    model, settings = symbols.model, library().L3ParserSettings()
    settings.setParseUnits(False)

    def text(math: Any) -> str:
        return library().formulaToL3StringWithSettings(math, settings)

    lines = [
        f"{one.getId()} = {text(one.getMath())}" for one in model.getListOfFunctionDefinitions()
    ]
    for reaction in model.getListOfReactions():
        left, right = (
            " + ".join(
                f"{stoichiometry(one):g} {one.getSpecies()}".removeprefix("1 ")
                for one, sign in changed_by(reaction)
                if sign == side
            )
            for side in (-1, 1)
        )
        rate = text(reaction.getKineticLaw().getMath())
        lines.append(f"{reaction.getId()}: {f'{left} -> {right}'.strip()}; {rate}")
    for name, rule in symbols.rules.items():
        lines.append(f"{f'd {name}/dt' if rule.isRate() else name} = {text(rule.getMath())}")
    lines += [f"{name}(0) = {text(one.getMath())}" for name, one in symbols.assignments.items()]
    return tuple(lines)
