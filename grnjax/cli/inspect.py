"""`grnjax inspect`."""

import sys

from grnjax.cli.console import say, show_table
from grnjax.cli.reading_options import Reading
from grnjax.errors import InputError


def inspect(reading: Reading) -> None:
    """Show what is read from the files: the design, and what is changed or left out."""
    import pandas as pd

    from grnjax.io.tables.doubt import Doubt
    from grnjax.views.design import as_facts, design_table
    from grnjax.views.summary import data_facts

    try:
        data = reading.read()
    except InputError as error:
        if not (reading.write_samples and isinstance(error.__cause__, Doubt)):
            raise
        return say(str(error), "warning")  # the sheet was asked for, and is written
    facts, design = data_facts(data), design_table(data)
    if sys.stdout.isatty():
        show_table(design, most=60)
    else:
        facts = pd.concat([facts, as_facts(design)])
    show_table(facts, most=len(facts))
    if sheet := reading.write_samples:
        say(f"Wrote the design to {sheet}. If it is wrong, correct it and add --samples {sheet}.")
