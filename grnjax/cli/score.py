"""`grnjax score`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from grnjax.cli import options
from grnjax.cli.console import show_record


def score(
    context: Context,
    folder: Annotated[Path, Argument(help="The folder of a run.", metavar="DIR")],
    gold: Annotated[Path, Argument(help="The true edges: an edge list or a matrix.")],
    self_edges: Annotated[
        bool, Option("--self-edges", help="Score a gene's regulation of itself too.")
    ] = False,
    regulators_in: options.RegulatorsIn = None,
) -> None:
    """Score a network against a gold standard."""
    import grnjax as gj
    from grnjax.cli.arguments import known_edges

    show_record(vars(gj.score(folder, known_edges(context, gold), self_edges=self_edges)))
