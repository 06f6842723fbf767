"""Which cells of a grid are levels, which are labels, and which way the genes run."""

import re
from collections import Counter
from itertools import compress, pairwise
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from grnjax.errors import InputError, listing, require
from grnjax.io.formats.grid import ABSENT, NUMBER, WORD, Grid
from grnjax.io.tables.header import unmerge
from grnjax.io.tables.headings import (
    DESIGN,
    NOT_DATA,
    PERTURBATIONS,
    SHORT_TIMES,
    SURROUNDINGS,
    TIMES,
    role,
    words,
)
from grnjax.io.tables.measures import (
    check_wanted,
    measure_of,
    names_levels,
    one_measure,
    shared_scale,
    without_cycles,
)
from grnjax.io.tables.name_columns import Column, may_head_names, symbols_beside
from grnjax.io.tables.numbering import is_counter
from grnjax.io.tables.sample_names import find_times
from grnjax.io.tables.spike_ins import control_probes
from grnjax.io.tables.table import Hints, Sheet, Table, text_frame
from grnjax.io.tables.times import duration

_SPOILT = re.compile(r"[<>≤≥~][^>]*|[-+]?[\d.,]+ ?([%*]+|(±|\+/-|\().*)")  # <0.1, 5%, 2 ± 1
_GENES_IN = "--genes-in rows or --genes-in columns (in Python, genes_in='rows' or 'columns')"


class Labels(NamedTuple):
    """The rows and columns of a grid that hold text and not levels."""

    rows: Bool[np.ndarray, " row"]
    columns: Bool[np.ndarray, " column"]


def text_columns(body: Grid) -> Bool[np.ndarray, " column"]:
    """A few words among numbers are mistakes, while a few numbers among words are names."""
    is_text = (body.kinds == WORD).sum(0) > 4 * (body.kinds == NUMBER).sum(0)
    for column in np.flatnonzero(is_text):
        cells = body.take(slice(0, 20), [column]).column(0)
        is_text[column] = 2 * sum(bool(_SPOILT.fullmatch(cell)) for cell in cells) <= len(cells)
    return is_text


def labels_first(grid: Grid, hints: Hints) -> Grid:
    """If the first column holds levels, the grid with a column of labels before it."""
    header, first = grid.row(0), grid.numbers[1:, 0]
    unnamed = words(header[0]) in {"", "x", "id", "no", "name", *SHORT_TIMES}
    known = unnamed or role(header[0]) not in ("", "cycles") or header[0] == hints.time
    if known or 2 * np.isnan(first).sum() >= len(first):
        return grid
    named = [role(heading) in {"gene", *TIMES} or heading == hints.time for heading in header]
    labels = np.flatnonzero(named | text_columns(grid.take(slice(1, None))))
    if not len(labels):
        named = find_times(header[:300])
        require(
            not (named and named.times[0] and named.sure),
            f"{grid.source} has no column of gene names. Add it as the first column.",
        )
        return grid
    others = np.delete(np.arange(len(header)), labels[0])
    return grid if is_counter(first) else grid.take(columns=np.append(labels[0], others))


def find_labels(grid: Grid, hints: Hints) -> Labels:
    is_word, is_number = grid.kinds == WORD, grid.kinds == NUMBER
    columns = text_columns(grid.take(slice(1, None)))
    columns[0] = True
    if not is_number[1:, ~columns].any():
        remedy = "If it lists edges, leave it out of the data; --prior and score take such a file."
        if any(re.search(r"\d,\d", str(cell)) for cell in grid.text[:20, :20].ravel()):
            remedy = (
                "If they have decimal commas, say so with --decimal , (in Python, decimal=',')."
            )
        raise InputError(f"{grid.source} has no column of numbers. {remedy}")
    rows = (is_word @ ~columns) & ~(is_number @ ~columns)
    rows[0] = True
    side = grid.take(slice(0, 12)).column(0)
    for row in range(1, len(side)):
        # Below a row of conditions may come one of times, whose numbers are no levels.
        heads = role(side[row]) in {*DESIGN, "gene"} or side[row] == hints.time
        numbered = (
            not side[row] and row == 1 and is_word[2:12, 0].all() and duration(side[-1]) is None
        )
        if not (rows[row] or heads or numbered) or (side[row] == "rep" and row > 2):
            break
        rows[row] = True
    require(not rows.all() and not columns.all(), f"{grid.source} holds no expression levels.")
    return Labels(rows, columns)


def read_wide(grid: Grid, hints: Hints, notes: list[str]) -> Table:
    """A table with a row or a column for each gene."""
    require(
        not (grid.kinds[0] == NUMBER).all() or hints.genes_in,
        f"{grid.place(0)} holds numbers where the header should be. Add a row of gene names or "
        "of times.",
    )
    grid = labels_first(grid, hints)
    labels = find_labels(grid, hints)
    check_wanted(
        hints.values,
        [*grid.row(0), *grid.take(slice(0, 2000)).column(0), *grid.row(1)],
        grid.source,
    )
    genes_in = hints.genes_in or _find_genes(grid, labels, hints)
    if genes_in == "rows":
        grid, labels = grid.T, Labels(labels.columns, labels.rows)
    return split(grid, labels, hints, notes)


def _find_genes(grid: Grid, labels: Labels, hints: Hints) -> str:
    """ "rows" or "columns": the genes run across the side that has the times."""
    top = [grid.take(columns=~labels.columns).row(r) for r in np.flatnonzero(labels.rows)[:4]]
    side = [grid.take(~labels.rows).column(c) for c in np.flatnonzero(labels.columns)[:8]]
    corner, *header = grid.row(0)

    def is_time(heading: str) -> bool:
        return heading == hints.time if hints.time else role(heading) in TIMES

    across, down = (max(len(hints.sample_names & set(line)) for line in s) for s in (top, side))
    if across != down:
        return "rows" if across > down else "columns"
    if any(map(is_time, header)):
        return "columns"
    if any(map(is_time, grid.take(labels.rows).column(0)[1:])) or role(corner) == "gene":
        return "rows"
    timed = is_time(corner) or words(corner) in SHORT_TIMES
    across, down = (max(_time_evidence(line, timed) for line in s) for s in (top, side))
    if across == down == 0:
        return "columns" if timed or role(corner) in DESIGN else "rows"
    require(
        across != down,
        f"{grid.source}: both the header ({listing(top[0], 3)}) and the first column "
        f"({listing(side[0], 3)}) look like times. Say where the genes are with {_GENES_IN}.",
    )
    return "rows" if across > down else "columns"


def _time_evidence(names: list[str], timed: bool) -> int:
    """3 for times with a unit or a word, 2 for plain numbers, 1 for numbers that end names."""
    names = names[:300]
    if all(re.match(r"\d{4}-\d\d-\d\d", name) for name in names):
        return 3
    durations = [found for name in names if (found := duration(name))]
    if 2 * len(durations) > len(names) and not any(name[:1].isalpha() for name in names[:2]):
        if any(unit for _, unit in durations):
            return 3
        amounts = [amount for amount, _ in durations]
        return 2 * (timed or (min(amounts) <= 0 and not is_counter(amounts)))
    named = find_times(names)
    if named is None:
        return 0
    return 3 if named.sure and not re.fullmatch(r"[A-Za-z][1-9]\d*", names[0]) else 1


def split(grid: Grid, labels: Labels, hints: Hints, notes: list[str]) -> Table:
    """Part the levels from the labels, in a grid that has a row per sample."""
    name_row = _row_of_gene_names(grid, labels)
    headings, side = grid.row(name_row), grid.column(0)
    headings = [name or first for name, first in zip(headings, grid.row(0), strict=True)]
    is_sample = _samples(grid, labels, hints, len(headings), notes)
    describes = _describing(grid.take(is_sample), labels, headings, hints)
    is_gene = _genes(headings, ~describes & ~labels.columns, hints, notes)
    is_sample &= (grid.kinds >= NUMBER) @ is_gene
    is_sample[name_row] = False

    unused = [side[row] for row in np.flatnonzero(~is_sample) if row != name_row]
    unused += [headings[column] for column in np.flatnonzero(~is_gene & ~describes)]
    if unused := [name[:40] for name in dict.fromkeys(unused) if name]:
        notes.append(f"Left out annotations, statistics and empty samples: {listing(unused, 20)}.")
    require(
        is_sample.any() and is_gene.any(),
        f"{grid.source} holds no expression levels. Give the table with a level for each sample.",
    )
    is_gene &= ~control_probes(grid, labels.rows, headings, notes)

    genes = [headings[column] for column in np.flatnonzero(is_gene)]
    _check_gene_names(grid, genes, np.flatnonzero(is_gene))
    samples = grid.take(is_sample, describes)
    titles = [headings[column] for column in np.flatnonzero(describes)]
    lines = [samples.column(column) for column in range(len(titles))]
    lines = [
        line if role(t) in {*PERTURBATIONS, "stimulus"} else unmerge(line)
        for t, line in zip(titles, lines, strict=True)
    ]
    for row in np.flatnonzero((np.array(lines, object) == "").all(0))[:1]:
        raise InputError(
            f"{samples.place(row)} has levels but no name or time. Add it. If the header lacks its "
            "first cell, move the header one cell to the right."
        )
    sheet = Sheet(grid.source, text_frame(titles, lines, samples.rows), grid.axes[0], in_order=True)
    names = max(
        (
            line
            for title, line in zip(titles, lines, strict=True)
            if role(title) not in TIMES and all(line)
        ),
        key=lambda line: (len(hints.sample_names & set(line)), len(set(line))),
        default=next(filter(all, lines), lines[0]),
    )
    unknown = [
        t
        for t, line in zip(titles, lines, strict=True)
        if not role(t) and len(set(line)) < len(line)
    ]
    units = [
        gene for gene in genes[:9] if names_levels(gene) and (len(gene) > 3 or genes == [gene])
    ]
    require(
        not (unknown and units and len(genes) < 9),
        f"{grid.source} seems to be a long table of {listing(units)}, but which of "
        f"{listing(titles)} holds the genes? Head that column 'gene'.",
    )
    scale = shared_scale(genes)
    if scale and "ct" in scale:
        genes = [without_cycles(gene) for gene in genes]
    others = (
        Column(side[row], grid.take([row], is_gene).row(0))
        for row in np.flatnonzero(~is_sample)
        if row != name_row and (may_head_names(side[row]) or (not row and role(side[0]) in DESIGN))
    )
    symbols = symbols_beside(Column(side[name_row], genes), others)
    scale = scale or next(filter(None, map(shared_scale, lines)), None)
    return Table(
        levels_of(grid.take(is_sample, is_gene)), genes, names, sheet, scale, False, symbols
    )


def _row_of_gene_names(grid: Grid, labels: Labels) -> int:
    """The first row that tells the genes apart, unless it only counts or places them."""
    lines = {}
    for row, heading in enumerate(grid.column(0)):
        if (labels.rows[row] or role(heading) == "gene") and len(lines) < 12:
            cells = grid.take([row], ~labels.columns)
            counts = not np.isnan(cells.numbers).any() and is_counter(cells.numbers[0])
            poor = (counts and role(heading) != "gene") or role(heading) in NOT_DATA
            lines[int(row)] = 0 if poor else len(set(cells.row(0)) - {""})
    return next(row for row, distinct in lines.items() if 2 * distinct >= max(lines.values()))


def _samples(grid: Grid, labels: Labels, hints: Hints, genes: int, notes: list[str]) -> np.ndarray:
    """The rows of numbers that are neither annotations nor statistics."""
    names, skipped = grid.column(0), ("annotation", "gene", *SURROUNDINGS)
    chosen = ~labels.rows & [role(name) not in skipped for name in names]
    titles = list(compress(names, chosen))
    # In a header of several rows, one may say which columns are means and which deviations.
    depth = int(np.logical_and.accumulate(labels.columns).sum()) if grid.axes[0] == "column" else 1
    if depth > 1 and chosen.any():
        lines = [unmerge(grid.take(chosen, [row]).column(0)) for row in range(depth)]
        if any(not any(measure_of(cell).stem for cell in line) for line in lines):
            titles = [" ".join(cells) for cells in zip(*lines, strict=True)]
    chosen[chosen] = one_measure(titles, hints.values, genes, notes)
    return chosen | (~labels.rows & [name in hints.sample_names for name in names])


def _genes(names: list[str], numeric: np.ndarray, hints: Hints, notes: list[str]) -> np.ndarray:
    """Likewise the columns. A short name such as GC, RIN or TPM is a gene's."""
    chosen = numeric & [role(name) != "annotation" or len(name) <= 4 for name in names]
    headings = list(compress(names, chosen))
    chosen[chosen] = one_measure(headings, hints.values, 0, notes, are_genes=True)
    return chosen


def _describing(samples: Grid, labels: Labels, headings: list[str], hints: Hints) -> np.ndarray:
    """The columns that say something about the samples."""
    if samples.axes[0] == "column":  # text below the genes is a footer
        return np.logical_and.accumulate(labels.columns)
    # A short heading, such as rep, t or HR, may also be a gene.
    describes = labels.columns | [
        heading == hints.time or (len(heading) > 3 and role(heading) in DESIGN)
        for heading in headings
    ]
    timed = hints.time or any(role(headings[c]) in TIMES for c in np.flatnonzero(describes))
    for column, heading in enumerate(headings[:50]):
        if role(heading) in TIMES or words(heading) in SHORT_TIMES:
            repeats = role(heading) and 2 * len(set(samples.column(column))) <= len(samples.rows)
            describes[column] |= bool(repeats or not timed) and describes[:column].all()
            timed = timed or describes[column]
        elif role(heading) in DESIGN:
            describes[column] |= 2 * len(set(samples.column(column))) <= len(samples.rows)
    return describes


def _check_gene_names(grid: Grid, genes: list[str], columns: np.ndarray) -> None:
    if grid.axes[1] == "column" and "" in genes:
        place = grid.T.place(int(columns[genes.index("")]))
        raise InputError(f"{place} has numbers but no heading. Name its gene, or delete it.")
    require(any(genes), f"{grid.source} has no gene names. Add them as its first column.")
    copies = Counter(genes)
    runs = 1 + sum(a != b for a, b in pairwise(genes))
    stacked = min(copies.values()) > 1 and (runs > len(copies) or len(copies) == 1)
    numbered = all(re.search(r"[ _.-]rep(licate)?[ _]?\d+$", gene, re.IGNORECASE) for gene in genes)
    require(
        not (stacked or numbered),
        f"{grid.source} lists every gene several times ({listing(genes, 4)}). Give each gene once, "
        "or use a long table with the columns gene, time, condition, replicate and value.",
    )


def levels_of(cells: Grid) -> Float[np.ndarray, "row column"]:
    """The numbers of cells that must all be numbers or gaps."""
    problems = {
        "{!r} is not a number. Correct it, or write NA for a missing value.": cells.kinds == WORD,
        "the row ends early. Fill it up, with NA for a missing value.": cells.kinds == ABSENT,
        "the value is infinite. Replace it, or write NA.": np.isinf(cells.numbers),
    }
    for problem, faulty in problems.items():
        if faulty.any():
            row, column = map(int, np.unravel_index(np.argmax(faulty), faulty.shape))
            raise InputError(
                f"{cells.place(row, column)}: {problem.format(cells.text[row, column])}"
            )
    return cells.numbers
