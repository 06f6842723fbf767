"""How long reading takes, beside `pandas.read_csv`, which parses a table and checks nothing.

python -m experiments.reading.speed
"""

import gzip
import tempfile
import time
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

import grnjax as gj
from experiments.common import show

NAMES = [
    f"{kind}_{hour}h_rep{n}" for kind in ("WT", "KO") for hour in range(25) for n in range(1, 5)
]


def write(path, levels, copies=1, across=False):
    """A table with `copies` times the genes of `levels`, which is [gene, sample]."""
    rows = [",".join(map(str, row)) for row in (levels.T if across else levels).tolist()]
    genes = [f"g{gene}" for gene in range(copies * len(levels))]
    header, labels = (["sample", *genes], NAMES) if across else (["gene", *NAMES], genes)
    with path.open("w") as file:
        print(*header, sep=",", file=file)
        file.writelines(f"{label},{rows[n % len(rows)]}\n" for n, label in enumerate(labels))
    return path


def seconds(function, *arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    return result, time.perf_counter() - wall, time.process_time() - cpu


def refusal(path):
    try:
        gj.read(path)
    except gj.InputError as error:
        return str(error).removeprefix(str(path))
    raise AssertionError(f"{path} was not refused")


def rows(folder):
    random = np.random.default_rng(0)
    levels = random.lognormal(3, 2, (20_000, 1)) * random.lognormal(0, 0.3, (20_000, len(NAMES)))
    counts, levels = random.poisson(levels), levels.round(4)
    gj.read(write(folder / "warm.csv", levels[:10]))
    for name, values, options in (
        ("20,000 x 200 levels", levels, {}),
        ("20,000 x 200 counts", counts, {}),
        ("200 x 20,000 levels, genes in columns", levels, {"across": True}),
        ("200,000 x 200 levels", levels, {"copies": 10}),
    ):
        path = write(folder / "table.csv", values, **options)
        data, wall, cpu = seconds(gj.read, path)
        same = np.array_equal(data.levels[:, :20_000], levels.T)
        result = "exact" if same else f"{len(data.genes):,} genes as {data.scale}"
        del data
        peer = seconds(pd.read_csv, path)[2]
        yield {"input": name, "seconds": wall, "CPU": cpu, "read_csv CPU": peer, "result": result}

    cells, genes, each = 100_000, 20_000, 200
    columns = np.tile(np.arange(each, dtype=np.int32) * (genes // each), cells)
    columns += random.integers(genes // each, size=len(columns), dtype=np.int32)
    reads = np.ones(len(columns), np.float32), columns, np.arange(cells + 1) * each
    single = anndata.AnnData(sparse.csr_matrix(reads, (cells, genes)))
    single.obs["pseudotime"] = random.random(cells)
    single.write_h5ad(folder / "cells.h5ad")
    data, wall, cpu = seconds(gj.read, folder / "cells.h5ad")
    name = "100,000 sparse cells x 20,000 genes"
    yield {"input": name, "seconds": wall, "CPU": cpu, "result": f"{len(data.samples)} pools"}

    (folder / "huge.csv.gz").write_bytes(gzip.compress((b"1.5," * 249 + b"1.5\n") * 10_000) * 1000)
    message, wall, cpu = seconds(refusal, folder / "huge.csv.gz")
    yield {"input": "10 GB of gzipped text", "seconds": wall, "CPU": cpu, "result": message[:40]}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        show("Reading", list(rows(Path(folder))))
