"""The data sets that have a reference network, by name.

`SETS[name]()` gives a list of cases, one per network. The public ones need GRNJAX_DATA.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

import grnjax as gj
from experiments.common import data_folder
from grnjax.synthetic import Benchmark
from grnjax.synthetic.kimura import kimura_random

FIRST_SEED = 1000  # defaults were tuned on seeds below 100


class Case(NamedTuple):
    """A benchmark, with the targets to score and the prior that a method may use."""

    name: str
    benchmark: Benchmark
    targets: tuple[str, ...] | None = None
    prior: gj.KnownEdges | None = None

    def infer(self, method="bayes", **options):
        data, regulators = self.benchmark.data, self.benchmark.regulators
        known = {"regulators": regulators, "targets": self.targets, "prior": self.prior}
        return gj.infer(data, method, **known, **{"progress": "off"} | options)


def dream(challenge, size, knockouts=False):
    cases = []
    for folder in sorted((data_folder() / f"dream{challenge}" / f"size{size}").iterdir()):
        strains = [folder / "knockouts.tsv", *folder.glob("wildtype.tsv")] if knockouts else None
        data = gj.read(folder / "timeseries.tsv", knockouts=strains)
        cases.append(_case(folder.name, data, folder / "gold_signed.tsv"))
    return cases


def millar(noise):
    folder = data_folder() / "millar10"
    data = gj.read(folder / f"timeseries_{noise}noise.tsv")
    # The usual reference has no signs, so its 15 edges take theirs from the model.
    signed = gj.read_network(folder / "gold_model_signed.tsv").table
    edges = gj.read_network(folder / "gold.tsv").table[["regulator", "target"]]
    return [Case(noise, Benchmark(data, gj.KnownEdges(edges.merge(signed))))]


def irma():
    folder = data_folder() / "irma"
    truth = gj.KnownEdges(gj.read_network(folder / "gold.tsv").table.assign(sign=0))
    names = ("switch_on", "switch_off")
    return [Case(name, Benchmark(gj.read(folder / f"{name}.tsv"), truth)) for name in names]


def sos():
    folder = data_folder() / "sos"
    return [_case("sos", gj.read(*sorted(folder.glob("Exp*.txt"))), folder / "gold.tsv")]


def spellman():
    """The regulators and targets of the strict yeast reference."""
    data = gj.read(data_folder() / "spellman" / "spellman.txt.gz")
    gold = data_folder() / "yeast_reference" / "gold_standard.tsv"
    truth = gj.read_network(gold, regulators_in="columns")
    edges = truth.locate(data.genes, data.genes)
    regulators, targets = (tuple(sorted(set(edges[end]))) for end in ("regulator", "target"))
    data = data.select(sorted({*regulators, *targets}))
    return [Case("spellman", Benchmark(data, truth, regulators=regulators), targets)]


def bsubtilis(prior=False):
    """300 genes from half of those with known regulators. The other half gives the prior."""
    folder = data_folder() / "bsubtilis"
    data = gj.read(folder / "expression.tsv.gz", samples=folder / "meta_data.tsv")
    names = (folder / "tf_names.tsv").read_text().replace('"', "").split()
    regulators = tuple(name for name in names if name in data.genes)
    gold = gj.read_network(folder / "gold_standard.tsv.gz", regulators_in="columns")
    edges = gold.locate(regulators, data.genes).assign(sign=0).query("regulator != target")
    known = np.random.default_rng(0).permutation(sorted(set(edges["target"])))
    given, scored = known[: len(known) // 2], known[len(known) // 2 :][:300]
    truth, hints = (gj.KnownEdges(edges[edges["target"].isin(half)]) for half in (scored, given))
    benchmark = Benchmark(data, truth, regulators=regulators)
    return [Case("bsubtilis", benchmark, tuple(map(str, scored)), hints if prior else None)]


def beeline():
    folder = data_folder() / "beeline_gsd"
    data = gj.read(folder / "ExpressionData.csv", samples=folder / "PseudoTime.csv")
    return [_case("gsd", data, folder / "GroundTruthNetwork.csv")]


def realistic(genes, networks, knockouts=False):
    simulate = partial(gj.synthetic.realistic, genes, knockouts=genes * knockouts)
    return [Case(str(seed), simulate(seed)) for seed in range(FIRST_SEED, FIRST_SEED + networks)]


def kimura():
    """Kimura's noisy protocol: 20 genes, 20 series of 11 points."""
    seeds = range(FIRST_SEED, FIRST_SEED + 3)
    return [Case(str(seed), kimura_random(20, seed)) for seed in seeds]


def with_data(case, data):
    return case._replace(benchmark=replace(case.benchmark, data=data))


def _case(name, data, gold):
    return Case(name, Benchmark(data, gj.read_network(gold, genes=data.genes)))


_WITH_STRAINS = {
    "dream4-10": partial(dream, 4, 10),
    "dream4-100": partial(dream, 4, 100),
    "dream3-10": partial(dream, 3, 10),
    "dream3-50": partial(dream, 3, 50),
    "dream3-100": partial(dream, 3, 100),
    "realistic-20": partial(realistic, 20, 5),
    "realistic-100": partial(realistic, 100, 3),
}
SETS = {
    **{
        name + suffix: partial(load, knockouts=bool(suffix))
        for name, load in _WITH_STRAINS.items()
        for suffix in ("", "-knockouts")
    },
    "kimura-20": kimura,
    "millar-low": partial(millar, "lo"),
    "millar-high": partial(millar, "hi"),
    "beeline": beeline,
    "irma": irma,
    "sos": sos,
    "spellman": spellman,
    "bsubtilis": bsubtilis,
    "bsubtilis-prior": partial(bsubtilis, prior=True),
}
