"""`grnjax complete`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from grnjax.cli import method_options, options, run_options
from grnjax.cli.console import say, show_table, summarise
from grnjax.cli.settings import build_method


def complete(
    context: Context,
    data: options.Data,
    network: Annotated[Path, Option(help="The network to correct: an edge list or a matrix.")],
    out: run_options.Out,
    deletions: Annotated[
        int | None, Option(help="Drop exactly H edges. By default the data decide.", metavar="H")
    ] = None,
    additions: Annotated[
        int | None, Option(help="Add exactly K edges. By default the data decide.", metavar="K")
    ] = None,
    regulators: method_options.Regulators = None,
    targets: method_options.Targets = None,
    published: method_options.Published = False,
    assignments: method_options.Assignments = None,
    config: method_options.Config = None,
    regulators_in: options.RegulatorsIn = None,
    samples: options.Samples = None,
    genes: options.Genes = None,
    top: options.Top = None,
    time: options.Time = None,
    scale: options.Scale = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    genes_in: options.GenesIn = None,
    seed: run_options.Seed = 0,
    overwrite: run_options.Overwrite = False,
    workers: run_options.Workers = None,
    scheduler: run_options.Scheduler = None,
    memory: run_options.Memory = None,
) -> None:
    """List the edges to add to a network and to drop from it, each with what it gains."""
    import grnjax as gj
    from grnjax.cli.arguments import known_edges, read_data, run_keywords

    result = gj.complete(
        read_data(context),
        known_edges(context, network),
        build_method("dplsq", published, context.meta.get("settings", {}), assignments or ()),
        deletions=deletions,
        additions=additions,
        **run_keywords(context),
    )
    edits = result.tables["edits"]
    show_table(edits)
    summarise(result)
    added = int((edits["edit"] == "add").sum())
    say(
        f"Edges to add: {added}. Edges to drop: {len(edits) - added}. They are listed in "
        f"{out / 'edits.tsv'}, and the completed network is in {out / 'edges.tsv'}.",
        "done",
    )
