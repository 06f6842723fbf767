"""Predict knockouts from the time series alone, on DREAM4 and on fresh simulations.

The correlation is between predicted and measured changes in the other genes, over all knockouts.
"""

import numpy as np
import pandas as pd

import grnjax as gj
from experiments.common import data_folder, show

# The defaults were chosen on DREAM4 and on seeds below 410.
GENES, SEEDS = 20, range(410, 416)
DESIGNS = {
    "unreported stimuli": {},
    "reported stimuli": {"stimuli": "known"},
    "counts, 2 replicates at 6 times": {
        "counts": True,
        "replicates": 2,
        "times": (0, 1, 2, 4, 6, 8),
    },
    "denser and noisier, 5 series": {"inputs": 3, "series": 5, "noise": 0.2},
}


def linear_response(network):
    """The changes that the edges' own effects imply, with no fit: a baseline."""
    data = network.data
    spread = data.levels.std(0)
    weight = np.nan_to_num(network.matrix("effect")) * network.scores * spread / spread[:, None]
    response = np.linalg.inv(np.eye(len(weight)) - weight)
    resting = np.mean([data.levels[series.samples[0]] for series in data.series], axis=0)
    return -(resting / np.diag(response))[:, None] * response


def correlation(predicted, measured):
    others = ~np.eye(len(measured), dtype=bool)
    return np.corrcoef(np.reshape(predicted, measured.shape)[others], measured[others])[0, 1]


def dream(folder):
    strains, wild = (
        pd.read_csv(folder / file, sep="\t").to_numpy()
        for file in ("knockouts.tsv", "wildtype.tsv")
    )
    fitted = gj.fit_network(
        gj.infer(folder / "timeseries.tsv", progress="off"), holdout=0, progress="off"
    )
    predicted = gj.screen(fitted)["change"].to_numpy()
    return {
        "network": folder.name,
        "fit": correlation(predicted, strains - wild),
        "linear baseline": correlation(linear_response(fitted), strains - wild),
        # The wild type is one noisy measurement, which the median over the strains is not.
        "fit, from the median strain": correlation(predicted, strains - np.median(strains, axis=0)),
    }


def simulated(design, seed):
    """Against noise-free knockouts. Logarithms keep a few huge rises from deciding all."""
    data = gj.synthetic.realistic(GENES, seed, **design).data
    exact = {"series": 0, "knockouts": GENES, "noise": 0, "process_noise": 0}
    true = gj.synthetic.realistic(GENES, seed, inputs=design.get("inputs", 2), **exact)
    fitted = gj.fit_network(gj.infer(data, progress="off"), holdout=0, progress="off")

    def folds(changes):
        return np.log(np.maximum(1 + changes.reshape(GENES, -1) / data.levels.mean(0), 0) + 0.3)

    measured = folds(true.data.levels[1:] - true.data.levels[0])
    return {
        "fit": correlation(folds(gj.screen(fitted)["change"].to_numpy()), measured),
        "linear baseline": correlation(folds(linear_response(fitted)), measured),
    }


def summary(design):
    table = pd.DataFrame([simulated(design, seed) for seed in SEEDS])
    lead = table["fit"] - table["linear baseline"]
    return {**table.mean(skipna=False), "wins": (lead > 0).sum(), "least lead": lead.min()}


if __name__ == "__main__":
    show("DREAM4", [*map(dream, sorted((data_folder() / "dream4" / "size100").glob("net*")))])
    rows = [{"design": name} | summary(design) for name, design in DESIGNS.items()]
    show(f"Means over {len(SEEDS)} simulated networks of {GENES} genes", rows)
