"""Matplotlib figures. Each function draws on `ax`, or on a new figure, and returns the axes.

`activities`, `changes`, `regulator` and `self_check` show what the report's figures show.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap, LogNorm

from grnjax.analysis.scoring import Comparison, compare, curve
from grnjax.data.aliases import EdgesLike, NetworkLike
from grnjax.data.expression import Expression, mean_by_time
from grnjax.data.network import Network
from grnjax.errors import require, unknown_name
from grnjax.io.export.graph import chosen_edges
from grnjax.io.folder import given_or_saved, load_result
from grnjax.io.networks.prior import read_gold
from grnjax.views import figures
from grnjax.views.charts import draw_figure, label_time, name_lines, size_of
from grnjax.views.courses import counted_levels, fit_of, trajectories
from grnjax.views.drawing import COLOURS, INK, SIGN_COLOURS, draw_network
from grnjax.views.listed import listed_edges
from grnjax.views.names import Names
from grnjax.views.regulators import Regulators
from grnjax.views.trust import score_name

if TYPE_CHECKING:
    from grnjax.models.base import AbstractModel

__all__ = [
    "activities",
    "calibration",
    "changes",
    "landscape",
    "network",
    "precision_recall",
    "regulator",
    "self_check",
    "time_courses",
    "weights",
]

_MARKERS = "osD^vP"
_DIVERGING = LinearSegmentedColormap.from_list(
    "signs", [SIGN_COLOURS["-"], "white", SIGN_COLOURS["+"]], N=255
)
_UNSIGNED = LinearSegmentedColormap.from_list("unsigned", ["white", SIGN_COLOURS[""]])
_MOST_EDGES = 1000
_MOST_NAMES = 60


def activities(
    source: NetworkLike | pd.DataFrame, *, condition: str | None = None, ax: Axes | None = None
) -> Axes:
    """The drivers' activities over time, with 95% bands; beyond three conditions, as a heat map.

    Args:
        source: a result with a prior, the folder of one, or the table of `gj.activities`.
        condition: draw this one alone.
        ax: the axes to draw on.

    Returns:
        The axes.

    Raises:
        InputError: there was no prior, or no driver is named.

    Example:
        ```python
        regulons = gj.synthetic.regulon_study(genes=600, regulators=10, wrong_share=0)
        gj.plot.activities(gj.activities(regulons.data, regulons.prior))
        ```
    """
    table, data = _table_of(source, "activities", condition)
    starts = table.attrs.get("starts", {}) if data is None else figures.starts_of(data, table)
    figure = figures.activities_figure(table, Names(data), starts)
    require(figure, "No driver is named, so there is no activity to draw.")
    return _drawn(figure, data.time_unit if data else table.attrs.get("time_unit", ""), ax)


def changes(
    source: NetworkLike | pd.DataFrame,
    *,
    condition: str | None = None,
    top: int = figures.CHANGED_GENES,
    ax: Axes | None = None,
) -> Axes:
    """A heat map of the largest sure rises and falls, in the order of their onset.

    Args:
        source: a result, the folder of one, or the table of `gj.changes`.
        condition: draw this one alone. The default is up to 16, those in which most genes change.
        top: how many genes to draw.
        ax: the axes to draw on.

    Returns:
        The axes.

    Raises:
        InputError: no gene surely changes.

    Example:
        ```python
        gj.plot.changes(net, top=10)
        ```
    """
    require(top >= 1, f"top must be a number of genes, 1 or more, not {top}.")
    table, data = _table_of(source, "changes", condition)
    figure = figures.changes_figure(table, Names(data), top)
    require(figure, "No gene surely changes, so there is nothing to draw.")
    return _drawn(figure, data.time_unit if data else table.attrs.get("time_unit", ""), ax)


def regulator(source: NetworkLike, name: str, *, ax: Axes | None = None) -> Axes:
    """A heat map of a regulator's activity and mRNA above its known and new targets.

    Args:
        source: a result, or the folder of one.
        name: the regulator, by its symbol or its identifier.
        ax: the axes to draw on.

    Returns:
        The axes.

    Raises:
        InputError: the result has no table of changes, or says nothing of this regulator.

    Example:
        ```python
        gj.plot.regulator(net, net.edges["regulator"][0])
        ```
    """
    result = given_or_saved(source, load_result)
    _table_of(result, "changes", None)
    names = Names(result.data)
    regulators = Regulators(result, names, listed_edges(result))
    (gene,) = names.of([name])
    if gene not in regulators.ranked:
        raise unknown_name("regulator", name, [names.shown[g] for g in regulators.ranked], most=8)
    return _drawn(regulators.figure(gene), result.data.time_unit, ax)


def self_check(net: NetworkLike, *, ax: Axes | None = None) -> Axes:
    """How well a run with a prior recovers the known edges that it hid, beside two baselines.

    Args:
        net: a network of the default method with a prior, or its folder.
        ax: the axes to draw on.

    Returns:
        The axes.

    Raises:
        InputError: the run had no prior, or one too small to check against.

    Example:
        ```python
        regulons = gj.synthetic.regulon_study(genes=300, regulators=8, wrong_share=0)
        gj.plot.self_check(gj.infer(regulons.data, prior=regulons.prior, top=20))
        ```
    """
    table, _ = _table_of(given_or_saved(net), "self_check", None)
    return _drawn(figures.self_check_figure(table), "", ax)


def network(
    net: NetworkLike,
    *,
    genes: str | Sequence[str] | None = None,
    threshold: float | None = None,
    top: int | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The called edges: arrows for activation and bars for repression.

    Args:
        net: a network, or the folder of a run.
        genes: draw only the edges that touch these genes.
        threshold: draw the edges that score at least this. Those that are not called are dashed.
        top: draw this many of the best edges. At most 1,000 are drawn; the report takes more.
        ax: the axes to draw on.

    Returns:
        The axes.

    Raises:
        InputError: a gene is unknown.

    Example:
        ```python
        gj.plot.network(net, top=10)
        ```
    """
    net = given_or_saved(net)
    if genes is not None:
        touching = net.edges[["regulator", "target"]].isin(_gene_names(net.data, genes))
        net = replace(net, edges=net.edges.loc[touching.any(axis=1)])
    edges = chosen_edges(net, threshold, top)
    ax = _axes(ax, (7, 6))
    ax.set_axis_off()
    if edges.empty:
        hint = "No edges to draw. Give top= to see the best ones."
        ax.text(0.5, 0.5, hint, ha="center", transform=ax.transAxes)
        return ax
    draw_network(ax, edges.head(_MOST_EDGES), Names(net.data).show, directed=net.directed)
    if len(edges) > _MOST_EDGES:
        ax.set_title(f"The best {_MOST_EDGES:,} of {len(edges):,} edges")
    return ax


def time_courses(
    source: NetworkLike | Expression,
    genes: str | Sequence[str] | None = None,
    *,
    series: int | str | None = None,
    model: AbstractModel | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Measurements as dots, against the fit as lines. Without a fit, dotted lines join the means.

    A value that the method discounted is a cross at the edge of the axes.

    Args:
        source: a result, the folder of one, or data alone.
        genes: the default is the six that change most.
        series: a name or a position. The default is all of them for one gene, else the first.
        model: draw this model's trajectories, in place of the network's own fit.
        ax: the axes to draw on.

    Returns:
        The axes.

    Raises:
        InputError: a gene or the series is unknown, or the data hold no time series.

    Example:
        ```python
        gj.plot.time_courses(net, "G1")
        ```
    """
    source = source if isinstance(source, Expression) else given_or_saved(source, load_result)
    data = source if isinstance(source, Expression) else source.data
    counted = data.levels if isinstance(source, Expression) else counted_levels(source)
    show = Names(data).show
    require(data.series, "These data hold no time series, only steady states.")
    if genes is None:
        spread = np.nan_to_num(np.fmax.reduce(counted) - np.fmin.reduce(counted))
        genes = [data.genes[column] for column in np.sort(np.argsort(-spread)[:6])]
    names = _gene_names(data, genes)
    every_series = series is None and len(names) == 1
    chosen = data.series if every_series else [data.series[_series_position(data, series or 0)]]
    fit = fit_of(source) if isinstance(source, Network) and model is None else None
    fit = fit if model is None else trajectories(model, data)

    ax = _axes(ax, (6.5, 4))
    curves = [(part, column) for part in chosen for column in data.index(names)]
    handles = []
    for number, (part, column) in enumerate(curves):
        colour, marker = COLOURS[number % len(COLOURS)], _MARKERS[number % len(_MARKERS)]
        levels, given = counted[part.samples, column], data.levels[part.samples, column]
        handles += ax.plot(part.times, levels, marker, color=colour, markersize=3.5, alpha=0.8)
        if (discounted := np.isnan(levels) & ~np.isnan(given)).any():
            sides = given[discounted] > np.nanmedian(counted[:, column])
            at_edge = {"transform": ax.get_xaxis_transform(), "clip_on": False}
            ax.plot(part.times[discounted], 1.0 * sides, "x", color=colour, **at_edge)
        line = mean_by_time(part, (counted if fit is None else fit.levels)[:, [column]])[:, 0]
        known = np.isfinite(line)
        ax.plot(np.unique(part.times)[known], line[known], "-" if fit else ":", color=colour)
    name_lines(ax, handles, [s.name if every_series else show(data.genes[c]) for s, c in curves])
    ax.set_title(show(names[0]) if every_series else chosen[0].name, parse_math=False)
    label_time(ax, data.time_unit)
    ax.set_ylabel({"counts": "normalised counts", "log": "log level"}.get(data.scale, "level"))
    return ax


def weights(
    source: Network | AbstractModel,
    column: str | None = None,
    *,
    genes: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A heat map with a row per regulator: blue activates, vermilion represses, grey has no sign.

    Args:
        source: a network, or a model. An S-system's weight is g - h.
        column: of the network's edges. The default is `weight`, or else the score with its sign.
        genes: show only these genes.
        ax: the axes to draw on.

    Returns:
        The axes.

    Raises:
        InputError: the column or a gene is unknown, or the model has no weights.

    Example:
        ```python
        gj.plot.weights(net)
        ```
    """
    table, label, unsigned = _weight_table(source, column)
    if genes is not None:
        for gene in set(genes) - {*table.index, *table.columns}:
            raise unknown_name("gene", gene, table.columns, most=8)
        table = table.loc[table.index.isin(genes), table.columns.isin(genes)]
    ax = _axes(ax, (6.5, 5.5))
    values = table.to_numpy(float)
    limit = np.abs(values).max(initial=0, where=np.isfinite(values))
    limit = max(limit, 0 if unsigned is None else unsigned.to_numpy().max(initial=0)) or 1
    image = ax.imshow(values, cmap=_DIVERGING, vmin=-limit, vmax=limit, aspect="auto")
    ax.figure.colorbar(image, ax=ax, label=label)
    if unsigned is not None and unsigned.to_numpy().any():
        sizes = unsigned.loc[table.index, table.columns].to_numpy()
        ax.imshow(np.ma.masked_equal(sizes, 0), cmap=_UNSIGNED, vmin=0, vmax=limit, aspect="auto")
    for axis, names, turn in ((ax.yaxis, table.index, 0), (ax.xaxis, table.columns, 90)):
        shown = names if len(names) <= _MOST_NAMES else []
        size = 9 if len(names) <= _MOST_NAMES // 2 else 6
        axis.set_ticks(range(len(shown)), shown, rotation=turn, fontsize=size, parse_math=False)
    ax.set(ylabel="regulator", xlabel="target")
    return ax


def precision_recall(
    net: NetworkLike,
    gold: EdgesLike,
    *,
    label: str | None = None,
    self_edges: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """The ranking against a gold standard, with a dot for the called edges and a line for chance.

    Call it again with the same `ax` to compare networks.

    Args:
        net: a network, or the folder of a run.
        gold: the known edges, as for `gj.score`.
        label: the curve's name. The default is the method's.
        self_edges: also score the edges from a gene to itself.
        ax: the axes to draw on.

    Returns:
        The axes.

    Raises:
        InputError: no known edge joins the network's genes.

    Example:
        ```python
        gj.plot.precision_recall(net, study.truth)
        ```
    """
    net = given_or_saved(net)
    comparison = _compare(net, gold, self_edges)
    ranking = curve(comparison)
    ax = _axes(ax, (5, 4))
    colour = _next_colour(ax)
    ax.step(
        np.r_[0, ranking.recall],
        np.r_[ranking.precision[0], ranking.precision],
        color=colour,
        label=f"{_label(net, label)} (AUPR {ranking.average_precision():.2f})",
    )
    if comparison.called.any():
        right = comparison.true[comparison.called]
        ax.plot(right.sum() / comparison.true_edges, right.mean(), "o", color=colour)
    ax.axhline(comparison.true_edges / comparison.pairs, color=SIGN_COLOURS[""], linestyle=":")
    ax.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.04))
    ax.legend(frameon=False, fontsize="small")
    return ax


def calibration(
    net: NetworkLike,
    gold: EdgesLike,
    *,
    bins: int = 5,
    label: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The share of edges that are true against their probability, with 95% Wilson intervals.

    Args:
        net: a network of the default method, or its folder.
        gold: the known edges, as for `gj.score`.
        bins: how many equal ranges of probability to pool the edges in.
        label: the curve's name. The default is the method's.
        ax: the axes to draw on.

    Returns:
        The axes.

    Raises:
        InputError: the scores are not probabilities.

    Example:
        ```python
        gj.plot.calibration(net, study.truth)
        ```
    """
    net = given_or_saved(net)
    require(
        net.made_by.gives_probabilities,
        f"The scores of {_label(net, None)} are not probabilities, so they have no calibration. "
        "Draw precision_recall, or infer with the default method.",
    )
    require(bins >= 1, f"bins must be 1 or more, not {bins}.")
    comparison = _compare(net, gold, False)
    place = np.minimum((comparison.score * bins).astype(int), bins - 1)
    _, place, size = np.unique(place, return_inverse=True, return_counts=True)
    stated, true = (np.bincount(place, x) / size for x in (comparison.score, comparison.true))
    z2 = 1.96**2
    centre = (true * size + z2 / 2) / (size + z2)
    half = np.sqrt(z2 * (true * (1 - true) * size + z2 / 4)) / (size + z2)
    ax = _axes(ax, (4.5, 4))
    colour = _next_colour(ax)
    ax.plot(stated, true, "o-", color=colour, label=_label(net, label))
    ax.vlines(stated, centre - half, centre + half, color=colour, alpha=0.5)
    ax.axline((0, 0), (1, 1), color=SIGN_COLOURS[""], linestyle=":")
    ax.set(
        xlabel="probability", ylabel="share that are true", xlim=(-0.03, 1.03), ylim=(-0.03, 1.03)
    )
    ax.legend(frameon=False, fontsize="small")
    return ax


def landscape(net: NetworkLike, gene: str, *, points: int = 25, ax: Axes | None = None) -> Axes:
    """Kimura's objective for one gene over its rates α and β, with a star where the search ended.

    Args:
        net: a network of `gj.Kimura`, or its folder.
        gene: the target.
        points: along each axis. A linear program is solved at each of the places.
        ax: the axes to draw on.

    Returns:
        The axes.

    Raises:
        InputError: the network is another method's, or the gene is unknown.

    Example:
        ```python
        gj.plot.landscape(gj.infer(study.data, gj.Kimura(C=20)), "G1", points=8)
        ```
    """
    from grnjax.methods.vohradsky import kimura

    alphas, betas, errors, found = kimura.landscape(given_or_saved(net), gene, points)
    ax = _axes(ax, (5.5, 4.2))
    ax.set(xscale="log", yscale="log", xlabel="α, the maximal rate", ylabel="β, the decay rate")
    # Far from the optimum the error grows by many decades, which would hide the valley.
    colours = LogNorm(vmax=np.nanquantile(errors, 0.75) or None)
    mesh = ax.pcolormesh(alphas, betas, errors.T, norm=colours, cmap="viridis_r", shading="gouraud")
    ax.figure.colorbar(mesh, ax=ax, extend="max", label="squared error of the slopes")
    ax.plot(*found, "*", color="white", markeredgecolor=INK, markersize=14, clip_on=False)
    ax.set_title(gene, parse_math=False)
    return ax


def _table_of(
    source: NetworkLike | pd.DataFrame, name: str, condition: str | None
) -> tuple[pd.DataFrame, Expression | None]:
    """The rows of a condition in the table `name`, and the data if the source has them."""
    if isinstance(source, pd.DataFrame):
        table, data, needed = source, None, {"changes": "since", "activities": "role"}[name]
        require({needed, "low", "time"} <= set(table), f"Give the table that gj.{name} returns.")
    else:
        result = given_or_saved(source, load_result)
        remedy = "It needs a time course." if name == "changes" else "Run it with a larger prior."
        remedy = remedy if result.prior or name == "changes" else "Run it with a prior."
        require(name in result.tables, f"This result has no table of {name}. {remedy}")
        table, data = result.tables[name], result.data
    if condition is None:
        return table, data
    if condition not in (known := table["condition"].unique()):
        raise unknown_name("condition", condition, known, most=8)
    return table.loc[table["condition"] == condition], data


def _drawn(figure: figures.Figure | None, time_unit: str, ax: Axes | None) -> Axes:
    assert figure is not None
    ax = _axes(ax, size_of(figure))
    draw_figure(ax, figure, time_unit)
    return ax


def _axes(ax: Axes | None, size: tuple[float, float]) -> Axes:
    return plt.subplots(figsize=size, layout="constrained")[1] if ax is None else ax


def _next_colour(ax: Axes) -> str:
    return COLOURS[len(ax.get_legend_handles_labels()[0]) % len(COLOURS)]


def _label(net: Network, label: str | None) -> str:
    return label or net.made_by.name or "network"


def _gene_names(data: Expression, genes: str | Sequence[str]) -> list[str]:
    """The data's own names, for which symbols may stand."""
    names = [genes] if isinstance(genes, str) else list(genes)
    numbers = Names(data).of(names)
    names = [data.genes[n] if n >= 0 else name for name, n in zip(names, numbers, strict=True)]
    require(len(data.index(names)), "Name at least one gene.")
    return names


def _series_position(data: Expression, series: int | str) -> int:
    names = [part.name for part in data.series]
    if isinstance(series, str):
        if series not in names:
            raise unknown_name("series", series, names, most=8)
        return names.index(series)
    require(0 <= series < len(names), f"series must be a name, or from 0 to {len(names) - 1}.")
    return series


def _weight_table(
    source: Network | AbstractModel, column: str | None
) -> tuple[pd.DataFrame, str, pd.DataFrame | None]:
    """Also the scores of the pairs without a sign, where scores are shown."""
    if isinstance(source, Network):
        axes, unsigned = (pd.Index(source.regulators), pd.Index(source.targets)), None
        if column is None and "weight" not in source.edges:
            values = source.matrix("sign") * source.scores
            label = f"{score_name(source)}, with its sign"
            unsigned = pd.DataFrame((source.matrix("sign") == 0) * source.scores, *axes)
        else:
            label = column or "weight"
            values = source.matrix(label)
        return pd.DataFrame(values, *axes), label, unsigned
    values = getattr(source, "weight", None)
    require(values is not None, f"{type(source).__name__} has no `weight` matrix. Give a Network.")
    regulators = pd.Index([*source.genes, *source.stimuli])
    return pd.DataFrame(np.asarray(values), regulators, pd.Index(source.genes)), "weight", None


def _compare(net: Network, gold: EdgesLike, self_edges: bool) -> Comparison:
    return compare(net, read_gold(gold, net), self_edges=self_edges)
