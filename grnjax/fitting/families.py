"""Each built-in model's first guess and prior on a set of edges."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import equinox as eqx
import jax
import numpy as np
from jaxtyping import Float, Int

from grnjax.fitting.courses import Courses
from grnjax.models.base import AbstractModel
from grnjax.models.hill import Hill
from grnjax.models.linear import Linear
from grnjax.models.s_system import SSystem
from grnjax.models.vohradsky import Vohradsky
from grnjax.models.weighted import AbstractWeightedSum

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
# A prior that is centred on a method's estimate of an effect is this much narrower.
_INFORMED = 0.3
_LARGEST_ELASTICITY = 3.0


class Wiring(NamedTuple):
    """The edges of a model. The rows are the genes, then the stimuli.

    Attributes:
        prior_scale: scales the prior's width for each edge; 0 for a pair that is none.
        signs: +1, -1, or 0 if unknown.
        effects: if the method gives them, the expected lasting change in the target per change in
            the regulator, both in standard deviations. It has no rows for stimuli.
    """

    prior_scale: Matrix
    signs: Matrix
    effects: Float[np.ndarray, "gene gene"] | None = None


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


def first_guess(
    kind: Kind, wiring: Wiring, courses: Courses, edges: int, decay: float, strength: float
) -> Prior:
    """A model that rests at the data's mean. Hill is padded to `edges`, so that shapes recur.

    Its edges have the wiring's effects there, or else their signs times `strength`.
    """
    prior_scale, signs, effects = wiring
    genes, mask = prior_scale.shape[1], prior_scale > 0
    stimuli = [f"u{number}" for number in range(len(prior_scale) - genes)]
    mean = np.maximum(courses.mean(), 0.02)
    doses = np.ones((1, 0)) if not stimuli else np.abs(np.asarray(courses.conditions.stimuli))
    doses = np.where(doses.max(0) > 0, doses.max(0), 1)
    usual = np.concatenate([mean, doses / 2])[:, None]
    reach = np.concatenate([np.ones(genes), doses])[:, None]
    own, response, width = (
        np.eye(*prior_scale.shape),
        np.zeros(prior_scale.shape),
        prior_scale.astype(float),
    )
    if effects is not None:
        spread = courses.spread()
        response[:genes] = effects * spread / np.where(spread > 1e-9, spread, np.inf)[:, None]
        width[:genes] *= _INFORMED
        strength = 0
    elasticity = np.clip(response * usual / mean, -_LARGEST_ELASTICITY, _LARGEST_ELASTICITY)
    match kind:
        case "hill" | "hill-protein":
            padded = mask.copy()
            padded.flat[np.flatnonzero(~mask)[: edges - mask.sum()]] = True
            fold = np.exp(2 * elasticity + 0.5 * strength * signs * prior_scale)
            rate = decay * mean / ((1 + fold) / 2).prod(0)
            lag = 2 * decay if kind == "hill-protein" else None
            threshold = np.broadcast_to(usual, mask.shape)
            model = Hill(fold, threshold, 2, rate, decay, lag, stimuli=stimuli, mask=padded)
            spreads = {
                "log_fold": _LOG_FOLD * width[padded],
                "log_threshold": 0.7 * mask[padded],
                "log_cooperativity": 0.3 * mask[padded],
                "log_rate": 4,
                "log_decay": _LOG_DECAY,
                "log_protein_decay": 0.5,
            }
        case "vohradsky":
            share = np.minimum(mean / _CEILING, 0.9)
            weight = elasticity / usual / (1 - share) + strength * signs * prior_scale / reach
            bias = np.log(share / (1 - share)) - (weight * usual).sum(0)
            model = Vohradsky(weight, bias, _CEILING * decay, decay, stimuli=stimuli, mask=mask)
            spreads = {
                "free_weight": _WEIGHT * width / reach,
                "bias": 5,
                "log_max_rate": _LOG_CEILING,
                "log_decay": _LOG_DECAY,
            }
        case "s-system":
            masks, rate = (mask, mask | (own > 0)), decay * mean / (usual**elasticity).prod(0)
            model = SSystem(rate, elasticity, decay, own, stimuli=stimuli, mask=masks)
            spreads = {
                "log_alpha": 3,
                "free_g": width / reach,
                "log_beta": 1.5,
                "free_h": 0.3 * np.maximum(width, own) / reach,
            }
        case "linear":
            weight = decay * (response - own)
            rest = -courses.mean() @ weight[:genes]
            model = Linear(weight, rest, stimuli=stimuli, mask=mask | (own > 0))
            spreads = {"free_weight": decay * np.maximum(width, 0.4 * own) / reach, "bias": 2}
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
        if name in spreads and isinstance(model, AbstractWeightedSum | SSystem):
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
