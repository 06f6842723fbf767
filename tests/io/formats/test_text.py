"""Encodings, and the splitting of text into cells."""

import csv
import gzip
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import grnjax as gj
from grnjax.io.formats.delimited import parse_lines
from grnjax.io.formats.grid import NUMBER, from_chunks, parse_rows
from grnjax.io.formats.text import open_text

WESTERN = ["10 µM", "37°C", "T° 600", "Gène", "é", "±", "Größe", "a–b", "5’UTR"]
UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_short_tables_are_decoded_as_they_were_written(tmp_path, encoding):
    for name in WESTERN + ["β-cat", "ΔlexA", "基因"] * (encoding in UNICODE):
        (tmp_path / "a.txt").write_bytes(f"time\t{name}\r\n0\t1\r\n1\t2\r\n".encode(encoding))
        assert gj.read(tmp_path / "a.txt").genes == (name,)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_at_the_end_of_a_long_file_decides_its_encoding(tmp_path, encoding):
    text = "lexA,1.5,2.5\n" * 100_000 + "Gène,1,2\n"
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(text.encode(encoding), 1))
    with open_text(tmp_path / "a.csv.gz") as file:
        assert file.read() == text


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.text(st.characters(categories=["L", "N", "P", "S"]), max_size=8), st.integers(0, 3))
def test_valid_utf_8_is_never_taken_for_anything_else(tmp_path_factory, name, rows):
    text = f"{name}\n" + "1,2\n" * rows
    (path := tmp_path_factory.getbasetemp() / "utf-8.csv").write_bytes(text.encode())
    with open_text(path) as file:
        assert file.read() == text


CELLS = st.text("0123456789.,-+eE", max_size=6) | st.text('1a;\t "µ', max_size=4)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(CELLS, min_size=1, max_size=5), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(".,"),
)
def test_cells_are_those_of_the_csv_module_and_numbers_those_of_python(rows, delimiter, decimal):
    file = io.StringIO()
    rows = [["x"], ["x"], ["x"], *rows]  # the top rows are all parsed as text
    csv.writer(file, delimiter=delimiter, lineterminator="\n").writerows(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("grnjax.io.formats.delimited.SPELT_CELLS", 0)
        grid = parse_lines("a", file.getvalue().splitlines(keepends=True), delimiter, decimal)
    expected = from_chunks("a", parse_rows(rows, decimal))
    np.testing.assert_equal(grid.kinds, expected.kinds)
    np.testing.assert_equal(grid.numbers, expected.numbers)
    np.testing.assert_equal(grid.text[grid.kinds != NUMBER], expected.text[grid.kinds != NUMBER])
