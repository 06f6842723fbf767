"""Each built-in model's first guess and prior on a set of edges, and its way back to user units."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import equinox as eqx
import jax
import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from grnjax.data.expression import Expression
from grnjax.methods.fit.courses import Courses, mean_step, typical_size
from grnjax.models.base import AbstractModel
from grnjax.models.hill import Hill
from grnjax.models.linear import Linear
from grnjax.models.s_system import SSystem
from grnjax.models.units import Units
from grnjax.models.vohradsky import Vohradsky

Kind = Literal["hill", "hill-protein", "vohradsky", "s-system", "linear"]
Matrix = Float[np.ndarray, "regulator gene"]

# Parameters whose prior is centred on their own mean over the genes.
_POOLED = ("log_decay", "log_protein_decay", "log_beta")
# A rate is believed in relation to its decay, as their ratio is a level that the data show.
_LEADERS = {"log_max_rate": "log_decay", "log_rate": "log_decay"}
# The priors' standard deviations, in units in which levels reach about 1.
_WEIGHT, _LOG_FOLD, _LOG_CEILING, _LOG_DECAY = 4.0, 1.5, 0.3, 0.7
# A gene's highest possible level is taken to lie a little above its highest measured ones.
_CEILING = 1.1


class Wiring(NamedTuple):
    """The edges of a model. The rows are the genes, then the stimuli.

    Attributes:
        belief: scales the prior's width for each edge; 0 for a pair that is none.
        signs: +1, -1, or 0 if unknown.
    """

    belief: Matrix
    signs: Matrix


class Prior(NamedTuple):
    """Independent normal distributions about a model's parameters.

    Attributes:
        spread: for each float entry of `model`. An entry with none is not trained.
        owner: the gene whose equation each entry is in, or -1.
        pool: entries with the same positive number share a centre, which is learnt.
        leader: an entry that this one moves with, or -1. Only their difference has the `spread`.
    """

    model: AbstractModel
    spread: Float[np.ndarray, " entry"]
    owner: Int[np.ndarray, " entry"]
    pool: Int[np.ndarray, " entry"]
    leader: Int[np.ndarray, " entry"]


def working_units(data: Expression, kind: Kind) -> Units:
    """Units in which levels reach about 1, and the mean time step is 1."""
    log2 = data.scale == "log"
    levels = Units(log2=log2).to_model(data.levels)
    frame = pd.DataFrame(levels)
    low, high = frame.min().to_numpy(), frame.max().to_numpy()
    # Noise takes a silent gene a little below zero. Centred data lie far below.
    shifted = (low < -0.2 * (high - low)) & (kind != "linear")
    offset = np.where(shifted, low - 0.2 * np.where(high > low, high - low, -low), 0)
    return Units(typical_size(levels - offset), offset, mean_step(data), log2)


def first_guess(
    kind: Kind, wiring: Wiring, courses: Courses, edges: int, decay: float, strength: float
) -> Prior:
    """A model that rests at the data's mean. Hill is padded to `edges`, so that shapes recur."""
    belief, signs = wiring
    genes, mask = belief.shape[1], belief > 0
    stimuli = [f"u{number}" for number in range(len(belief) - genes)]
    mean = np.maximum(courses.mean(), 0.02)
    doses = np.ones((1, 0)) if not stimuli else np.abs(np.asarray(courses.conditions.stimuli))
    doses = np.where(doses.max(0) > 0, doses.max(0), 1)
    usual = np.concatenate([mean, doses / 2])[:, None]
    reach = np.concatenate([np.ones(genes), doses])[:, None]
    own = np.eye(*belief.shape)
    match kind:
        case "hill" | "hill-protein":
            padded = mask.copy()
            padded.flat[np.flatnonzero(~mask)[: edges - mask.sum()]] = True
            fold = np.exp(0.5 * strength * signs * belief)
            rate = decay * mean / ((1 + fold) / 2).prod(0)
            lag = 2 * decay if kind == "hill-protein" else None
            threshold = np.broadcast_to(usual, mask.shape)
            model = Hill(fold, threshold, 2, rate, decay, lag, stimuli=stimuli, mask=padded)
            spreads = {
                "log_fold": _LOG_FOLD * belief[padded],
                "log_threshold": 0.7 * mask[padded],
                "log_cooperativity": 0.3 * mask[padded],
                "log_rate": 4,
                "log_decay": _LOG_DECAY,
                "log_protein_decay": 0.5,
            }
        case "vohradsky":
            weight = strength * signs * belief / reach
            share = np.minimum(mean / _CEILING, 0.9)
            bias = np.log(share / (1 - share)) - (weight * usual).sum(0)
            model = Vohradsky(weight, bias, _CEILING * decay, decay, stimuli=stimuli, mask=mask)
            spreads = {
                "free_weight": _WEIGHT * belief / reach,
                "bias": 5,
                "log_max_rate": _LOG_CEILING,
                "log_decay": _LOG_DECAY,
            }
        case "s-system":
            masks = mask, (mask | (own > 0))
            model = SSystem(decay * mean, 0 * own, decay, own, stimuli=stimuli, mask=masks)
            spreads = {
                "log_alpha": 3,
                "free_g": belief / reach,
                "log_beta": 1.5,
                "free_h": 0.3 * np.maximum(belief, own) / reach,
            }
        case "linear":
            rest = decay * courses.mean()
            model = Linear(-decay * own, rest, stimuli=stimuli, mask=mask | (own > 0))
            spreads = {"free_weight": decay * np.maximum(belief, 0.4 * own) / reach, "bias": 2}
    return _prior(model, spreads)


def vague_prior(model: AbstractModel) -> Prior:
    """For a user's model: each entry may move by a few times its array's typical size."""
    spreads = {
        name: 3 * np.maximum(np.abs(leaf), np.sqrt(np.mean(leaf**2)) or 1.0)
        for name, leaf in _floats(model).items()
    }
    # The size of a logarithm says nothing of how far it may move.
    spreads |= {name: 3.0 for name in spreads if name.rpartition(".")[2].startswith("log_")}
    for name, mask in (("free_weight", "mask"), ("free_g", "g_mask"), ("free_h", "h_mask")):
        if name in spreads and isinstance(model, Vohradsky | Linear | SSystem):
            spreads[name] = np.maximum(spreads[name], 1) * np.asarray(getattr(model, mask))
    prior = _prior(model, spreads)
    return prior._replace(pool=0 * prior.pool, leader=0 * prior.leader - 1)


def _floats(model: AbstractModel) -> dict[str, np.ndarray]:
    leaves = jax.tree.leaves_with_path(eqx.filter(model, eqx.is_inexact_array))
    return {jax.tree_util.keystr(path)[1:]: np.asarray(leaf, float) for path, leaf in leaves}


def _prior(model: AbstractModel, spreads: Mapping[str, Any]) -> Prior:
    floats = _floats(model)
    begins = dict(zip(floats, np.cumsum([0, *map(np.size, floats.values())]), strict=False))
    parts = [np.zeros((4, 0))]
    for name, leaf in floats.items():
        if isinstance(model, Hill) and name in ("log_fold", "log_threshold", "log_cooperativity"):
            owner = np.asarray(model.target)
        else:
            per_gene = leaf.shape[-1:] == (len(model.genes),)
            owner = np.arange(len(model.genes)) if per_gene else -1
        pool = _POOLED.index(name) + 1 if name in _POOLED else 0
        led = _LEADERS.get(name) in begins
        leader = begins[_LEADERS[name]] + np.arange(leaf.size).reshape(leaf.shape) if led else -1
        fields = spreads[name], owner, pool, leader
        parts.append(np.array([np.broadcast_to(field, leaf.shape).ravel() for field in fields]))
    spread, *labels = np.hstack(parts)
    return Prior(model, spread, *(label.astype(int) for label in labels))


def in_user_units(
    model: AbstractModel,
    mask: Bool[np.ndarray, "regulator gene"],
    units: Units,
    genes: tuple[str, ...],
    stimuli: tuple[str, ...],
) -> AbstractModel:
    """The same dynamics, with parameters that refer to the user's levels and times.

    A gene whose levels are too large or small for a solver's tolerances keeps its scale.
    """
    scale = np.array(units.scale)
    ratio = np.where((scale > 1e-3) & (scale < 1e6), scale, 1)
    rows = np.concatenate([ratio, np.ones(len(stimuli))])[:, None]
    kept = [np.unique(v) if np.ptp(v) == 0 else v for v in (scale / ratio, np.array(units.offset))]
    names: Any = {
        "genes": genes,
        "stimuli": stimuli,
        "units": Units(kept[0], kept[1], log2=units.log2),
    }
    pace = 1 / units.time
    if isinstance(model, Hill):
        lag = None if model.protein_decay is None else model.protein_decay * pace
        shape = model.fold, model.threshold * rows, model.cooperativity
        return Hill(*shape, model.rate * ratio * pace, model.decay * pace, lag, mask=mask, **names)
    if isinstance(model, Vohradsky):
        rates = model.max_rate * ratio * pace, model.decay * pace
        return Vohradsky(model.weight / rows, model.bias, *rates, mask=mask, **names)
    if isinstance(model, SSystem):
        alpha = model.alpha * ratio * pace / (rows**model.g).prod(0)
        beta = model.beta * ratio * pace / (rows**model.h).prod(0)
        return SSystem(alpha, model.g, beta, model.h, mask=(model.g_mask, model.h_mask), **names)
    assert isinstance(model, Linear)
    weight, bias = model.weight / rows * ratio * pace, model.bias * ratio * pace
    return Linear(weight, bias, mask=model.mask, **names)
