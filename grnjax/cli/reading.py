"""From a command's reading options to the data."""

from inspect import signature
from typing import Any

from typer import Context

from grnjax.api.reading import read
from grnjax.data.expression import Expression


def read_data(context: Context, **more: Any) -> Expression:
    """Pass to `read` each option that was given and that has the name of one of its keywords."""
    given = {
        name: value for name, value in (context.params | more).items() if value not in (None, ())
    }
    keywords = given.keys() & signature(read).parameters.keys()
    return read(list(given["data"]), **{name: given[name] for name in keywords})
