"""`grnjax complete`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from grnjax.cli import options, run_options
from grnjax.cli.console import progress_style, say, show_table, summarise
from grnjax.cli.settings import build_method, read_config

_PANEL = "Method"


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
    regulators: Annotated[
        Path | None, Option(help="The genes that may regulate, one a line.")
    ] = None,
    targets: Annotated[Path | None, Option(help="The genes to explain, one a line.")] = None,
    published: Annotated[
        bool, Option("--published", help="Start from the paper's settings.", rich_help_panel=_PANEL)
    ] = False,
    assignments: Annotated[
        list[str] | None,
        Option(
            "--set", help="Change a DPLSQ setting.", metavar="KEY=VALUE", rich_help_panel=_PANEL
        ),
    ] = None,
    config: Annotated[
        Path | None,
        Option(
            help="A TOML file of settings and of any of these options.",
            callback=read_config,
            is_eager=True,
            rich_help_panel=_PANEL,
        ),
    ] = None,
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
    from grnjax.cli.reading import read_data

    expression = read_data(context, keep=regulators)
    result = gj.complete(
        expression,
        gj.read_network(network, genes=expression.genes, regulators_in=regulators_in)
        if regulators_in
        else network,
        build_method("dplsq", published, context.meta.get("settings", {}), assignments or ()),
        deletions=deletions,
        additions=additions,
        regulators=regulators,
        targets=targets,
        seed=seed,
        out=out,
        overwrite=overwrite,
        workers=workers,
        client=scheduler,
        memory=memory,
        progress=progress_style(),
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
