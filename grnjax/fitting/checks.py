"""How well a fitted model predicts, and what to warn of."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool

from grnjax.fitting import training
from grnjax.fitting.descent import Setup
from grnjax.fitting.shooting import Rows
from grnjax.fitting.training import Estimate
from grnjax.models.units import Units

_FOLDS = 16
# A forecast is of use if it leaves less than this share of the mean's squared error.
_USEFUL = 0.95


class Forecast(NamedTuple):
    """What a model predicts for rows that it was not trained on.

    Attributes:
        free: all genes run on their own.
        guided: each gene runs on its own, while the others follow their measurements. So an
            unreported stimulus spoils only the genes on which it acts directly.
    """

    free: Rows
    guided: Rows

    @classmethod
    def of(
        cls,
        setup: Setup,
        estimate: Estimate,
        held: Bool[np.ndarray, " row"],
        genes: tuple[str, ...],
    ) -> "Forecast":
        free = training.run(setup, estimate, ~held)
        # A run for each gene would cost too much, so a few share one. Names decide which.
        fold, guided = np.argsort(np.argsort(genes)) % _FOLDS, np.empty_like(free)
        for own in fold == np.unique(fold)[:, None]:
            gain = np.where(own, estimate.gain * ~held[:, None], training.GAINS[-1])
            levels = training.run(setup, estimate._replace(gain=gain), np.ones_like(held))
            guided[:, own] = levels[:, own]
        return cls(free, guided)


def error_table(
    genes: tuple[str, ...],
    setup: Setup,
    estimate: Estimate,
    units: Units,
    held: Bool[np.ndarray, " row"],
    forecast: Forecast | None,
) -> pd.DataFrame:
    """Each gene's root mean square errors over the series, in the user's units."""
    courses, to_user, unseen = setup.courses, units.to_user, held[:, None]
    scored = courses.counts > 0
    scored[: courses.times.shape[1]] = scored[courses.timed :] = False

    def error(predicted: Any, rows: Any) -> np.ndarray:
        wrong = np.nan_to_num(to_user(predicted) - to_user(courses.levels), nan=np.inf)
        return np.sqrt(np.where(scored & rows, wrong**2, 0).sum(0) / (scored & rows).sum(0))

    unbroken = training.run(setup, estimate, np.zeros_like(held))
    free, guided = forecast or (unbroken, unbroken)
    return pd.DataFrame(
        {
            "gene": genes,
            "error": error(unbroken, True),
            "held_out_error": error(free, unseen),
            "guided_error": error(guided, unseen),
            "baseline_error": error(courses.mean(courses.counts * ~unseen), unseen),
            "size": np.ptp(to_user(np.outer([0.5, 1], courses.size)), axis=0) * 2,
        }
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
            "given the regulators' measured levels. Unreported stimuli, wrong edges or too few "
            "data can cause this. Treat its simulations as hypotheses."
        )
