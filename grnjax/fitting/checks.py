"""How well a fitted model predicts, and what to warn of."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from grnjax.errors import listing
from grnjax.fitting import training
from grnjax.fitting.constraints import contradicted
from grnjax.fitting.courses import Rows
from grnjax.fitting.plan import Plan
from grnjax.fitting.setup import Estimate, Setup
from grnjax.fitting.training import Used
from grnjax.models.units import Units

STIMULI = "unreported_stimuli"
_FOLDS = 16
# A forecast is of use if it leaves less than this share of the mean's squared error.
_USEFUL = 0.95
# A held-out series is forecast from the end of its stimulus, if this share of it comes later.
_LEAST_AFTER = 0.25


def _forecasts(
    genes: tuple[str, ...], setup: Setup, blind: Estimate, held: Used, given: Used
) -> tuple[Rows, Rows]:
    """The runs of a model that was not trained on the `held` rows, and follows those `given`.

    In the first, all genes run on their own. In the second each does, while the others follow
    their measurements, so that an error spoils only its own gene.
    """
    gain = np.where(given[:, None], 1, blind.gain * ~held[:, None])
    free = training.run(setup, blind._replace(gain=gain), np.ones_like(held))
    # A run for each gene would cost too much, so a few share one. Names decide which.
    fold, guided = np.argsort(np.argsort(genes)) % _FOLDS, np.empty_like(free)
    for own in fold == np.unique(fold)[:, None]:
        others = blind._replace(gain=np.where(own, gain, training.GAINS[-1]))
        guided[:, own] = training.run(setup, others, np.ones_like(held))[:, own]
    return free, guided


def _stimulated(setup: Setup, estimate: Estimate, held: Used) -> Used:
    """The rows of held-out series that no model could foresee, as an unknown stimulus acted."""
    courses, ends, rows = setup.courses, estimate.stimuli.ends, np.zeros_like(held)
    early = (ends > 0) & (ends <= (1 - _LEAST_AFTER) * courses.times.argmax(0))
    under = np.arange(len(courses.times))[:, None] <= ends
    courses.by_series(rows)[:] = under & early & courses.by_series(held)[0]
    return rows


def error_table(
    genes: tuple[str, ...],
    setup: Setup,
    estimate: Estimate,
    unbroken: Rows,
    blind: Estimate | None,
    units: Units,
    held: Used,
) -> pd.DataFrame:
    """Each gene's root mean square errors over the series, in the user's units."""
    courses, to_user, given = setup.courses, units.to_user, _stimulated(setup, estimate, held)
    scored, unseen = courses.counts > 0, (held & ~given)[:, None]
    scored[: courses.times.shape[1]] = scored[courses.timed :] = False

    def error(predicted: Any, rows: Any) -> np.ndarray:
        wrong = np.nan_to_num(to_user(predicted) - to_user(courses.levels), nan=np.inf)
        return np.sqrt(np.where(scored & rows, wrong**2, 0).sum(0) / (scored & rows).sum(0))

    free, guided = _forecasts(genes, setup, blind, held, given) if blind else (unbroken, unbroken)
    table = pd.DataFrame(
        {
            "gene": genes,
            "error": error(unbroken, True),
            "held_out_error": error(free, unseen),
            "guided_error": error(guided, unseen),
            "baseline_error": error(courses.mean(courses.counts * ~held[:, None]), unseen),
            "size": np.ptp(to_user(np.outer([0.5, 1], courses.size)), axis=0) * 2,
        }
    )
    return table.loc[~courses.follows()].reset_index(drop=True)


def stimulus_table(
    genes: Sequence[str], series: Sequence[str], setup: Setup, estimate: Estimate, units: Units
) -> pd.DataFrame:
    """A row for each gene on which a series' stimulus may act, the surest first."""
    found, times = estimate.stimuli, setup.courses.times
    lanes, targets = pairs = np.nonzero(found.chance)
    table = pd.DataFrame(
        {
            "series": np.array(series, object)[lanes],
            "until": times[found.ends[lanes], lanes] * units.time,
            "gene": np.array(genes, object)[targets],
            "effect": (found.effect * units.scale)[pairs],
            "probability": found.chance[pairs],
        }
    )
    return table.iloc[np.lexsort((-found.chance[pairs], lanes))].reset_index(drop=True)


def about_edges(plan: Plan, setup: Setup, estimate: Estimate) -> Iterator[str]:
    """Warnings about the edges of a built-in kind."""
    wiring, genes = plan.wirings[0], plan.genes
    if wiring is not None and not wiring.prior_scale[: len(genes)].any():
        yield (
            "The fitted model has no edge, so no gene answers to any other, and a knockout seems "
            "to have no effect. Give a lower threshold, or known edges."
        )
    if wiring is not None and wiring.known_signs is not None:
        pairs = contradicted(setup.prior, setup.unknowns(estimate).model, wiring.known_signs)
        if len(pairs):
            yield (
                "The fitted model keeps the known signs of "
                f"{listing([f'{genes[i]} -> {genes[j]}' for i, j in pairs])}, but the data do not "
                "support them, so they are weak. Trust their direction, not their size."
            )


def doubts(table: pd.DataFrame, converged: bool) -> Iterator[str]:
    """Warnings about the fitted model."""
    if not converged:
        yield "The fitted model was still improving when training stopped. Allow more rounds."
    tested = table.loc[table["baseline_error"] > 1e-6 * table["size"]]
    shares = tested[["held_out_error", "guided_error"]].div(tested["baseline_error"], axis=0) ** 2
    if (table[["error", "held_out_error"]].max(axis=1) > 1e3 * table["size"]).any():
        yield (
            "The fitted model blows up when it runs through the series. The hill and vohradsky "
            "models cannot."
        )
    # The cap keeps one gene whose mean happens to fit from deciding for all.
    elif shares.clip(upper=2).mean().min() > _USEFUL:
        yield (
            "The fitted model predicts the held-out data hardly better than each gene's mean, even "
            "given the regulators' measured levels. Unmeasured causes, wrong edges or too few "
            "data can cause this. Treat its simulations as hypotheses."
        )
