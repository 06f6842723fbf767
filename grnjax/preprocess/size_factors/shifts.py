"""Shifts of whole samples, as unequal library sizes or TPM cause.

Dividing by a median would erase real responses from a small panel. A size differs from biology in
that it moves all genes alike, even those that are quiet in a series. A library size is also rough
in time, while one that comes from expressing levels as shares of a total is smooth.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from grnjax.preprocess.alone import Alone, Samples
from grnjax.preprocess.noise import Square, smooth
from grnjax.preprocess.points import Points

RESPONSES = np.array([0, 3, 15, 75, 300])
"""The variance of a gene's smooth course in one series, in measurement variances."""
COMMON_RESPONSES = np.array([0, 0.003, 0.01, 0.03, 0.1, 0.5])
"""That of a smooth course that all genes share, on the log scale."""
JUMP = 0.3
"""The share of a response that may come within the first interval."""
SPREADS = np.geomspace(0.01, 2, 24)
ROUNDS = 6
LEAST_SPREAD, LEAST_EVIDENCE, LEAST_GENES = 0.08, 10.0, 8


class _Course(NamedTuple):
    """A series, and the laws that a gene may follow in it for a measurement variance of 1.

    Attributes:
        response: the covariance of a smooth course that starts at 0.
        drift: that of one which starts anywhere.
        sampling: that of a point's mean, if each sample has variance 1.
    """

    points: Int[np.ndarray, " point"]
    response: Square
    drift: Square
    sampling: Square
    precisions: Float[np.ndarray, "law point point"]
    volumes: Float[np.ndarray, " law"]

    @classmethod
    def of(cls, points: Points, series: int) -> "_Course":
        rows = np.flatnonzero(points.series == series)
        rank, sampling = points.rank[rows], np.diag(1 / points.replicates[rows])
        free = smooth(rank / np.clip(len(rows) / 8, 1, 2.5))
        response = free - np.outer(free[0], free[0]) + JUMP * np.outer(rank > 0, rank > 0)
        quiet = sampling + np.exp(-np.abs(rank[:, None] - rank) / 2)
        laws = [
            quiet + size * shape
            for shape in (response, response + np.outer(free[0], free[0]))
            for size in RESPONSES
        ]
        return cls(
            rows, response, free, sampling, np.linalg.inv(laws), np.linalg.slogdet(laws)[1] / 2
        )


class _Shift(NamedTuple):
    """How far all genes moved together along one series, and the covariance of that estimate."""

    value: Float[np.ndarray, " point"]
    error: Square

    def split(self, technical: Square, biological: Square) -> tuple[np.ndarray, np.ndarray]:
        """For each spread: the evidence, and the part of the shift that is technical."""
        sizes = SPREADS[:, None, None, None] ** 2 * technical
        total = self.error + sizes + COMMON_RESPONSES[:, None, None] * biological
        weighted = np.linalg.solve(total, self.value[:, None])
        evidence = -(weighted[..., 0] @ self.value + np.linalg.slogdet(total)[1]) / 2
        parts = _softmax(evidence.T).T[..., None] * (sizes @ weighted)[..., 0]
        return np.logaddexp.reduce(evidence, 1), parts.sum(1)


def log_sizes_of_shifts(logs: Samples, alone: Alone) -> Float[np.ndarray, " sample"]:
    """The log size of each sample: 0 unless sizes clearly differ."""
    sizes = np.zeros(len(logs))
    if logs.shape[1] >= LEAST_GENES:
        points = alone.grid.points
        courses = [_Course.of(points, series) for series in range(points.series[-1] + 1)]
        for rough in (True, False):
            sizes += _shift(logs - sizes[:, None], alone, courses, rough)
    return sizes


def _shift(
    logs: Samples, alone: Alone, courses: list[_Course], rough: bool
) -> Float[np.ndarray, " sample"] | float:
    """The part that is rough in time, or the part that is smooth."""
    points = alone.grid.points
    plain = np.ma.masked_invalid(logs).mean(1).filled(0)[:, None]
    lone, sizes = alone.fit(logs - plain), points.mean(plain)
    between = points.deviations(plain)[:, 0]
    means, deviations = lone.filled + sizes, points.deviations(logs - plain) + between[:, None]
    kinds = [(c.sampling, c.response) if rough else (c.drift, 0 * c.drift) for c in courses]
    # A steady state may truly shift most genes, so it cannot show that sizes differ.
    telling = points.timed[points.first] | (not points.timed.any())
    repeats = points.replicates.sum() - len(points)
    variance, basal = lone.variance, lone.filled[points.first].mean(0)
    shares = np.ones(2 * len(RESPONSES))
    for _ in range(ROUNDS):
        trust = 1 / np.maximum(variance, 0.2 * np.median(variance))
        excess = means - sizes - basal
        shifts, counts, squares, pull, stiffness = zip(
            *(_weigh(c, excess[c.points], sizes[c.points, 0], trust, shares) for c in courses),
            strict=True,
        )
        scatter = ((deviations - between[:, None]) ** 2).sum(0)
        variance = (sum(squares) + scatter) / (len(points) + repeats) + 1e-12
        shares, basal = 1 + np.sum(counts, 0), basal + sum(pull) / sum(stiffness)

        splits = [shift.split(*kind) for shift, kind in zip(shifts, kinds, strict=True)]
        between, total = deviations @ trust / trust.sum(), SPREADS**2 + 1 / trust.sum()
        evidence = np.array([split[0] for split in splits])[telling].sum(0)
        evidence -= rough * (between @ between / total + repeats * np.log(total)) / 2
        best = evidence.argmax()
        if SPREADS[best] < LEAST_SPREAD or evidence[best] - evidence[0] < LEAST_EVIDENCE:
            return 0.0
        sizes = np.concatenate([split[1][best] for split in splits])[:, None]
        between *= rough * SPREADS[best] ** 2 / total[best]
    sizes = points.spread(sizes)[:, 0] + between
    # A smooth shift could more easily be biology, so more genes must follow it.
    exempt, least = (0.25, 0.7) if rough else (0.1, 0.6)
    return sizes if np.quantile(_following(sizes, logs, points), exempt) > least else 0.0


def _following(
    sizes: Float[np.ndarray, " sample"], logs: Samples, points: Points
) -> Float[np.ndarray, " gene"]:
    """The share of a shift's jumps that each gene makes. Biology is uneven in that."""
    values = np.c_[sizes, logs]
    steps = np.diff(points.mean(values), axis=0)[~points.first[1:] | (not points.timed.any())]
    jumps = np.vstack([np.nan_to_num(steps), points.deviations(values)])
    products = jumps[:, 0] @ jumps
    return products[1:] / products[0]


def _weigh(
    course: _Course,
    excess: Float[np.ndarray, "point gene"],
    sizes: Float[np.ndarray, " point"],
    trust: Float[np.ndarray, " gene"],
    shares: Float[np.ndarray, " law"],
) -> tuple[_Shift, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Find how quiet each gene is in a series, and pool the genes accordingly.

    Also gives the genes that follow each law and, for each gene, its sum of squares and the slope
    and curvature of its log likelihood in its basal level.
    """
    weighted = course.precisions @ excess
    squares = (weighted * excess).sum(1)
    follows = _softmax((np.log(shares) - course.volumes)[:, None] - squares * trust / 2)
    pull = np.einsum("lg,lpg->pg", follows, weighted)
    error = np.linalg.inv(np.tensordot(follows @ trust, course.precisions, 1))
    shift = _Shift(sizes + error @ (pull @ trust), error)
    stiffness = course.precisions.sum((1, 2)) @ follows
    return shift, follows.sum(1), (follows * squares).sum(0), pull.sum(0), stiffness


def _softmax(logs: Float[np.ndarray, "option case"]) -> Float[np.ndarray, "option case"]:
    weights = np.exp(logs - logs.max(0))
    return weights / weights.sum(0)
