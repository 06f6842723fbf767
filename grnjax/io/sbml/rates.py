"""Each state's rate of change, with the factors by which perturbations act on it.

A factor multiplies the synthesis of a species: the reactions that make it and use up nothing that
their rate reads. If it has none, the factor multiplies the reactions that convert others into it,
for all that take part, so that mass is kept. What nothing makes is clamped.
"""

from collections import defaultdict
from typing import Any, NamedTuple

from grnjax.io.sbml.document import role
from grnjax.io.sbml.symbols import Symbols, changed_by, stoichiometry


class Rate(NamedTuple):
    """Nodes. `production` is None for a state that a perturbation clamps."""

    change: int
    production: int | None


class _Reaction(NamedTuple):
    """`shares` has the node of each species' change per unit of `rate`."""

    rate: int
    shares: dict[str, int]
    made: list[str]
    converts: bool


def rates(symbols: Symbols) -> dict[str, Rate]:
    """The rate of each id that reactions or a rate rule change."""
    build = symbols.build
    reactions = [_reaction(symbols, one) for one in symbols.model.getListOfReactions()]
    synthesised = {name for r in reactions if not r.converts for name in r.made}
    changes, productions = defaultdict(list), defaultdict(list)
    for rate, shares, made, converts in reactions:
        driven = [name for name in made if not (converts and name in synthesised)]
        forward = {name: _forward(symbols, rate, name) for name in driven}
        for name, share in shares.items():
            acting = driven if converts else [name] * (name in driven)
            perturbed = _perturbed(symbols, rate, forward[acting[0]], acting) if acting else rate
            changes[name].append(build("multiply", share, perturbed))
            if name in driven:
                productions[name].append(build("multiply", share, forward[name]))
    found = {
        name: Rate(build.total(terms), build.total(productions[name]) or None)
        for name, terms in changes.items()
    }
    for name, rule in symbols.rules.items():
        if rule.isRate():
            rate = symbols.formula(rule)
            made = _forward(symbols, rate, name)
            splits = made != rate and not build.is_negative(rate)
            found[name] = (
                Rate(_perturbed(symbols, rate, made, [name]), made) if splits else Rate(rate, None)
            )
    return found


def _reaction(symbols: Symbols, reaction: Any) -> _Reaction:
    build, rate = symbols.build, symbols.value(reaction.getId())
    counts, terms = defaultdict(float), defaultdict(list)
    for reference, sign in changed_by(reaction):
        if (name := reference.getSpecies()) not in symbols.reacting:
            continue
        if reference.isSetStoichiometryMath():
            count = symbols.formula(reference.getStoichiometryMath())
        elif reference.getId() in (symbols.rules | symbols.assignments):
            count = symbols.value(reference.getId())
        else:
            count = build.number(stoichiometry(reference))
        known = build.nodes[count][0] == "number"
        counts[name] += sign * (build.nodes[count][1] if known else 1)
        terms[name].append(count if sign > 0 else build("negative", count))
    shares = {name: _per_state(symbols, name, build.total(terms[name])) for name in terms}
    made = [n for n, count in counts.items() if count > 0 and role(symbols.elements[n]) != "level"]
    used = {symbols.state_name(name) for name, count in counts.items() if count < 0}
    return _Reaction(rate, shares, made, bool(used & build.states(rate)))


def _per_state(symbols: Symbols, name: str, amount: int) -> int:
    """A change in a species' amount as one in its state."""
    species, build = symbols.elements[name], symbols.build
    if factor := species.getConversionFactor() or symbols.model.getConversionFactor():
        amount = build("multiply", amount, symbols.value(symbols.element(factor, species).getId()))
    if symbols.is_amount(species) or symbols.is_diluted(name):
        return amount
    return build("divide", amount, symbols.value(species.getCompartment()))


def _forward(symbols: Symbols, rate: int, name: str) -> int:
    """A net rate without the terms that remove what it makes. Our own exports have none."""
    own = role(symbols.elements[name])
    removal = None if own else symbols.build.removal(rate, symbols.state_name(name))
    return rate if removal is None else symbols.build("add", rate, removal)


def _perturbed(symbols: Symbols, rate: int, forward: int, names: list[str]) -> int:
    build = symbols.build
    factors = (build("given", build("factor", symbols.state_name(n)), build.one) for n in names)
    factor = build.combined("multiply", factors, build.one)
    if forward == rate:
        return build("multiply", factor, rate)
    return build("add", rate, build("multiply", build("subtract", factor, build.one), forward))
