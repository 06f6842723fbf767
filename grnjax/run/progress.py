"""Progress on standard error: a bar for people, JSON lines for programs."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, get_args

from grnjax.data.aliases import Style
from grnjax.errors import unknown_name

Report = Callable[[int, float, Mapping[str, float]], None]
"""Takes the round, counted from 1, the share of it that is done, and any figures by name."""

_SECONDS_BETWEEN_LINES = 5


def resolve(style: Style) -> Style:
    """`auto` is a bar in a terminal or a notebook, and otherwise silence."""
    if style not in get_args(Style):
        raise unknown_name("progress style", str(style), get_args(Style))
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    return style if style != "auto" else "bar" if watched else "off"


def tell(style: Style, text: str, event: str = "message", **fields: Any) -> None:
    if style == "json":
        line = json.dumps({"event": event, "text": text, **fields}, ensure_ascii=False)
        print(line, file=sys.stderr, flush=True)
    elif style == "bar":
        print(text, file=sys.stderr, flush=True)


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} s"


@contextmanager
def reporting(style: Style, name: str) -> Iterator[Report]:
    """A function to call as the work advances."""
    start = round_start = time.monotonic()
    current, first, shown = 0, 0.0, -float("inf")
    named: set[str] = set()  # a figure's first value is always shown

    def report(round_: int, done: float, figures: Mapping[str, float]) -> None:
        nonlocal current, first, round_start, shown
        now = time.monotonic()
        if round_ != current:
            current, first, round_start = round_, done, now
        left = (now - round_start) * (1 - done) / (done - first) if done > first else None
        label = name if round_ == 1 else f"{name}, round {round_}"
        text = f"{label}: {done:.0%}" + ("" if left is None else f", {duration(left)} left")
        text += "".join(f", {key} {value:.3g}" for key, value in figures.items())
        if style == "bar":
            filled = round(30 * done)
            line = f"\r{'━' * filled}{'·' * (30 - filled)} {text}"
            print(line.ljust(79), end="", file=sys.stderr, flush=True)
        elif now - shown >= _SECONDS_BETWEEN_LINES or figures.keys() - named:
            shown = now
            named.update(figures)
            times = {"elapsed_s": round(now - start, 1), "left_s": left and round(left, 1)}
            tell(style, text, "progress", round=round_, done=round(done, 4), **times, **figures)

    if style == "bar":
        print(f"\r{name}: preparing", end="", file=sys.stderr, flush=True)
    try:
        yield report
    finally:
        if style == "bar":
            print("\r".ljust(79), end="\r", file=sys.stderr, flush=True)
