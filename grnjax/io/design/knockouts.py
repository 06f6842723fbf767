"""Tables of steady states, each with some genes knocked out, knocked down or overexpressed."""

import re
from typing import Any

import numpy as np
from jaxtyping import Float

from grnjax.data.expression import Expression
from grnjax.errors import require
from grnjax.io.design.perturbations import FACTORS, factors, kind_in
from grnjax.io.formats.grid import NUMBER
from grnjax.io.formats.sources import single_grid, stem
from grnjax.io.tables.gene_names import distinct_genes
from grnjax.io.tables.header import from_header
from grnjax.io.tables.headings import NOT_DATA, role
from grnjax.io.tables.layout import find_labels, labels_first, levels_of
from grnjax.io.tables.name_lists import mismatch
from grnjax.io.tables.scale import judge_scale
from grnjax.io.tables.table import Hints


def read_knockouts(
    source: Any, measured: tuple[str, ...], decimal: str | None, notes: list[str]
) -> Expression:
    grid = labels_first(from_header(single_grid(source, decimal=decimal), notes), Hints())
    known, corner, name = set(measured), grid.row(0)[0], stem(grid.source)
    across, down = (len(known & set(line)) for line in (grid.row(0), grid.column(0)))
    if not across and not down:
        raise mismatch(grid.source, "gene", grid.row(0)[1:] + grid.column(0)[1:], measured)
    # With the same names on both sides, the strains are the rows unless the corner says "gene".
    flipped = down > across or (down == across and role(corner) == "gene")
    if down == across:
        notes.append(f"Took each {'column' if flipped else 'row'} of {grid.source} as one strain.")
    is_gene = ~find_labels(grid, Hints())[0 if flipped else 1]
    grid = grid.T if flipped else grid
    labelled = corner not in known
    is_gene[0] = not labelled
    is_gene &= [role(heading) not in NOT_DATA for heading in grid.row(0)]
    is_strain = (grid.kinds == NUMBER) @ is_gene
    is_strain &= [role(label) not in NOT_DATA for label in grid.column(0)]
    is_strain[0] = False
    names = grid.take(columns=is_gene).row(0)
    levels, genes = distinct_genes(levels_of(grid.take(is_strain, is_gene)), names, notes)
    labels = grid.take(is_strain).column(0)
    if labelled and any(labels) and labels != [str(row + 1) for row in range(len(labels))]:
        kind = kind_in(corner) or kind_in(name, "knockout")
        changes = factors(labels, genes, kind, grid.source)
    else:
        changes, labels = _by_position(levels, genes, name, grid.source, notes)
    return Expression(levels, tuple(genes), (), tuple(labels), perturbation=changes)


def _by_position(
    levels: Float[np.ndarray, "sample gene"],
    genes: list[str],
    name: str,
    source: str,
    notes: list[str],
) -> tuple[Float[np.ndarray, "sample gene"], list[str]]:
    """DREAM4's tables have no labels: one row is the wild type, or row i perturbs gene i."""
    if len(levels) == 1:
        notes.append(f"Took the one row of {source} as the wild type.")
        return np.ones(levels.shape), ["wild type"]
    if re.search(r"multifactorial|wild.?type", name, re.IGNORECASE):
        notes.append(f"Took the rows of {source} as steady states with no known perturbation.")
        return np.ones(levels.shape), [f"{name} {row + 1}" for row in range(len(levels))]
    remedy = "Add a first column that names the perturbed gene of each row, or 'wt'."
    require(len(levels) == len(genes), f"{source} does not have a row for each gene. {remedy}")
    linear = np.exp2(levels) if judge_scale(levels) == "log" else levels
    linear = np.nan_to_num(linear)
    left = np.median(np.diag(linear) / np.maximum(np.median(linear, axis=0), 1e-100))
    seen = "knockout" if left < 0.25 else "knockdown" if left < 0.75 else "overexpression"
    require(not 0.75 <= left <= 1.5, f"{source}: row i does not seem to perturb gene i. {remedy}")
    kind = kind_in(name, seen)
    notes.append(f"Took row i of {source} as the {kind} of gene i.")
    changes = np.where(np.eye(len(genes), dtype=bool), FACTORS[kind], 1.0)
    return changes, [f"{gene} {kind}" for gene in genes]
