"""Folders as each format version wrote them. They are never rewritten: they must stay readable."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import grnjax as gj

FOLDERS = sorted((Path(__file__).parent / "saved").glob("*/*"))


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_saved_run_opens_whole(folder, tmp_path):
    net = gj.load(folder)
    net.save(tmp_path)
    for table in folder.glob("*.tsv"):
        assert (tmp_path / table.name).read_text("utf-8") == table.read_text("utf-8")
    expected = pd.read_csv(folder / "course.csv", index_col=0)
    np.testing.assert_allclose(gj.simulate(net), expected, rtol=1e-4)
