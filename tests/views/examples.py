"""Networks made by hand, for the tests of the report, the plots and the exports."""

from typing import ClassVar

import numpy as np

import grnjax as gj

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
