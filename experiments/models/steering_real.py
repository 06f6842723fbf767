"""Steering on real data, where the biology says what the answer should be."""

import warnings

import numpy as np
import pandas as pd

import grnjax as gj
from experiments.common import data_folder, show
from experiments.designs.knockout_courses import pho4

COLUMNS = ["gene", "action", "value", "rank", "closed"]


def sos():
    """The induced state of the six effectors, which the cell reaches by cleaving LexA."""
    folder = data_folder() / "sos"
    data = gj.read(sorted(folder.glob("Exp*.txt")))
    induced = np.mean([data.levels[series.samples[5:9]].mean(0) for series in data.series], 0)
    target = pd.Series(induced, data.genes).drop(["lexA", "recA"])
    fitted = gj.fit_network(data, edges=folder / "gold.tsv", progress="off")
    return gj.steer(fitted, target, top=3)


def phosphate():
    """The last state of the strain without Pho4, whose time course the network has seen."""
    data, regulators, deleted, _ = pho4()
    fitted = gj.fit_network(gj.infer(data, regulators=regulators, progress="off"), progress="off")
    target = pd.Series(data.trajectories()[1].levels[-1], data.genes).drop(deleted)
    return gj.steer(fitted, target, genes=regulators, top=3)


if __name__ == "__main__":
    warnings.simplefilter("ignore", RuntimeWarning)
    show("SOS with its signed reference, to the induced state", sos()[COLUMNS])
    show("To the state without Pho4 (CAGL0D05170g)", phosphate()[COLUMNS])
