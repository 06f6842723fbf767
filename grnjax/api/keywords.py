"""For verbs that pass their keywords on to another."""

from collections.abc import Callable, Collection, Iterable
from inspect import signature
from typing import ParamSpec, TypeVar

from grnjax.errors import unknown_name

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def check_keywords(verb: str, given: Iterable[str], known: Collection[str]) -> None:
    """Refuse a misspelt keyword in the name of the verb that was called, before any work."""
    for name in given:
        if name not in known:
            raise TypeError(f"{verb}(): {unknown_name('keyword', name, sorted(known))}")


def arguments_of(
    other: Callable[Arguments, object],
) -> Callable[[Callable[..., Result]], Callable[Arguments, Result]]:
    """Show `other`'s parameters as a function's own, to `help` and to type checkers.

    The function is not wrapped, so its warnings still point at its caller.
    """

    def declare(function: Callable[..., Result]) -> Callable[Arguments, Result]:
        parameters = list(signature(other).parameters.values())
        vars(function)["__signature__"] = signature(function).replace(parameters=parameters)
        return function

    return declare
