"""`grnjax drivers`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from grnjax.cli.comparing_options import Comparing
from grnjax.cli.console import show_legend, show_table
from grnjax.cli.reading_options import Reading, RegulatorsIn, known_edges

_IN_A_TERMINAL = ["condition", "regulator", "direction", "onset", "peak", "fdr", "look_alikes"]


def drivers(
    *,
    prior: Annotated[
        Path,
        Option(
            help="The regulators' known targets: an edge list or a matrix; or collectri (human) or "
            "collectri-mouse, which are downloaded once.",
            metavar="FILE|collectri",
        ),
    ],
    comparing: Comparing,
    reading: Reading,
    regulators_in: RegulatorsIn = None,
) -> None:
    """Name the regulators that drove each condition's changes, and say when they acted."""
    data, findings = comparing.find("drivers", reading, known_edges(prior, regulators_in))
    table = findings.table("drivers")
    show_table(table.loc[:, _IN_A_TERMINAL] if sys.stdout.isatty() else table, most=200)
    show_legend("drivers")
    comparing.summarise(data, findings)
