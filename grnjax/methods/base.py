"""The protocol that every method follows: pure steps, whose loop `grnjax.run` owns."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, ClassVar, Literal, get_args, get_origin

from jaxtyping import PRNGKeyArray

from grnjax.data.network import Network
from grnjax.errors import require, unknown_name
from grnjax.methods.problem import Problem
from grnjax.solvers.computation import AbstractComputation, Shared, State

Evidence = Literal["steady states", "perturbations", "stimuli", "prior", "regulator signs"]


class AbstractMethod(AbstractComputation[Problem, Shared, State, Network]):
    """A frozen value of settings, which turns a `Problem` into a `Network`."""

    uses: ClassVar[frozenset[Evidence]] = frozenset()
    """What the method uses besides time series. The user is told of any other that they gave."""

    gives_probabilities: ClassVar[bool] = False
    """Whether an edge's score is the probability that it is real."""

    def __check_init__(self) -> None:
        for field in fields(self):
            choices, value = get_args(field.type), getattr(self, field.name)
            if get_origin(field.type) is Literal and value not in choices:
                raise unknown_name(field.name, str(value), map(str, choices))

    def completed(self, result: Network) -> Network:
        require(
            isinstance(result, Network),
            f"{type(self).__name__} gave a {type(result).__name__} as its result. "
            "Return problem.network(...), or from `finish` a list of states to run further.",
        )
        return result if result.method else replace(result, method=self)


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
