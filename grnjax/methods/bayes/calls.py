"""What to stand behind: edges, and groups of regulators of which one acts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from grnjax.data.draws import Draws

LARGEST_GROUP = 4
LEAST_MEMBER = 0.1
LEAST_LIKENESS = 0.7


def call_edges(
    probability: Float[np.ndarray, "regulator target"], false_share: float
) -> Bool[np.ndarray, "regulator target"]:
    """The most edges whose expected share of false ones is at most `false_share`.

    Sure edges would pay for any number of hopeless ones, so each must also be likely by itself.
    """
    ranked = -np.sort(-probability[probability > min(0.5, 1 - false_share)].astype(float))
    affordable = np.cumsum(1 - ranked) <= false_share * np.arange(1, len(ranked) + 1)
    # Equal probabilities are called together or not at all.
    cuts = ranked[affordable & (np.diff(ranked, append=-1) < 0)]
    return probability >= cuts[-1] if len(cuts) else np.zeros(probability.shape, bool)


def call_groups(
    probability: Float[np.ndarray, "regulator target"],
    called: Bool[np.ndarray, "regulator target"],
    draws: Draws,
    course: Float[np.ndarray, "point regulator"],
    names: tuple[Sequence[str], Sequence[str]],
    false_share: float,
) -> pd.DataFrame:
    """Regulators that look alike and take turns in the draws, so that nearly every draw has one."""
    course = course - course.mean(0)
    course /= np.maximum(np.linalg.norm(course, axis=0), 1e-12)
    undecided = (probability >= LEAST_MEMBER) & ~called
    rows = []
    for target in np.flatnonzero(probability.sum(0, where=undecided) >= 1 - false_share):
        candidates = np.flatnonzero(undecided[:, target])
        candidates = candidates[np.argsort(-probability[candidates, target], kind="stable")]
        active = (draws.regulators[:, target] == candidates[:, None, None]).any(2)
        alike = np.abs(course[:, candidates].T @ course[:, candidates]) >= LEAST_LIKENESS
        for members, joint in _covers(active, alike, 1 - false_share):
            regulators = " or ".join(names[0][int(row)] for row in candidates[members])
            rows.append((regulators, names[1][int(target)], joint))
    table = pd.DataFrame(rows, columns=pd.Index(["regulators", "target", "probability"]))
    return table.sort_values("probability", ascending=False, kind="stable", ignore_index=True)


def _covers(
    active: Bool[np.ndarray, "candidate draw"],
    alike: Bool[np.ndarray, "candidate candidate"],
    enough: float,
) -> list[tuple[list[int], float]]:
    """Grow a group from each candidate in turn, by the one that fills most of the other draws."""
    free, groups = np.ones(len(active), bool), []
    for first in range(len(active)):
        members, covered = [first], active[first]
        while free[first] and len(members) < LARGEST_GROUP:
            gains = (active & ~covered).mean(1) * free * alike[members].all(0)
            if gains.max() < LEAST_MEMBER / 2:
                break
            members.append(int(gains.argmax()))
            covered = covered | active[members[-1]]
            # Unless they take turns, enough doubtful regulators would cover the draws by chance.
            if active[members].sum() > 1.25 * covered.sum():
                break
            # One more draw that lacks them all, since the best of many groups is lucky.
            if (joint := covered.sum() / (len(covered) + 1)) >= enough:
                groups.append((members, joint))
                free[members] = False
    return groups
