"""`grnjax inspect`."""

from typer import Context

from grnjax.cli import options
from grnjax.cli.console import show_table


def inspect(
    context: Context,
    data: options.Data,
    samples: options.Samples = None,
    knockouts: options.Knockouts = None,
    genes: options.Genes = None,
    top: options.Top = None,
    time: options.Time = None,
    scale: options.Scale = None,
    sheet: options.Sheet = None,
    decimal: options.Decimal = None,
    genes_in: options.GenesIn = None,
) -> None:
    """Show what is read from the files, what is changed and what is left out."""
    from grnjax.cli.arguments import read_data
    from grnjax.views.summary import data_facts

    facts = data_facts(read_data(context))
    show_table(facts, most=len(facts))
