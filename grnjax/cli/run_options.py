"""The options that say where a run goes and what it may use."""

from pathlib import Path
from typing import Annotated

from typer import Option

_PANEL = "Running"

Out = Annotated[
    Path,
    Option(help="The folder for the result. The same command resumes it.", metavar="DIR"),
]
Overwrite = Annotated[
    bool, Option("--overwrite", help="Replace another run in DIR. Your own files there are kept.")
]
Seed = Annotated[int, Option(help="The same data, settings and seed give the same result.")]
Workers = Annotated[
    int | None,
    Option(help="How many cores or GPUs to use; all by default.", rich_help_panel=_PANEL),
]
Scheduler = Annotated[
    str | None,
    Option(help="Run on this Dask scheduler.", metavar="ADDRESS", rich_help_panel=_PANEL),
]
Memory = Annotated[
    float | None,
    Option(
        help="The memory budget; three quarters of the device's by default.",
        metavar="GB",
        rich_help_panel=_PANEL,
    ),
]
