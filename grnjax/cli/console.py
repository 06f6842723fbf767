"""Results on standard output and messages on standard error, for people or for programs."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grnjax.run.progress import Style, tell
from grnjax.views.legends import LEGENDS

if TYPE_CHECKING:
    import pandas as pd

    from grnjax.analysis.scoring import Scores
    from grnjax.data.network import Network


def progress_style() -> Style:
    return "bar" if sys.stderr.isatty() else "json"


def say(text: str, event: str = "message") -> None:
    style = progress_style()
    tell(style, f"Warning: {text}" if (event, style) == ("warning", "bar") else text, event)


def show_table(frame: "pd.DataFrame", most: int = 40) -> None:
    """Print the first rows as a table in a terminal, and otherwise all of them as TSV."""
    if not sys.stdout.isatty():
        from grnjax.io.tsv import write_rows

        write_rows(frame, sys.stdout)
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: Any) -> Text:
        return Text(f"{value:.4g}" if isinstance(value, float) else str(value))

    rest = f"and {len(frame) - most:,} more rows" if len(frame) > most else None
    table = Table(box=box.SIMPLE_HEAD, caption=rest)
    for name in frame.columns:
        table.add_column(cell(name), overflow="fold")
    for row in frame.head(most).itertuples(index=False):
        table.add_row(*map(cell, row))
    Console().print(table)


def summarise(network: "Network") -> None:
    """Say what was read and found, and how far to trust it."""
    from grnjax.views.findings import describe_findings
    from grnjax.views.summary import describe_data, describe_network

    data = network.data
    found = describe_findings(network.tables, data.time_unit)[:3]
    for line in (
        *describe_data(data),
        *data.notes,
        *network.notes,
        *found,
        *describe_network(network),
    ):
        say(line)
    for line in network.warnings:
        say(line, "warning")


def show_legend(name: str) -> None:
    """Tell a person what the columns of a table mean."""
    if sys.stdout.isatty():
        say(LEGENDS[name].caption)


def show_scores(scores: "Scores") -> None:
    """Print the figures, one a row, and what they amount to."""
    import pandas as pd

    from grnjax.views.summary import describe_agreement

    values = pd.Series([round(value, 6) for value in vars(scores).values()], dtype=object)
    table = pd.DataFrame({"metric": list(vars(scores)), "value": values})
    show_table(table.dropna() if sys.stdout.isatty() else table)
    for line in describe_agreement(scores):
        say(line)


def show_result(network: "Network", folder: Path) -> None:
    """Print the called edges, or for a person the best if none is called, then the summary."""
    from grnjax.views.columns import edge_legend

    if not sys.stdout.isatty():
        show_table(network.called)
    elif len(network.edges):
        shown = network.called if len(network.called) else network.edges.head(10)
        if not len(network.called):
            say("No edge is sure enough to be called. These rank first:")
        show_table(shown.drop(columns="called"), most=15)
        say(edge_legend(network))
    summarise(network)
    say(f"Open {folder / 'report.html'}. All edges are in {folder / 'edges.tsv'}.", "done")
