import pandas as pd
import pytest

import grnjax as gj
from grnjax.io.tables.target import read_target

KNOWN = {"lexA": "lexA", "recA": "recA", "uvrD": "uvrD", "b2699": "recA"}
TARGET = {"lexA": 0.5, "recA": 2.0}
LAYOUTS = {
    "plain": "gene\tlevel\nlexA\t0.5\nrecA\t2\n",
    "no header": "lexA,0.5\nb2699,2",
    "a gap": "gene,level\nuvrD,NA\nlexA,0.5\nrecA,2\n",
    "a title and decimal commas": "My target\n\nGen;Wert\nlexA;0,5\nrecA;2\n",
    "row numbers": '"","gene","x"\n"1","lexA",0.5\n"2","recA",2\n',
    "levels first": "level\tgene\tsd\n0.5\tlexA\t1\n2\trecA\t1\n",
    "R's row names": "level\tlog2FoldChange\nlexA\t0.5\t3\nrecA\t2\t1\n",
    "one row": "lexA\trecA\n0.5\t2\n",
    "a row of simulate": "time\tlexA\trecA\tuvrD\n100\t0.5\t2\t\n",
}
FAULTS = {
    "gene,level\nlexA,high\nrecA,2": "row 2, column 2: 'high' is no level",
    "gene,level\nlexA,inf\nrecA,2": "row 2, column 2",
    "recA,1\nb2699,2": "row 2 gives recA a second level",
    "gene,a,b\nlexA,1,2\nrecA,3,4": "which column holds the levels, of a, b.*--column",
    "gene,log2FC\nlexA,1\nrecA,3": "holds changes",
    "gene,level\nLEXA,1\nRECA,2": "upper and lower case",
    "gene\nlexA\nrecA": "no numbers",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_target(tmp_path, layout):
    (tmp_path / "target.txt").write_text(LAYOUTS[layout])
    assert read_target(tmp_path / "target.txt", KNOWN) == TARGET


def test_python_values_and_typed_text_are_targets_too():
    series = pd.Series(TARGET)
    for source in TARGET, series, series.to_frame(), series.to_frame().T, "lexA=.5, recA=2e0":
        assert read_target(source, KNOWN) == TARGET
    assert read_target(pd.DataFrame({"a": series, "b": 2 * series}), KNOWN, "a") == TARGET
    assert read_target({"lexA": 1}, KNOWN) == {"lexA": 1}
    with pytest.warns(UserWarning, match="model lacks: polB"):
        assert read_target({"polB": 1, **TARGET}, KNOWN) == TARGET


@pytest.mark.parametrize("text", FAULTS, ids=FAULTS.values())
def test_a_fault_is_named_with_its_place(tmp_path, text):
    (tmp_path / "target.csv").write_text(text)
    with pytest.raises(gj.InputError, match=FAULTS[text]) as error:
        read_target(tmp_path / "target.csv", KNOWN)
    assert "target.csv" in str(error.value)
