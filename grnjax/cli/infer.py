"""`grnjax infer`."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from grnjax.cli import options, run_options
from grnjax.cli.console import progress_style, show_result
from grnjax.cli.settings import build_method, read_config
from grnjax.methods.registry import DEFAULT_METHOD, METHODS

_METHOD, _KNOWN = "Method", "What you already know"


def infer(
    context: Context,
    data: options.Data,
    out: run_options.Out,
    method: Annotated[
        str, Option(help=f"One of {', '.join(METHODS)}.", metavar="NAME", rich_help_panel=_METHOD)
    ] = DEFAULT_METHOD,
    published: Annotated[
        bool,
        Option("--published", help="Start from the paper's settings.", rich_help_panel=_METHOD),
    ] = False,
    assignments: Annotated[
        list[str] | None,
        Option("--set", help="Change a setting.", metavar="KEY=VALUE", rich_help_panel=_METHOD),
    ] = None,
    config: Annotated[
        Path | None,
        Option(
            help="A TOML file of settings and of any of these options.",
            callback=read_config,
            is_eager=True,
            rich_help_panel=_METHOD,
        ),
    ] = None,
    regulators: Annotated[
        Path | None, Option(help="The genes that may regulate, one a line.", rich_help_panel=_KNOWN)
    ] = None,
    targets: Annotated[
        Path | None, Option(help="The genes to explain, one a line.", rich_help_panel=_KNOWN)
    ] = None,
    prior: Annotated[
        Path | None, Option(help="Known edges: an edge list or a matrix.", rich_help_panel=_KNOWN)
    ] = None,
    regulators_in: options.RegulatorsIn = None,
    samples: options.Samples = None,
    knockouts: options.Knockouts = None,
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
    """Infer a signed network from expression time series."""
    import grnjax as gj
    from grnjax.cli.reading import read_data

    expression = read_data(context, keep=regulators)
    network = gj.infer(
        expression,
        build_method(method, published, context.meta.get("settings", {}), assignments or ()),
        regulators=regulators,
        targets=targets,
        prior=gj.read_network(prior, genes=expression.genes, regulators_in=regulators_in)
        if prior and regulators_in
        else prior,
        seed=seed,
        out=out,
        overwrite=overwrite,
        workers=workers,
        client=scheduler,
        memory=memory,
        progress=progress_style(),
    )
    show_result(network, out)
