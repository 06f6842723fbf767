"""The options that say where a run goes and what it may use."""

import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from grnjax.cli.console import progress_style

_PANEL = "Running"

Folder = Annotated[Path, Argument(help="The folder of a run.", metavar="DIR")]
Out = Annotated[
    Path,
    Option(
        "--out", "-o", help="The folder for the result. The same command resumes it.", metavar="DIR"
    ),
]
Overwrite = Annotated[
    bool,
    Option(
        "--overwrite", metavar="", help="Replace another run in DIR. Your own files there are kept."
    ),
]
Seed = Annotated[int, Option(help="The same data, settings and seed give the same result.")]
Workers = Annotated[
    int | None,
    Option(help="How many cores or GPUs to use; all by default.", rich_help_panel=_PANEL),
]


def _spare_the_gpu(device: str) -> str:
    """A run on the CPU need not wake a GPU, nor fail because one is busy."""
    if device == "cpu":
        os.environ.setdefault("JAX_PLATFORMS", "cpu")
    return device


Device = Annotated[
    Literal["auto", "cpu", "gpu"],
    Option(
        help="cpu or gpu; by default the GPU only for a job that should end sooner there.",
        metavar="KIND",
        callback=_spare_the_gpu,
        rich_help_panel=_PANEL,
    ),
]
Memory = Annotated[
    float | None,
    Option(
        help="The memory budget; three quarters of the machine's by default.",
        metavar="GB",
        rich_help_panel=_PANEL,
    ),
]
Scheduler = Annotated[
    str | None,
    Option(help="Run on this Dask scheduler.", metavar="ADDRESS", rich_help_panel=_PANEL),
]


@dataclass(frozen=True)
class Running:
    """The options of every command that infers a network."""

    out: Out
    overwrite: Overwrite = False
    workers: Workers = None
    scheduler: Scheduler = None
    device: Device = "auto"
    memory: Memory = None

    def keywords(self) -> dict[str, Any]:
        """As the keywords of `infer`."""
        options = asdict(self)
        return {"client": options.pop("scheduler"), "progress": progress_style(), **options}
