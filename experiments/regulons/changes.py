"""Changes beside pyDESeq2: agreement, time, and replicates split against each other.

pip install pydeseq2; python -m experiments.regulons.changes
"""

import warnings

import numpy as np
import pandas as pd
from pydeseq2.dds import DeseqDataSet
from pydeseq2.ds import DeseqStats

import grnjax as gj
from experiments.common import show, timed
from experiments.regulons.studies import null_splits, study

EXPRESSED = 50  # mean count


def deseq(data, contrasts):
    """A mean for each condition and time, and a Wald test for each pair of those."""
    cells = {
        row: f"{s.name}_{time:g}"
        for s in data.series
        for row, time in zip(s.samples, s.times, strict=True)
    }
    counts = (data.to_frame() * data.size_factors[:, None]).round().astype(int)
    about = pd.DataFrame({"cell": [cells[row] for row in range(len(counts))]}, counts.index)
    model = DeseqDataSet(counts=counts, metadata=about, design="~cell", quiet=True, n_cpus=2)
    model.deseq2()
    results = []
    for pair in contrasts:
        test = DeseqStats(model, ["cell", *pair], quiet=True, n_cpus=2)
        test.summary()
        results.append(test.results_df)
    return results


def agreement():
    data, rows = study("pombe_fission"), []
    gj.changes(data)
    for control, condition in (("wt", "mut"), ("start", "wt")):
        ours, seconds = timed(lambda c=control: gj.changes(data, c))
        ours = ours.query("condition == @condition").pivot(index="gene", columns="time")
        times = ours["log2_change"].columns
        pairs = [(f"{condition}_{t:g}", f"wt_{t * (control == 'wt'):g}") for t in times]
        theirs, peer_seconds = timed(lambda p=pairs: deseq(data, p))
        genes = ours.index.intersection(theirs[0].index[theirs[0]["baseMean"] >= EXPRESSED])
        r = [
            ours["log2_change"][time][genes].corr(one["log2FoldChange"][genes])
            for time, one in zip(times, theirs, strict=True)
        ]
        rows.append(
            {
                "comparison": f"{condition} against {control}",
                "genes": len(genes),
                "r, lowest time": min(r),
                "r, highest": max(r),
                "seconds": seconds,
                "pyDESeq2's": peer_seconds,
                "times as fast": peer_seconds / seconds,
            }
        )
    show("pombe_fission", rows)


def null():
    rows = []
    for name in (
        "pombe_fission",
        "tcell",
        "pho4",
        "a549_dex",
        "arabidopsis_nitrogen",
        "mouse_clock",
    ):
        ours, theirs, small = [], [], []
        for _, split in null_splits(study(name)):
            genes = gj.changes(split).drop_duplicates("gene")
            ours.append((genes["fdr"] <= 0.05).sum())
            small.append((genes["p_value"] <= 0.05).mean())
            if name == "pombe_fission":
                times = np.unique(split.series[0].times)
                tests = deseq(split, [(f"treated_{t:g}", f"control_{t:g}") for t in times])
                theirs.append(
                    np.any([test["padj"] <= 0.05 / len(times) for test in tests], 0).sum()
                )
        rows.append(
            {
                "data": name,
                "genes": len(genes),
                "found in each split": " ".join(map(str, ours)),
                "p below 0.05": np.mean(small),
                "pyDESeq2 finds": " ".join(map(str, theirs)),
            }
        )
    show("Replicates split against each other", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    agreement()
    null()
