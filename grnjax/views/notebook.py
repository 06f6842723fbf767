"""How the values show themselves in a notebook: plain HTML that needs no script."""

from collections.abc import Iterable
from html import escape

import pandas as pd

from grnjax.data.expression import Expression
from grnjax.data.network import Network
from grnjax.errors import listing
from grnjax.views.summary import describe_data, describe_network, describe_series

_ROWS = 10
_WARNING = "border-left: 4px solid #e69f00; padding-left: 8px"


def expression_html(data: Expression) -> str:
    series = [(s.name, describe_series(s, data.time_unit)) for s in data.series[:_ROWS]]
    lines = [*describe_data(data), f"Genes: {listing(data.genes, 12)}.", *data.notes]
    table = pd.DataFrame(series, columns=pd.Index(["series", "samples"]))
    return _card("Expression", _paragraphs(lines), _table(table, len(data.series), "series"))


def network_html(network: Network) -> str:
    parts = [
        _paragraphs(describe_network(network)),
        _paragraphs(network.warnings, _WARNING),
        _table(network.edges.head(_ROWS), len(network.edges), "pairs in .edges"),
    ]
    if network.tables:
        parts.append(_paragraphs([f"In .tables: {', '.join(network.tables)}."]))
    return _card("Network", *parts)


def _card(title: str, *parts: str) -> str:
    # The classes stop Jupyter from reading text between two dollar signs as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore"><b>{title}</b>{"".join(parts)}</div>'


def _paragraphs(lines: Iterable[str], style: str = "") -> str:
    return "".join(f'<p style="margin: 4px 0; {style}">{escape(line)}</p>' for line in lines)


def _table(rows: pd.DataFrame, total: int, noun: str) -> str:
    if rows.empty:
        return ""
    rest = [f"The first {len(rows)} of {total:,} {noun}."] if total > len(rows) else []
    return rows.to_html(index=False, border=0, float_format="{:.3g}".format) + _paragraphs(rest)
