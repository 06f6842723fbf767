"""How structures are compared: by their misfit, plus a price for each leaf.

Both are on the scale of minus twice a log probability, as in the Bayesian information criterion.
"""

import numpy as np
from jaxtyping import Bool, Float

from grnjax.methods.s_system.system import Leaves, System

ORDER_SPREAD = 1.5
RATE_SPREAD = 1.5
"""The standard deviations of the weak normal priors on kinetic orders and on log rates."""


def leaf_prices(system: System, points: int) -> Float[np.ndarray, "gene 2 regulator"]:
    """What a leaf must gain in fit. It pays for its order, and for the choice of its regulator.

    Degradation by a gene's own level is expected. Regulated degradation is rarer than regulated
    production, and a gene in its own production is hard to tell from its decay.
    """
    choices = np.maximum(system.allowed.sum(1), 1)[:, None, None]
    itself = np.eye(system.size, dtype=bool)
    unusual = np.stack([itself, ~itself], axis=1)
    price = np.log(points) + 2 * np.log(choices) + 3.0 * unusual
    return np.where(system.self_degradation, 1.0, price)


def independent_share(residuals: Float[np.ndarray, "... time"]) -> float:
    """The share of standardised residuals that count as independent, from their autocorrelation.

    The misfit of a wrong model is smooth. Counted in full, it would pay for many false leaves.
    """
    lagged = np.sum(residuals[..., 1:] * residuals[..., :-1]) / max(np.count_nonzero(residuals), 1)
    return float(np.clip((1 - lagged) / (1 + abs(lagged)), 0.15, 1))


def edges_of(leaves: Leaves, system: System) -> Bool[np.ndarray, "*batch gene regulator"]:
    """The pairs that have a leaf in either term. A gene's own decay is no edge."""
    return np.logical_or.reduce(leaves & ~system.self_degradation, axis=-2)


def edge_scores(
    criteria: Float[np.ndarray, "candidate #gene"],
    edges: Bool[np.ndarray, "candidate gene regulator"],
    effects: Float[np.ndarray, "candidate gene regulator"],
) -> tuple[Float[np.ndarray, "gene regulator"], Float[np.ndarray, "gene regulator"]]:
    """Each edge's score, and its effect in the best candidate that has it.

    The score compares the best candidates with and without the edge. It is 1/2 when they tie, and
    tends to 1 or 0 as one of them wins.
    """
    having = np.where(edges, criteria[..., None], np.inf)
    lacking = np.where(edges, np.inf, criteria[..., None])
    lead = np.minimum(lacking.min(0), 1e12) - np.minimum(having.min(0), 1e12)
    effect = np.take_along_axis(np.where(edges, effects, 0), having.argmin(0)[None], 0)[0]
    return 0.5 + 0.5 * lead / (np.abs(lead) + 10), effect
