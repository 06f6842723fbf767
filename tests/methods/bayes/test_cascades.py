"""A knockout that is followed in time: G1 activates G2 and G4, and G2 then activates G3."""

from dataclasses import replace

import numpy as np

import grnjax as gj

TIMES = np.arange(10.0)


def study():
    def rise(delay):
        return 1 - np.exp(-np.maximum(TIMES - delay, 0))

    means = np.full((2, len(TIMES), 12), 300.0)
    means[1, 1:, 0] = 1
    means[0, :, 1:4] *= np.exp([2 * rise(1), 2 * rise(4), 4 * rise(0)]).T
    means[:, :, 4] = 1.5
    counts = np.random.default_rng(0).poisson(means).astype(float)
    data = gj.Expression.from_series([(TIMES, part) for part in counts], scale="counts")
    factors = np.ones(data.levels.shape)
    factors[len(TIMES) :, 0] = 0
    return replace(data, perturbation=factors)


def test_the_first_large_change_is_called_and_a_later_one_and_a_few_reads_are_not():
    network = gj.infer(study(), regulators=["G1", "G2"], workers=1, progress="off")
    edges = network.edges.query("regulator == 'G1'").set_index("target")
    assert edges.loc["G4", "called"] and edges.loc["G4", "sign"] == "+"
    assert not edges.loc[["G3", "G5"], "called"].any()
    assert edges.loc["G2", "score"] > edges.loc["G3", "score"]
