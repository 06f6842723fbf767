"""`grnjax suggest`."""

import sys
from typing import Annotated

from typer import Option

import grnjax as gj
from grnjax.cli.console import progress_style, show_legend, show_table
from grnjax.cli.run_options import Folder, Seed

_STRAINS, _DESIGNS = "Strains", "Sampling designs"


def suggest(
    folder: Folder,
    count: Annotated[int, Option(help="How many to suggest.", rich_help_panel=_STRAINS)] = 10,
    candidates: Annotated[
        str | None,
        Option(
            help="What the lab can make: a gene, or A + B, a line; or A,B,C.",
            metavar="FILE",
            rich_help_panel=_STRAINS,
        ),
    ] = None,
    doubles: Annotated[
        bool,
        Option(
            "--doubles", metavar="", help="Consider pairs of genes too.", rich_help_panel=_STRAINS
        ),
    ] = False,
    factor: Annotated[
        float,
        Option(
            help="On transcription: 0 knocks out, 0.3 knocks down, 4 overexpresses.",
            rich_help_panel=_STRAINS,
        ),
    ] = 0.0,
    designs: Annotated[
        int | None,
        Option(
            help="Instead, compare ways to spend N samples on times, replicates and series.",
            metavar="N",
            rich_help_panel=_DESIGNS,
        ),
    ] = None,
    repeats: Annotated[
        int, Option(help="How many networks to simulate.", rich_help_panel=_DESIGNS)
    ] = 4,
    seed: Seed = 0,
) -> None:
    """Rank the knockouts, or the sampling designs, that would reveal most about the network."""
    if designs is None:
        table = gj.suggest(folder, count, candidates=candidates, doubles=doubles, factor=factor)
        if sys.stdout.isatty():
            table["settles"] = table["settles"].str.replace(
                r"^((?:.*?, ){3}).+", r"\1...", regex=True
            )
        show_table(table)
        show_legend("suggestions")
    else:
        table = gj.compare_designs(
            folder, designs, repeats=repeats, seed=seed, progress=progress_style()
        )
        show_table(table)
