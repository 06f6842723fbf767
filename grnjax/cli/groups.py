"""Options that several commands share are declared once, as the fields of a dataclass."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from inspect import Parameter, Signature, signature
from math import inf
from typing import Any

from grnjax.errors import require

_LARGEST = 1e15  # larger numbers overflow once they are counted in bytes or steps


def ungrouped(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer wants it: each dataclass argument becomes an option per field."""
    declared = signature(command).parameters
    groups = {
        name: signature(parameter.annotation).parameters
        for name, parameter in declared.items()
        if isinstance(parameter.annotation, type) and is_dataclass(parameter.annotation)
    }
    options = [
        option.replace(kind=Parameter.KEYWORD_ONLY)
        for name, parameter in declared.items()
        for option in (groups[name].values() if name in groups else [parameter])
    ]

    @wraps(command)
    def flat(**values: Any) -> None:
        for name, value in values.items():
            _check_number(name, value)
        for name, fields in groups.items():
            values[name] = declared[name].annotation(**{key: values.pop(key) for key in fields})
        command(**values)

    flat.__signature__ = Signature(options)  # pyright: ignore[reportAttributeAccessIssue]
    flat.__annotations__ = {option.name: option.annotation for option in options}
    return flat


def _check_number(name: str, value: object) -> None:
    """Typer takes nan, inf and any number of digits. What else is out of range, the verbs say."""
    takes_every_edge = name == "threshold" and value == -inf
    if isinstance(value, int | float) and not takes_every_edge:
        require(
            abs(value) <= _LARGEST,
            f"--{name.replace('_', '-')} must be an ordinary number, not {value}. Leave it out "
            "for the default.",
        )
