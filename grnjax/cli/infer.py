"""`grnjax infer`."""

from typer import Context

from grnjax.cli import method_options, options, run_options
from grnjax.cli.console import show_result
from grnjax.cli.settings import build_method
from grnjax.methods.registry import DEFAULT_METHOD


def infer(
    context: Context,
    data: options.Data,
    out: run_options.Out,
    method: method_options.Method = DEFAULT_METHOD,
    published: method_options.Published = False,
    assignments: method_options.Assignments = None,
    config: method_options.Config = None,
    regulators: method_options.Regulators = None,
    targets: method_options.Targets = None,
    prior: method_options.Prior = None,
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
    from grnjax.cli.arguments import known_edges, read_data, run_keywords

    network = gj.infer(
        read_data(context),
        build_method(method, published, context.meta.get("settings", {}), assignments or ()),
        prior=known_edges(context, prior),
        **run_keywords(context),
    )
    show_result(network, out)
