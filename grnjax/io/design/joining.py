"""Several files as one experiment."""

from collections import ChainMap, Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from grnjax.data.expression import Expression
from grnjax.errors import InputError, listing, require
from grnjax.io.design.assembly import dense
from grnjax.io.design.matching import made_distinct
from grnjax.io.design.replicates import joined_labels
from grnjax.io.tables.gene_names import distinct_genes
from grnjax.io.tables.name_lists import mismatch
from grnjax.io.tables.sample_labels import has_replicate_labels
from grnjax.io.tables.scale import judge_scale
from grnjax.io.tables.table import Table
from grnjax.io.tables.times import SECONDS
from grnjax.preprocess.samples.copies import COUNTED_ONCE


def stack(tables: Sequence[Table], notes: list[str]) -> Table:
    """Several tables that one sample sheet describes."""
    if len(tables) == 1:
        return tables[0]
    levels, names = zip(*(distinct_genes(dense(t), t.genes, notes) for t in tables), strict=True)
    genes = _all_genes(names, [table.source for table in tables], notes)
    return replace(
        tables[0],
        values=_aligned(levels, names, genes, np.nan),
        genes=genes,
        names=[name for table in tables for name in table.names],
        sheet=replace(
            tables[0].sheet,
            source=listing(table.source for table in tables),
            about=pd.concat([table.sheet.about for table in tables]).fillna(""),
        ),
        symbols=_all_symbols(tables),
    )


def without_repeats(table: Table, notes: list[str], *, listed: bool) -> Table:
    """Each sample once, if all that share a name also share their values.

    A name must be one sample's: `listed` in a sample sheet, or with the number of a replicate.
    """
    firsts = np.flatnonzero(~pd.Index(table.names).duplicated())
    if len(firsts) == len(table.names) or table.single_cells:
        return table
    own, values, about = pd.factorize(np.array(table.names))[0], dense(table), table.sheet.about
    if not np.array_equal(values, values[firsts[own]], equal_nan=True):
        return table
    if not listed:
        labels = about.to_numpy()
        if not has_replicate_labels(table.names) or (labels != labels[firsts[own]]).any():
            return table
    repeated = listing(dict.fromkeys(np.delete(table.names, firsts)))
    notes.append(f"{COUNTED_ONCE}the samples that were given twice: {repeated}.")
    sheet = table.sheet.holding(about.iloc[firsts])
    names = [table.names[row] for row in firsts]
    return replace(table, values=values[firsts], names=names, sheet=sheet)


def concatenate(parts: Sequence[Expression], names: Sequence[str], notes: list[str]) -> Expression:
    """The samples of all parts, with the series of each kept apart and in one unit of time."""
    if len(parts) == 1:
        return parts[0]
    names, own = made_distinct(list(names)), [part.genes for part in parts]
    genes = _all_genes(own, names, notes)
    timed = [(part, name) for part, name in zip(parts, names, strict=True) if part.series]
    units = {part.time_unit for part, _ in timed} - {""}
    require(len(units) < 2 or units <= set(SECONDS), f"Times in {listing(units)} cannot be mixed.")
    unit = min(units, key=lambda unit: SECONDS.get(unit, 0), default="")
    if unitless := [name for part, name in timed if unit and not part.time_unit]:
        require(
            len(units) == 1, f"The times of {listing(unitless)} need a unit, as the others have."
        )
        notes.append(f"Took the times of {listing(unitless)} to be in {unit}, as the others are.")
    series, snapshots, start = [], [], 0
    for part, name in zip(parts, names, strict=True):
        stretch = SECONDS[part.time_unit] / SECONDS[unit] if part.time_unit not in ("", unit) else 1
        for one in part.series:
            title = f"{name} {one.name}" if len(part.series) > 1 else name
            series.append(
                replace(
                    one,
                    name=title if len(timed) > 1 else one.name,
                    samples=one.samples + start,
                    times=one.times * stretch,
                )
            )
        snapshots += [
            replace(one, samples=one.samples + start, times=one.times * stretch)
            for one in part.snapshots
        ]
        start += len(part.samples)

    stimuli = list(dict.fromkeys(name for part in parts for name in part.stimulus_names))
    return Expression(
        _aligned([part.levels for part in parts], own, genes, np.nan),
        tuple(genes),
        tuple(series),
        made_distinct([sample for part in parts for sample in part.samples]),
        perturbation=_gathered(parts, "perturbation", own, genes, 1),
        stimuli=_gathered(parts, "stimuli", [part.stimulus_names for part in parts], stimuli, 0),
        stimulus_names=tuple(stimuli),
        batches=_batches(parts, names, notes),
        scale=parts[0].scale,
        time_unit=unit,
        snapshots=tuple(snapshots),
        replicates=joined_labels(parts, names),
        size_factors=_size_factors(parts),
        symbols=_all_symbols(parts),
        simulated=any(isinstance(part, Expression) and part.simulated for part in parts),
    )


def _all_symbols(parts: Sequence[Table | Expression]) -> dict[str, str]:
    """Where files disagree, the first one's symbol holds."""
    return dict(ChainMap(*(dict(part.symbols) for part in parts)))


def _size_factors(parts: Sequence[Expression]) -> np.ndarray | None:
    if all(part.size_factors is None for part in parts):
        return None
    return np.concatenate(
        [np.ones(len(p.samples)) if p.size_factors is None else p.size_factors for p in parts]
    )


def _gathered(
    parts: Sequence[Expression],
    field: str,
    names: list[tuple[str, ...]],
    wanted: list[str],
    fill: float,
) -> np.ndarray | None:
    """An array that only some parts may have."""
    arrays = [getattr(part, field) for part in parts]
    if all(array is None for array in arrays):
        return None
    arrays = [
        np.full((len(part.samples), len(columns)), fill) if array is None else array
        for part, array, columns in zip(parts, arrays, names, strict=True)
    ]
    return _aligned(arrays, names, wanted, fill)


def _batches(
    parts: Sequence[Expression], names: Sequence[str], notes: list[str]
) -> tuple[str, ...]:
    """Files on very different scales come from different platforms."""
    scales = [judge_scale(part.levels) for part in parts]
    sizes = [float(np.nan_to_num(np.abs(part.levels)).mean()) for part in parts]
    apart = max(sizes) > 8 * min(sizes) and set(scales) != {"counts"}
    if apart and "log" in scales and set(scales) != {"log"}:
        raise InputError(
            f"{names[scales.index('log')]} seems to hold logarithms, and "
            f"{names[sizes.index(max(sizes))]} does not. Put all files on one scale."
        )
    if apart:
        notes.append("The files differ much in level, so each was taken as a batch of its own.")
    if not apart and not any(part.batches for part in parts):
        return ()
    labels = [p.batches or [name] * len(p.samples) for p, name in zip(parts, names, strict=True)]
    return tuple(label for part in labels for label in part)


def _all_genes(
    lists: Sequence[Sequence[str]], sources: Sequence[str], notes: list[str]
) -> list[str]:
    counts = Counter(gene for genes in lists for gene in genes)
    for genes, source in zip(lists, sources, strict=True):
        if set(genes).isdisjoint(lists[0]):
            raise mismatch(source, "gene", genes, lists[0], sources[0])
    if partial := [gene for gene, count in counts.items() if count < len(lists)]:
        notes.append(f"Some files lack {listing(partial)}, whose values are missing there.")
    return list(counts)


def _aligned(
    arrays: Sequence[np.ndarray], names: Sequence[Sequence[str]], wanted: list[str], fill: float
) -> np.ndarray:
    frames = (pd.DataFrame(a, columns=pd.Index(n)) for a, n in zip(arrays, names, strict=True))
    return np.vstack([frame.reindex(columns=wanted, fill_value=fill) for frame in frames])
