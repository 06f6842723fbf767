"""`grnjax export`."""

import warnings
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def export(
    folder: Annotated[Path, Argument(help="The folder of a run.", metavar="DIR")],
    to: Annotated[
        Path,
        Option(
            help="The file. Its ending chooses the format: .graphml, .sif, .cyjs (Cytoscape), "
            ".tsv or .csv (decoupler), or .xml (the model as SBML).",
            metavar="FILE",
        ),
    ],
    threshold: Annotated[
        float | None, Option(help="Take the edges that score at least this.", metavar="SCORE")
    ] = None,
    top: Annotated[int | None, Option(help="Take the N best edges.", metavar="N")] = None,
) -> None:
    """Write the called edges for Cytoscape and other programs, or the model as SBML."""
    from grnjax.api import exporting
    from grnjax.cli.console import say

    with warnings.catch_warnings(record=True) as caught:
        path = exporting.export(folder, to, threshold=threshold, top=top)
    for warning in caught:
        say(str(warning.message), "warning")
    say(f"Wrote {path}.")
