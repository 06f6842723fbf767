"""`grnjax fit`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import grnjax as gj
from grnjax.cli.console import progress_style, say, show_legend, show_table
from grnjax.cli.run_options import Folder, Memory, Seed, Workers


def fit(
    folder: Folder,
    model: Annotated[
        str | None,
        Option(help="vohradsky, hill, hill-protein, s-system or linear.", metavar="KIND"),
    ] = None,
    edges: Annotated[
        Path | None, Option(help="Use these edges instead of the run's.", metavar="FILE")
    ] = None,
    threshold: Annotated[
        float | None, Option(help="Use the edges that score at least this.")
    ] = None,
    ensemble: Annotated[
        int, Option(help="Also train N models on posterior draws, for intervals.", metavar="N")
    ] = 0,
    holdout: Annotated[float, Option(help="The share of the data that tests the model.")] = 0.2,
    rounds: Annotated[int, Option(help="The most rounds in each stage of training.")] = 30,
    equations: Annotated[
        bool, Option("--equations", metavar="", help="Print the equations instead of the errors.")
    ] = False,
    seed: Seed = 0,
    workers: Workers = None,
    memory: Memory = None,
) -> None:
    """Train differential equations on a run's edges, add them to DIR, and print their errors."""
    kind: Any = model
    network = gj.fit_network(
        folder,
        kind,
        edges=edges,
        threshold=threshold,
        ensemble=ensemble,
        holdout=holdout,
        rounds=rounds,
        seed=seed,
        workers=workers,
        memory=memory,
        progress=progress_style(),
    )
    if equations:
        print(network.fitted)
    else:
        show_table(network.tables["fit"])
        show_legend("fit")
    for text in network.fit_warnings:
        say(text, "warning")
    name = type(network.fitted).__name__
    say(f"Added a {name} model to {folder}. Next: grnjax simulate {folder} --knockout GENE", "done")
