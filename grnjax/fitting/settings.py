"""How a model is trained."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, get_args

from grnjax.errors import require, unknown_name
from grnjax.fitting.constraints import Pairs, checked
from grnjax.fitting.penalties import LossName


@dataclass(frozen=True, eq=False)
class Settings:
    """`grnjax.fit_network` describes each."""

    holdout: float = 0.2
    unreported_stimuli: bool = True
    loss: LossName = "robust"
    bounds: Mapping[str, Any] | None = None
    priors: Mapping[str, Any] | None = None
    tolerance: float = 2e-3
    rounds: int = 30
    optimizer: Any = "auto"
    learning_rate: float = 0.01
    updates: int = 2000
    batch: int = 16

    def __post_init__(self) -> None:
        require(0 <= self.holdout <= 0.5, f"holdout must be from 0 to 0.5, not {self.holdout}.")
        if self.loss not in get_args(LossName):
            raise unknown_name("loss", str(self.loss), get_args(LossName))
        for name in ("tolerance", "learning_rate"):
            require((value := getattr(self, name)) > 0, f"{name} must be positive, not {value}.")
        for name in ("rounds", "updates", "batch"):
            value = getattr(self, name)
            require(
                isinstance(value, Integral) and int(value) >= 1,
                f"{name} must be a whole number, 1 or more, not {value}.",
            )
        for name in ("bounds", "priors"):
            object.__setattr__(self, name, checked(name, getattr(self, name)))

    @property
    def knowledge(self) -> tuple[Pairs, Pairs]:
        return self.bounds or {}, self.priors or {}
