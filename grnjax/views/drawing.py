"""A network on Matplotlib axes."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from jaxtyping import Float, Int
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from matplotlib.transforms import offset_copy

from grnjax.views.layout import positions
from grnjax.views.summary import edge_verb

# Blue and vermilion are from the Okabe-Ito palette, which colour-blind readers can tell apart.
SIGN_COLOURS = {"+": "#0072b2", "-": "#d55e00", "": "#7b8794"}
INK = "#1c2733"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", INK)
_MOST_LABELS = 120


def draw_network(
    ax: Axes, edges: pd.DataFrame, show: Callable[[str], str], *, directed: bool
) -> None:
    """`show` gives a gene's label."""
    codes, genes = pd.factorize(edges[["regulator", "target"]].to_numpy().ravel())
    pairs = codes.reshape(-1, 2)
    places = positions(pairs, len(genes))
    targets = np.bincount(pairs[:, 0] if directed else codes, minlength=len(genes))
    zoom = np.clip(np.sqrt(40 / len(genes)), 0.45, 1.3)
    radii = np.minimum(3.2 * zoom * np.sqrt(1 + targets / 3), 12)  # in points
    regulates = (targets > 0) & directed
    faces = np.where(regulates, INK, "white")
    ax.scatter(*places.T, s=4 * radii**2, c=faces, edgecolors=INK, linewidths=0.7 * zoom, zorder=3)

    both_ways = set(map(tuple, pairs[:, ::-1]))
    for (source, target), sign, called in zip(pairs, edges["sign"], edges["called"], strict=True):
        head = "|-|,widthA=0,widthB=0.35" if sign == "-" else "-|>"
        style = {
            "arrowstyle": head if directed else "-",
            "color": SIGN_COLOURS[sign],
            "linestyle": "solid" if called else (0, (3, 2)),
            "linewidth": 1.1 * zoom,
            "mutation_scale": 9 * zoom,
        }
        if source == target:
            _draw_loop(ax, places[source], radii[source], style)
            continue
        arrow = FancyArrowPatch(
            tuple(places[source]),
            tuple(places[target]),
            connectionstyle=f"arc3,rad={0.15 * ((source, target) in both_ways)}",
            shrinkA=radii[source],
            shrinkB=radii[target] + 2 * zoom,
            **style,
        )
        ax.add_artist(arrow)

    labelled = np.argsort(-targets, kind="stable")[: None if len(genes) <= _MOST_LABELS else 40]
    for node in labelled:
        side = _free_side(node, pairs, places)
        ax.annotate(
            show(str(genes[node])),
            tuple(places[node]),
            xytext=tuple((radii[node] + 2) * side),
            textcoords="offset points",
            ha=("center", "left", "right")[round(side[0])],
            va=("center", "bottom", "top")[round(side[1])],
            color=INK,
            fontsize=max(8 * zoom, 6),
            fontweight="bold" if regulates[node] else "normal",
            # An outline would turn the name into curves in a saved figure.
            bbox={"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5},
            parse_math=False,
            zorder=4,
        )
    _draw_key(ax, edges, directed)
    ax.margins(0.1)


def _draw_loop(ax: Axes, place: Float[np.ndarray, "2"], radius: float, style: dict) -> None:
    """A gene's edge to itself. It is laid out in points, so it keeps its shape on any axes."""
    figure = ax.figure.figure  # the whole one, if the axes are in a subfigure
    left, right = (
        offset_copy(ax.transData, figure, x * radius, radius, "points") for x in (-0.9, 0.9)
    )
    arrow = style | {"connectionstyle": "arc3,rad=-2.2", "shrinkA": 0, "shrinkB": 1}
    ax.annotate("", tuple(place), tuple(place), right, left, arrowprops=arrow)


def _free_side(
    node: int, pairs: Int[np.ndarray, "edge 2"], places: Float[np.ndarray, "node 2"]
) -> Float[np.ndarray, "2"]:
    """The direction from a node that is farthest from its edges."""
    others = pairs[:, ::-1][pairs == node]
    ways = places[others] - places[node]
    taken = np.where(others == node, np.pi / 2, np.arctan2(ways[:, 1], ways[:, 0]))
    sides = np.arange(8) * np.pi / 4
    side = sides[np.exp(4 * np.cos(sides[:, None] - taken)).sum(1).argmin()]
    return np.array([np.cos(side), np.sin(side)])


def _draw_key(ax: Axes, edges: pd.DataFrame, directed: bool) -> None:
    lines = [
        Line2D([], [], color=colour, label=edge_verb(sign, directed))
        for sign, colour in SIGN_COLOURS.items()
        if (edges["sign"] == sign).any()
    ]
    if not edges["called"].to_numpy().all():
        lines.append(Line2D([], [], color=SIGN_COLOURS[""], linestyle="--", label="not called"))
    ax.legend(
        handles=lines,
        loc="upper center",
        bbox_to_anchor=(0.5, 0.02),
        ncols=len(lines),
        frameon=False,
        fontsize="small",
    )
