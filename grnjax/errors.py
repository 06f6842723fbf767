"""The error that a user can mend, and the wording that its messages share."""

import difflib
from collections.abc import Iterable
from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Bad input. The message gives the place and the remedy, and needs no traceback.

    It is a `ValueError`. A command that meets one prints the message and exits with the status 2.
    """


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


def listing(names: Iterable[object], most: int = 6) -> str:
    """The first few names, for a message."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def unknown_name(kind: str, name: str, known: Iterable[str], most: int = 30) -> InputError:
    """The error for a name that is not among `known`, with the nearest one that is."""
    spellings = {choice.casefold(): choice for choice in known}
    near = difflib.get_close_matches(name.casefold(), spellings, n=1)
    hint = f" Did you mean {spellings[near[0]]!r}?" if near else ""
    return InputError(
        f"Unknown {kind} {name!r}.{hint} Choose from: {listing(spellings.values(), most)}."
    )


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say what to install."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the package {module}. Install grnjax with its '{extra}' extra: "
            f"run pip install '.[{extra}]' in the grnjax folder."
        ) from error
