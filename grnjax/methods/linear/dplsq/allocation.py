"""Sharing out two counts among independent items, by dynamic programming."""

import numpy as np
from jaxtyping import Float, Int


def allocate(
    losses: Float[np.ndarray, "item first second"], totals: tuple[int | None, int | None]
) -> Int[np.ndarray, "item 2"]:
    """One cell of each item's table, such that the sum of the losses is least.

    The cells' two indices add up to `totals` over the items. A total of None is free. Some choice
    with a finite loss must exist.
    """
    cells = np.array(list(np.ndindex(losses.shape[1:])))
    moves = cells * [total is not None for total in totals]
    place = np.array([total or 0 for total in totals])
    rows, columns = place + 1
    least = np.full((rows, columns), np.inf)
    least[0, 0] = 0
    choices = np.zeros((len(losses), rows, columns), np.min_scalar_type(len(cells)))
    for table, choice in zip(losses, choices, strict=True):
        before, least = least, np.full_like(least, np.inf)
        for number, (loss, (a, b)) in enumerate(zip(table.ravel(), moves, strict=True)):
            if a < rows and b < columns and loss < np.inf:
                reached = before[: rows - a, : columns - b] + loss
                better = reached < least[a:, b:]
                least[a:, b:][better], choice[a:, b:][better] = reached[better], number
    chosen = []
    for choice in choices[::-1]:
        chosen.append(choice[*place])
        place = place - moves[chosen[-1]]
    return cells[chosen[::-1]]
