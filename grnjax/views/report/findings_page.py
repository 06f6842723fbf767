"""The report of `changes` and `drivers`: one page without scripts. Users' text is escaped here."""

from html import escape
from io import StringIO
from pathlib import Path
from string import Template

import pandas as pd

from grnjax import __version__
from grnjax.data.expression import Expression
from grnjax.io.ownership import write_own
from grnjax.regulons.findings import Findings
from grnjax.views.findings import describe_findings, largest_changes
from grnjax.views.legends import LEGENDS
from grnjax.views.report.page import asset, items
from grnjax.views.summary import describe_data

_MOST_ROWS, _LONGEST_LIST = 200, 12
_LEFT_TO_THE_FILES = ["control", "responding", "known_targets"]
_MOST_PANELS, _MOST_LINES = 24, 6


def write_findings_report(data: Expression, findings: Findings, path: Path) -> None:
    tables = {
        "drivers": findings.tables.get("drivers"),
        "dependents": findings.tables.get("dependents"),
        "largest_changes": largest_changes(findings.tables["changes"], 15),
        "modules": findings.tables["modules"],
    }
    page = Template(asset("findings.html")).substitute(
        version=__version__,
        style=asset("style.css"),
        warnings="".join(f'<p class="warning">{escape(line)}</p>' for line in findings.warnings),
        found=items(describe_findings(findings.tables, data.time_unit)),
        figure=_figure(findings.tables.get("activities"), data.time_unit),
        tables="".join(_section(n, t) for n, t in tables.items() if t is not None and len(t)),
        compared=items(findings.notes),
        read=items([*describe_data(data), *data.notes]),
    )
    write_own(page, path)


def _section(name: str, table: pd.DataFrame) -> str:
    title, caption = LEGENDS[name]
    if len(table) > _MOST_ROWS:
        caption += f" These are the first {_MOST_ROWS} of {len(table):,} rows."
    table = table.head(_MOST_ROWS).drop(columns=_LEFT_TO_THE_FILES, errors="ignore")
    table = table.rename(columns=lambda column: column.replace("_", " "))
    long_list = rf"^((?:[^,]*, ){{{_LONGEST_LIST}}}).+"
    for column in {"targets", "genes"} & set(table):
        table[column] = table[column].str.replace(long_list, r"\1…", regex=True)
    cells = table.to_html(index=False, border=0, na_rep="", float_format="{:.3g}".format)
    return (
        f'<h2>{title}</h2><p class="caption">{escape(caption)}</p><div class="card">{cells}</div>'
    )


def _figure(activities: pd.DataFrame | None, time_unit: str) -> str:
    """The strongest drivers' activities, with a panel for each condition."""
    if activities is None or not (named := activities["role"] == "driver").any():
        return ""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    panels = list(activities.loc[named].groupby("condition", sort=False))[:_MOST_PANELS]
    columns = min(len(panels), 2)
    rows, text = -(-len(panels) // columns), StringIO()
    with rc_context({"svg.fonttype": "none", "text.parse_math": False, "svg.hashsalt": "grnjax"}):
        figure = Figure((4 + 4.2 * columns, 3.4 * rows), layout="constrained")
        for number, (condition, own) in enumerate(panels, 1):
            ax, courses = (
                figure.add_subplot(rows, columns, number),
                own.groupby("regulator", sort=False),
            )
            lines, names = [], []
            for name, course in list(courses)[:_MOST_LINES]:
                lines += ax.plot(course["time"], course["activity"], marker="o", markersize=3)
                ax.fill_between(course["time"], course["low"], course["high"], alpha=0.12)
                names.append(name)
            ax.axhline(0, color="grey", linewidth=0.6)
            ax.set(
                title=condition,
                xlabel=f"time {time_unit and f'({time_unit})'}",
                ylabel="activity (log2)",
            )
            ax.legend(lines, names, frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
            ax.spines[["top", "right"]].set_visible(False)
        figure.savefig(
            text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
        )
    picture = text.getvalue()[text.getvalue().index("<svg") :]
    caption = (
        "Activity is the log2 change in a typical target's production. Bands are 95% intervals."
    )
    return f'<div class="card">{picture}<p class="caption">{caption}</p></div>'
