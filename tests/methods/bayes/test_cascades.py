"""A knockout's time course tells direct targets from indirect ones."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import grnjax as gj

TIMES = np.array([0, 0.5, 1, 2, 4, 8])


def course(present):
    """A treatment switches on G1's protein, not its mRNA. It induces G2 to G4 and represses G5.

    G2 is a slow regulator, which induces G6 and G7. The other genes do not answer.
    """

    def slope(_, x):
        goal = np.ones(12)
        goal[1:5] = [6, 20, 12, 0.05] if present else 1
        goal[5:7] = 1 + 10 * (x[1] - 1) ** 2 / (16 + (x[1] - 1) ** 2)
        return np.array([1, 0.3, 1, 1, 4, *[1] * 7]) * (goal - x)

    levels = solve_ivp(slope, (0, 8), np.ones(12), t_eval=TIMES, rtol=1e-8).y.T
    levels[:, 0] = present + 0.01
    return np.repeat(TIMES, 3), np.repeat(levels, 3, 0)


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_direct_targets_are_called_and_indirect_ones_are_not(scale):
    data = gj.Expression.from_series([course(True), course(False)], scale=scale)
    levels = data.levels * np.random.default_rng(0).lognormal(0, 0.1, data.levels.shape)
    perturbation = np.ones(levels.shape)
    perturbation[18:, 0] = 0
    data = replace(data, levels=np.log2(levels) if scale == "log" else levels)
    options = {"method": gj.Bayes(chains=2, sweeps=90), "regulators": ["G1", "G2", "G8"]}
    called = gj.infer(replace(data, perturbation=perturbation), **options, progress="off").called
    signs = dict(called.loc[called["regulator"] == "G1", ["target", "sign"]].to_numpy())
    assert signs.pop("G2", "+") == "+"
    assert signs == {"G3": "+", "G4": "+", "G5": "-"}
    assert len(gj.infer(data, **options, progress="off").called) < 3
