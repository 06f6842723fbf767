"""How often does an ensemble's 80% interval hold the true effect of a knockout?"""

import numpy as np

import grnjax as gj
from experiments.common import show
from experiments.models.systems import edges_of, measure, random_model

OPTIONS = {"model": "vohradsky", "ensemble": 9, "holdout": 0}


def row(label, fit):
    held, widths = [], []
    for seed in range(2):
        truth = random_model(10, seed)
        data = measure(truth, 10, 0.05, seed)
        table = gj.screen(fit(truth, data), data.levels[0], time=3, interval=0.8)
        true = gj.screen(truth, data.levels[0], time=3)["change"]
        real = (true.abs() > 0.02) & (table["perturbed"] != table["gene"])
        held.extend(true.between(table["lower"], table["upper"])[real])
        widths.extend((table["upper"] - table["lower"])[real])
    return {"edges": label, "effects": len(held), "held": np.mean(held), "width": np.mean(widths)}


if __name__ == "__main__":
    rows = [
        row("known", lambda truth, data: gj.fit_network(data, edges=edges_of(truth), **OPTIONS)),
        row("inferred", lambda truth, data: gj.fit_network(gj.infer(data), **OPTIONS)),
    ]
    show("80% intervals of knockout effects above 0.02", rows)
