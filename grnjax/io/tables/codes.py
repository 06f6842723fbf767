"""Columns of labels as numbers, to see which go together."""

import numpy as np
import pandas as pd
from jaxtyping import Int

Codes = Int[np.ndarray, " row"]


def codes_of(*lines: list[str] | Codes) -> Codes:
    """A number for each distinct combination of cells, in the order of appearance."""
    codes = np.zeros(len(lines[0]), int)
    for line in lines:
        own = line if isinstance(line, np.ndarray) else pd.factorize(np.array(line, object))[0]
        codes = pd.factorize(codes * (own.max(initial=0) + 1) + own)[0]
    return codes


def follows(line: Codes, other: Codes) -> bool:
    """Whether `other` settles `line`."""
    return codes_of(other, line).max(initial=0) == other.max(initial=0)


def go_together(one: Codes, other: Codes) -> bool:
    """Whether each column only renames the other."""
    return follows(one, other) and follows(other, one)
