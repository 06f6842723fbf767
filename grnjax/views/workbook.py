"""A result as a supplementary workbook, in which users' text stays text."""

from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter

from grnjax.data.network import Network
from grnjax.io.export.graph import distinct
from grnjax.io.export.xml_text import xml_text
from grnjax.regulons import FALSE_SHARE
from grnjax.views.columns import meaning_of
from grnjax.views.design import design_table
from grnjax.views.legends import legend_of
from grnjax.views.listed import listed_edges
from grnjax.views.methods import methods_of, record_of
from grnjax.views.names import Names
from grnjax.views.summary import without_folders

MOST_ROWS = 200_000
_LONGEST_TEXT = 32_767  # Excel's limit
_FIRST = ("drivers", "activities", "changes", "dependents", "edges")


def workbook(network: Network) -> bytes:
    """A sheet that says what the others hold, one that explains their columns, and the tables."""
    book, (paragraph, references) = Workbook(write_only=True), methods_of(network)
    about, columns = book.create_sheet("About"), book.create_sheet("Columns")
    contents, meanings = [], []
    for name, table, remark in _tables(network):
        sheet = book.create_sheet(_sheet_name(name))
        if len(table) > MOST_ROWS:
            remark += f" These are the first {MOST_ROWS:,} of {len(table):,} rows."
        _fill(sheet, table.head(MOST_ROWS))
        contents.append((f"Sheet {sheet.title}", f"{legend_of(name).caption}{remark}"))
        meanings += [(sheet.title, str(c), meaning_of(network, name, str(c))) for c in table]
    items = [
        ("Methods", paragraph),
        *(("Reference", reference) for reference in references),
        *contents,
        *(("Warning", without_folders(network, line)) for line in network.warnings),
        *record_of(network).items(),
    ]
    _fill(about, pd.DataFrame(items, columns=pd.Index(["item", "value"])), prose=True)
    _fill(columns, pd.DataFrame(meanings, columns=pd.Index(["sheet", "column", "meaning"])), True)
    book.save(content := BytesIO())
    return content.getvalue()


def _tables(network: Network) -> Iterator[tuple[str, pd.DataFrame, str]]:
    """Each table by its name, with a remark on what it leaves out."""
    tables = dict(network.tables) | {
        "samples": design_table(network.data, most=len(network.data.samples))
    }
    if network.targets:
        tables["edges"] = listed_edges(network, beside=False)
    for name in dict.fromkeys([*filter(tables.__contains__, _FIRST), *tables]):
        table, remark = tables[name], ""
        if name == "edges":
            table = table.loc[:, sorted(table, key=lambda column: not column.endswith("_symbol"))]
            cut = len(table) < len(distinct(network, network.edges))
            remark = " These are the called edges and the best of the others." * cut
        elif name == "changes":
            table = table.loc[~(table["fdr"] > FALSE_SHARE)]
            remark = f" Genes with an FDR above {FALSE_SHARE:.0%} are left out."
        elif name == "modules":
            # A module's list of genes may be too long for a cell.
            table = table.assign(genes=table["genes"].map(Names(network.data).split)).explode(
                "genes"
            )
            remark = " Each of a module's genes has a row."
        yield name, table, remark


def _sheet_name(name: str) -> str:
    """With room for the number that tells it from an earlier one."""
    return "".join(letter if letter.isalnum() else "_" for letter in name)[:28] or "table"


def _fill(sheet: Any, table: pd.DataFrame, prose: bool = False) -> None:
    """With `prose`, columns may be wide, and their text wraps."""

    def text(value: object, **style: Any) -> Any:
        cell = WriteOnlyCell(sheet, xml_text(str(value))[:_LONGEST_TEXT])
        cell.data_type = "s"  # or a name that starts with = would be a formula
        for name, setting in style.items():
            setattr(cell, name, setting)
        return cell

    def cells(column: pd.Series, **style: Any) -> Iterable[Any]:
        for value in column.tolist():
            if isinstance(value, float):
                yield float(f"{value:.6g}") if np.isfinite(value) else None
            elif value is None or value is pd.NA:
                yield None
            else:
                yield value if isinstance(value, int) else text(value, **style)

    for place, (heading, column) in enumerate(table.items(), 1):
        sample = column.head(200).map(str) if column.dtype.kind == "O" else []
        width = min(max([len(str(heading)), 9, *map(len, sample)]) + 2, 110 if prose else 40)
        sheet.column_dimensions[get_column_letter(place)].width = width
    sheet.freeze_panes = "A2"
    sheet.append([text(heading, font=Font(bold=True)) for heading in table])
    style = {"alignment": Alignment(wrap_text=True, vertical="top")} if prose else {}
    for row in zip(*(cells(column, **style) for _, column in table.items()), strict=True):
        sheet.append(row)
