"""The protocol that every method follows: pure steps, whose loop `grnjax.run` owns."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, ClassVar, Literal, Self, get_args, get_origin

from jaxtyping import PRNGKeyArray

from grnjax.data.network import Network
from grnjax.errors import require, unknown_name
from grnjax.methods.problem import Problem
from grnjax.solvers.computation import AbstractComputation, Shared, State

Evidence = Literal["steady states", "perturbations", "stimuli", "prior", "regulator signs"]


class AbstractMethod(AbstractComputation[Problem, Shared, State, Network]):
    """The base of a method of your own: a frozen value of settings, which are its fields.

    The runner calls `prepare`, then for each task `init` and `step` until `progress` is 1, then
    `finish`, all in float64. That gives progress, checkpoints, all cores or GPUs, and Dask. Nothing
    may depend on the clock or the number of workers, and a state holds only arrays, keys, numbers,
    tuples and dataclasses.

    Attributes:
        uses: a class variable: which of "steady states", "perturbations", "stimuli", "prior" and
            "regulator signs" the method uses. The user is told of any other that they gave.
        gives_probabilities: a class variable: whether an edge's score is the probability that it is
            real.
    """

    uses: ClassVar[frozenset[Evidence]] = frozenset()
    gives_probabilities: ClassVar[bool] = False

    def __check_init__(self) -> None:
        for field in fields(self):
            choices, value = get_args(field.type), getattr(self, field.name)
            if get_origin(field.type) is Literal and value not in choices:
                raise unknown_name(field.name, str(value), map(str, choices))

    @classmethod
    def _of(cls, settings: Mapping[str, Any]) -> Self:
        """For settings that are merged by name, whose types only `__check_init__` can check."""
        return cls(**settings)

    def completed(self, result: Network) -> Network:
        require(
            isinstance(result, Network),
            f"{type(self).__name__} gave a {type(result).__name__} as its result. "
            "Return problem.network(...), or from `finish` a list of states to run further.",
        )
        return result if result.method else replace(result, method=self)


class AbstractDirectMethod(AbstractMethod[None, None]):
    """The base of a method of your own that is quick enough to need no steps.

    Example:
        class Correlation(gj.AbstractDirectMethod):
            threshold: float = 0.8

            def solve(self, problem):
                r = np.corrcoef(problem.data.levels.T)[np.ix_(problem.regulators, problem.targets)]
                return problem.network(abs(r), signs=r, called=abs(r) > self.threshold)

        print(gj.infer(study.data, Correlation()))
    """

    @abstractmethod
    def solve(self, problem: Problem) -> Network:
        """The whole method, which answers `problem` with `problem.network(...)`."""

    def prepare(self, problem: Problem) -> tuple[None, Sequence[None]]:
        return None, ()

    def init(self, shared: None, task: None, key: PRNGKeyArray) -> None:
        return None

    def step(self, shared: None, state: None) -> None:
        return None

    def progress(self, shared: None, state: None) -> float:
        return 1.0

    def finish(self, problem: Problem, shared: None, states: list[None]) -> Network:
        return self.solve(problem)
