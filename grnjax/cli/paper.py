"""`grnjax paper`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import grnjax as gj
from grnjax.cli.console import say
from grnjax.cli.run_options import Folder


def paper(
    folder: Folder,
    to: Annotated[
        Path | None,
        Option(
            "--to", "--out", "-o", help="Where to write, instead of DIR/paper.", metavar="FOLDER"
        ),
    ] = None,
) -> None:
    """Write a run's figures as SVG, a supplementary workbook and a methods paragraph."""
    paths = gj.paper(folder, to)
    say(f"Wrote {', '.join(path.name for path in paths)} into {paths[0].parent}.")
