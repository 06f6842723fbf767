"""A value that changes at set times, as an SBML formula."""

from collections.abc import Mapping
from typing import NamedTuple


class Steps(NamedTuple):
    """`values[0]` from time 0 until `times[0]`, then `values[1]`, and so on."""

    times: tuple[float, ...]
    values: tuple[float, ...]

    @classmethod
    def of(cls, changes: Mapping[float, float], resting: float) -> "Steps":
        times, values = [], [resting]
        for time, value in sorted(changes.items()):
            if time <= 0:
                values[0] = value
            elif value != values[-1]:
                times.append(time)
                values.append(value)
        return cls(tuple(times), tuple(values))

    @property
    def peak(self) -> float:
        return max(self.values, key=abs)

    def formula(self, peak: str) -> str:
        """The steps as shares of the parameter `peak`, which a user can still set."""
        *shares, last = (value / self.peak for value in self.values)
        cases = (f"{share!r}, time < {t!r}" for share, t in zip(shares, self.times, strict=True))
        return f"{peak} * piecewise({', '.join(cases)}, {last!r})"
