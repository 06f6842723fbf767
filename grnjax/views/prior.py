"""What a run with a prior found of itself, in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from grnjax.errors import listing
from grnjax.views.summary import count

OUTDATED = ("These data cannot decide", "Not assessable")
"""How the method's sentences about its own calls begin. Those below take their place."""


def about_check(check: pd.DataFrame | None, learnt: bool, trust: float) -> Iterator[str]:
    if check is None:
        yield (
            "The prior has too few targets that vary here to show what a known edge looks like, so "
            "the edges rest on the dynamics."
        )
        return
    row = check.iloc[0]
    hidden = count(int(row["known_edges"]), "known edge")
    if row["chance"] == 1:
        yield (
            "Self-check: every gene of the prior has the same regulators, so hiding its edges "
            "cannot test the ranking."
        )
    else:
        calls = f"; alone it would call {row['calls']:,}, of which {row['known_calls']:,} are known"
        yield (
            f"Self-check: with each gene's own edges hidden, association recovers {hidden} with an "
            f"AUPR of {row['aupr']:.2f}, against {row['degree_aupr']:.2f} from the regulators' "
            f"numbers of targets and {row['chance']:.2g} by chance{calls * bool(row['calls'])}."
        )
    if not learnt:
        yield (
            "A regulator's known targets resemble each other no more than other genes do here, so "
            "association supports no edge."
        )
    if trust < 0.9:
        yield (
            "Association leads, and too few of the dynamics' likely edges are known ones to vouch "
            f"for the rest. So without a perturbation they count {trust:.0%}; the column "
            "data_score has them in full."
        )


def about_calls(edges: pd.DataFrame, unchecked: int, silent: pd.DataFrame | None) -> Iterator[str]:
    """`unchecked` counts the calls to genes of which the prior lists no regulator."""
    called = edges.loc[edges["called"]]
    if called.empty:
        yield (
            "These data cannot decide any single edge: the likeliest has a probability of "
            f"{edges['score'].max():.2f}. More conditions or knockouts would help."
        )
    elif len(called) < edges["score"].sum() / 4:
        yield (
            "These data cannot decide most edges: they point to several times the "
            f"{len(called):,} that can be named. A missing edge is no proof of absence."
        )
    if len(called):
        known, associated = called["in_prior"].sum(), (called["support"] == "regulon").sum()
        line = (
            f"Of {count(len(called), 'call')}, {known:,} are known and {len(called) - known:,} new"
        )
        yield (
            f"{line}; {unchecked:,} go to genes with no known regulator, which the self-check "
            "cannot judge."
        )
        if associated:
            yield (
                f"Association is behind {associated:,} of the calls: the gene moves with the "
                "regulator's known targets, as it also would under a regulator that acts alike."
            )
    if unsigned := int((called["sign"] == "").sum()):
        yield (
            f"{unsigned:,} of the called edges have no sign. Their targets move with the "
            "regulator's known ones, but nothing shows whether it activates or represses them. "
            "Give signs in the prior, or after the names in the list of regulators."
        )
    if silent is not None:
        yield (
            "Not assessable as regulators, since their mRNA varies little more than its noise and "
            f"no known target shows their activity: {listing(silent['regulator'])}."
        )
