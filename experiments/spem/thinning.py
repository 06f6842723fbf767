"""How many transient and steady points the four-gene system needs, with exact slopes."""

import numpy as np

import grnjax as gj
from experiments.common import show
from experiments.spem.systems import METHODS

# The start, the number of transient points, and the time by which the system has settled.
SETS = (
    ((0.1, 0.1, 0.1, 0.1), 68, 5.1),
    ((0.1, 3.0, 1.3, 0.13), 64, 3.35),
    ((1.5, 0.5, 0.5, 1.5), 62, 4.7),
)
# The share of the transient points, the steady points, and the paper's AUC for each set.
THINNINGS = (
    (1, 33, "1, 1, 1"),
    (1, 2, "1, 1, 1"),
    (1, 1, "1, 1, 1"),
    (0.75, 1, "1, below 1, 1"),
    (0.5, 1, "1, 0.95, 1"),
    (0.25, 1, "0.95, not given, 0.95"),
)


def signed_auc(found, true):
    """The area under precision against recall, by size of order. A wrong sign is an error."""
    order = np.argsort(-np.abs(found), axis=None)[: np.count_nonzero(found)]
    right = (found * true > 0).ravel()[order]
    return np.sum(right * right.cumsum() / np.arange(1, len(right) + 1)) / np.count_nonzero(true)


rows = []
for share, steady, paper in THINNINGS:
    row = {"transient": share, "steady points": steady, "paper": paper}
    for name, method in METHODS.items():
        areas = []
        for start, count, settled in SETS:
            kept = np.linspace(0, count - 1, int(share * count)).round().astype(int)
            later = np.linspace(settled, 10, steady + 1)[1:]
            times = np.append(np.linspace(0, settled, count)[kept], later)
            benchmark = gj.synthetic.s_system_benchmark(
                "four", starts=start, times=times, exact_slopes=True
            )
            found, true = gj.infer(benchmark.data, method, progress="off").model, benchmark.model
            areas.append(min(signed_auc(found.g, true.g), signed_auc(found.h, true.h)))
        row[name] = ", ".join(f"{area:.3g}" for area in areas)
    rows.append(row)
show("Signed AUC on the three data sets, the lower of that of g and of h", rows)
