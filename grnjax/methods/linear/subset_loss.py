"""What a search over subsets minimises."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from jaxtyping import Float, Int

from grnjax.methods.linear.subset_fits import Regression

# An error below this share of the empty subset's is a perfect fit, up to rounding.
_PERFECT = 1e-10


@dataclass(frozen=True, eq=False)
class Loss:
    """The loss of a subset with p coefficients and the squared error E, fitted to N rows.

        "squares"       E
        "bic"           N ln(E / E0) + p ln N
        "extended-bic"  (N - p) ln(E / E0) + p ln N + 2 ln C(candidates, added) + price * edits

    E0 is the error of the empty subset. The extended form pays for the number of subsets that were
    tried, and gives a fit no credit for the rows that its coefficients use up.

    Attributes:
        rows: N for each response.
        sizes: the size of each response's starting subset.
        candidates: how many inputs could be added to it.
        price: what each member dropped or added costs.
    """

    regression: Regression
    kind: Literal["squares", "bic", "extended-bic"]
    rows: Int[np.ndarray, " response"]
    sizes: Int[np.ndarray, " response"]
    candidates: Int[np.ndarray, " response"]
    price: float = 0.0

    @cached_property
    def _errors(self) -> tuple[Float[np.ndarray, " response"], Float[np.ndarray, " response"]]:
        """Each response's E0, and the error below which a fit counts as perfect."""
        empty = np.array([self.regression.fit((), j).error for j in range(len(self.rows))])
        rounding = 1e-13 * np.sum(self.regression.responses**2, 0) + 1e-300
        floors = np.maximum(_PERFECT * empty, rounding)
        return np.maximum(empty, floors), floors

    def __call__(self, errors: Any, responses: Any, dropped: int, added: int) -> Any:
        """The losses for `errors[..., response]`."""
        if self.kind == "squares":
            return np.maximum(errors, 0)
        (empty, floors), rows = self._errors, np.maximum(self.rows[responses], 2)
        fit = np.log(np.maximum(errors, floors[responses]) / empty[responses])
        terms = self.regression.terms(self.sizes[responses] - dropped + added)
        if self.kind == "bic":
            return rows * fit + terms * np.log(rows)
        choices = self.candidates[responses]
        tried = sum(np.log(np.maximum(choices - k, 1) / (k + 1)) for k in range(added))
        penalty = terms * np.log(rows) + 2 * tried + self.price * (dropped + added)
        return np.maximum(rows - terms, 1e-3) * fit + penalty

    def of(self, subset: Sequence[int], start: Sequence[int], response: int) -> float:
        """The loss of one subset."""
        changes = len({*start} - {*subset}), len({*subset} - {*start})
        return float(self(self.regression.fit(subset, response).error, response, *changes))

    def t_values(self, subset: Sequence[int], response: int) -> Float[np.ndarray, " input"]:
        """The size of each input's t statistic, in a fit that holds it and the subset."""
        regression, floor = self.regression, self._errors[1][response]
        within = regression.errors_with_each(subset, response)
        without = np.full_like(within, regression.fit(subset, response).error)
        for member in subset:
            without[member] = regression.fit([m for m in subset if m != member], response).error
        spare = max(self.rows[response] - regression.terms(len(subset)), 1)
        ratios = np.maximum(without, floor) / np.maximum(within, floor)
        return np.sqrt(spare * np.maximum(ratios - 1, 0))
