"""What the user should know before trusting the edges, in plain words."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from grnjax.data.expression import Expression
from grnjax.errors import listing
from grnjax.methods.bayes.chain import Chain
from grnjax.methods.bayes.columns import WITNESS
from grnjax.methods.bayes.hierarchy import Model
from grnjax.methods.problem import Problem
from grnjax.preprocess.levels import Levels
from grnjax.preprocess.points import Points


def unassessable(
    problem: Problem, levels: Levels, shown: Bool[np.ndarray, " regulator"]
) -> pd.DataFrame:
    """The regulators whose mRNA hardly varies, but for those that have `shown` an effect."""
    data, genes = problem.data, problem.regulators
    # Noise is what neighbours in time disagree on, and so do samples of one condition and time.
    orders = [series.samples for series in data.series]
    alike: dict[tuple[str, float], list[int]] = {}
    for series in data.series:
        for sample, time in zip(series.samples, series.times, strict=True):
            alike.setdefault((series.condition, time), []).append(sample)
    noisy, standard = np.full(len(genes), len(orders) > 0), levels.standard[:, genes]
    for groups, most in ((orders, 0.85), (map(np.unique, alike.values()), 0.6)):
        jumps = np.vstack([standard[:0], *(np.diff(standard[rows], axis=0) for rows in groups)])
        if len(jumps):
            noisy &= ((np.ma.masked_invalid(jumps) ** 2).mean(0) / 2).filled(1) > most
    flat = ~levels.varying[genes]
    chosen = (flat | noisy) & ~shown
    reasons = np.where(
        flat, "its level never changes", "its level varies little more than its noise"
    )
    return pd.DataFrame(
        {"regulator": np.array(problem.regulator_names, object)[chosen], "reason": reasons[chosen]}
    )


def about_data(problem: Problem, points: Points, levels: Levels) -> Iterator[str]:
    data, regulators = problem.data, problem.regulators
    genes = np.array(data.genes, object)
    if points.first.sum() < len(data.series) + len(data.steady):
        yield (
            "The subjects of each condition follow one course, so they were taken as its "
            "replicates."
        )
    if not points.timed.any():
        yield (
            "The data hold no time course, so only a perturbation or a list of regulators can "
            "show which way an edge points."
        )
    elif points.first.sum() <= 2:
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
            "a log scale, as unequal library sizes or TPM do. Those shifts were removed."
        )
    if levels.outlier.any():
        yield (
            f"One value each of {listing(genes[levels.outlier.any(0)])} lies far outside the "
            "gene's range, and was treated as missing."
        )
    copied = (np.bincount(levels.twins)[levels.twins] > 1) & levels.varying
    copied &= np.isin(levels.twins, levels.twins[regulators])
    if copied.any() and len(data.samples) > 3:
        yield (
            f"Some genes are exact copies of others: {listing(genes[copied])}. Copies share their "
            "probability as regulators, and no edge joins them."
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


def about_fit(model: Model, chains: Sequence[Chain], error: float, belief: float) -> Iterator[str]:
    """`error` is the standard error of the likely edges, or 0 if that is small. `belief` is the
    probability that the prior network is better than a random one."""
    draws = [draw for chain in chains for draw in chain.draws]
    causes = np.array([draw.active.cause for draw in draws])
    genes = ((causes >= 0) & (model.family[causes] <= WITNESS)).sum()
    edges = sum(draw.edge.sum() for draw in draws)
    if np.mean([chain.hierarchy.inflation for chain in chains]) > 2:
        yield (
            "Genes move together in ways that the model does not explain. The probabilities were "
            "lowered for that, but expect more false calls than they imply."
        )
    if genes - edges > max(edges / 2, causes[..., 0].size / 4):
        yield (
            f"Unmeasured causes explain {1 - edges / genes:.0%} of the links between genes: such "
            "genes move at the same moment, or follow one that is no regulator. The probabilities "
            "allow for that. Denser sampling or knockouts would help to tell cause from effect."
        )
    if (crowded := (causes >= 0).all(2).mean()) > 0.5:
        yield (
            f"{crowded:.0%} of the targets hold as many causes as max_regulators allows. Their "
            "weaker edges may stand in for causes that were not measured: trust those with a large "
            "effect, or raise max_regulators if genes here really have that many."
        )
    weight = model.pairs.prior_weight(np.mean([chain.hierarchy.weight for chain in chains], 0))
    if weight is not None and (weight < 3 or belief < 0.5):
        yield "The time courses do not bear out the prior network, so they gave it little weight."
    elif weight is not None and belief < 0.95:
        yield (
            "The time courses can hardly tell the prior network from a random one, so it counts "
            f"{belief:.0%}. The column data_score gives each edge's probability without it."
        )
    elif weight is not None:
        yield (
            f"The data agree with the prior network, so its edges began with {weight:,.0f} times "
            "the odds of others. The column data_score gives each edge's probability without it."
        )
    if error:
        yield (
            f"The chains still disagree: a likely edge's probability is uncertain by {error:.2f}. "
            "Raise chains or sweeps for steadier figures."
        )
