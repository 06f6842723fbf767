"""Probes of material that was added to every sample, which stand among the genes."""

import re

import numpy as np
from jaxtyping import Bool

from grnjax.errors import listing
from grnjax.io.formats.grid import Grid
from grnjax.io.tables.headings import words

_NAMES = re.compile(
    r"^(ERCC[-_.]\d{5}|SIRV\d+|AFFX-.+|(POS|NEG)_[A-H](\([\d.]+\))?|UniSp\d|DarkCorner"
    r"|GE_BrightCorner)$",
    re.MULTILINE,
)
_CLASS_HEADINGS = ("code class", "codeclass", "class name", "probe type")
_CONTROLS = re.compile(r"(?i)spike[ _-]?in|(positive|negative)[ _-]?control")
_CLASSES = re.compile(rf"{_CONTROLS.pattern}|positive|negative|ligation|binding|purification")


def are_spike_ins(names: list[str]) -> Bool[np.ndarray, " name"]:
    found = {match[0] for match in _NAMES.finditer("\n".join(names))}
    return np.array([name in found for name in names]) if found else np.zeros(len(names), bool)


def control_probes(
    grid: Grid, is_text: Bool[np.ndarray, " row"], names: list[str], notes: list[str]
) -> Bool[np.ndarray, " column"]:
    """The columns that their name or their class shows to be controls."""
    controls = are_spike_ins(names)
    for row, heading in enumerate(grid.take(slice(0, 12)).column(0)):
        cells = grid.row(row) if is_text[row] else []
        classed = words(heading) in _CLASS_HEADINGS or "Endogenous" in cells
        if kinds := set(filter((_CLASSES if classed else _CONTROLS).fullmatch, set(cells))):
            controls |= [cell in kinds for cell in cells]
    note_controls(np.array(names, object)[controls].tolist(), notes)
    return controls


def note_controls(names: list[str], notes: list[str]) -> None:
    if names:
        notes.append(f"Left out {len(names):,} spike-ins and control probes: {listing(names)}.")
