"""A file's levels with a row per sample, and what the file says about each sample."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import pandas as pd

from grnjax.io.tables.headings import role


@dataclass(frozen=True, eq=False)
class Sheet:
    """Text about samples, under the file's own headings.

    Attributes:
        about: a row per sample. Its index is the sample's row or column in the file.
        axis: which of the two.
        in_order: the samples stand as they were taken, so a step back in time starts a new series.
    """

    source: str
    about: pd.DataFrame
    axis: str = "row"
    in_order: bool = False

    @cached_property
    def lines(self) -> dict[str, list[str]]:
        return {str(heading): cells.tolist() for heading, cells in self.about.items()}

    def headed(self, *roles: str) -> list[str]:
        """The headings that have one of the roles, in the order of the roles."""
        return [heading for kind in roles for heading in self.lines if role(heading) == kind]

    def place(self, sample: int) -> str:
        return f"{self.source}, {self.axis} {self.about.index[sample]}"

    def holding(self, about: pd.DataFrame) -> "Sheet":
        return replace(self, about=about)


@dataclass(frozen=True, eq=False)
class Table:
    """Levels `[sample, gene]`, with a name and a row of `sheet` for each sample.

    Attributes:
        values: an array, or a sparse or on-disk matrix whose rows can be sliced.
        scale: what the file itself says that the values are, if anything: one of `SCALES`, or a
            hint that `settle_scale` holds against the values.
        single_cells: the samples are cells, to be pooled.
        symbols: the symbol of each identifier, if the file has both.
        wells: rows of one name are repeated measurements of one sample, as in a long table.
        references: the genes that a qPCR instrument was told to normalise to.
    """

    values: Any
    genes: list[str]
    names: list[str]
    sheet: Sheet
    scale: str | None = None
    single_cells: bool = False
    symbols: Mapping[str, str] = field(default_factory=dict)
    wells: bool = False
    references: tuple[str, ...] = ()

    @property
    def source(self) -> str:
        return self.sheet.source


@dataclass(frozen=True)
class Hints:
    """What the user says about the files. `sheets` are a workbook's, or an AnnData's layer."""

    time: str | None = None
    genes_in: str | None = None
    sample_names: frozenset[str] = frozenset()
    sheets: tuple[str, ...] = ()
    decimal: str | None = None
    values: str | None = None
    scale: str | None = None


def text_frame(headings: list[str], columns: list[list[str]], index: Any) -> pd.DataFrame:
    """Columns of text under distinct headings."""
    named = {}
    for heading, column in zip(headings, columns, strict=True):
        while heading in named:
            heading += " "
        named[heading] = column
    return pd.DataFrame(named, index=index, dtype=object)
