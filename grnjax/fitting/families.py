"""Each built-in model's first guess and prior on a set of edges."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from grnjax.data.aliases import ModelKind as Kind
from grnjax.fitting.courses import Courses, mean_where
from grnjax.fitting.prior import Prior
from grnjax.models.base import AbstractModel
from grnjax.models.hill import Hill
from grnjax.models.linear import Linear
from grnjax.models.s_system import SSystem
from grnjax.models.vohradsky import Vohradsky

Matrix = Float[np.ndarray, "regulator gene"]

# The priors' standard deviations, in units in which levels reach about 1.
_WEIGHT, _LOG_FOLD, _LOG_CEILING, _LOG_DECAY = 4.0, 1.5, 0.3, 0.7
# A gene's highest possible level is taken to lie a little above its highest measured ones.
_CEILING = 1.1
# A prior that is centred on a method's estimate of an effect is this much narrower.
_INFORMED, _LIKELY = 0.3, 0.8
_LARGEST_ELASTICITY = 3.0
# A gene that rests switched off does its work nearer to its mean: within this factor.
_NEAR = 3


class Wiring(NamedTuple):
    """The edges of a model. The rows are the genes, then the stimuli.

    Attributes:
        prior_scale: scales the prior's width for each edge; 0 for a pair that is none.
        signs: +1, -1, or 0 if unknown.
        effects: if the method gives them, the expected lasting change in the target per change in
            the regulator, both in standard deviations. It has no rows for stimuli.
        known_signs: those that must hold.
    """

    prior_scale: Matrix
    signs: Matrix
    effects: Float[np.ndarray, "gene gene"] | None = None
    known_signs: Matrix | None = None


def first_guess(
    kind: Kind, wiring: Wiring, courses: Courses, edges: int, decay: float, lag: float = 1.0
) -> tuple[AbstractModel, Prior]:
    """A model that rests at the data's resting state, or else their mean, and the prior about it.

    Its edges have the wiring's effects there, or else lean to their signs. A list of edges is
    padded to `edges`, so that shapes recur. A protein lasts for `lag`.
    """
    prior_scale, signs, effects, _ = wiring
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
        # A likely edge of unknown size is left as open as if no effect were known.
        informed = (effects != 0) | (prior_scale[:genes] < _LIKELY)
        width[:genes] *= np.where(informed, _INFORMED, 1)
        signs = signs * np.vstack([~informed, np.zeros((len(stimuli), genes))])
    elasticity = np.clip(response * usual / mean, -_LARGEST_ELASTICITY, _LARGEST_ELASTICITY)
    if courses.rests:
        mean = np.clip(courses.levels[-1], mean / _NEAR, mean * _NEAR)
        usual[:genes, 0] = mean
    match kind:
        case "hill" | "hill-protein":
            padded = mask.copy()
            padded.flat[np.flatnonzero(~mask)[: edges - mask.sum()]] = True
            fold = np.exp(2 * elasticity + 0.5 * signs * prior_scale)
            rate = decay * mean / ((1 + fold) / 2).prod(0)
            fading = 1 / lag if kind == "hill-protein" else None
            threshold = np.broadcast_to(usual, mask.shape)
            model = Hill(fold, threshold, 2, rate, decay, fading, stimuli=stimuli, mask=padded)
            # A gene that spans orders of magnitude needs folds to match.
            linked, known = courses.linked(courses.levels), courses.counts > 0
            span = (
                np.maximum(mean_where((linked - mean_where(linked, known)) ** 2, known), 1) ** 0.5
            )
            spreads = {
                "log_fold": _LOG_FOLD * (width * span)[padded],
                "log_threshold": 0.7 * mask[padded],
                "log_cooperativity": 0.3 * mask[padded],
                "log_rate": 4,
                "log_decay": _LOG_DECAY,
                "log_protein_decay": 0.5,
            }
        case "vohradsky":
            share = np.minimum(mean / _CEILING, 0.9)
            weight = elasticity / usual / (1 - share) + signs * prior_scale / reach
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
    return model, Prior.about(model, spreads)
