"""Filling in the report's page. All of the user's text is escaped here."""

import json
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable
from hashlib import sha256
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

from grnjax import __version__
from grnjax.data.expression import Expression
from grnjax.data.network import Network
from grnjax.errors import InputError, listing
from grnjax.io.ownership import write_own
from grnjax.views.courses import Prediction, fit_of
from grnjax.views.findings import describe_findings
from grnjax.views.legends import LEGENDS, edge_legend
from grnjax.views.report.payload import MOST_ROWS, charted_genes, listed_edges, payload
from grnjax.views.summary import count, describe_data, describe_network, describe_series
from grnjax.views.trust import describe_fit, describe_scores, describe_untested

_SCRIPTS = ("elements", "table", "layout", "drawing", "picture", "courses", "panel", "main")
_MOST_DESIGNS = 6


def write_report(network: Network, path: Path) -> None:
    write_own(report_html(network), path)


def report_html(network: Network) -> str:
    data = network.data
    try:
        fit = fit_of(network)
        courses_caption = _courses_caption(network, fit)
    except InputError as error:  # the command line cannot import the class of a user's model
        fit, courses_caption = None, f"Dots are measurements. The model is not drawn. {error}"
    script = "\n".join(['"use strict";', *(asset(f"scripts/{name}.js") for name in _SCRIPTS)])
    numbers = json.dumps(payload(network, fit), separators=(",", ":"), allow_nan=False)
    method = network.made_by.name and f", by the method {network.made_by.name}"
    table_links, tables = _tables(network)
    return Template(asset("page.html")).substitute(
        byline=escape(f"Inferred with grnjax{method}"),
        alert=_alert(network),
        figures=_figures(network),
        warnings="".join(f'<p class="warning">{escape(line)}</p>' for line in network.warnings),
        found=items(
            [
                *describe_network(network),
                *describe_scores(network),
                *describe_fit(data, fit),
                *describe_findings(network.tables, data.time_unit)[:_MOST_DESIGNS],
                *network.notes,
            ]
        ),
        read=items([*describe_data(data), *data.notes, *_series_lines(data)]),
        untested=items(describe_untested(network)),
        next_steps=_next_steps(network),
        courses_caption=escape(courses_caption),
        edges_caption=escape(f"{edge_legend(network)} {_edges_caption(network)}"),
        table_links=table_links,
        tables=tables,
        settings=_settings(network),
        # Without a "<", no name can close the element that holds the numbers.
        payload=numbers.replace("<", "\\u003c"),
        style=asset("style.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def asset(name: str) -> str:
    return files("grnjax.views.report").joinpath(name).read_text(encoding="utf-8")


def items(lines: Iterable[str]) -> str:
    return "".join(f"<li>{escape(line)}</li>" for line in lines)


def _series_lines(data: Expression) -> list[str]:
    """A line for each design, naming the series that share it."""
    names = defaultdict(list)
    for series in data.series:
        names[describe_series(series, data.time_unit)].append(series.name)
    lines = [f"{listing(alike, 3)}: {design}." for design, alike in names.items()]
    rest = [f"And {count(len(lines) - _MOST_DESIGNS, 'other design')}."]
    return lines[:_MOST_DESIGNS] + rest * (len(lines) > _MOST_DESIGNS)


def _alert(network: Network) -> str:
    """A pointer to the warnings, which stands above the picture."""
    if not network.warnings:
        return ""
    link = f'<a href="#trust">{count(len(network.warnings), "warning")}</a>'
    return f'<p class="warning">This result comes with {link}.</p>'


def _figures(network: Network) -> str:
    data, edges = network.data, listed_edges(network)
    figures = {
        "called edges": len(network.called) if network.directed else edges["called"].sum(),
        "genes": len(data.genes),
        "candidate regulators": len(network.regulators),
        "samples": len(data.samples),
        "time series": len(data.series),
    }
    return "".join(f"<li><b>{number:,}</b> {name}</li>" for name, number in figures.items())


def _next_steps(network: Network) -> str:
    data = network.data
    if "reproducibility" in network.tables or max(len(data.series), len(set(data.batches))) < 2:
        return ""
    return (
        "To see what remains when each experiment is left out, run "
        "<code>grnjax reproducibility</code> on this result's folder."
    )


def _courses_caption(network: Network, fit: Prediction | None) -> str:
    caption = "Dots are measurements. To see a model against them, run grnjax fit on this result."
    if fit is not None:
        caption = (
            f"Dots are measurements, and green is {fit.label}. R² is the share of a gene's "
            "variance that the fit explains. It is measured on the data that were fitted, so a "
            "poor fit is a warning, but a good one does not prove the edges."
        )
    charted = len(charted_genes(network))
    if charted < len(network.data.genes):
        caption += (
            f" To keep this file small, only the {charted:,} genes with the best edges are here."
        )
    return caption


def _edges_caption(network: Network) -> str:
    listed = len(listed_edges(network))
    pairs = len(network.edges) if network.directed else len(network.edges) // 2
    if listed >= pairs:
        return ""
    return f"This file holds {count(listed, 'pair')} of the {pairs:,} in edges.tsv."


def _tables(network: Network) -> tuple[str, str]:
    """The links to the further tables, and their sections. The script fills in the rows."""
    links, sections = [], []
    for number, (name, table) in enumerate(network.tables.items()):
        title, caption = LEGENDS.get(name, (name.replace("_", " ").capitalize(), ""))
        if len(table) > MOST_ROWS:
            caption += f" These are the first {MOST_ROWS:,} of {len(table):,} rows in {name}.tsv."
        links.append(f'<a href="#section-{number}">{escape(title)}</a>')
        sections.append(
            f'<section id="section-{number}"><h2>{escape(title)}</h2>'
            f'<p class="caption">{escape(caption)}</p>'
            f'<div class="card" id="table-{number}"></div></section>'
        )
    return "\n".join(links), "\n".join(sections)


def _settings(network: Network) -> str:
    settings = {"grnjax": __version__, "seed": network.seed}
    if network.data.files:
        settings["input"] = listing(network.data.files)
    if network.made_by.name:
        chosen = {k: "automatic" if v is None else v for k, v in network.made_by.settings}
        settings |= {"method": network.made_by.name, **chosen}
    return "".join(
        f"<div><dt>{escape(name)}</dt><dd>{escape(str(value))}</dd></div>"
        for name, value in settings.items()
    )
