"""How long the report takes to write and to open, and how large it is, on made-up networks."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from playwright.sync_api import sync_playwright

import grnjax as gj
from experiments.common import show, timed

SIZES = ((100, 100), (5_000, 300), (20_000, 100))
QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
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


def measure(page, net, path):
    def search():
        page.fill("#search", "G20")
        page.press("#search", "Enter")
        page.evaluate(NEXT_FRAME)

    _, write = timed(lambda: gj.report(net, path))
    _, first = timed(lambda: (page.goto(path.as_uri()), page.evaluate(NEXT_FRAME)))
    _, rest = timed(lambda: page.wait_for_selector("canvas[aria-busy=false]", timeout=300_000))
    return {
        "genes": len(net.targets),
        "called edges": len(net.called),
        "MB": path.stat().st_size / 1e6,
        "write (s)": write,
        "first picture (s)": first,
        "layout at rest (s)": first + rest,
        "find a gene (s)": timed(search)[1],
    }


def main():
    with TemporaryDirectory() as folder, sync_playwright() as driver:
        browser = driver.chromium.launch(
            executable_path=shutil.which("chromium"), args=QUIET.split()
        )
        path = Path(folder) / "report.html"
        rows = [measure(browser.new_page(offline=True), made_up(*size), path) for size in SIZES]
    show("The report, in headless Chromium without a GPU", rows)


if __name__ == "__main__":
    main()
