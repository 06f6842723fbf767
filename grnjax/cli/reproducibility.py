"""`grnjax reproducibility`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from grnjax.cli import run_options
from grnjax.cli.console import progress_style, say, show_table


def reproducibility(
    folder: Annotated[Path, Argument(help="The folder of a run.", metavar="DIR")],
    folds: Annotated[int, Option(help="The most times to run the method again.")] = 5,
    workers: run_options.Workers = None,
    scheduler: run_options.Scheduler = None,
) -> None:
    """Show how much support each edge and hub keeps when each experiment is left out."""
    import grnjax as gj

    network = gj.reproducibility(
        folder, folds=folds, workers=workers, client=scheduler, progress=progress_style()
    )
    show_table(network.tables["reproducibility"])
    say(f"The edges and the hubs are now in {folder / 'report.html'}.", "done")
