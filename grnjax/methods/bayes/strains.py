"""How far each gene moved when a regulator was knocked out, knocked down or overexpressed."""

import numpy as np
from jaxtyping import Float

from grnjax.methods.problem import Problem
from grnjax.preprocess.levels import Levels, untouched
from grnjax.preprocess.points import Points
from grnjax.preprocess.transforms import quantile

NOISE_WEIGHT = 40.0
"""How many strains the gene's measurement noise is worth, when its usual spread is estimated."""
NOISE_SCALE = 1.1


def responses(
    problem: Problem, points: Points, levels: Levels
) -> Float[np.ndarray, "regulator target"]:
    """A robust z-score, positive if the target follows the regulator. NaN without a strain."""
    data = problem.data
    sums = np.zeros((len(problem.regulators), len(problem.targets)), np.float32)
    squares = np.zeros(len(sums))
    if data.perturbation is not None:
        pushes = np.clip(points.mean(data.perturbation - 1), -1, 1)
        values = points.mean(untouched(data, levels.standard))[:, problem.targets]
        noise = NOISE_SCALE * levels.noise[problem.targets]
        resting = ~pushes.any(1) & points.first & points.timed & levels.alike
        last = np.roll(points.first, -1) & points.timed
        # Steady states are compared with each other and with the series' starts; ends with ends.
        for strains, peers in ((~points.timed, ~points.timed | resting), (last, last)):
            chosen = strains & ((pushes != 0).sum(1) == 1)
            if chosen.any() and peers.sum() > 1:
                controls = peers & ~pushes.any(1)
                z = _z_scores(values[chosen], values[peers], values[controls], noise)
                push = pushes[chosen][:, problem.regulators]
                sums += push.T @ z
                squares += (push**2).sum(0)
    return sums / np.sqrt(np.where(squares > 0, squares, np.nan), dtype=np.float32)[:, None]


def _z_scores(
    strains: Float[np.ndarray, "strain target"],
    peers: Float[np.ndarray, "peer target"],
    controls: Float[np.ndarray, "control target"],
    noise: Float[np.ndarray, " target"],
) -> Float[np.ndarray, "strain target"]:
    """Most strains leave most genes alone, but a few strains of hubs may not: so controls count
    for at least half of the reference, and the spread leans on the noise."""
    repeats = min(-(-len(strains) // max(len(controls), 1)), 4)
    centre = quantile(np.vstack([peers, *[controls] * repeats]), 0.5)
    spread = 1.4826 * quantile(np.abs(peers - centre), 0.5)
    count = len(peers) - 1
    variance = (count * spread**2 + NOISE_WEIGHT * noise**2) / (count + NOISE_WEIGHT)
    return np.nan_to_num((strains - centre) / np.sqrt(variance + 1e-4))
