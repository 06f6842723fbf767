"""Turn the user's files and tables into values."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from grnjax.data.expression import Expression, Series
from grnjax.data.known_edges import KnownEdges
from grnjax.data.network import Network
from grnjax.errors import listing, require


def _table(path: Any, **options: Any) -> pd.DataFrame:
    require(Path(path).is_file(), f"{path}: no such file. Check the path.")
    return pd.read_csv(path, sep="," if ".csv" in Path(path).suffixes else "\t", **options)


def _listed(source: Any) -> list[Any]:
    return list(source) if isinstance(source, list | tuple) else [source]


def _timed(paths: list[Any]) -> Expression:
    parts, genes = [], []
    for path in paths:
        table = _table(path, index_col=0)
        table = table if pd.api.types.is_numeric_dtype(table.index) else table.T
        times, genes = table.index.to_numpy(float), genes or list(table.columns)
        blocks = np.split(np.arange(len(times)), np.flatnonzero(np.diff(times) < 0) + 1)
        parts += [(times[rows], table[genes].to_numpy()[rows]) for rows in blocks]
    return Expression.from_series(parts, genes)


def _linked(path: Any, sheet: Any) -> Expression:
    table, chains = _table(path, index_col=0).T, []
    for _, row in _table(sheet).query("isTs").iterrows():
        if row["is1stLast"] == "f":
            chains.append([])
        step = 0 if row["is1stLast"] == "f" else row["del.t"]
        chains[-1].append((table.index.get_loc(row["condName"]), step))
    series = tuple(
        Series(table.index[c[0][0]], np.array(c)[:, 0], np.cumsum(np.array(c)[:, 1]))
        for c in chains
    )
    names = tuple(table.columns), series, tuple(table.index)
    return Expression(table.to_numpy(), *names, scale="log", time_unit="min")


def _with_knockouts(data: Expression, path: Any) -> Expression:
    table = _table(path)
    levels = table[list(data.genes)].to_numpy()
    factors = np.ones(levels.shape)
    if len(levels) > 1:
        np.fill_diagonal(factors[-len(data.genes) :], 0.5 * ("knockdown" in Path(path).name))
    before = np.ones(data.levels.shape) if data.perturbation is None else data.perturbation
    levels, factors = np.vstack([data.levels, levels]), np.vstack([before, factors])
    return replace(data, levels=levels, perturbation=factors, samples=())


def read(
    source: Any,
    *more: Any,
    samples: Any = None,
    knockouts: Any = None,
    genes: Iterable[str] | None = None,
    top: int | None = None,
    keep: Iterable[str] = (),
) -> Expression:
    """Read expression time series from one or more files."""
    sources = [*_listed(source), *more]
    if isinstance(sources[0], Expression):
        data = sources[0]
    else:
        data = _linked(sources[0], samples) if samples else _timed(sources)
    for path in _listed(knockouts or []):
        data = _with_knockouts(data, path)
    if genes is not None:
        data = data.select(genes)
    if top is not None:
        best = np.argsort(-np.nanvar(data.levels, axis=0))[:top]
        chosen = {*keep, *(data.genes[column] for column in best)}
        data = data.select(gene for gene in data.genes if gene in chosen)
    return data


def read_network(
    source: Any, genes: Sequence[str] | None = None, regulators: Sequence[str] | None = None
) -> KnownEdges:
    """Read a gold standard or a prior."""
    if isinstance(source, KnownEdges):
        return source
    if isinstance(source, Network):
        source = source.called
    if isinstance(source, pd.DataFrame):
        table = source
    elif _table(source, nrows=1).shape[1] > 3:
        matrix = _table(source, index_col=0).stack().reset_index()
        table = matrix.iloc[:, [1, 0, 2]]
    else:
        table = _table(source, header=None, dtype=str)
        table = table.loc[~table[0].isin(["regulator", "Gene1"])]
    table = table.iloc[:, :3] if "sign" not in table else table[["regulator", "target", "sign"]]
    table = table.set_axis(["regulator", "target", "sign"][: table.shape[1]], axis=1)
    if "sign" in table:
        table = table.loc[~table["sign"].astype(str).isin(["0"])]
        table = table.assign(sign=table["sign"].map({"+": 1, "-": -1}).fillna(0))
    edges = KnownEdges(table)
    if genes is not None:
        require(len(edges.locate(genes, genes)), f"No edge joins the genes {listing(genes)}.")
    return edges


def read_regulators(
    source: str | PathLike[str] | Iterable[str], genes: Sequence[str]
) -> dict[str, int]:
    """The listed regulators that were measured, each with its sign (0 if unknown)."""
    if isinstance(source, str | PathLike):
        source = _table(source, header=None)[0]
    measured = set(genes)
    found = {name: 0 for name in source if name in measured}
    require(found, f"No listed regulator is among the genes {listing(genes)}.")
    return found
