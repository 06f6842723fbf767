"""What the user should know about the changes, in plain words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from grnjax.data.expression import Expression
from grnjax.data.gene_labels import labels
from grnjax.errors import listing
from grnjax.preprocess.stabilising import LEAST_READS, has_logarithm
from grnjax.regulons.changes import Changes
from grnjax.regulons.comparison import ZERO
from grnjax.regulons.controls import START


def about_changes(data: Expression, found: Sequence[Changes]) -> Iterator[str]:
    comparisons, compared = [changes.comparison for changes in found], defaultdict(list)
    for comparison in comparisons:
        compared[comparison.control].append(comparison.condition.name)
    words = {START: "the first time", ZERO: "zero, as log ratios that lack time 0"}
    for control, names in compared.items():
        yield f"Compared {listing(names)} with {words.get(control, f'the control {control}')}."
    if ZERO in compared:
        yield f"If the ratios are to another reference than time 0, give --control {START}."
    if set(compared) - set(words):
        yield f"For each condition's own course, the control's too, give --control {START}."
    yield from list(dict.fromkeys(note for one in comparisons for note in one.notes))[:6]
    if smooth := [
        one.condition.name for one in comparisons if len(one.times) > one.smooth.shape[1]
    ]:
        yield (
            f"With few or no replicates of {listing(smooth)}, the noise is the scatter about a "
            "smooth course, and a change holds for that culture alone. If series are replicates of "
            "one condition, say so in a sample sheet."
        )
    if unseen := len(data.genes) - len(np.unique(np.concatenate([one.genes for one in found]))):
        shown = f"{LEAST_READS} reads" if data.scale == "counts" else "a value"
        yield f"Did not test {unseen:,} genes that lack {shown} in all samples but one."
    if not has_logarithm(data):
        yield "Many levels are negative, so changes are differences of the levels, not of logs."


def doubts(found: Sequence[Changes], declared: list[str], control: str | None) -> Iterator[str]:
    if control is None and len(declared) > 1 and any(c.comparison.control == START for c in found):
        yield (
            f"None of the conditions {listing(declared)} is clearly the control. If there is "
            "one, name it with --control NAME (in Python, control=)."
        )
    if blind := [c.comparison.condition.name for c in found if np.isnan(c.p_value).all()]:
        yield (
            f"Too few samples of {listing(blind)} to measure the noise, so those changes have no "
            "interval and no FDR. It takes replicates, or three times."
        )


def about_gaps(data: Expression, found: Sequence[Changes]) -> Iterator[str]:
    lost = [one.genes[np.isnan(one.change).all(0)] for one in found]
    if len(genes := np.unique(np.concatenate(lost))):
        yield (
            f"{listing(labels(data, [data.genes[gene] for gene in genes])[0])}: measured on only "
            "one side of a comparison, so there is no change to give. If a gap means undetected, "
            "these genes may have switched on or off."
        )
