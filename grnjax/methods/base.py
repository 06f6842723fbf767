"""The protocol that every method follows: pure steps, whose loop `grnjax.run` owns."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import fields
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar, get_args, get_origin

import equinox as eqx
import jax
import numpy as np
from jaxtyping import PRNGKeyArray

from grnjax.data.network import Network
from grnjax.errors import unknown_name
from grnjax.methods.problem import Problem

Shared = TypeVar("Shared")
State = TypeVar("State")

Evidence = Literal["steady states", "perturbations", "stimuli", "prior", "regulator signs"]


class Cost(NamedTuple):
    """A rough forecast for a whole run: seconds on one CPU core, and peak bytes."""

    seconds: float
    memory: float


class AbstractMethod(eqx.Module, Generic[Shared, State]):
    """A frozen value of settings, which turns a `Problem` into a `Network`.

    The runner calls `prepare`, then for each task `init` and `step` until `progress` is 1, then
    `finish`. All run in float64. Tasks run at the same time, perhaps on other machines, and may be
    saved and resumed between any two steps. So nothing may depend on the clock or the number of
    workers, and a state holds only arrays, keys, numbers, tuples and dataclasses.
    """

    uses: ClassVar[frozenset[Evidence]] = frozenset()
    """What the method uses besides time series. The user is told of any other that they gave."""

    gives_probabilities: ClassVar[bool] = False
    """Whether an edge's score is the probability that it is real."""

    def __check_init__(self) -> None:
        for field in fields(self):
            choices, value = get_args(field.type), getattr(self, field.name)
            if get_origin(field.type) is Literal and value not in choices:
                raise unknown_name(field.name, str(value), map(str, choices))

    def cost(self, problem: Problem) -> Cost | None:
        """A forecast from the sizes alone. Raise `InputError` for a problem that is too large."""
        return None

    @abstractmethod
    def prepare(self, problem: Problem) -> tuple[Shared, Sequence[Any]]:
        """What all tasks share, and the tasks. Raise `InputError` for data that do not suit."""

    @abstractmethod
    def init(self, shared: Shared, task: Any, key: PRNGKeyArray) -> State:
        """A task's first state, holding all that a resume needs."""

    @abstractmethod
    def step(self, shared: Shared, state: State) -> State:
        """Advance by at most a few seconds of work."""

    @abstractmethod
    def progress(self, shared: Shared, state: State) -> float:
        """The share of the task that is done: 1 when it needs no more steps."""

    @abstractmethod
    def finish(
        self, problem: Problem, shared: Shared, states: list[State]
    ) -> Network | list[State]:
        """The network, or states to run further."""


class AbstractDirectMethod(AbstractMethod[None, None]):
    """A method that is quick enough to need no steps."""

    @abstractmethod
    def solve(self, problem: Problem) -> Network:
        """The whole method."""

    def prepare(self, problem: Problem) -> tuple[None, Sequence[Any]]:
        return None, ()

    def init(self, shared: None, task: Any, key: PRNGKeyArray) -> None:
        return None

    def step(self, shared: None, state: None) -> None:
        return None

    def progress(self, shared: None, state: None) -> float:
        return 1.0

    def finish(self, problem: Problem, shared: None, states: list[None]) -> Network:
        return self.solve(problem)


def host_seed(key: PRNGKeyArray) -> int:
    """A task's key as a seed for NumPy, whose generators need no compiling."""
    return int(np.asarray(jax.random.key_data(key))[-1])
