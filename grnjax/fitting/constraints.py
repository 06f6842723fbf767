"""What the user knows of the parameters: the signs of edges, bounds and priors."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from grnjax.errors import InputError, require, unknown_name
from grnjax.fitting.entries import Parameter, Vector, filled, flattened, parameters
from grnjax.fitting.prior import Prior
from grnjax.models.base import AbstractModel
from grnjax.models.linear import Linear
from grnjax.models.reactions import ReactionModel

Pairs = Mapping[str, tuple[float, float]]
"""Two numbers for each key, such as `decay`, `decay[lexA]` or `weight[lexA, recA]`."""

# An edge that is known to act has at least this share of the strength that its prior expects.
_WEAKEST = 0.125
_STRENGTHS = ("free_weight", "log_fold", "free_g")


def _signed(model: AbstractModel, signs: Float[np.ndarray, "regulator gene"]) -> Parameter:
    """The entries of the edges whose signs are known, with those signs as their values."""
    arrays = parameters(model)
    _, places, regulator, gene = next(arrays[name] for name in _STRENGTHS if name in arrays)
    # A linear model cannot tell a gene's action on itself from its decay.
    known = (signs[regulator, gene] != 0) & ((regulator != gene) | (not isinstance(model, Linear)))
    return Parameter(signs[regulator, gene][known], places[known], regulator[known], gene[known])


def with_signs(
    prior: Prior, model: AbstractModel, signs: Float[np.ndarray, "regulator gene"]
) -> Prior:
    sign, places, regulator, gene = _signed(model, signs)
    lower, upper, spread = prior.lower.copy(), prior.upper.copy(), prior.spread.copy()
    least = np.where(spread[places] > 0, _WEAKEST * spread[places], -np.inf)
    lower[places[sign > 0]], upper[places[sign < 0]] = least[sign > 0], -least[sign < 0]
    if removal := parameters(model).get("free_h"):  # which could undo the sign
        spread[removal.places[regulator, gene]] = 0
    return prior._replace(lower=lower, upper=upper, spread=spread)


def contradicted(
    prior: Prior, model: AbstractModel, signs: Float[np.ndarray, "regulator gene"]
) -> Int[np.ndarray, "edge 2"]:
    """The edges that only their known sign keeps from vanishing."""
    sign, places, *ends = _signed(model, signs)
    least = _WEAKEST * prior.spread[places]
    # A bound of the user's own says nothing against the sign.
    ours = np.isclose(np.where(sign > 0, prior.lower[places], -prior.upper[places]), least)
    return np.transpose(ends)[ours & (sign * flattened(model)[places] < 1.05 * least)]


def checked(what: str, pairs: Any) -> Pairs:
    """Bounds or priors as the user wrote them, as plain numbers. A bound of None is open."""
    form = "(lowest, highest)" if what == "bounds" else "(centre, spread)"
    try:
        found = {
            str(key): (-np.inf if a is None else float(a), np.inf if b is None else float(b))
            for key, (a, b) in dict(pairs or {}).items()
        }
    except (TypeError, ValueError):
        raise InputError(f"Give {what} as {form} by parameter: {{'decay': (0.1, 2)}}.") from None
    for key, (a, b) in found.items():
        sound = a <= b if what == "bounds" else np.isfinite(a + b) and b > 0
        order = "the lowest first" if what == "bounds" else "finite, with a positive spread"
        require(sound, f"The {what} of {key} are {a:g} and {b:g}. Give {form}, {order}.")
    return found


def name_of(key: str) -> str:
    return key.partition("[")[0].strip()


def names_of(model: AbstractModel) -> dict[str, tuple[str, bool]]:
    """Each parameter's array, and whether that holds its logarithm, by the name that users know."""
    if isinstance(model, ReactionModel):
        return {path.split("'")[1]: (path, False) for path in parameters(model)}
    names = {}
    for path in parameters(model):
        prefix, name = re.fullmatch(r"(log_|free_|)(.*)", path).groups()  # pyright: ignore[reportOptionalMemberAccess]
        names[name] = path, prefix == "log_"
    return names | ({"weight": ("log_fold", False)} if "fold" in names else {})


def _chosen(model: AbstractModel, key: str) -> tuple[Int[np.ndarray, " chosen"], bool]:
    """The entries that a key names, and whether they are logarithms."""
    names, arrays = names_of(model), parameters(model)
    name, index = (key, "") if key in names else (name_of(key), key.partition("[")[2])
    if name not in names:
        raise unknown_name(f"parameter of {type(model).__name__}", name, names)
    (path, log), labels = names[name], [part.strip() for part in index.rstrip("] ").split(",")]
    (_, places, regulator, gene), nodes = arrays[path], (*model.genes, *model.stimuli)
    if not index:
        return places.ravel(), log
    if all(label.isdigit() and label not in nodes for label in labels):
        at = tuple(map(int, labels))
        chosen = places[at] if len(at) == places.ndim and np.less(at, places.shape).all() else []
    else:
        for label in labels:
            if label not in nodes:
                raise unknown_name("gene", label, nodes, most=8)
        *first, last = map(nodes.index, labels)
        chosen = places[(gene == last) & (regulator == (first or [-1])[0]) & (len(first) < 2)]
    return np.ravel(chosen).astype(int), log


def with_knowledge(
    prior: Prior,
    model: AbstractModel,
    as_returned: Callable[[AbstractModel], AbstractModel],
    bounds: Pairs,
    priors: Pairs,
    drawn: bool = False,
) -> Prior:
    """The bounds and priors refer to the parameters of `as_returned(model)`.

    Each of those must be a rising straight line in its own entry of `model`. A model that is
    `drawn` from a posterior may lack an edge that they name.
    """
    if not bounds and not priors:
        return prior
    returned, origin = as_returned(model), flattened(model)
    there = flattened(returned)
    slope = flattened(as_returned(filled(model, origin + 1))) - there

    def each(pairs: Pairs) -> Iterator[tuple[Any, ...]]:
        for key, pair in sorted(pairs.items(), key=lambda item: "[" in item[0]):
            places, log = _chosen(returned, key)
            places = places[prior.spread[places] > 0]
            require(
                len(places) or drawn,
                f"The model trains no {key}. Name a gene as decay[A], one of the model's edges as "
                "weight[A, B], or a position as rates[0].",
            )
            require(
                not log or pair[pairs is bounds] > 0, f"{key} is positive. Give a positive value."
            )
            yield places, log, pair

    def internal(value: float, places: Any, log: bool) -> Vector:
        value = (np.log(value) if value > 0 else -np.inf) if log else value
        return origin[places] + (value - there[places]) / slope[places]

    new = Prior(*(field.copy() for field in prior))
    for places, log, (centre, spread) in each(priors):
        new.centre[places] = internal(centre, places, log)
        new.spread[places] = spread / slope[places]
        new.pool[places], new.leader[places], new.doubtful[places] = 0, -1, False
    for places, log, (low, high) in each(bounds):
        low, high = internal(low, places, log), internal(high, places, log)
        # A known sign narrows the bounds, unless they exclude it.
        new.lower[places] = np.clip(prior.lower[places], low, high)
        new.upper[places] = np.clip(prior.upper[places], low, high)
    return new._replace(centre=new.centre + new.led(new.centre - prior.centre))
