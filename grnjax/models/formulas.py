"""Equations as infix text, in the syntax of libSBML's `parseL3Formula`."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

Number = Callable[[str, float], str]
"""Writes one parameter, given a name that is unique in the model, and its value."""


class Formula(NamedTuple):
    """One state's rate of change is `production - degradation`."""

    production: str
    degradation: str


def exact(name: str, value: float) -> str:
    return repr(float(value))


def rounded(name: str, value: float) -> str:
    return f"{value:.3g}"


def total(terms: Iterable[str]) -> str:
    """A sum, with `a + -b` written as `a - b`."""
    first, *rest = list(terms) or ["0"]
    return first + "".join(f" - {t[1:]}" if t.startswith("-") else f" + {t}" for t in rest)


def weighted_terms(
    name: str,
    weights: Iterable[tuple[int, float]],
    symbols: Sequence[str],
    target: int,
    number: Number,
) -> list[str]:
    """`weight * symbol` for each regulator of `target`, given as its position and its weight."""
    return [
        f"{number(f'{name}_{regulator + 1}_{target + 1}', weight)} * {symbols[regulator]}"
        for regulator, weight in weights
    ]
