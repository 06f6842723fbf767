"""`grnjax complete`."""

from pathlib import Path
from typing import Annotated

from typer import Option

import grnjax as gj
from grnjax.cli.console import say, show_legend, show_table, summarise
from grnjax.cli.method_options import Regulators, Settings, Targets
from grnjax.cli.reading_options import Reading, RegulatorsIn, known_edges
from grnjax.cli.run_options import Running, Seed


def complete(
    *,
    network: Annotated[
        Path, Option(help="The network to correct: an edge list or a matrix.", metavar="FILE")
    ],
    deletions: Annotated[
        int | None, Option(help="Drop exactly H edges. By default the data decide.", metavar="H")
    ] = None,
    additions: Annotated[
        int | None, Option(help="Add exactly K edges. By default the data decide.", metavar="K")
    ] = None,
    settings: Settings,
    regulators: Regulators = None,
    targets: Targets = None,
    reading: Reading,
    regulators_in: RegulatorsIn = None,
    running: Running,
    seed: Seed = 0,
) -> None:
    """List the edges to add to a network and to drop from it, each with what it gains."""
    data = reading.read(keep=regulators)
    result = gj.complete(
        data,
        known_edges(network, regulators_in),
        settings.method("dplsq"),
        deletions=deletions,
        additions=additions,
        regulators=regulators,
        targets=targets,
        seed=seed,
        **running.keywords(),
    )
    edits, out = result.tables["edits"], running.out
    show_table(edits)
    show_legend("edits")
    summarise(result)
    added = int((edits["edit"] == "add").sum())
    say(
        f"Edges to add: {added}. Edges to drop: {len(edits) - added}. They are listed in "
        f"{out / 'edits.tsv'}, and the completed network is in {out / 'edges.tsv'}.",
        "done",
    )
