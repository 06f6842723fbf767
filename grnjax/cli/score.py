"""`grnjax score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import grnjax as gj
from grnjax.cli.console import show_scores
from grnjax.cli.reading_options import RegulatorsIn, known_edges
from grnjax.cli.run_options import Folder


def score(
    folder: Folder,
    gold: Annotated[Path, Argument(help="The true edges: an edge list or a matrix.")],
    self_edges: Annotated[
        bool, Option("--self-edges", metavar="", help="Score a gene's regulation of itself too.")
    ] = False,
    regulators_in: RegulatorsIn = None,
    names: Annotated[
        Path | None,
        Option(help="Identifiers and symbols, if the run was made without them.", metavar="FILE"),
    ] = None,
) -> None:
    """Score a network against a gold standard."""
    known = known_edges(gold, regulators_in)
    show_scores(gj.score(folder, known, self_edges=self_edges, names=names))
