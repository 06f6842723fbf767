"""The options that say how to read the data."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import grnjax as gj

if TYPE_CHECKING:
    from grnjax.data.expression import Expression

_PANEL = "Reading"

RegulatorsIn = Annotated[
    str | None,
    Option(
        help="Where a network matrix has its regulators, if its labels do not say.",
        metavar="rows|columns",
        rich_help_panel=_PANEL,
    ),
]


@dataclass(frozen=True)
class Reading:
    """Each option has the name of its `read` keyword."""

    data: Annotated[
        list[Path],
        Argument(
            help="Expression tables: CSV, TSV, gzip, Excel, GEO or AnnData.",
            metavar="DATA",
            show_default=False,
        ),
    ]
    samples: Annotated[
        Path | None,
        Option(
            help="A sample sheet: sample, time and, as needed, condition, replicate, subject, "
            "batch, knockout and stimulus.",
            metavar="FILE",
            rich_help_panel=_PANEL,
        ),
    ] = None
    knockouts: Annotated[
        list[Path] | None,
        Option(
            help="A table of knockout steady states. May be repeated.",
            metavar="FILE",
            rich_help_panel=_PANEL,
        ),
    ] = None
    names: Annotated[
        Path | None,
        Option(
            help="The genes' identifiers and symbols: a table of the two, or a GTF.",
            metavar="FILE",
            rich_help_panel=_PANEL,
        ),
    ] = None
    genes: Annotated[
        str | None,
        Option(
            help="Keep these genes: a file of names, or A,B,C.",
            metavar="FILE",
            rich_help_panel=_PANEL,
        ),
    ] = None
    top: Annotated[
        int | None,
        Option(
            help="Keep the N genes that change most, and any listed regulators.",
            metavar="N",
            rich_help_panel=_PANEL,
        ),
    ] = None
    time: Annotated[
        str | None,
        Option(help="The column that holds the times.", metavar="COLUMN", rich_help_panel=_PANEL),
    ] = None
    scale: Annotated[
        str | None,
        Option(
            help="What the values are: counts, linear, log (base 2), ln, log10 or ct.",
            metavar="SCALE",
            rich_help_panel=_PANEL,
        ),
    ] = None
    sheet: Annotated[
        list[str] | None,
        Option(
            help="An Excel sheet to read (may be repeated), or an AnnData layer.",
            metavar="NAME",
            rich_help_panel=_PANEL,
        ),
    ] = None
    decimal: Annotated[
        str | None,
        Option(
            help="The decimal mark, where 1,234 is ambiguous.",
            metavar=".|,",
            rich_help_panel=_PANEL,
        ),
    ] = None
    genes_in: Annotated[
        str | None,
        Option(
            help="Where the table has its genes, if its labels do not say.",
            metavar="rows|columns",
            rich_help_panel=_PANEL,
        ),
    ] = None
    values: Annotated[
        str | None,
        Option(
            help="The column of levels, or a word that heads them, such as TPM.",
            metavar="NAME",
            rich_help_panel=_PANEL,
        ),
    ] = None
    reference: Annotated[
        str | None,
        Option(
            help="The genes to which qPCR cycles are normalised: A,B or none.",
            metavar="GENE",
            rich_help_panel=_PANEL,
        ),
    ] = None
    write_samples: Annotated[
        Path | None,
        Option(
            help="Save the design as a new sheet, to correct and pass back with --samples.",
            metavar="FILE",
            rich_help_panel=_PANEL,
        ),
    ] = None

    def read(self, keep: str | None = None) -> "Expression":
        options = asdict(self)
        return gj.read(options.pop("data"), **options, keep=keep)

    def read_all(self, keep: str | None = None) -> "Expression":
        """Without the cut of --top, since changes and drivers need the other genes too."""
        return replace(self, top=None).read(keep)


def known_edges(path: Path | None, regulators_in: str | None) -> Any:
    """The path, which the verb reads beside the data, unless the user gave a matrix's direction."""
    return gj.read_network(path, regulators_in=regulators_in) if path and regulators_in else path
