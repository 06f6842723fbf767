"""Real experiments, each with a prior and a reference that the method never sees."""

from functools import cache
from typing import NamedTuple

import numpy as np

import grnjax as gj
from experiments.common import data_folder
from experiments.regulons.studies import COLLECTRI, study

SCORED_GENES = 300
YEAST = "yeast_reference/gold_standard.tsv"
SPLITS = {
    "bsubtilis": ("bsubtilis", "bsubtilis/gold_standard.tsv.gz"),
    "spellman": ("spellman", YEAST),
    "gasch": ("yeast_gasch", YEAST),
    "gasch-binding": ("yeast_gasch", "yeast_gasch/gold.tsv"),
    "arabidopsis": ("arabidopsis_nitrogen", "arabidopsis_nitrogen/gold.tsv"),
    "a549": ("a549_dex", COLLECTRI),
}
INDEPENDENT = {
    "gasch-motifs": ("yeast_gasch", "gold_tchourine.tsv"),
    "gasch-motifs-binding": ("yeast_gasch", "gold.tsv"),
    "arabidopsis-motifs": ("arabidopsis_nitrogen", "gold.tsv"),
}
SECOND_SOURCES = (
    ("gasch", "yeast_gasch/gold.tsv"),
    ("spellman", "yeast_gasch/gold.tsv"),
    ("gasch-binding", YEAST),
    ("gasch-binding", "yeast_gasch/prior.tsv"),
)


class Case(NamedTuple):
    data: gj.Expression
    prior: gj.KnownEdges
    truth: gj.KnownEdges
    regulators: list[str]
    targets: list[str]

    def infer(self, method="bayes", **options):
        asked = {"regulators": self.regulators, "targets": self.targets, "prior": self.prior}
        return gj.infer(self.data, method, **asked, progress="off", **options)

    def matrix(self, edges):
        """Whether `edges` lists each pair."""
        found = edges.locate(self.regulators, self.targets)
        listed = np.zeros((len(self.regulators), len(self.targets)), bool)
        listed[found["row"], found["column"]] = True
        return listed


@cache
def expression(name):
    folder = data_folder() / name
    if name == "bsubtilis":
        return gj.read(folder / "expression.tsv.gz", samples=folder / "meta_data.tsv")
    return gj.read(folder / "spellman.txt.gz") if name == "spellman" else study(name)


def measured_edges(file, data):
    matrix = {"regulators_in": "columns"} if "gold_standard" in file else {}
    edges = gj.read_network(data_folder() / file, **matrix).locate(data.genes, data.genes)
    return edges.query("regulator != target")


def split(name, seed=0):
    """Half of the reference's targets, with all their edges, are the prior. Others are scored."""
    data = expression(SPLITS[name][0])
    edges = measured_edges(SPLITS[name][1], data)
    genes = np.random.default_rng(seed).permutation(sorted(set(edges["target"]))).tolist()
    given, scored = genes[: len(genes) // 2], genes[len(genes) // 2 :][:SCORED_GENES]
    prior, truth = (gj.KnownEdges(edges[edges["target"].isin(part)]) for part in (given, scored))
    return Case(data, prior, truth, *_in_order(data, edges["regulator"], scored))


def independent(name):
    """The prior is from motifs, and the reference from experiments. Every gene is scored."""
    folder, reference = INDEPENDENT[name]
    data = expression(folder)
    prior, truth = (measured_edges(f"{folder}/{file}", data) for file in ("prior.tsv", reference))
    names = _in_order(data, prior["regulator"], data.genes)
    return Case(data, gj.KnownEdges(prior), gj.KnownEdges(truth), *names)


def _in_order(data, *groups):
    return [[gene for gene in data.genes if gene in group] for group in map(set, groups)]
