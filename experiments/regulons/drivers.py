"""Drivers beside decoupler's ULM: real experiments, their null splits, and simulations.

pip install decoupler; python -m experiments.regulons.drivers [real] [null] [simulated]
"""

import sys
import warnings
from dataclasses import replace

import decoupler
import numpy as np
import pandas as pd

import grnjax as gj
from experiments.common import data_folder, show, timed
from experiments.regulons.studies import null_splits, prior, study

EXPECTED = {
    ("a549_dex", "dex"): "NR3C1",
    ("a549_dex", "removal"): "NR3C1",
    ("tcell", "act"): "MYC",
    ("yeast_gasch", "heat1"): "HSF1 MSN2 MSN4",
    ("yeast_gasch", "H2O2"): "YAP1",
    ("yeast_gasch", "diamide"): "YAP1",
    ("yeast_gasch", "DTT1"): "HAC1",
    ("yeast_gasch", "aa_starvation"): "GCN4",
}
# The method was tuned on other seeds of `regulon_study`, and never on `on_collectri`.
SEEDS = range(2000, 2040)
DESIGNS = {
    "counts, 3 donors": {},
    "counts, 4 donors, 6 drivers": {"replicates": 4, "drivers": 6},
    "logs, 2 replicates": {"replicates": 2, "paired": False, "scale": "log"},
    "logs, unreplicated": {"replicates": 1, "scale": "log"},
    "counts, 3 donors, no driver": {"drivers": 0},
}


def groups(table):
    names = (table["regulator"] + ", " + table["look_alikes"]).str.strip(", ")
    return [text.split(", ") for text in names]


def ulm(data, known, condition):
    """ULM's scores and FDRs, by time and regulator, on our own log2 changes."""
    changes = gj.changes(data).query("condition == @condition")
    wide = changes.pivot_table("log2_change", "time", "gene").fillna(0)
    edges = known.table.query("regulator != target")
    net = pd.DataFrame(
        {
            "source": edges["regulator"],
            "target": edges["target"],
            "weight": edges["sign"].replace(0, 1),
        }
    )
    return decoupler.mt.ulm(wide.set_axis(wide.index.astype(str)), net)


def onset(times, course):
    """When a course that starts at 0 first gets halfway to its maximum."""
    times, course = np.r_[0, times], np.r_[0, course]
    last = np.argmax(course >= course.max() / 2)
    return np.interp(
        course.max() / 2, course[max(last - 1, 0) : last + 1], times[max(last - 1, 0) : last + 1]
    )


def place(expected, sets):
    return next((n for n, names in enumerate(sets, 1) if {*expected.split()} & {*names}), "")


def real():
    features = data_folder() / "spellman/SGD_features.tab.gz"
    symbols = dict(
        pd.read_csv(features, sep="\t", header=None, quoting=3)[[3, 4]].dropna().to_numpy()
    )
    rows = []
    for name in dict.fromkeys(name for name, _ in EXPECTED):
        names = symbols if name == "yeast_gasch" else None
        table, seconds = timed(lambda n=name, m=names: gj.drivers(study(n), prior(n), names=m))
        for (own, condition), expected in EXPECTED.items():
            if own != name:
                continue
            found = groups(table.query("condition == @condition"))
            scores, fdr = ulm(study(name), prior(name), condition)
            ranked = [symbols.get(one, one) for one in scores.abs().max().sort_values().index[::-1]]
            rows.append(
                {
                    "data": f"{name}, {condition}",
                    "expected": expected,
                    "its place": place(expected, found),
                    "named": len(found),
                    "first three": ", ".join(group[0] for group in found[:3]),
                    "ULM's place": place(expected, [[one] for one in ranked]),
                    "ULM names": int((fdr <= 0.05).any().sum()),
                    "seconds, all conditions": seconds,
                }
            )
    show("Real experiments", rows)


def null():
    rows = []
    for name in ("tcell", "a549_dex", "arabidopsis_nitrogen", "mouse_clock"):
        ours, theirs = [], []
        for _, split in null_splits(study(name)):
            ours.append(len(gj.drivers(split, prior(name))))
            theirs.append((ulm(split, prior(name), "treated")[1] <= 0.05).any().sum())
        rows.append(
            {
                "data": name,
                "splits": len(ours),
                "with a driver": np.count_nonzero(ours),
                "ULM: with one": np.count_nonzero(theirs),
                "ULM names": f"{min(theirs)} to {max(theirs)}",
            }
        )
    show("Replicates split against each other", rows)


def on_collectri(seed):
    """CollecTRI's own overlaps, with kinetics that are linear in the log level.

    Half of a driver's listed targets ignore it, and as many unlisted genes follow it.
    """
    rng, known = np.random.default_rng(seed), prior("tcell")
    edges = known.table.query("regulator != target")
    signs = edges.pivot_table("sign", "regulator", "target", fill_value=0)
    genes = [*signs.columns, *(f"other{n}" for n in range(3000))]
    links = np.pad(signs.to_numpy(float), ((0, 0), (0, 3000)))
    sizes, fine = np.abs(links).sum(1), np.linspace(0, 24, 481)
    production, rows = np.zeros((len(fine), len(genes))), []
    for row in rng.choice(np.flatnonzero(sizes >= 20), 4, replace=False):
        begins, height = np.exp(rng.uniform(-0.7, 2.5)), rng.choice([-1, 1]) * rng.uniform(1, 2.5)
        course = 1 / (1 + (begins / (fine + 1e-9)) ** 4)
        course *= 1 / (1 + (fine / begins / 3) ** 4) if rng.random() < 0.5 else 1
        true = links[row] * (rng.random(len(genes)) < 0.5)
        true[rng.choice(len(genes), int(sizes[row] / 2))] = 1
        production += height * np.outer(course, true * rng.lognormal(0, 0.5, len(genes)))
        rows.append((signs.index[row], "up" if height > 0 else "down", onset(fine[1:], course[1:])))
    production += np.outer(fine / 24, rng.normal(size=len(genes)) * (rng.random(len(genes)) < 0.1))
    kept, levels = 0.5 ** (0.05 / rng.lognormal(np.log(2), 1, len(genes))), 0 * production
    for step in range(1, len(fine)):
        levels[step] = kept * levels[step - 1] + (1 - kept) * production[step]
    times = np.repeat([0, 0.5, 1, 2, 4, 8, 12, 24], 3)
    together = (
        rng.normal(0, 0.1, (len(times), len(links))) @ links / np.sqrt(np.abs(links).sum(0) + 1)
    )
    values = (
        8 + levels[np.searchsorted(fine, times)] + together + rng.normal(0, 0.25, together.shape)
    )
    data = gj.Expression.from_series([(times, values)], genes, scale="log")
    data = replace(data, series=[replace(data.series[0], condition="treated")])
    return data, known, pd.DataFrame(rows, columns=["regulator", "direction", "onset"])


def judge(name, studies):
    named, sizes, found, errors, ranked, peer_named = [], [], [], [], [], []
    for data, known, truth in studies:
        table, truth = gj.drivers(data, known), truth.set_index("regulator")
        scores, fdr = ulm(data, known, "treated")
        for group, begins in zip(groups(table), table["onset"], strict=True):
            true = [one for one in group if one in truth.index]
            named.append(bool(true))
            sizes.append(len(group))
            for one in set(true[:1]) & set(scores):
                side = 1 if truth["direction"][one] == "up" else -1
                peers = onset(scores.index.astype(float), side * scores[one])
                errors.append(np.abs(np.array([begins, peers]) - truth["onset"][one]))
        found += [any(one in group for group in groups(table)) for one in truth.index]
        ranked += [(score, one in truth.index) for one, score in scores.abs().max().items()]
        peer_named += [one in truth.index for one in fdr.columns[(fdr <= 0.05).any()]]
    # ULM gets the one threshold, chosen with the truth in hand, that finds most at our precision.
    hits = np.cumsum([true for _, true in sorted(ranked, reverse=True)])
    precision = np.mean(named) if named else np.nan
    as_precise = hits[hits / np.arange(1, len(hits) + 1) >= precision]
    ours, theirs = np.mean(errors, 0) if errors else (np.nan, np.nan)
    return {
        "simulation": name,
        "named": len(named),
        "true": precision,
        "median group": np.median(sizes) if sizes else np.nan,
        "recall": np.mean(found) if found else np.nan,
        "ULM's recall at that precision": as_precise.max(initial=0) / len(found)
        if found
        else np.nan,
        "ULM names": len(peer_named),
        "ULM: true": np.mean(peer_named),
        "onset error (h)": ours,
        "ULM's": theirs,
    }


def simulated():
    rows = []
    for name, design in DESIGNS.items():
        made = (gj.synthetic.regulon_study(seed=seed, **design) for seed in SEEDS)
        rows.append(judge(name, ((one.data, one.prior, one.drivers) for one in made)))
    rows.append(judge("CollecTRI's regulons, linear kinetics", map(on_collectri, SEEDS)))
    show(f"{len(SEEDS)} simulations of each kind", rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or ("real", "null", "simulated"):
        {"real": real, "null": null, "simulated": simulated}[part]()
