"""A question about times or conditions, which a sample sheet answers."""

from collections.abc import Sequence

from grnjax.errors import InputError

UNKNOWN = "?"
"""Stands for a time in a sheet that is still to be filled in. An empty cell is a steady state."""


class Doubt(InputError):
    """`times` are those of the samples as far as they are known, as text."""

    def __init__(self, message: str, times: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.times = list(times)
