"""`grnjax report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def report(
    folder: Annotated[Path, Argument(help="The folder of a run.", metavar="DIR")],
    to: Annotated[
        Path | None, Option(help="Where to write it, instead of DIR/report.html.", metavar="FILE")
    ] = None,
) -> None:
    """Write the report of a run: one HTML file that works offline."""
    from grnjax.api import reporting
    from grnjax.cli.console import say

    say(f"Wrote {reporting.report(folder, to)}. Open it in a browser.")
