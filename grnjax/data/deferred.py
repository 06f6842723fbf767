"""Fields whose saved value is rebuilt only when it is used."""

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Deferred(NamedTuple):
    """Stands in for the result of `make()`."""

    make: Callable[[], Any]


class Deferrable(Generic[T]):
    """A dataclass field that may be given a `Deferred`, which its first use replaces."""

    def __init__(self, default: T) -> None:
        self.default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self.default
        fields = vars(instance)
        if isinstance(fields[self.name], Deferred):
            fields[self.name] = fields[self.name].make()
        return fields[self.name]

    def __set__(self, instance: object, value: T) -> None:
        vars(instance)[self.name] = value
