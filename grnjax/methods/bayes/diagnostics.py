"""What the user should know before trusting the edges, in plain words."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from grnjax.data.expression import Expression
from grnjax.errors import listing
from grnjax.methods.bayes.credit import Doubts
from grnjax.methods.problem import Problem
from grnjax.preprocess.levels import Levels

LEAST_SIGNAL = 0.15
"""The share of a regulator's variance that must persist from one sample to the next."""


def unassessable(
    problem: Problem, levels: Levels, shown: Bool[np.ndarray, " regulator"]
) -> pd.DataFrame:
    """The regulators whose mRNA hardly varies, but for those that have `shown` an effect."""
    data, genes = problem.data, problem.regulators
    standard = levels.standard[:, genes]
    jumps = [np.diff(standard[series.samples], axis=0) for series in data.series]
    jumps = np.ma.masked_invalid(np.vstack([standard[:0], *jumps]))
    noisy = np.zeros(len(genes), bool)
    if len(jumps):
        noisy = ((jumps**2).mean(0) / 2).filled(0) > 1 - LEAST_SIGNAL
    flat = ~levels.varying[genes]
    chosen = (flat | noisy) & ~shown
    reasons = np.where(
        flat, "its level never changes", "its level varies little more than its noise"
    )
    return pd.DataFrame(
        {"regulator": np.array(problem.regulator_names, object)[chosen], "reason": reasons[chosen]}
    )


def about_data(data: Expression, levels: Levels, drivers: int) -> Iterator[str]:
    genes = np.array(data.genes, object)
    if not any(np.ptp(series.times) for series in data.series):
        yield (
            "The data hold no time course, so only a perturbation or a list of regulators can "
            "show which way an edge points."
        )
    elif len(data.series) + len(data.steady) <= 2:
        yield (
            "With only one or two time courses, genes that respond alike are easily mistaken for "
            "each other's regulators. Expect more false calls than the probabilities imply."
        )
    if _confounded(data):
        yield (
            "The batches are confounded with the conditions or times: some share none with the "
            "rest. Differences between them were set aside, true ones included."
        )
    if levels.size_spread:
        yield (
            f"Whole samples were shifted up or down together, by about {levels.size_spread:.2g} on "
            "a log scale, as unequal library sizes do. Those shifts were removed."
        )
    if levels.outlier.any():
        yield (
            f"One value each of {listing(genes[levels.outlier.any(0)])} lies far outside the "
            "gene's range, and was treated as missing."
        )
    copied = (np.bincount(levels.twins)[levels.twins] > 1) & levels.varying
    if copied.any() and len(data.samples) > 3:
        yield (
            f"Some genes are exact copies of others: {listing(genes[copied])}. Copies share their "
            "probability as regulators, and no edge joins them."
        )
    if drivers:
        yield (
            "Most genes follow a few common patterns, which one unmeasured cause could explain. "
            "An edge needed evidence beyond those patterns."
        )


def _confounded(data: Expression) -> bool:
    """Whether some batches are linked to the others by no shared condition and time."""
    if len(set(data.batches)) < 2:
        return False
    visits = [
        (data.batches[sample], f"{series.condition or series.name} {time}")
        for series in data.series
        for sample, time in zip(series.samples, series.times, strict=True)
    ]
    visits += [(data.batches[sample], "") for sample in data.steady]
    batch, setting = (np.unique(part, return_inverse=True)[1] for part in zip(*visits, strict=True))
    table = np.zeros((batch.max() + 1, setting.max() + 1))
    table[batch, setting] = 1
    linked = np.arange(len(table)) == 0
    for _ in table:
        linked = table @ (linked @ table) > 0
    return not linked.all()


def about_result(
    probability: Float[np.ndarray, "regulator target"],
    called: Bool[np.ndarray, "regulator target"],
    silent: pd.DataFrame,
) -> Iterator[str]:
    if not called.any():
        yield (
            "These data cannot decide any single edge: the likeliest has a probability of "
            f"{probability.max():.2f}. More time points, conditions or knockouts would help."
        )
    elif called.sum() < probability.sum() / 4:
        yield (
            "These data cannot decide most edges: they point to several times the "
            f"{called.sum():,} that can be named. A missing edge is no proof of absence."
        )
    if len(silent):
        yield (
            f"Not assessable as regulators, since their mRNA varies little more than its noise: "
            f"{listing(silent['regulator'])}. They may still act through their proteins."
        )


def about_signs(edges: pd.DataFrame) -> Iterator[str]:
    if unsigned := int((edges["called"] & (edges["sign"] == "")).sum()):
        yield (
            f"{unsigned:,} of the called edges have no sign. Their targets move with the "
            "regulator's known ones, but the prior does not say whether it activates or represses "
            "those. Give signs in the prior, or after the names in the list of regulators."
        )


def about_misfit(inflation: float, crowded: float, doubts: Doubts) -> Iterator[str]:
    """`crowded` is the share of targets with no free slot."""
    untimed, confounded = doubts.degrees
    if inflation > 2:
        yield (
            "Genes move together in ways that the model does not explain. The probabilities were "
            "lowered for that, but expect more false calls than they imply."
        )
    if untimed > 0.2:
        yield (
            "Many genes that resemble each other move at the same moment, as two targets of one "
            "unmeasured cause would, so all probabilities were lowered. Denser sampling, or a list "
            "of the regulators, would help to tell cause from effect."
        )
    if confounded > 0.2:
        yield (
            "Most genes resemble others in ways that no regulator's mRNA explains. A close match "
            "may then be a shared regulator or operon, so all probabilities were lowered, to "
            "about 0.5 at most. Read the best edges as a ranked list of hypotheses. A prior "
            "network, from which regulators' activities are estimated, can decide more."
        )
    if crowded > 0.5:
        yield (
            f"{crowded:.0%} of the targets hold as many causes as max_regulators allows. Their "
            "weaker edges may stand in for causes that were not measured: trust those with a large "
            "effect, or raise max_regulators if genes here really have that many."
        )


def about_prior(weight: float) -> str:
    """`weight` is the learnt factor on the odds of a listed edge."""
    if weight < 3:
        return "The data do not bear out the prior network, so it was given little or no weight."
    return (
        f"The data agree with the prior network, so its edges began with {weight:,.0f} times the "
        "odds of others. The column data_score gives each edge's probability without the prior."
    )
