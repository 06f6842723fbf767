"""Old Excel workbooks and .zip archives."""

import datetime
import gzip
import zipfile

import numpy as np
import pytest

import grnjax as gj

COUNTS = "gene,a,b,c\nlexA,1.5,2,4\nrecA,3,2,0.5\n"
SHEET = "sample,time\na,0\nb,1\nc,5\n"
LEVELS = [[1.5, 3], [2, 2], [4, 0.5]]


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def test_an_archive_gives_its_table_and_its_sample_sheet(tmp_path):
    files = {"x/counts.csv.gz": gzip.compress(COUNTS.encode()), "x/samples.csv": SHEET}
    extras = {"__MACOSX/x/._counts.csv.gz": "\0", "x/.DS_Store": "\0", "x/README.txt": "Hello"}
    path = zipped(tmp_path / "study.zip", files | extras)
    data = gj.read(path, samples=path)
    assert (data.levels.tolist(), data.series[0].times.tolist()) == (LEVELS, [0, 1, 5])


def test_one_of_several_tables_in_an_archive_is_named_by_its_path(tmp_path):
    table = COUNTS.replace("a,b,c", "0h,1h,5h")
    path = zipped(tmp_path / "study.zip", {"raw.csv": table, "tpm.csv": table.replace("4", "9")})
    with pytest.raises(gj.InputError, match=r"raw.csv, tpm.csv. Name the one .*study.zip.raw.csv"):
        gj.read(path)
    assert gj.read(path / "tpm.csv").levels.max() == 9
    with pytest.raises(gj.InputError, match=r"Did you mean 'tpm\.csv'"):
        gj.read(path / "tpm.tsv")


def test_an_old_workbook_reads_with_its_clock_times_errors_and_hidden_sheets(tmp_path):
    xlwt = pytest.importorskip("xlwt")
    book = xlwt.Workbook()
    sheet, hidden = book.add_sheet("data"), book.add_sheet("draft")
    hidden.visibility = 1
    for column, name in enumerate(["time", "lexA", datetime.datetime(2020, 9, 2)]):
        sheet.write(0, column, name, xlwt.easyxf(num_format_str="d-mmm"))
    for row, (hours, levels) in enumerate(zip([0, 1.5, 26], LEVELS, strict=True), 1):
        sheet.write(row, 0, hours / 24, xlwt.easyxf(num_format_str="[h]:mm:ss"))
        for column, level in enumerate(levels, 1):
            hidden.write(row, column, level)
            if (row, column) == (2, 2):
                sheet.row(row).set_cell_error(column, "#DIV/0!")
            else:
                sheet.write(row, column, level)
    book.save(tmp_path / "a.xls")
    packed = zipped(tmp_path / "a.zip", {"a.xls": (tmp_path / "a.xls").read_bytes()})
    for data in gj.read(tmp_path / "a.xls"), gj.read(packed):
        assert (data.genes, data.series[0].times.tolist()) == (("lexA", "SEPT2"), [0, 90, 1560])
        np.testing.assert_equal(data.levels, [[1.5, 3], [2, np.nan], [4, 0.5]])


def test_text_with_the_ending_of_a_workbook_is_text(write):
    assert gj.read(write(COUNTS, "a.xls"), samples=write(SHEET)).levels.tolist() == LEVELS
