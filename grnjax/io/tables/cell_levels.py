"""Which matrix of an AnnData holds its levels, and what scanpy has done to them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import e, log
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float

from grnjax.errors import InputError, listing, require, unknown_name

_COUNTS = re.compile(r"(raw|umi|read)?[ _.]?(counts?|umis?)([ _.]?(raw|rna))?|raw", re.IGNORECASE)
_LEVELS = re.compile(r".*(log|norm).*|data|[ct]pm", re.IGNORECASE)
_LOOKED_AT = 1_000_000  # values from which the scale is judged
_HIGHEST = 1e9  # no normalised level is larger, so no logarithm exceeds its logarithm
_EXACT = 1e-4  # the relative error that 32-bit numbers leave
_OTHER = "--sheet NAME (in Python, sheet=)"


class Matrix(NamedTuple):
    """`name` is "X", "raw" or that of a layer. `var` describes the columns."""

    name: str
    values: Any
    var: pd.DataFrame

    def top(self) -> Float[np.ndarray, "cell gene"]:
        """The first rows, as an array."""
        rows = self.values[: min(max(_LOOKED_AT // len(self.var), 10), self.values.shape[0])]
        return np.nan_to_num(
            np.asarray(rows.toarray() if hasattr(rows, "toarray") else rows, float)
        )


def choose_matrix(cells: Any, source: str, wanted: Sequence[str], notes: list[str]) -> Matrix:
    """The named matrix; or X, unless that is absent or holds z-scores."""
    # Newer AnnData lists X among the layers, as None, even where the file has none.
    found = {name: Matrix(name, cells.layers[name], cells.var) for name in cells.layers if name}
    if cells.raw is not None:
        found.setdefault("raw", Matrix("raw", cells.raw.X, cells.raw.var))
    if (main := _main_matrix(cells)) is not None:
        found["X"] = Matrix("X", main, cells.var)
    require(found and all(cells.shape), f"{source} holds no levels: it has no X, layer or raw.")
    require(len(wanted) < 2, f"Choose one layer of {source}.")
    if wanted:
        if (name := wanted[0].removeprefix(".")) not in found:
            raise unknown_name(f"layer of {source}:", name, found)
        return _by_rows(found[name])
    if "X" in found and not _is_standardised(matrix := _by_rows(found["X"]), cells.uns):
        if "raw" in found and (more := len(found["raw"].var)) > len(matrix.var):
            notes.append(f"Read X of {source}. For all its {more:,} genes, use --sheet raw.")
        return matrix
    fault = "has z-scores in X, which hide the size of a change" if "X" in found else "has no X"
    others = [name for name in found if name != "X"]
    fitting = [*filter(_COUNTS.fullmatch, others), *filter(_LEVELS.fullmatch, others)]
    for name in fitting or (others if len(found) == 1 else []):
        if (matrix := _by_rows(found[name])).top().min() >= 0 or len(found) == 1:
            notes.append(f"{source} {fault}, so {name!r} was read. Name another with {_OTHER}.")
            return matrix
    raise InputError(
        f"{source} {fault}. Name what to read, of {listing(found, 12)}, with {_OTHER}."
    )


def on_known_scale(
    matrix: Matrix, uns: Any, given: str | None, pooled: bool, notes: list[str]
) -> tuple[Any, str | None]:
    """The values and their scale, if known. scanpy's logarithms are natural, and grnjax's base 2.

    Args:
        given: the scale that the user states.
        pooled: the rows are cells. Most of their counts are near 0, where a mean of log(1 + x)
            understates every change.
    """
    top = matrix.top()
    if _is_standardised(matrix, uns):
        notes.append(f"{matrix.name} holds z-scores, so its changes are no fold changes.")
        return matrix.values, "log"
    base = _log_base(matrix.name, top, uns) if given in (None, "log") else None
    if base is None:
        return matrix.values, None
    was = f"{matrix.name} holds log(1 + x) to the base {'e' if base == e else f'{base:g}'}"
    if given is None and top.min() >= 0 and (pooled or np.mean(top == 0) > 0.5):
        notes.append(f"{was}, which was undone.")
        return _Converted(matrix.values, lambda logs: np.expm1(logs * log(base))), "linear"
    if base == 2:
        return matrix.values, "log"
    notes.append(f"{was}, which was changed to base 2.")
    return _Converted(matrix.values, lambda logs: logs * log(base, 2)), "log"


@dataclass(frozen=True)
class _Converted:
    """A matrix whose rows are converted as they are read. `convert` must keep 0 at 0."""

    values: Any
    convert: Callable[[np.ndarray], np.ndarray]

    @property
    def shape(self) -> tuple[int, int]:
        return self.values.shape

    def __getitem__(self, rows: slice) -> Any:
        block = self.values[rows]
        if not hasattr(block, "toarray"):
            return self.convert(np.asarray(block, float))
        block = block.astype(float, copy=True)
        block.data = self.convert(block.data)
        return block


def _main_matrix(cells: Any) -> Any:
    try:
        return cells.X
    except KeyError:  # as a file on disk says that it has none
        return None


def _by_rows(matrix: Matrix) -> Matrix:
    by_columns = getattr(matrix.values, "format", "") == "csc"  # its rows are slow to slice
    return matrix._replace(values=matrix.values[:].tocsr()) if by_columns else matrix


def _is_standardised(matrix: Matrix, uns: Any) -> bool:
    """Whether `scale` or `regress_out` has centred each gene."""
    if (
        not ("log1p" in uns or {"mean", "std"} <= set(matrix.var))
        or (top := matrix.top()).min() >= 0
    ):
        return False
    return "std" in matrix.var or bool(np.mean(top < 0) > 0.3 and abs(top.mean()) < 0.2 * top.std())


def _log_base(name: str, top: Float[np.ndarray, "cell gene"], uns: Any) -> float | None:
    """The base of log(1 + x), or None for other values.

    The values decide, because scanpy's flag outlives a reset of X, is lost by `concat`, and does
    not say which layer it means.
    """
    if (top == np.round(top)).all():
        return None
    bases = [base for base in (e, 2, 10) if top.max() < log(_HIGHEST, base)]
    if top.min() >= 0:
        misfits = {None: _misfit(top)} | {b: _misfit(np.expm1(top * log(b))) for b in bases}
        if misfits[best := min(misfits, key=lambda base: misfits[base])] < _EXACT:
            return best
    if name == "logcounts" and 2 in bases:  # Bioconductor's
        return 2
    flagged = "log1p" in uns and (name in ("X", "raw") or re.search("log|^data$", name, re.I))
    if not (flagged or "log1p" in name):
        return None
    base = float(dict(uns.get("log1p") or {}).get("base") or e)
    return base if top.max() < log(_HIGHEST, base) else None


def _misfit(levels: Float[np.ndarray, "cell gene"]) -> float:
    """How far the rows are from normalised counts: of one total, or multiples of one read."""
    totals = levels.sum(1)[levels.any(1)]
    varied = len(totals) > 3 and levels.shape[1] > 2 and np.ptp(levels, axis=0).any()
    uneven = np.ptp(totals) / totals.mean() if varied else np.inf
    lowest = [np.unique(row[row > 0])[:4] for row in levels[:100]]
    reads = np.array([row[1:] / row[0] for row in lowest if len(row) == 4])
    off = np.median(np.abs(reads / reads.round() - 1).max(1)) if len(reads) > 3 else np.inf
    return float(min(uneven, off))
