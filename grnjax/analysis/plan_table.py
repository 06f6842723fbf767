"""Plans as a table, judged by every member of an ensemble."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from grnjax.analysis.plausibility import Evidence, plausibility
from grnjax.analysis.screen import bounds
from grnjax.analysis.steering import Lever, Plan, Steering
from grnjax.models.status import Status

_MOST_MOVED = 5


def plan_table(
    steerings: Sequence[Steering],
    plans: Sequence[Plan],
    names: Sequence[str],
    interval: float,
    top: int,
    evidence: Evidence | None,
) -> pd.DataFrame:
    """A row per intervention of the `top` plans. `names` has the states, then the stimuli.

    With `evidence`, plans are ranked by `plausibility`.
    """
    tried = list(dict.fromkeys([(), *plans, *((part,) for plan in plans for part in plan)]))
    levels, status = map(np.array, zip(*(one.outcomes(tried) for one in steerings), strict=True))
    squares = steerings[0].goal.gaps(levels) ** 2
    # A member that fails under a plan is counted as gaining nothing by it.
    gains = np.nan_to_num(squares[:, :1] - squares)
    whole = np.nansum(squares[:, :1], axis=-1)
    shares = gains.sum(-1) / np.where(whole > 0, whole, np.inf)
    closed = dict(zip(tried, shares.mean(0), strict=True))
    listed, scores = [plan for plan in plans if closed[plan] > 0], closed
    if evidence and listed:
        mean = np.ma.masked_invalid(levels).mean(0).filled(np.nan)
        reached = mean[[tried.index(plan) for plan in listed]]
        likely = plausibility(steerings[0], listed, mean[0], reached, evidence)
        scores = dict(zip(listed, likely, strict=True))
    listed = sorted(listed, key=lambda plan: -scores[plan])[:top]
    places = [tried.index(plan) for plan in listed]
    extras = {}
    if len(steerings) > 1:
        extras["lower"], extras["upper"] = bounds(shares[:, places], interval)
        best = shares[:, places] == shares[:, places].max(1, keepdims=True, initial=-np.inf)
        extras["wins"] = (best / best.sum(1, keepdims=True)).mean(0)
    if evidence:
        extras["score"] = [scores[plan] for plan in listed]
    rows = []
    for rank, (plan, place) in enumerate(zip(listed, places, strict=True)):
        for lever, value in sorted(plan, key=lambda part: -closed[part,]):
            gain = gains[:, tried.index(((lever, value),))].mean(0)
            order: list[int] = np.argsort(-gain, kind="stable")[:_MOST_MOVED].tolist()
            moved = ", ".join(names[gene] for gene in order if gain[gene] > 0.02 * gain.max() > 0)
            action = _action(lever, value, len(steerings[0].cell.state))
            figures = closed[plan], *(extra[rank] for extra in extras.values())
            rest = closed[(lever, value),], moved, Status(int(status[:, place].max())).text
            rows.append((names[lever.place], action, value, rank + 1, *figures, *rest))
    columns = "gene", "action", "value", "rank", "closed", *extras, "alone", "moves", "status"
    return pd.DataFrame(rows, columns=pd.Index(columns))


def _action(lever: Lever, value: float, states: int) -> str:
    if lever.place >= states:
        return "dose"
    return "overexpress" if value > 1 else "knockdown" if value else "knockout"
