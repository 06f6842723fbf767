"""`grnjax repeat`."""

from typing import Annotated

from typer import Option

import grnjax as gj
from grnjax.cli.console import show_result
from grnjax.cli.run_options import Folder, Running


def repeat(
    folder: Folder,
    running: Running,
    seed: Annotated[int | None, Option(help="Another seed than the run's own.")] = None,
) -> None:
    """Run again from the data, settings and seed that a folder records, with any fit."""
    show_result(gj.repeat(folder, seed=seed, **running.keywords()), running.out)
