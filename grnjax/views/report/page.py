"""Filling in the report's page. All of the user's text is escaped here."""

import json
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from hashlib import sha256
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template

import pandas as pd

from grnjax.data.expression import Expression
from grnjax.data.network import Network
from grnjax.errors import InputError, listing
from grnjax.io.export.graph import distinct
from grnjax.io.ownership import write_own
from grnjax.views.answers import Answer, answers
from grnjax.views.courses import Prediction, fit_of
from grnjax.views.listed import listed_edges
from grnjax.views.methods import methods_of, record_of
from grnjax.views.names import Names
from grnjax.views.report.payload import charted_genes, payload
from grnjax.views.summary import (
    count,
    describe_data,
    describe_network,
    describe_series,
    without_folders,
)
from grnjax.views.trust import describe_fit, describe_scores, describe_untested

_SCRIPTS = (
    *("elements", "result", "table", "figures", "drawing", "picture", "courses"),
    *("details", "search", "sections", "main"),
)
_MOST_DESIGNS = 6


def write_report(network: Network, path: Path) -> None:
    write_own(report_html(network), path)


def report_html(network: Network) -> str:
    data, names, edges = network.data, Names(network.data), listed_edges(network)
    charted, undrawn = charted_genes(network, edges, names), []
    try:
        fit = fit_of(network)
    except InputError as error:  # the command line cannot import the class of a user's model
        fit, undrawn = None, [f"The model is not drawn. {error}"]
    library = f"/* D3: {_asset('vendor/d3.LICENSE')} */\n{_asset('vendor/d3.min.js')}"
    own = (_asset(f"scripts/{name}.js") for name in _SCRIPTS)
    script = "\n".join([library, *own])
    numbers = payload(network, names, edges, charted, fit)
    methods, scored = methods_of(network), bool(network.targets)
    found = [*describe_network(network), *describe_scores(network)] if scored else []
    portable = partial(without_folders, network)
    warnings = map(portable, network.warnings)
    return Template(_asset("page.html")).substitute(
        title="Gene regulatory network" if scored else "What changed",
        byline=escape(_byline(network)),
        figures=_figures(network),
        answers="".join(map(_answer, answers(network, names))),
        warnings="".join(f'<p class="warning">{escape(line)}</p>' for line in warnings),
        found=_items([*found, *map(portable, network.notes)]),
        read=_items([*describe_data(data), *map(portable, data.notes), *_series_lines(data)]),
        untested=_items(describe_untested(network)),
        next_steps=_next_steps(network),
        courses_caption=escape(" ".join(undrawn or _about_courses(network, fit, len(charted)))),
        edges_caption=escape(_edges_caption(network, edges)),
        methods=escape(methods.paragraph),
        references=_items(methods.references),
        record="".join(
            f"<div><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>"
            for name, value in record_of(network).items()
        ),
        # Without a "<", no name can close the element that holds the numbers.
        payload=json.dumps(numbers, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"),
        style=_asset("style.css"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _asset(name: str) -> str:
    return files("grnjax.views.report").joinpath(name).read_text(encoding="utf-8")


def _items(lines: Iterable[str]) -> str:
    return "".join(f"<li>{escape(line)}</li>" for line in lines)


def _answer(answer: Answer) -> str:
    return (
        f'<h2><a href="#{answer.section}">{answer.question}</a></h2>'
        f"<p>{escape(' '.join(answer.sentences))}</p>"
    )


def _byline(network: Network) -> str:
    data, made = network.data, network.provenance
    parts = [
        "Simulated data" if data.simulated else listing(data.files, 2),
        f"grnjax {made.versions.get('grnjax', '')}".strip(),
        network.made_by.name and f"method {network.made_by.name}",
        made.date,
    ]
    return " · ".join(filter(None, parts))


def _series_lines(data: Expression) -> list[str]:
    """A line for each design, naming the series that share it."""
    names = defaultdict(list)
    for series in data.series:
        names[describe_series(series, data.time_unit)].append(series.name)
    lines = [f"{listing(alike, 3)}: {design}." for design, alike in names.items()]
    rest = [f"And {count(len(lines) - _MOST_DESIGNS, 'other design')}."]
    return lines[:_MOST_DESIGNS] + rest * (len(lines) > _MOST_DESIGNS)


def _figures(network: Network) -> str:
    data, tables = network.data, network.tables
    kept = network.provenance.top and any(note.startswith("Kept ") for note in data.notes)
    figures = {"genes kept" if kept else "genes": len(data.genes), "samples": len(data.samples)}
    if "drivers" in tables:
        figures["drivers"] = len(set(tables["drivers"]["regulator"]))
    if network.targets:
        figures["candidate regulators"] = len(network.regulators)
        figures["called edges"] = len(distinct(network, network.called))
    return "".join(f"<li><b>{number:,}</b> {name}</li>" for name, number in figures.items())


def _next_steps(network: Network) -> str:
    data, steps = network.data, []
    if not network.targets:
        steps.append(
            "For new targets and the knockouts that would settle most doubt, give the same "
            "arguments to <code>grnjax infer</code>."
        )
    elif (
        "reproducibility" not in network.tables and max(len(data.series), len({*data.batches})) > 2
    ):
        steps.append(
            "To see what remains when each experiment is left out, run "
            "<code>grnjax reproducibility</code> on this result's folder."
        )
    if "suggestions" in network.tables:
        steps.append(
            "To rank the strains that your lab can make, run <code>grnjax suggest</code> with "
            "<code>--candidates</code>."
        )
    return " ".join(steps)


def _about_courses(network: Network, fit: Prediction | None, charted: int) -> list[str]:
    lines = describe_fit(network, fit)
    if lines:
        lines.append(
            "R² is that share for one gene. It is measured on the data that were fitted, so a poor "
            "fit is a warning, but a good one does not prove the edges."
        )
    elif network.targets:
        lines.append("To see a model against the data, run grnjax fit on this result.")
    if charted < len(network.data.genes):
        lines.append(
            f"To keep this file small, only the {charted:,} genes with the best edges or the "
            "largest changes are here."
        )
    return lines


def _edges_caption(network: Network, listed: pd.DataFrame) -> str:
    pairs = len(network.edges) if network.directed else len(network.edges) // 2
    if len(listed) >= pairs:
        return ""
    return f"This file holds {count(len(listed), 'pair')} of the {pairs:,} in edges.tsv."
