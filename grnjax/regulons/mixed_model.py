"""A moderated linear mixed model, for many features at once.

    value = cell mean + batch + donor + culture + noise

Donors and cultures are random effects. Their variances, relative to the noise's, lie on a grid of
*structures*, so that all features share a few matrices. Empirical Bayes learns from all features
how common each structure is, and a scaled inverse chi-squared prior on the noise variance. A
feature's p-value is that of an F test, averaged over the structures that its residuals allow.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.special import fdtrc, gammaln

from grnjax.preprocess.gaps import Gaps
from grnjax.regulons.comparison import Comparison, Design, null_space

DONOR_VARIANCES = (0, 0.3, 1.5, 8, 50)
CULTURE_VARIANCES = (0.3, 1.5, 8)
NOISE_SCALES = np.array([1, 5, 25])
"""Noisier classes of features keep the prior from taming those that are truly wild."""
PRIOR_FREEDOMS = np.array([0.01, 0.5, 1, 2, 3, 5, 8, 12, 20, 32])
_VAGUE = 1e-9
"""The precision of a gap that no other sample says anything about."""

Values = Float[np.ndarray, "sample feature"]
Square = Float[np.ndarray, "sample sample"]
PerFeature = Float[np.ndarray, " feature"]


class Estimates(NamedTuple):
    """NaN marks what the gaps or the design leave open.

    Attributes:
        error: the standard error of `change`, which has `freedom` degrees of freedom.
        p_value: for no change at any time.
    """

    change: Float[np.ndarray, "time feature"]
    error: Float[np.ndarray, "time feature"]
    freedom: PerFeature
    p_value: PerFeature


class _Model(NamedTuple):
    """Generalised least squares under one structure. `precision` is that of the residuals."""

    precision: Square
    volume: float

    @classmethod
    def of(cls, design: Design, covariance: Square) -> "_Model":
        contrasts = null_space(design.T)
        inner = contrasts.T @ covariance @ contrasts
        precision = contrasts @ np.linalg.solve(inner, contrasts.T)
        return cls(precision + _VAGUE * np.eye(len(design)), np.linalg.slogdet(inner)[1] / 2)


def estimate(
    values: Values,
    comparison: Comparison,
    trend: PerFeature | None = None,
    summaries: Float[np.ndarray, "summary time"] | None = None,
) -> Estimates:
    """Each feature's change at each time.

    Args:
        values: NaN marks a gap.
        trend: something, such as the mean level, with which the noise changes smoothly.
        summaries: combinations of the times, to be estimated in their place.
    """
    gaps = Gaps(missing := np.isnan(values))
    if comparison.reference.any():  # the level is then free, and `_VAGUE` must not feel it
        values = values - np.nansum(values, 0) / np.maximum((~missing).sum(0), 1)
    values = np.nan_to_num(values)
    courses = comparison.smooth
    full, null, saturated = (comparison.design(c) for c in (courses, courses[:, :0], None))
    freedom = _freedom(full, gaps, missing)
    tested = _freedom(null, gaps, missing) - freedom

    structures = _structures(comparison)
    fits = [gaps.integrate(*_Model.of(full, covariance), values)[2:] for covariance in structures]
    squares, volumes = np.moveaxis(np.array(fits), 1, 0)
    weights, variances, pooled_freedom = _moderate(squares, volumes, freedom, trend)

    contrast = comparison.contrast if summaries is None else summaries @ comparison.contrast
    contrast = np.pad(contrast, ((0, 0), (0, comparison.batches.shape[1])))
    change, second_moment = np.zeros((2, len(contrast), values.shape[1]))
    p_value = np.zeros(values.shape[1])
    for covariance, weight, variance, residual in zip(
        structures, weights, variances, squares, strict=True
    ):
        if not weight.any():
            continue
        gain = gaps.integrate(*_Model.of(null, covariance), values).squares - residual
        scale, feature = np.nonzero(weight)
        ratio = gain[feature].clip(0) / np.maximum(tested[feature], 1) / variance[scale, feature]
        tails = fdtrc(np.maximum(tested[feature], 1), pooled_freedom[feature], ratio)
        p_value += np.bincount(feature, weight[scale, feature] * tails, len(p_value))

        weighted = np.linalg.solve(covariance, saturated)
        estimator = contrast @ np.linalg.pinv(saturated.T @ weighted, 1e-10) @ weighted.T
        model = _Model.of(saturated, covariance)
        own = estimator @ (gaps.integrate(*model, values).filled if gaps.groups else values)
        spread = np.einsum("ts,ts->t", estimator @ covariance, estimator)[:, None]
        added = gaps.variances(model.precision, estimator)
        own[added > 1e-6 / _VAGUE * spread] = np.nan
        spread = spread + added
        change += weight.sum(0) * own
        second_moment += weight.sum(0) * own**2 + spread * (weight * variance).sum(0)
    error = np.sqrt(np.maximum(second_moment - change**2, 1e-300))
    known = np.where((freedom > 0).any(), 1, np.nan)
    p_value = np.where(tested > 0, p_value.clip(0, 1), np.nan)
    return Estimates(change, known * error, pooled_freedom, known * p_value)


def adjusted(p_value: PerFeature) -> PerFeature:
    """Benjamini and Hochberg's false discovery rate, among the features that were tested."""
    order = np.argsort(p_value)[: np.isfinite(p_value).sum()]
    rates = p_value[order] * len(order) / np.arange(1, len(order) + 1)
    fdr = np.full(len(p_value), np.nan)
    fdr[order] = np.minimum.accumulate(rates[::-1])[::-1]
    return fdr


def _freedom(design: Design, gaps: Gaps, missing: np.ndarray) -> PerFeature:
    """Each gap costs a degree of freedom, unless it takes a parameter with it."""
    identity = np.eye(len(design))
    lost = _VAGUE * gaps.variances(_Model.of(design, identity).precision, identity).sum(0)
    return np.round(null_space(design.T).shape[1] - missing.sum(0) + lost)


def _structures(comparison: Comparison) -> list[Square]:
    """The covariances on the grid. A culture keeps its own level, or drifts."""
    donors, arms, ranks = comparison.donors, comparison.arms, comparison.ranks
    identity = np.eye(len(donors))
    donor = (donors[:, None] == donors) & (donors >= 0)
    side_by_side = (comparison.cells @ comparison.cells.T > 0) & ~donor & (identity == 0)
    if not ((donor > identity).any() and side_by_side.any()):
        return [identity]
    culture = donor & (arms[:, None] == arms)
    drift = culture * np.exp(-np.abs(ranks[:, None] - ranks) / 2)
    shapes = [drift] if (culture == donor).all() else [drift, culture]
    cultures = [0, *(size * shape for shape in shapes for size in CULTURE_VARIANCES)]
    return [identity + size * donor + own for size in DONOR_VARIANCES for own in cultures]


def _moderate(
    squares: Float[np.ndarray, "structure feature"],
    volumes: Float[np.ndarray, "structure feature"],
    freedom: PerFeature,
    trend: PerFeature | None,
) -> tuple[Float[np.ndarray, "structure scale feature"], np.ndarray, PerFeature]:
    """The posterior of each structure and scale, its noise variance, and the degrees of freedom."""
    squares = np.maximum(squares, 1e-20)
    profile = -volumes - freedom / 2 * np.log(squares)
    weights = _mixture(profile[:, None])
    variance = np.exp((weights.sum(1) * np.log(squares)).sum(0)) / np.maximum(freedom, 1)
    typical, prior_freedom = _variance_prior(variance, freedom, trend)
    prior = prior_freedom * typical * NOISE_SCALES[:, None]
    pooled, total = squares[:, None] + prior, freedom + prior_freedom
    evidence = prior_freedom / 2 * np.log(prior) - total / 2 * np.log(pooled) - volumes[:, None]
    weights = _mixture(evidence)
    weights *= weights > 1e-5  # saves most of the work
    return weights / weights.sum((0, 1)), pooled / total, total


def _mixture(log_evidence: Float[np.ndarray, "structure scale feature"]) -> np.ndarray:
    """Each feature's posterior over the components, whose shares are learnt from all."""
    evidence = np.exp(log_evidence - log_evidence.max((0, 1)))
    some = evidence.reshape(-1, evidence.shape[2])[:, :: evidence.shape[2] // 3000 + 1]
    weights = mixture_shares(some).reshape(*evidence.shape[:2], 1) * evidence
    return weights / weights.sum((0, 1))


def mixture_shares(
    evidence: Float[np.ndarray, "component feature"],
) -> Float[np.ndarray, " component"]:
    """By expectation maximisation, with one more feature shared out evenly."""
    shares = np.ones(len(evidence))
    for _ in range(60):
        shares = shares * (evidence @ (1 / (shares @ evidence))) + 1 / len(shares)
    return shares / shares.sum()


def _variance_prior(
    variance: PerFeature, freedom: PerFeature, trend: PerFeature | None
) -> tuple[PerFeature, float]:
    """The typical variance at each feature's place on the trend, and the prior's weight."""
    usable = np.flatnonzero((freedom > 0) & (variance > 1e-18))
    if not len(usable):
        return np.full(len(variance), 1e-18), PRIOR_FREEDOMS[0]
    trend = np.zeros(len(variance)) if trend is None else trend
    order = usable[np.lexsort((variance[usable], trend[usable]))]
    bins = np.array_split(order, np.clip(len(order) // 200, 1, 20) if np.ptp(trend) else 1)
    centres = np.array([(np.median(trend[b]), np.median(np.log(variance[b]))) for b in bins])
    typical = np.exp(np.interp(trend, *centres.T))

    # The variances over the typical one follow a scaled F distribution.
    some = order[:: len(order) // 1000 + 1]
    own, ratio = freedom[some], variance[some] / typical[some]
    # The other features cannot be worth more than a small part of their own degrees of freedom.
    worth = max(freedom[usable][1:].sum() / 8, PRIOR_FREEDOMS[0])
    weight = PRIOR_FREEDOMS[PRIOR_FREEDOMS <= worth][:, None, None]  # noqa: SIM300
    scales = np.geomspace(0.3, 3, 21)
    prior = weight * scales[:, None]
    likelihood = gammaln((own + weight) / 2) - gammaln(weight / 2) + weight / 2 * np.log(prior)
    likelihood = (likelihood - (own + weight) / 2 * np.log(prior + own * ratio)).sum(2)
    best, scale = np.unravel_index(likelihood.argmax(), likelihood.shape)
    return typical * scales[scale], float(weight[best, 0, 0])
