"""Predict the DREAM4 knockouts from the time series alone.

The correlation is between predicted and measured changes in the other genes, over all knockouts.
"""

import numpy as np
import pandas as pd

import grnjax as gj
from experiments.common import data_folder, show


def linear_response(network):
    """The changes that the edges' own effects imply, with no fit: a baseline."""
    data = network.data
    spread = data.levels.std(0)
    weight = np.nan_to_num(network.matrix("effect")) * network.scores * spread / spread[:, None]
    response = np.linalg.inv(np.eye(len(weight)) - weight)
    resting = np.mean([data.levels[series.samples[0]] for series in data.series], axis=0)
    return -(resting / np.diag(response))[:, None] * response


def row(name, network):
    folder = data_folder() / "dream4" / "size100" / name
    strains, wild = (
        pd.read_csv(folder / file, sep="\t").to_numpy()
        for file in ("knockouts.tsv", "wildtype.tsv")
    )
    fitted = gj.fit_network(network, progress="off")
    predicted = gj.screen(fitted)["change"].to_numpy().reshape(strains.shape)
    others = ~np.eye(len(strains), dtype=bool)

    def correlation(changes, reference):
        return np.corrcoef(changes[others], (strains - reference)[others])[0, 1]

    errors = fitted.tables["fit"].mean(numeric_only=True)
    return {
        "network": name,
        "fit": correlation(predicted, wild),
        "linear baseline": correlation(linear_response(network), wild),
        # The wild type is one noisy measurement, which the median over the strains is not.
        "fit, from the median strain": correlation(predicted, np.median(strains, axis=0)),
        "held-out error": errors["held_out_error"],
        "error of the mean": errors["baseline_error"],
    }


if __name__ == "__main__":
    paths = sorted((data_folder() / "dream4" / "size100").glob("net*/timeseries.tsv"))
    show("Unseen knockouts", [row(path.parent.name, gj.infer(path)) for path in paths])
