"""`grnjax inspect`."""

from grnjax.cli.console import show_table
from grnjax.cli.reading_options import Reading


def inspect(reading: Reading) -> None:
    """Show what is read from the files, what is changed and what is left out."""
    from grnjax.views.summary import data_facts

    facts = data_facts(reading.read())
    show_table(facts, most=len(facts))
