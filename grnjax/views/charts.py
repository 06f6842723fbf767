"""Heat maps, lines and bars on Matplotlib axes. The report's scripts draw the same on its page."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from grnjax.views.drawing import COLOURS
from grnjax.views.figures import Bars, Block, Figure, HeatMap, Lines

_BAR_COLOURS = ("#0072b2", "#7b8794", "#c3ccd6")
_RULE = "#c3ccd6"
_TEXT: dict[str, Any] = {"parse_math": False, "fontsize": 8}
_MOST_TICKS = 16


def size_of(figure: Figure) -> tuple[float, float]:
    """In inches, with room for whole names."""
    if isinstance(figure, Bars):
        return 7, 0.8 + 0.7 * len(figure.groups)
    margins = 0.075 * max(len(row.name) for row in figure.rows)
    if isinstance(figure, Lines):
        return 2.2 + margins + 3 * len(figure.blocks), 3.6
    margins += 0.06 * max(len(row.note) for row in figure.rows)
    slanted = 0.06 * max(len(block.condition) for block in figure.blocks) * (len(figure.blocks) > 3)
    cells = np.clip(0.3 * figure.values.shape[1], 2.6, 8)
    lines = len(figure.rows) + 1.5 * len({row.group for row in figure.rows})
    return 1.4 + margins + float(cells), max(0.9 + slanted + 0.15 * lines, 2.4)


def draw_figure(ax: Axes, figure: Figure, time_unit: str) -> None:
    if isinstance(figure, Bars):
        _draw_bars(ax, figure)
        return
    if isinstance(figure, Lines):
        _draw_lines(ax, figure)
    else:
        _draw_heat_map(ax, figure)
    label_time(ax, time_unit)


def label_time(ax: Axes, unit: str) -> None:
    ax.set_xlabel(f"time ({unit})" if unit else "time", parse_math=False)


def name_lines(ax: Axes, lines: list[Line2D], names: list[str]) -> None:
    """A legend beside the axes, with the names as they are."""
    blank = [" "] * len(lines)
    legend = ax.legend(lines, blank, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    # Set afterwards, since a legend drops "_name" and reads "$name$" as mathematics.
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)


def _draw_heat_map(ax: Axes, figure: HeatMap) -> None:
    rows, blocks, values, label = figure
    sizes = np.abs(values[np.isfinite(values)])
    limit = float(f"{np.quantile(sizes, 0.95) if len(sizes) else 0:.2g}") or 1
    groups = [row.group for row in rows]
    opens = np.array(
        [group != before for group, before in zip(groups, ["", *groups], strict=False)]
    )
    tops = np.arange(len(rows)) + 1.5 * opens.cumsum()
    counts = np.array([len(block.times) for block in blocks])
    firsts = counts.cumsum() - counts
    lefts = firsts + np.arange(len(blocks)) * max(0.3, counts.sum() / 150)
    paint = {"cmap": "RdBu_r", "vmin": -limit, "vmax": limit}
    for part in filter(len, np.split(np.arange(len(rows)), np.flatnonzero(opens))):
        down = tops[part[0]] + np.arange(len(part) + 1)
        for first, left, count in zip(firsts, lefts, counts, strict=True):
            own = values[part, first : first + count]
            ax.pcolormesh(left + np.arange(count + 1), down, np.ma.masked_invalid(own), **paint)
            gaps = np.nonzero(np.isnan(own))
            ax.hlines(down[gaps[0]] + 0.5, left + gaps[1], left + gaps[1] + 1, _RULE, linewidth=0.6)
        ax.text(0, down[0] - 0.3, groups[part[0]], style="italic", **_TEXT)
    bar = ax.figure.colorbar(ax.collections[0], ax=ax, extend="both", shrink=min(1, 14 / len(rows)))
    bar.set_label(label, **_TEXT)
    bar.ax.tick_params(labelsize=8)

    ax.set(xlim=(0, lefts[-1] + counts[-1]), ylim=(tops[-1] + 1, 0), frame_on=False)
    ax.set_yticks(tops + 0.5, [row.name for row in rows], **_TEXT)
    _label_times(ax, blocks, lefts)
    ax.tick_params(length=0)
    for top, row in zip(tops, rows, strict=True):
        if row.note:
            beside = ax.get_yaxis_transform()
            ax.text(
                1.02, top + 0.5, row.note, va="center", transform=beside, color="#5b6876", **_TEXT
            )
    _name_conditions(ax, blocks, lefts + counts / 2)


def _label_times(ax: Axes, blocks: list[Block], lefts: np.ndarray) -> None:
    """As many times as fit; or for many conditions, the range of each."""
    every, ticks = -(-sum(len(times) for _, times in blocks) // _MOST_TICKS), {}
    crowded = len(blocks) > 3 and every > 1
    for left, (_, times) in zip(lefts, blocks, strict=True):
        if crowded:
            ticks[left + len(times) / 2] = f"{times[0]:g}–{times[-1]:g}"
        else:
            ticks |= {left + at + 0.5: f"{times[at]:g}" for at in range(0, len(times), every)}
    ax.set_xticks(list(ticks), list(ticks.values()), rotation=90 * crowded, **_TEXT)


def _draw_lines(ax: Axes, figure: Lines) -> None:
    rows, blocks, values, low, high, label = figure
    first, ticks, handles = 0, {}, {}
    for left, (_, times) in zip(1.15 * np.arange(len(blocks)), blocks, strict=True):
        own, span = slice(first, first := first + len(times)), np.ptp(times) or 1
        places = left + (np.array(times) - times[0]) / span
        for row in np.flatnonzero(np.isfinite(values[:, own]).any(1)):
            colour = COLOURS[row]
            ax.fill_between(places, low[row, own], high[row, own], color=colour, alpha=0.09, lw=0)
            (handles[row],) = ax.plot(places, values[row, own], "o-", color=colour, markersize=3)
        ax.hlines(0, left, left + 1, _RULE, linewidth=0.8, zorder=0)
        round_times = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(times[0], times[-1])
        within = [time for time in round_times if times[0] <= time <= times[-1]] or times[:1]
        ticks |= {left + (time - times[0]) / span: f"{time:g}" for time in within}
    ax.set_xticks(list(ticks), list(ticks.values()))
    ax.set_ylabel(label)
    ax.spines[["top", "right"]].set_visible(False)
    drawn = sorted(handles)
    name_lines(ax, [handles[row] for row in drawn], [rows[row].name for row in drawn])
    _name_conditions(ax, blocks, 1.15 * np.arange(len(blocks)) + 0.5)


def _name_conditions(ax: Axes, blocks: list[Block], middles: np.ndarray) -> None:
    way = {"rotation": 45, "ha": "left"} if len(blocks) > 3 else {"ha": "center"}
    style: dict[str, Any] = (
        _TEXT | way | {"va": "bottom", "weight": "bold", "rotation_mode": "anchor"}
    )
    for block, middle in zip(blocks, middles, strict=True):
        ax.text(middle, 1.01, block.condition, transform=ax.get_xaxis_transform(), **style)


def _draw_bars(ax: Axes, figure: Bars) -> None:
    groups, kinds, values, label = figure
    places = np.arange(len(groups))
    for number, (kind, colour) in enumerate(zip(kinds, _BAR_COLOURS, strict=True)):
        bars = ax.barh(
            places + 0.27 * (number - 1), values[:, number], 0.25, color=colour, label=kind
        )
        ax.bar_label(bars, fmt="{:.2g}", padding=3, fontsize=8)
    ax.set_yticks(places, groups)
    ax.invert_yaxis()
    ax.margins(x=0.12)
    ax.set_xlabel(label)
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(frameon=False, fontsize="small", loc=2, bbox_to_anchor=(1, 1))
