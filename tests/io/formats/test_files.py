"""Files that cannot be read, the limits, and the public data sets."""

import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import grnjax as gj
from grnjax.io.formats import delimited, grid, text

TABLE = "time,β-cat\n0,1\n1,2\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", TABLE.encode("utf-16")[:-1], "not text"),
        ("a.csv", bytes(range(256)) * 4, "not text"),
        ("a.csv", TABLE.encode() + b"2,3\n" * 9000 + b"\0" * 9, "damaged"),
        ("a.csv.gz", gzip.compress(TABLE.encode())[:-6], "cannot be read"),
        ("a.csv.gz", TABLE.encode(), "cannot be read"),
        ("a.xlsx", TABLE.encode(), "xlsx"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + TABLE.encode(), "no sound .xls"),
        ("a.zip", TABLE.encode(), "no sound .zip"),
        ("a.tar.gz", TABLE.encode(), "Unpack"),
        ("a.h5ad", TABLE.encode(), "h5ad"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else value,
)
def test_a_damaged_file_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(gj.InputError, match=message):
        gj.read(tmp_path / name)


def test_a_missing_file_and_a_folder_are_refused(tmp_path):
    for path, message in (tmp_path / "a.csv", "no such file"), (tmp_path, "is a folder"):
        with pytest.raises(gj.InputError, match=message):
            gj.read(path)


@pytest.mark.parametrize(
    ("module", "limit"),
    [(text, "MOST_BYTES"), (text, "MOST_LINES"), (grid, "MOST_CELLS")],
)
def test_a_compressed_file_past_a_limit_is_refused_unparsed(tmp_path, monkeypatch, module, limit):
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(b"0,1,2\n" * 10_000))
    monkeypatch.setattr(module, limit, 5000)
    monkeypatch.delattr(delimited, "from_chunks")
    with pytest.raises(gj.InputError, match="limit"):
        gj.read(tmp_path / "a.csv.gz")


def test_a_table_of_many_chunks_reads_exactly(tmp_path):
    levels = np.random.default_rng(0).lognormal(size=(3000, 80))
    levels[::7, ::3] = np.nan
    frame = pd.DataFrame(levels, [f"{n:05}" for n in range(3000)], [f"{n}h" for n in range(80)])
    frame.to_csv(tmp_path / "a.csv", na_rep="NA", sep=";", decimal=",")
    data = gj.read(tmp_path / "a.csv")
    assert data.genes == tuple(frame.index)
    np.testing.assert_equal(data.levels, levels.T)


@pytest.mark.parametrize("odd", ["", "NA", "n.d.", '"1,234.5"', "oops", "1,2"])
def test_blocks_of_plain_numbers_read_as_any_other_cells_do(write, monkeypatch, odd):
    monkeypatch.setattr(delimited, "_SAMPLE", 100)
    monkeypatch.setattr(delimited, "_BLOCK", 100)
    levels = np.random.default_rng(0).lognormal(size=(40, 4)).round(4)
    rows = [[f'"{n:03}"', "kinase", *map(str, row)] for n, row in enumerate(levels.tolist())]
    rows[9][1], rows[18][1], rows[30][3] = '"a, b"', '"two\nlines"', odd
    path = write("gene,description,0h,1h,2h,3h\n" + "".join(",".join(row) + "\n" for row in rows))
    if odd in ("oops", "1,2"):
        with pytest.raises(gj.InputError, match="row 32"):
            gj.read(path)
        return
    levels[30, 1] = 1234.5 if "234" in odd else np.nan
    data = gj.read(path)
    assert data.genes == tuple(f"{n:03}" for n in range(40))
    np.testing.assert_equal(data.levels, levels.T)


def test_reading_does_not_load_jax(write):
    code = "import sys, grnjax; grnjax.read(sys.argv[1]); sys.exit('jax' in sys.modules)"
    subprocess.run([sys.executable, "-c", code, write(TABLE)], check=True)


@pytest.mark.parametrize(
    ("name", "sheet", "genes", "lengths", "steady"),
    [
        ("dream4/size10/net1/timeseries.tsv", None, 10, [21] * 5, 0),
        ("dream4/size100/net2/timeseries.tsv", None, 100, [21] * 10, 0),
        ("dream3/size50/yeast1/timeseries.tsv", None, 50, [21] * 23, 0),
        ("millar10/timeseries_hinoise.tsv", None, 7, [49] * 10, 0),
        ("irma/switch_off.tsv", None, 5, [20], 0),
        ("sos/Exp1.txt", None, 8, [50], 0),
        ("spellman/spellman.txt.gz", None, 6178, [18, 24, 17, 14], 4),
        ("spellman/GDS38.soft", None, 6183, [16], 0),
        ("beeline_gsd/ExpressionData.csv", "beeline_gsd/PseudoTime.csv", 19, [50, 50], 0),
    ],
)
def test_public_tables_have_their_published_shape(data_folder, name, sheet, genes, lengths, steady):
    data = gj.read(data_folder / name, samples=sheet and data_folder / sheet)
    assert (len(data.genes), len(data.steady)) == (genes, steady)
    assert [len(series.times) for series in data.series] == lengths


def test_the_bacillus_compendium_reads_with_its_links_and_its_matrix(data_folder):
    folder = data_folder / "bsubtilis"
    data = gj.read(folder / "expression.tsv.gz", samples=folder / "meta_data.tsv")
    assert (data.levels.shape, len(data.series), len(data.steady)) == ((266, 4218), 33, 106)
    gold = gj.read_network(folder / "gold_standard.tsv.gz", data.genes).table
    assert (len(gold), gold["regulator"].nunique()) == (3148, 154)


@pytest.mark.parametrize(
    ("name", "factor", "count"),
    [("knockouts", 0, 10), ("knockdowns", 0.5, 10), ("wildtype", 1, 1), ("multifactorial", 1, 10)],
)
def test_the_steady_states_of_dream4_read_as_they_are(data_folder, name, factor, count):
    folder = data_folder / "dream4/size10/net1"
    data = gj.read(folder / "timeseries.tsv", knockouts=folder / f"{name}.tsv")
    expected = np.where(np.eye(count, 10), factor, 1)
    np.testing.assert_equal(data.perturbation[data.steady], expected)
