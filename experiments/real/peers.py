"""What a network on a case is compared with."""

import subprocess
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

MINUTES = {"h": 60, "d": 1440}


def by_degree(case):
    """Each regulator's number of known targets, which sees no data."""
    degree = case._replace(targets=case.data.genes).matrix(case.prior).sum(1)
    return np.tile(degree[:, None], len(case.targets))


def by_inferelator(case, python):
    """The scores and the CPU seconds, given the Python of the Inferelator's environment."""
    data = case.data
    levels = data.to_frame() if data.scale == "log" else np.log2(data.to_frame() + 1)
    prior = case._replace(targets=data.genes).matrix(case.prior).astype(int)
    edges = case.prior.locate(case.regulators, data.genes).query("sign != 0")
    prior[edges["row"], edges["column"]] = edges["sign"]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        levels.fillna(levels.mean()).to_csv(folder / "expression.tsv", sep="\t")
        pd.DataFrame(prior.T, data.genes, case.regulators).to_csv(folder / "prior.tsv", sep="\t")
        _samples(data).to_csv(folder / "samples.tsv", sep="\t", index=False, na_rep="NA")
        (folder / "regulators.txt").write_text("\n".join(case.regulators))
        (folder / "targets.txt").write_text("\n".join(case.targets))
        script = Path(__file__).with_name("inferelator_peer.py")
        done = subprocess.run([python, script, folder], stdout=subprocess.PIPE, check=True)
        scores = pd.read_csv(folder / "scores.tsv", sep="\t", index_col=0)
    scores = scores.reindex(index=case.regulators, columns=case.targets).fillna(0)
    return scores.to_numpy(), float(done.stdout.split()[-1])


def _samples(data):
    """Each sample with the one before it: the same replicate at the previous time."""
    before = {}
    for series in data.series:
        times = np.unique(series.times)
        for early, late in pairwise(times):
            first, second = (series.samples[series.times == time] for time in (early, late))
            for number, sample in enumerate(second):
                minutes = (late - early) * MINUTES.get(data.time_unit, 1)
                before.setdefault(sample, (first[number % len(first)], minutes))
    followed, rows = {earlier for earlier, _ in before.values()}, []
    for sample, name in enumerate(data.samples):
        earlier, minutes = before.get(sample, (None, None))
        place = "eflm"[(sample in followed) + 2 * (sample in before)]
        previous = None if earlier is None else data.samples[earlier]
        rows.append((place != "e", place, previous, minutes, name))
    return pd.DataFrame(rows, columns=["isTs", "is1stLast", "prevCol", "del.t", "condName"])
