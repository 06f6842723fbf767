"""`grnjax reproducibility`."""

from typing import Annotated

from typer import Option

import grnjax as gj
from grnjax.cli.console import progress_style, say, show_legend, show_table
from grnjax.cli.run_options import Device, Folder, Scheduler, Workers


def reproducibility(
    folder: Folder,
    folds: Annotated[int, Option(help="The most times to run the method again.")] = 5,
    workers: Workers = None,
    scheduler: Scheduler = None,
    device: Device = "auto",
) -> None:
    """Show how much support each edge and hub keeps when each experiment is left out."""
    network = gj.reproducibility(
        folder,
        folds=folds,
        workers=workers,
        client=scheduler,
        device=device,
        progress=progress_style(),
    )
    show_table(network.tables["reproducibility"])
    show_legend("reproducibility")
    say(f"The edges and the hubs are now in {folder / 'report.html'}.", "done")
