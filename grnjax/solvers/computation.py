"""A long computation as pure steps, whose loop `grnjax.run` owns."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import equinox as eqx
import jax
import numpy as np
from jaxtyping import PRNGKeyArray

Input = TypeVar("Input")
Shared = TypeVar("Shared")
State = TypeVar("State")
Result = TypeVar("Result")


class Cost(NamedTuple):
    """A rough forecast for a whole run, from which the runner also chooses the device.

    Attributes:
        seconds: on one CPU core.
        memory: the peak, in bytes.
        tasks: how many cores the work can keep busy.
        gpu_seconds: on one GPU, without compiling. By default the job stays on the CPU.
    """

    seconds: float
    memory: float
    tasks: int = 1
    gpu_seconds: float = np.inf


class AbstractComputation(eqx.Module, Generic[Input, Shared, State, Result]):
    """A frozen value of settings, which turns a problem into a result.

    The runner calls `prepare`, then for each task `init` and `step` until `progress` is 1, then
    `finish`. All run in float64. Tasks run at the same time, perhaps on other machines, and may be
    saved and resumed between any two steps. So nothing may depend on the clock or the number of
    workers, and a state holds only arrays, keys, numbers, tuples and dataclasses.
    """

    def cost(self, problem: Input) -> Cost | None:
        """A forecast from the `problem`'s sizes alone. Raise `InputError` if it is too large."""
        return None

    @abstractmethod
    def prepare(self, problem: Input) -> tuple[Shared, Sequence[Any]]:
        """What all tasks share, and the tasks. Raise `InputError` if `problem` does not suit."""

    @abstractmethod
    def init(self, shared: Shared, task: Any, key: PRNGKeyArray) -> State:
        """A `task`'s first state, from `shared` and a random `key`: all that a resume needs."""

    @abstractmethod
    def step(self, shared: Shared, state: State) -> State:
        """The `state` after at most a few seconds more of work on `shared`. It changes neither."""

    @abstractmethod
    def progress(self, shared: Shared, state: State) -> float:
        """How far `state` is through its task on `shared`: 1 when it needs no more steps."""

    @abstractmethod
    def finish(self, problem: Input, shared: Shared, states: list[State]) -> Result | list[State]:
        """The answer to `problem` from `shared` and the last `states`, or states to run further."""

    def figures(self, states: list[State]) -> dict[str, float]:
        """What the progress events show of the tasks that have started, such as a loss."""
        return {}

    def stage(self, states: list[State], round_: int, done: float) -> tuple[int, float]:
        """The round and the share of it that the progress events show, given the started tasks."""
        return round_, done

    def identified(self, problem: Input) -> "AbstractComputation":
        """An equal value without functions among its settings, by which a checkpoint knows it."""
        return self

    def completed(self, result: Result) -> Result:
        """The result as the caller gets it."""
        return result


def host_seed(key: PRNGKeyArray) -> int:
    """A task's key as a seed for NumPy, whose generators need no compiling."""
    return int(np.asarray(jax.random.key_data(key))[-1])
