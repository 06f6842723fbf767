"""`grnjax report`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import grnjax as gj
from grnjax.cli.console import say
from grnjax.cli.run_options import Folder


def report(
    folder: Folder,
    to: Annotated[
        Path | None,
        Option(
            "--to",
            "--out",
            "-o",
            help="Where to write it, instead of DIR/report.html.",
            metavar="FILE",
        ),
    ] = None,
) -> None:
    """Write the report of a run: one HTML file that works offline."""
    say(f"Wrote {gj.report(folder, to)}. Open it in a browser.")
