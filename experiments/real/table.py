"""Extending a prior on real experiments, on nulls and on simulated genomes.

python -m experiments.real.table --cases splits --inferelator ENVIRONMENT/bin/python

The factor of 2 on the odds of an edge was chosen from estimates like those of `unlisted`, which are
rough since the sources are not wholly independent. A null with a shuffled prior keeps the real
courses, so its dynamics may still call edges.
"""

import argparse
import resource
import tempfile
import time
from dataclasses import replace

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

import grnjax as gj
from experiments.common import data_folder, show, timed
from experiments.real import cases
from experiments.real.peers import by_degree, by_inferelator
from experiments.regulons.studies import prior, study
from grnjax.regulons.extension.association import Association

GENOMES = {
    "100 regulators, a right prior": {"regulators": 100, "wrong_share": 0},
    "100 regulators, a half-wrong prior": {"regulators": 100},
    "20 regulators": {"regulators": 20, "wrong_share": 0.2},
    "2 regulators": {"regulators": 2, "wrong_share": 0.2},
    "1 regulator": {"regulators": 1, "wrong_share": 0.2},
}
FIRST_SEED = 1000  # the settings were chosen on seeds below 10


def infer(case, options):
    start = time.process_time()
    method = gj.Bayes(chains=2, sweeps=20, tolerance=1) if options.quick else gj.Bayes()
    return case.infer(method, workers=options.workers), time.process_time() - start


def splits(options):
    rows = []
    for name in cases.SPLITS:
        case = cases.split(name)
        (network, seconds), truth = infer(case, options), case.matrix(case.truth)
        pairs = np.array(case.regulators)[:, None] != np.array(case.targets)

        def aupr(scores, truth=truth, pairs=pairs):
            return average_precision_score(truth[pairs], scores[pairs])

        called, likely = network.matrix("called"), network.scores > 0.7
        row = {
            "split": name,
            "chance": truth[pairs].mean(),
            "degree": aupr(by_degree(case)),
            "dynamics": aupr(network.matrix("data_score")),
            "grnjax": aupr(network.scores),
            "self-check": network.tables["self_check"]["aupr"][0],
            "known of called": f"{truth[called].sum()} of {called.sum()}",
            "known above 0.7": f"{truth[likely].sum()} of {likely.sum()}",
            "CPU s": seconds,
        }
        if options.inferelator:
            scores, seconds = by_inferelator(case, options.inferelator)
            row |= {"Inferelator": aupr(scores), "its CPU s": seconds}
        rows.append(row)
    show("Half of the reference's genes as the prior (AUPR)", rows)


def independent(options):
    rows, networks = [], {}
    for name, (folder, _) in cases.INDEPENDENT.items():
        case = cases.independent(name)
        if folder not in networks:
            networks[folder] = infer(case, options)[0]
        network, truth = networks[folder], case.matrix(case.truth)
        judged = np.flatnonzero(truth.sum(1) >= 5)
        rankings = {
            "listed or not": case.matrix(case.prior),
            "regulon_score": network.matrix("regulon_score"),
            "score": network.scores,
        }
        aurocs = {
            title: np.mean([roc_auc_score(truth[row], scores[row]) for row in judged])
            for title, scores in rankings.items()
        }
        rows.append({"case": name, "regulators": len(judged), **aurocs})
    show("A prior from motifs (mean AUROC within regulators)", rows)


def unlisted(options):
    """Capture and recapture: a second source lists real edges alike, in the reference or not."""
    rows = []
    for name, file in cases.SECOND_SOURCES:
        case = cases.split(name, seed=1)
        whole = gj.KnownEdges(cases.measured_edges(cases.SPLITS[name][1], case.data))
        association = Association.learn(case.data, whole)
        known, genes = association.known, np.flatnonzero(association.known.listed)
        names = [case.data.genes[gene] for gene in association.profiles.genes[genes]]
        case = case._replace(regulators=list(known.regulators), targets=names)
        second = case.matrix(gj.KnownEdges(cases.measured_edges(file, case.data)))
        listed, score = case.matrix(whole), association.conditional[:, genes]
        unlikely = ~listed & (score <= np.median(score, 1, keepdims=True))
        usual = np.broadcast_to(second.mean(1, keepdims=True, where=unlikely), score.shape)
        likely = score > 0.5
        share, chance = listed[likely].mean(), usual[likely & ~listed].mean()
        real = (second[likely & ~listed].mean() - chance) / (
            second[likely & listed].mean() - chance
        )
        rows.append(
            {
                "reference": name,
                "second source": file,
                "pairs above 0.5": likely.sum(),
                "mean score": score[likely].mean(),
                "listed": share,
                "real, estimated": share + (1 - share) * real,
            }
        )
    show("How many likely edges that a reference lacks are real", rows)


def nulls(options):
    rows, rng = [], np.random.default_rng(0)
    for name in ("bsubtilis", "spellman", "gasch", "arabidopsis", "a549"):
        case = cases.split(name)
        data, edges = case.data, case.prior.table
        # Genes of the prior are scored too, so that listed edges could be called.
        case = case._replace(targets=[*case.targets[:150], *edges["target"].unique()[:150]])
        levels = data.levels[:, rng.permutation(len(data.genes))]
        shuffled = gj.KnownEdges(edges.assign(target=rng.permutation(edges["target"])))
        for what, null in (
            ("expression", case._replace(data=replace(data, levels=levels))),
            ("the prior's targets", case._replace(prior=shuffled)),
        ):
            network = infer(null, options)[0]
            check = network.tables["self_check"].iloc[0][["aupr", "degree_aupr", "calls"]]
            counts = {
                "genes": len(network.targets),
                "called": len(network.called),
                "listed": network.called["in_prior"].sum(),
                "by association": (network.called["support"] == "regulon").sum(),
            }
            rows.append({"data": name, "shuffled": what, **counts, **check.add_prefix("check's ")})
    show("Nulls (aim: at most 1 call per 1,000 genes)", rows)


def genomes(options):
    rows = []
    for name, settings in GENOMES.items():
        calls = np.zeros(4, int)
        for seed in range(FIRST_SEED, FIRST_SEED + options.seeds):
            drivers = min(settings["regulators"], 4)
            made = gj.synthetic.regulon_study(seed=seed, genes=2000, drivers=drivers, **settings)
            names = made.data.genes[: settings["regulators"]], made.data.genes
            case = cases.Case(made.data, made.prior, made.truth, *names)
            network, truth = infer(case, options)[0], case.matrix(made.truth)
            called = network.matrix("called")
            new = called & ~network.matrix("in_prior")
            calls += called.sum(), truth[called].sum(), new.sum(), truth[new].sum()
        titles = "calls", "true", "new calls", "true new calls"
        rows.append({"genome": name, **dict(zip(titles, calls, strict=True))})
    show(f"Simulated genomes of 2,000 genes, summed over {options.seeds} seeds", rows)


def tcell(options):
    with tempfile.TemporaryDirectory() as out:
        network, seconds = timed(
            lambda: gj.infer(study("tcell"), prior=prior("tcell"), out=out, workers=options.workers)
        )
    usage = resource.getrusage(resource.RUSAGE_SELF)
    row = {
        "regulators": len(network.regulators),
        "targets": len(network.targets),
        "calls": len(network.called),
        "seconds": seconds,
        "CPU s": usage.ru_utime + usage.ru_stime,
        "GB": usage.ru_maxrss / 1e6,
    }
    show("All of tcell against CollecTRI (run this case alone)", [row])
    show("Its self-check", network.tables["self_check"])
    show("Its suggestions", network.tables["suggestions"])
    print(*network.warnings, sep="\n")


if __name__ == "__main__":
    data_folder()
    every = {case.__name__: case for case in (splits, independent, unlisted, nulls, genomes, tcell)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=every, default=list(every))
    parser.add_argument("--inferelator", help="the Python of an environment that has it")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--quick", action="store_true", help="two short chains for the dynamics")
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    for name in arguments.cases:
        every[name](arguments)
