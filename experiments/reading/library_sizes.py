"""What is left of library size in a small panel, after each way of normalising.

python -m experiments.reading.library_sizes

Counts that are already normalised lose a little, so users give those with `--scale linear`.
"""

import numpy as np

import grnjax as gj
from experiments.common import show

STUDIES = {
    "60 genes, 2 x 6 times x 3 replicates": lambda seed: gj.synthetic.lab_study(seed=seed),
    "20 genes, 2 x 6 times x 3 replicates": lambda seed: gj.synthetic.lab_study(
        20, seed, regulators=6
    ),
    "20 genes, series without replicates": lambda seed: gj.synthetic.realistic(20, seed=seed),
}


def median_ratios(levels):
    logs = np.log(np.where(levels > 0, levels, np.nan))
    return levels / np.exp(np.nanmedian(logs - np.nanmean(logs, axis=0), axis=1))[:, None]


def error(levels, truth):
    """The spread of the samples' log factors against the levels without library sizes."""
    return np.std(np.log(np.nansum(levels, axis=1) / np.nansum(truth, axis=1)))


def rows():
    for name, simulate in STUDIES.items():
        studies = [simulate(seed) for seed in range(10)]
        for spread in 0, 0.3:
            errors = []
            for seed, study in enumerate(studies):
                data = gj.synthetic.with_library_sizes(study, spread, seed).data
                ways = data.levels, median_ratios(data.levels), gj.read(data, scale="counts").levels
                errors.append([error(levels, study.data.levels) for levels in ways])
            means = np.mean(errors, axis=0).round(2)
            columns = "as measured", "median ratios", "grnjax"
            yield {"study": name, "spread": spread, **dict(zip(columns, means, strict=True))}


if __name__ == "__main__":
    show("Error in the samples' log level, mean of 10 networks", list(rows()))
