"""What the default fit says of three real systems whose answers are known."""

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit

import grnjax as gj
from experiments.common import data_folder, show
from experiments.designs.knockout_courses import pho4

PHO84 = "CAGL0B02475g"


def by_least_squares(data, targets, held):
    """A sigmoid model with every edge, by Euler steps, with the other genes as measured."""
    times, own = data.series[0].times, data.index(targets)
    levels = np.array([data.levels[series.samples] for series in data.series])
    size, count = np.nanmax(levels), len(own)
    levels = np.where(np.isnan(levels), np.roll(levels, 1, 1), levels) / size

    def errors(point, courses):
        bias, rate, decay, *weight = point.reshape(-1, count)
        x, wrong = courses[:, 0, own], []
        for k, span in enumerate(np.diff(times)):
            for share in np.arange(8) / 8:
                state = courses[:, k] + share * (courses[:, k + 1] - courses[:, k])
                state[:, own] = x
                x = x + span / 8 * (np.exp(rate) * expit(state @ weight + bias) - np.exp(decay) * x)
            wrong.append(x - courses[:, k + 1, own])
        return np.array(wrong)

    first = np.zeros((3 + len(data.genes), count))
    first[1:3] = np.log(0.1)
    trained = np.delete(levels, held, 0)
    found = least_squares(lambda p: errors(p, trained).ravel(), first.ravel(), max_nfev=100).x
    weight = np.zeros((len(data.genes),) * 2)
    weight[:, own] = found.reshape(-1, count)[3:]
    return size * np.sqrt((errors(found, levels[held]) ** 2).mean((0, 1))), weight


def fly_gap():
    folder = data_folder() / "fly_gap"
    lists = {name: folder / f"{name}.txt" for name in ("regulators", "targets")}
    data = gj.read(
        folder / "expression.tsv.gz", samples=folder / "samples.tsv", keep=lists["regulators"]
    )
    network, gold = gj.infer(data, **lists, progress="off"), gj.read_network(folder / "gold.tsv")
    known = gold.locate(data.genes, data.genes)

    def row(label, genes, errors, weight):
        right = np.sign(weight[known["row"], known["column"]]) == known["sign"]
        return {"fit": label, **dict(zip(genes, errors, strict=True)), "signs": right.sum()}

    for seed in range(2):
        fitted = gj.fit_network(network, seed=seed, progress="off")
        table = fitted.tables["fit"]
        yield row(
            f"default, seed {seed}", table["gene"], table["held_out_error"], fitted.fitted.weight
        )
        # The same series as `fit` holds out.
        held = np.random.default_rng(seed).choice(len(data.series), 12, replace=False)
        yield row("least squares", table["gene"], *by_least_squares(data, table["gene"], held))


def sos():
    folder = data_folder() / "sos"
    data = gj.read(sorted(folder.glob("Exp*.txt")))
    unsigned = gj.KnownEdges(gj.read_network(folder / "gold.tsv").table[["regulator", "target"]])
    for label, edges in (("signed", folder / "gold.tsv"), ("signs left out", unsigned)):
        fitted = gj.fit_network(data, edges=edges, progress="off")
        table = gj.screen(fitted, genes="lexA").query("gene != 'lexA'")
        yield {"reference": label} | dict(
            zip(table["gene"], table["level"] / table["control"], strict=True)
        )


def phosphate():
    data, regulators, deleted, _ = pho4()
    fitted = gj.fit_network(
        gj.infer(data, regulators=regulators, progress="off"), holdout=0, progress="off"
    )
    wild, strain = (course.levels[:, data.index([PHO84])[0]] for course in data.trajectories())
    courses = {
        "measured, wild type": wild,
        "model, wild type": gj.simulate(fitted)[PHO84].to_numpy(),
        "measured, no Pho4": strain,
        "model, no Pho4": gj.simulate(fitted, knockout=deleted)[PHO84].to_numpy(),
    }
    return [
        {"course": k, "first": v[0], "highest": v.max(), "last": v[-1]} for k, v in courses.items()
    ]


if __name__ == "__main__":
    show("Gap genes: held-out errors, and right signs of 19", [*fly_gap()])
    show("SOS: each level without lexA, over that with it", [*sos()])
    show("PHO84 without phosphate", phosphate())
