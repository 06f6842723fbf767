"""The public time courses, and their replicates split against each other."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np

import grnjax as gj
from experiments.common import data_folder

COLLECTRI = "priors/human_collectri.csv.gz"
FILES = {
    "a549_dex": ("expression.tsv.gz", "samples.tsv", COLLECTRI),
    "tcell": ("counts.csv.gz", "samples.csv", COLLECTRI),
    "yeast_gasch": ("expression.tsv.gz", "samples.tsv", "yeast_gasch/gold.tsv"),
    "arabidopsis_nitrogen": ("expression.tsv.gz", "samples.tsv", "arabidopsis_nitrogen/gold.tsv"),
    "mouse_clock": ("expression.tsv.gz", "samples.tsv", "priors/mouse_dorothea_abc.tsv.gz"),
    "pho4": ("counts.tsv.gz", "samples.csv", None),
    "pombe_fission": ("counts.tsv.gz", "samples.tsv", None),
}


@cache
def study(name):
    table, sheet, _ = FILES[name]
    return gj.read(data_folder() / name / table, samples=data_folder() / name / sheet)


@cache
def prior(name):
    return gj.read_network(data_folder() / FILES[name][2])


def null_splits(data):
    """For each condition, each way to call some of its replicates treated and the rest control."""
    labels = np.array(data.replicates)
    for series in data.series:
        own = sorted(set(labels[series.samples]))
        for chosen in combinations(own, len(own) // 2):
            if 2 * len(chosen) == len(own) and own[0] not in chosen:
                continue
            treated = np.isin(labels[series.samples], chosen)
            arms = [
                gj.Series(name, series.samples[part], series.times[part], name)
                for name, part in (("treated", treated), ("control", ~treated))
            ]
            yield f"{series.name} {'+'.join(chosen)}", replace(data.subset(arms), perturbation=None)
