"""The scale-free network, beside the table of Zheng et al. (2012).

The paper gives neither its network nor its sampling, so its figures are context and not the same
test. The series are noiseless Euler steps, which is exactly DBN's model. The defaults' lead with
few states comes from their refit, which can recognise an exact fit.
"""

import numpy as np

import grnjax as gj
from experiments.common import show

NETWORKS = 20
PAPER = {
    "GFA": (0.329, 0.735),
    "GA": (0.304, 0.639),
    "SA": (0.286, 0.595),
    "MinNorm": (0.316, 0.617),
}
PAPER["DBN"] = 0.237, 0.489
METHODS = {
    "GFA": gj.GFA.published(),
    "GA": gj.GFA.published(search="ga"),
    "SA": gj.GFA.published(search="sa"),
    "exact": gj.GFA.published(search="exact"),
    "MinNorm": gj.MinNorm.published(),
    "GFA, defaults": gj.GFA(),
}


def networks(**design):
    return [gj.synthetic.scale_free(seed=100 + seed, **design) for seed in range(NETWORKS)]


def measure(method, benchmarks):
    """The mean precision, recall and L1 norm."""
    rows = []
    for benchmark in benchmarks:
        network = gj.infer(benchmark.data, method)
        score = gj.score(network, benchmark.truth)
        norm = abs(network.model.weight).sum() if network.model else np.nan
        rows.append((score.precision, score.recall, norm))
    return np.nan_to_num(rows).mean(0)


def published_objective():
    """The squared error is the same for any member of the family, right or wrong."""
    benchmark = gj.synthetic.scale_free(noise=0.05)
    x, slopes, true = benchmark.data.levels, benchmark.data.slopes, benchmark.model.weight != 0
    # Each state comes again at twice its size, which leaves an error that no member can remove.
    # A plain copy would be counted once.
    x, slopes = np.vstack([x, 2 * x]), np.vstack([slopes, 2 * x @ benchmark.model.weight])
    null, off = np.linalg.svd(x)[2][12:], ~np.eye(20, dtype=bool)
    least, random = np.linalg.pinv(x) @ slopes, np.random.default_rng(0)
    data = gj.Expression.from_series((([0], [state]) for state in x), slopes=slopes)
    members = {"least length": least, "sparsest": gj.infer(data, METHODS["exact"]).model.weight}
    members |= {f"random {k}": least + null.T @ random.uniform(-100, 100, (8, 20)) for k in (1, 2)}
    rows = [
        {
            "member": name,
            "squared error": f"{np.sum((slopes - x @ weight) ** 2):.9f}",
            "L1 norm": abs(weight).sum(),
            "precision": true[off & (abs(weight) >= 0.5)].mean(),
        }
        for name, weight in members.items()
    ]
    show("The published objective cannot tell the members of a family apart", rows)


def searches():
    benchmarks = networks()
    methods = {name: METHODS[name] for name in ("GFA", "GA", "SA", "exact", "MinNorm")}
    methods["GFA, pace 0.0618"] = gj.GFA.published(pace=0.0618)
    methods["GFA, no rotation"] = gj.GFA.published(rotation=0.0)
    results = {name: measure(method, benchmarks) for name, method in methods.items()}
    rows = [
        {
            "search": name,
            "precision": precision,
            "recall": recall,
            "L1 norm / optimum": f"{norm / results['exact'][2]:.4f}",
            "paper": "{} / {}".format(*PAPER[name]) if name in PAPER else "",
        }
        for name, (precision, recall, norm) in results.items()
    ]
    chance = np.mean([len(benchmark.truth.table) for benchmark in benchmarks]) / 380
    show(f"12 states, mean of {NETWORKS} networks; chance precision is {chance:.3f}", rows)


def designs():
    options = {f"{count} states": {"series": count} for count in (6, 8, 10, 12, 15)}
    options["12 states, noise 0.05"] = {"noise": 0.05}
    options["4 series of 4 points"] = {"series": 4, "points": 4}
    options["1 series of 13 points"] = {"series": 1, "points": 13}
    rows = []
    for label, design in options.items():
        methods = {name: METHODS[name] for name in ("MinNorm", "exact", "GFA", "GFA, defaults")}
        methods |= {"DBN": gj.DBN()} if "points" in design else {}
        cells = {name: measure(method, networks(**design)) for name, method in methods.items()}
        rows.append({"data": label} | {k: f"{v[0]:.2f} / {v[1]:.2f}" for k, v in cells.items()})
    show("Precision / recall by design; the paper's DBN has {} / {}".format(*PAPER["DBN"]), rows)


if __name__ == "__main__":
    published_objective()
    searches()
    designs()
