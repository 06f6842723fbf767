"""The labels that pair samples across times, conditions and files."""

import numpy as np
import pandas as pd
import pytest

import grnjax as gj


def table(names, genes=3):
    levels = np.random.default_rng(len(names)).integers(50, 500, (genes, len(names)))
    return pd.DataFrame(levels, pd.Index([f"g{n}" for n in range(genes)], name="gene"), names)


def described(**columns):
    names = list("abcd")
    sheet = pd.DataFrame({"sample": names, "time": [0, 1, 0, 1], **columns})
    return gj.read(table(names), samples=sheet)


NAMES = {
    "ctr_0h_rep1 ctr_6h_rep2 act_0h_Rep02 act_12h_rep1": "1221",
    "r1.0min r1.30min r2.0min r2.30min": "1122",
    "T0R1 T0R2 T30R1 T30R2": "1212",
    "wt_0h_1 wt_0h_2 wt_2h_2 wt_2h_1": "1221",
    "1_0h_1 2_0h_2 3_2h_1 4_2h_2": "1212",
    "1_0h_S1 2_0h_S2 1_2h_S3 2_2h_S4": "1212",
    "T0_A T30_A T0_B T30_B": "AABB",
    "T0.1 T0.2 T30.1 T30.2": "1212",
    "WT1_0h WT2_0h WT1_2h WT2_2h": "1212",
    "0h_biorep1_techrep2 0h_biorep2_techrep1 2h_biorep1_techrep1 2h_biorep2_techrep2": "1212",
    "0h 2h_rep1 2h_rep2 4h_rep2": ["", "1", "2", "2"],
    "WT_0h WT_2h KO_0h KO_2h": "",
    "S1_0h S2_0h S3_2h S4_2h": "",
    "X0 X0.1 X30 X30.1 X60 X60.1": "",
    "0h_D1 2h_D1 0h_D2 2h_D2": "",
    "donor1_0h donor1_2h donor2_0h donor2_2h": ["donor1", "donor1", "donor2", "donor2"],
}


@pytest.mark.parametrize("names", NAMES)
def test_a_name_gives_the_label_of_its_replicate(names):
    assert gj.read(table(names.split())).replicates == tuple(NAMES[names])


def test_a_sheet_without_replicates_leaves_those_of_the_names():
    names = ["a_rep1", "a_rep2", "b_rep2", "b_rep1"]
    sheet = pd.DataFrame({"sample": names, "time": [0, 0, 1, 1]})
    assert gj.read(table(names), samples=sheet).replicates == tuple("1221")
    assert gj.read(table(names), samples=sheet.assign(rep=list("xyxy"))).replicates == tuple("xyxy")


@pytest.mark.parametrize("heading", ["experiment", "exp", "run", "series", "trajectory"])
def test_experiments_have_labels_only_with_a_condition(heading):
    runs = {heading: [1, 1, 2, 2]}
    assert described(**runs).replicates == described(**runs, replicate=1).replicates == ()
    labels = described(**runs, condition="heat").replicates
    assert labels == (f"{heading} 1",) * 2 + (f"{heading} 2",) * 2
    assert described(**{heading: 1}, donor=list("xxyy")).replicates == tuple("xxyy")


def test_the_chains_of_the_inferelator_have_no_labels():
    names = ["a_r1", "b_r1", "c_r2", "d_r2"]
    links = {"condName": names, "prevCol": ["NA", "a_r1", "NA", "c_r2"], "del.t": ["NA", 5] * 2}
    data = gj.read(table(names), samples=pd.DataFrame(links))
    assert [series.name for series in data.series] == ["a_r1 to b_r1", "c_r2 to d_r2"]
    assert data.replicates == ()


def test_pools_of_cells_have_no_labels():
    names = [f"cell{number}" for number in range(40)]
    sheet = pd.DataFrame({"sample": names, "pseudotime": np.linspace(0, 1, 40)})
    assert gj.read(table(names), samples=sheet).replicates == ()


def test_only_subjects_pair_across_files():
    donors = [described(donor=list("xxyy"), condition=name) for name in ("heat", "cold")]
    assert gj.read(donors).replicates == tuple("xxyy" * 2)
    for column in "replicate", "experiment":
        part = described(**{column: list("1122")}, condition="heat")
        assert pd.factorize(np.array(gj.read(part, part).replicates))[0].tolist() == [
            *(0, 0, 1, 1),
            *(2, 2, 3, 3),
        ]
    assert gj.read(described(), described(rep=list("1122"))).replicates == ("",) * 4 + (*"1122",)


def test_joined_counts_keep_their_size_factors():
    frames = [table(names, genes=300) for names in (["0h", "1h"], ["0h", "1h", "2h"])]
    data = gj.read([gj.read(frame) for frame in frames])
    counts = np.vstack([frame.T for frame in frames])
    np.testing.assert_allclose(data.levels * data.size_factors[:, None], counts)
