"""The reading options that several commands share. Each has the name of its `read` keyword."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

_PANEL = "Reading"

Data = Annotated[
    list[Path],
    Argument(help="Expression tables: CSV, TSV, gzip, Excel, GEO or AnnData.", show_default=False),
]
Samples = Annotated[
    Path | None,
    Option(
        help="A sample sheet: sample, time and, as needed, condition, replicate, subject, batch, "
        "knockout and stimulus.",
        rich_help_panel=_PANEL,
    ),
]
Knockouts = Annotated[
    list[Path] | None,
    Option(help="A table of knockout steady states. May be repeated.", rich_help_panel=_PANEL),
]
Genes = Annotated[
    str | None,
    Option(help="Keep these genes: a file of names, or A,B,C.", rich_help_panel=_PANEL),
]
Top = Annotated[
    int | None,
    Option(
        help="Keep the N genes that change most, and any listed regulators.",
        metavar="N",
        rich_help_panel=_PANEL,
    ),
]
Time = Annotated[
    str | None,
    Option(help="The column that holds the times.", metavar="COLUMN", rich_help_panel=_PANEL),
]
Scale = Annotated[
    str | None,
    Option(
        help="What the values are, if it was misjudged.",
        metavar="counts|linear|log|ct",
        rich_help_panel=_PANEL,
    ),
]
Sheet = Annotated[
    list[str] | None,
    Option(
        help="An Excel sheet to read (may be repeated), or an AnnData layer.",
        metavar="NAME",
        rich_help_panel=_PANEL,
    ),
]
Decimal = Annotated[
    str | None,
    Option(
        help="The decimal mark, where 1,234 is ambiguous.", metavar=".|,", rich_help_panel=_PANEL
    ),
]
RegulatorsIn = Annotated[
    str | None,
    Option(
        help="Where a network matrix has its regulators, if its labels do not say.",
        metavar="rows|columns",
        rich_help_panel=_PANEL,
    ),
]
GenesIn = Annotated[
    str | None,
    Option(
        help="Where the table has its genes, if its labels do not say.",
        metavar="rows|columns",
        rich_help_panel=_PANEL,
    ),
]
