"""`grnjax export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import grnjax as gj
from grnjax.cli.console import say
from grnjax.cli.run_options import Folder
from grnjax.cli.simulate import steps


def export(
    folder: Folder,
    to: Annotated[
        Path,
        Option(
            "--to",
            "--out",
            "-o",
            help="The file. Its ending chooses the format: .graphml, .sif, .cyjs (Cytoscape), "
            ".tsv or .csv (decoupler), or .xml (the model as SBML).",
            metavar="FILE",
        ),
    ],
    threshold: Annotated[
        float | None, Option(help="Take the edges that score at least this.", metavar="SCORE")
    ] = None,
    top: Annotated[int | None, Option(help="Take the N best edges.", metavar="N")] = None,
    series: Annotated[
        str | None, Option(help="For SBML, take the start and the doses of this series.")
    ] = None,
    stimulus: Annotated[
        list[str] | None, Option(help="For SBML, give this dose.", metavar="NAME=DOSE[@TIME]")
    ] = None,
) -> None:
    """Write the called edges for Cytoscape and other programs, or the model as SBML."""
    path = to.expanduser()
    gj.export(folder, path, threshold=threshold, top=top, stimuli=steps(stimulus), series=series)
    scores = f", and the edges' scores to {path}.tsv" if path.suffix.lower() == ".sif" else ""
    say(f"Wrote {path}{scores}.")
