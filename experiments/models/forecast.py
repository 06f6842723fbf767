"""Forecast the stimulus-free half of three series, which neither `infer` nor `fit` has seen.

Each run starts from the last sample that was seen. Errors are squared, pooled over the genes, and
divided by that of each gene's mean.
"""

from dataclasses import replace

import numpy as np

import grnjax as gj
from experiments.common import data_folder, show

HIDDEN = 3
# The defaults were chosen on DREAM4 and on seeds below 410.
SEEDS = range(410, 414)


def shortened(data):
    def first_half(series):
        early = series.times <= series.times[-1] / 2
        return replace(series, samples=series.samples[early], times=series.times[early])

    return data.subset([*data.series[:-HIDDEN], *map(first_half, data.series[-HIDDEN:])])


def row(data):
    seen, times = shortened(data), data.series[0].times
    later = times >= times[-1] / 2
    courses = np.array([data.levels[series.samples[later]] for series in data.series])
    hidden = courses[-HIDDEN:]
    model = gj.fit(gj.infer(seen, progress="off"), holdout=0, progress="off")
    runs = gj.simulate(model, hidden[:, 0], times[later]).to_numpy().reshape(hidden.shape)

    def share(predicted):
        errors = (predicted - hidden)[:, 1:], (seen.levels.mean(0) - hidden)[:, 1:]
        return np.mean(errors[0] ** 2) / np.mean(errors[1] ** 2)

    rested = courses[:, -3:]
    scatter = np.mean(rested.reshape(-1, rested.shape[-1]).var(0, ddof=1))
    return {
        "fit": share(runs),
        "mean of the starts": share(np.mean([seen.levels[s.samples[0]] for s in seen.series], 0)),
        "last sample": share(hidden[:, :1]),
        "scatter at rest": share(hidden + np.sqrt(scatter)),
    }


if __name__ == "__main__":
    folders = sorted((data_folder() / "dream4" / "size100").glob("net*"))
    rows = [{"data": f.name} | row(gj.read(f / "timeseries.tsv")) for f in folders]
    rows += [{"data": f"seed {s}"} | row(gj.synthetic.realistic(20, s).data) for s in SEEDS]
    show("Squared error of a forecast, over that of each gene's mean", rows)
