"""What the default method's draws say about a perturbation."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from grnjax.data.draws import Draws
from grnjax.data.network import Network
from grnjax.errors import InputError
from grnjax.preprocess.scatter import is_positive

_SATURATION = 4.0  # standard deviations, beyond which a regulator's further change does little
_HOPS = 3
_USUAL_EFFECT = 0.5
_LEAST_RIVALRY = 0.4  # weaker correlations are mostly the noise of a few dozen draws


def has_draws(network: Network) -> bool:

    return isinstance(network.details, Draws)


def draws_of(network: Network) -> Draws:
    if not has_draws(network):
        name = network.made_by.name or "this network's method"
        raise InputError(
            f"Planning an experiment needs a posterior, which {name} does not give. "
            "Infer the network with the default method, bayes."
        )
    return network.details


class Push(NamedTuple):
    """What perturbing each regulator does to the regulator itself.

    Attributes:
        shift: its change, in standard deviations of its levels so far.
        untested: the share of that change which lies outside the levels seen so far.
    """

    shift: Float[np.ndarray, " regulator"]
    untested: Float[np.ndarray, " regulator"]

    @classmethod
    def of(cls, network: Network, factor: float) -> "Push":
        data = network.data
        levels = data.levels[:, data.index(network.regulators)]
        if not is_positive(data):
            levels = 2 ** (levels - np.fmax.reduce(levels))
        # Sorting puts the gaps last; NumPy's own nanquantile loops over the genes.
        ordered, seen = np.nan_to_num(np.sort(levels, axis=0)), (~np.isnan(levels)).sum(axis=0)
        ranks = np.rint(np.outer([0.03, 0.5, 0.97], np.maximum(seen - 1, 0))).astype(int)
        low, usual, high = np.take_along_axis(ordered, ranks, axis=0)
        spread = np.ma.masked_invalid(levels).std(axis=0).filled(0)
        goal = factor * usual
        change = np.where(usual > 0, goal - usual, 1)
        shift = _saturated(change / np.maximum(spread, 1e-3 * np.abs(change)))
        return cls(shift * (usual > 0), (goal - np.clip(goal, low, high)) / change)


def cascade(
    network: Network, pinned: Float[np.ndarray, "strain regulator"]
) -> Float[np.ndarray, "strain regulator"]:
    """Every regulator's expected shift in strains where some are `pinned` to a non-zero one."""
    draws, count = draws_of(network), len(network.regulators)
    rows = {name: row for row, name in enumerate(network.regulators)}
    as_regulator = np.array([rows.get(name, -1) for name in network.targets])
    held = (draws.regulators >= 0) & (as_regulator >= 0)[:, None]
    pairs = draws.regulators[held].astype(int) * count + as_regulator[np.nonzero(held)[1]]
    pairs, of_entry = np.unique(pairs, return_inverse=True)
    effects = np.bincount(of_entry, draws.effects[held], len(pairs)) / len(held)
    causes, followers = np.divmod(pairs, count)
    shifts = pinned
    for _ in range(_HOPS):
        passed_on = np.array(
            [np.bincount(followers, row[causes] * effects, count) for row in shifts]
        )
        shifts = np.where(pinned != 0, pinned, _saturated(passed_on))
    return shifts


def sensitivity(network: Network) -> Float[np.ndarray, " target"]:
    """How far a typical edge moves each target per unit of shift, in units of its noise."""
    draws = draws_of(network)
    effects = draws.effects[draws.effects != 0]
    typical = np.sqrt(np.mean(effects**2)) if len(effects) else _USUAL_EFFECT
    return typical / np.maximum(draws.noise.mean(axis=0), 0.05)


def rivals(
    network: Network, regulator: int
) -> tuple[Int[np.ndarray, " pair"], Int[np.ndarray, " pair"], Float[np.ndarray, " pair"]]:
    """The edges that stand in for the regulator's own in the draws.

    Each is given by its regulator, its target, and the share of its doubt that goes with that of
    the regulator's edge to the same target.
    """
    held, count = draws_of(network).regulators, len(network.regulators)
    own = (held == regulator).any(axis=2)
    share = own.mean(axis=0)
    draw, target, slot = np.nonzero((held >= 0) & ((share > 0) & (share < 1))[:, None])
    pairs, of_entry = np.unique(target * count + held[draw, target, slot], return_inverse=True)
    theirs = np.bincount(of_entry, minlength=len(pairs)) / len(held)
    both = np.bincount(of_entry, own[draw, target], len(pairs)) / len(held)
    target, other = np.divmod(pairs, count)
    ours = share[target]
    spread = np.sqrt(ours * (1 - ours) * theirs * (1 - theirs))
    correlation = (both - ours * theirs) / np.maximum(spread, 1e-9)
    kept = correlation < -_LEAST_RIVALRY
    return other[kept], target[kept], correlation[kept] ** 2


def _saturated(shift: np.ndarray) -> np.ndarray:
    return _SATURATION * np.tanh(shift / _SATURATION)
