"""The report's size, and its times to write, open and search: for `tcell` and made-up networks."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import grnjax as gj
from experiments.common import show, timed
from experiments.outputs.browser import AT_REST, find, offline_tab
from experiments.regulons.studies import prior, study

SIZES = ((100, 100), (5_000, 300), (20_000, 100))
NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def made_up(genes, regulators):
    """200 samples, and about 1.3 called edges per gene, most of them from a few hubs."""
    rng = np.random.default_rng(0)
    series = [(np.arange(10), rng.normal(size=(10, genes)).cumsum(0)) for _ in range(20)]
    data = gj.Expression.from_series(series)
    scores = rng.uniform(0, 0.5, (regulators, genes))
    appeal = np.arange(1, regulators + 1) ** -0.8
    targets = np.r_[np.arange(genes), rng.choice(genes, genes // 3)]
    scores[rng.choice(regulators, len(targets), p=appeal / appeal.sum()), targets] += 0.5
    problem = gj.Problem(data, np.arange(regulators), np.arange(genes))
    signs = rng.normal(size=scores.shape)
    return problem.network(scores, called=scores > 0.5, signs=signs, predicted=data.levels)


def measure(tab, net, path, gene="G20"):
    _, write = timed(lambda: gj.report(net, path))
    _, first = timed(lambda: (tab.goto(path.as_uri()), tab.evaluate(NEXT_FRAME)))
    _, rest = timed(lambda: tab.wait_for_selector(AT_REST, timeout=300_000))
    _, search = timed(lambda: (find(tab, gene), tab.evaluate(NEXT_FRAME)))
    assert tab.text_content("#panel .name") == gene
    return {
        "genes": len(net.targets),
        "called edges": len(net.called),
        "MB": path.stat().st_size / 1e6,
        "write (s)": write,
        "first picture (s)": first,
        "layout at rest (s)": first + rest,
        "find a gene (s)": search,
    }


def main():
    with TemporaryDirectory() as folder, offline_tab() as tab:
        path = Path(folder) / "report.html"
        rows = [measure(tab, made_up(*size), path) for size in SIZES]
        net = gj.infer(study("tcell"), prior=prior("tcell"))
        rows += [measure(tab, net, path, gene) for gene in ("IL2", "MYC")]
    show("The report, in headless Chromium without a GPU", rows)


if __name__ == "__main__":
    main()
