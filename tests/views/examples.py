"""Networks made by hand, for the tests of the report, the plots and the exports."""

from dataclasses import replace
from functools import cache
from typing import ClassVar

import numpy as np
import pandas as pd

import grnjax as gj
from grnjax.regulons.findings import find

HOSTILE = (
    "<script>",
    "=SUM(A1)",
    "NA",
    "a&b",
    "β-cat",
    "</script><img src=x onerror='window.ran=1'>",
    '&amp; $\\frac$ "q" <!--',
    "_under score",
    "__proto__",
)


class Probable(gj.AbstractDirectMethod):
    gives_probabilities: ClassVar = True
    note: str = "<b>setting</b>"

    def solve(self, problem):
        raise NotImplementedError


def ring(genes=HOSTILE, **fields):
    """Each gene regulates the next, with alternating signs and falling scores. Those are called."""
    count = len(genes)
    rng = np.random.default_rng(0)
    series = [(np.arange(6.0), rng.uniform(1, 9, (6, count))) for _ in range(2)]
    data = gj.Expression.from_series(series, genes, time_unit="h", notes=("Dropped <i>x</i>.",))
    following = np.roll(np.eye(count), 1, axis=1)
    scores = np.where(following, np.linspace(0.99, 0.7, count)[:, None], 0)
    scores += rng.uniform(0, 0.3, scores.shape) * (scores == 0)
    signs = np.broadcast_to((-1.0) ** np.arange(count)[:, None], scores.shape)
    fields = {"method": Probable(), "columns": {"weight": 2 * signs * scores}} | fields
    return gj.Problem.of(data).network(scores, called=following > 0, signs=signs, **fields)


def ring_edges(genes=HOSTILE):
    """The called edges of `ring`, best first."""
    effects = ("activates", "represses")
    return [(gene, effects[i % 2], genes[(i + 1) % len(genes)]) for i, gene in enumerate(genes)]


def undirected():
    """The links A-B (0.9) and B-C (0.6), each listed both ways."""
    data = ring(("A", "B", "C")).data
    scores = np.array([[0, 0.9, 0.1], [0.9, 0, 0.6], [0.1, 0.6, 0]])
    return gj.Problem.of(data).network(scores, called=scores > 0.5, directed=False)


DRIVER, DRUG = "=<b>$TF$ & _co", "<i>drug$1$"
TIMES = np.array([0, 1, 2, 4, 8, 16.0])


def ensembl(number):
    return f"ENSMUSG{number:011d}"


@cache
def driven():
    """A study in which the first gene's protein raises the next 30 from the start.

    Its prior lists 25 of them, and 40 quiet genes for each of three other regulators. The genes are
    Ensembl identifiers, of which only the first two have a symbol.
    """
    rng, genes = np.random.default_rng(0), [ensembl(number) for number in range(200)]
    times = np.repeat(TIMES, 3)
    levels = rng.normal(8, 0.1, (2 * len(times) - 3, len(genes)))
    treated = np.r_[:3, len(times) : len(levels)]
    levels[treated, 1:31] += np.outer(1 - np.exp(-times / 2), np.linspace(3, 1.5, 30))
    levels[treated, 190:] -= np.outer(times / 16, np.linspace(2, 1, 10))
    series = [gj.Series("water", np.arange(len(times)), times, "water")]
    series.append(gj.Series(DRUG, treated, times, DRUG))
    symbols = {genes[0]: DRIVER, genes[1]: "Fos"}
    data = gj.Expression(levels, genes, series, scale="log", time_unit="h", symbols=symbols)
    pairs = [(genes[0], gene) for gene in genes[1:26]]
    pairs += [(genes[31 + k], gene) for k in range(3) for gene in genes[40 + 40 * k : 80 + 40 * k]]
    prior = pd.DataFrame(pairs, columns=["regulator", "target"]).assign(sign=1)
    return data, gj.KnownEdges(prior, "/home/someone/known.tsv")


@cache
def extended():
    """A network for `driven`, with three known and two new calls, and a rival for the first."""
    data, prior = driven()
    problem = gj.Problem(data, np.array([0, 31, 32, 33]), np.arange(200), prior=prior)
    scores = np.full((4, 200), 0.01)
    scores[0, [1, 2, 3, 26, 27]], scores[1, 1] = [0.99, 0.98, 0.97, 0.96, 0.95], 0.4
    effect = np.full(scores.shape, 0.5)
    columns = {"effect": effect, "effect_low": effect - 0.25, "effect_high": effect + 0.25}
    columns |= {"lag": 3 * effect, "in_prior": problem.listed()}
    columns["support"] = np.where(problem.listed(), "regulon", "dynamics").astype(object)
    check = {"evidence": ["regulons"], "weight": 1.0, "genes": 145, "known_edges": 145}
    check |= {"aupr": 0.61, "degree_aupr": 0.27, "chance": 0.25, "calls": 5, "known_calls": 3}
    strains = {"genes": [ensembl(0)], "factor": 0.0, "gain": 1.0, "untested": 0.5}
    strains["settles"] = f"{ensembl(0)} -> {ensembl(4)}"
    findings = find(data, "water", prior)
    tables = findings.tables | {"self_check": pd.DataFrame(check)}
    net = problem.network(scores, called=scores > 0.9, signs=effect, columns=columns)
    tables["suggestions"] = pd.DataFrame(strains)
    return replace(net, method=Probable(), tables=tables, notes=tuple(findings.notes))


def rows(page, table="#edge-table", columns=3):
    """The first cells of each row of a table in the browser."""
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return [tuple(row[:columns]) for row in page.eval_on_selector_all(f"{table} tbody tr", script)]
