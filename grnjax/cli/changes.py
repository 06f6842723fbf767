"""`grnjax changes`."""

import sys

from grnjax.cli.comparing_options import Comparing
from grnjax.cli.console import show_legend, show_table
from grnjax.cli.reading_options import Reading


def changes(*, comparing: Comparing, reading: Reading) -> None:
    """Find each gene's change against the control, at each time."""
    from grnjax.views.findings import largest_changes

    data, findings = comparing.find("changes", reading)
    table = findings.table("changes")
    show_table(largest_changes(table, 10) if sys.stdout.isatty() else table)
    show_legend("largest_changes")
    comparing.summarise(data, findings)
