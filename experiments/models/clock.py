"""Predict knockouts in the Millar clock, whose true model libRoadRunner simulates.

The truth is the mean level of each mRNA in constant light. `hinoise` begins with a transient from
light and dark, for which the fitted model has no input.
"""

import numpy as np

import grnjax as gj
from experiments.common import data_folder, show
from experiments.models.knockouts import correlation, linear_response

SPECIES = {
    "LHY": "cL_m",
    "TOC1": "cT_m",
    "Y": "cY_m",
    "PRR9": "cP9_m",
    "PRR7": "cP7_m",
    "NI": "cNI_m",
    "GI": "cG_m",
}


def true_means(knockout=None):
    """Each mRNA's mean over ten days of constant light, after ten more in which it settles."""
    import roadrunner

    clock = roadrunner.RoadRunner(str(data_folder() / "sbml" / "BIOMD0000000273.xml"))
    clock.removeRules("L")
    if knockout:
        clock.setBoundary(knockout, True)
        clock[f"[{knockout}]"] = 0
    clock["L"] = 1
    return clock.simulate(0, 480, 961, [f"[{name}]" for name in SPECIES.values()])[480:].mean(0)


def true_changes():
    """As shares of each gene's mean in the wild type."""
    return np.array([true_means(name) for name in SPECIES.values()]) / true_means() - 1


def row(noise, true):
    network = gj.infer(data_folder() / "millar10" / f"timeseries_{noise}noise.tsv", progress="off")
    fitted, mean = gj.fit_network(network, holdout=0, progress="off"), network.data.levels.mean(0)
    predicted = gj.screen(fitted)["change"].to_numpy().reshape(true.shape)
    return {
        "data": f"{noise}noise",
        "fit": correlation(predicted / mean, true),
        "linear baseline": correlation(linear_response(network) / mean, true),
        "fit, in molecules": correlation(predicted, true * mean),
        "baseline, in molecules": correlation(linear_response(network), true * mean),
    }


if __name__ == "__main__":
    true = true_changes()
    show("Knockouts in the clock", [row(noise, true) for noise in ("lo", "hi")])
