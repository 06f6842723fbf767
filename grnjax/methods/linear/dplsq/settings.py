"""DPLSQ's settings, apart from its steps so that the plan can read them."""

from typing import Literal

import equinox as eqx

from grnjax.errors import require


class AbstractSettings(eqx.Module):
    """The fields of `DPLSQ`, which describes them."""

    deletions: int | None = None
    additions: int | None = None
    max_deletions: int = 3
    max_additions: int | None = None
    decay: bool = True
    products: bool | None = None
    criterion: Literal["bic", "squares"] = "bic"
    trust: float = 0.9
    max_hours: float = 1.0

    def __check_init__(self) -> None:
        for name in ("deletions", "additions", "max_deletions", "max_additions"):
            value = getattr(self, name)
            whole = hasattr(value, "__index__") and value >= 0
            require(
                whole or (value is None and name != "max_deletions"),
                f"{name} must be a whole number, 0 or more, not {value!r}.",
            )
        require(
            max(self.max_deletions, self.max_additions or 0) <= 30,
            "max_deletions and max_additions must be at most 30: every such subset is tried.",
        )
        require(0 < self.trust < 1, f"trust must lie between 0 and 1, not {self.trust}.")
        require(self.max_hours > 0, f"max_hours must be positive, not {self.max_hours}.")
