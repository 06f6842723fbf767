"""`grnjax demo`."""

from pathlib import Path

import grnjax as gj
from grnjax.cli.console import progress_style, say, show_scores, summarise
from grnjax.cli.method_options import Method
from grnjax.cli.run_options import Out, Overwrite, Seed
from grnjax.methods.registry import DEFAULT_METHOD


def demo(
    out: Out = Path("grnjax-demo"),
    method: Method = DEFAULT_METHOD,
    seed: Seed = 0,
    overwrite: Overwrite = False,
) -> None:
    """Simulate an experiment, infer its network, score it against the truth and report."""
    import pandas as pd

    from grnjax.io.ownership import write_own
    from grnjax.io.tsv import table_text

    study = gj.synthetic.realistic(genes=20)
    data = study.data
    network = gj.infer(
        data, method, seed=seed, out=out, overwrite=overwrite, progress=progress_style()
    )
    blocks = [
        pd.DataFrame({"series": series.name, "time": series.times}).join(
            data.to_frame().iloc[series.samples].reset_index(drop=True)
        )
        for series in data.series
    ]
    truth = study.truth.table
    signs = truth["sign"].map(lambda sign: "+" if sign > 0 else "-")
    gold = truth.loc[:, ["regulator", "target"]].assign(sign=signs)
    for name, table in ("demo-expression.tsv", pd.concat(blocks)), ("demo-gold.tsv", gold):
        write_own(table_text(table, name), out.expanduser() / name)
    show_scores(gj.score(network, study.truth))
    summarise(network)
    say(f"Open {out / 'report.html'}. {out / 'demo-expression.tsv'} is an example input.", "done")
