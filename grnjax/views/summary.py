"""The data and the network in plain sentences."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from grnjax.analysis.scoring import Scores
from grnjax.data.expression import Expression, Series
from grnjax.data.network import Network
from grnjax.errors import listing
from grnjax.io.export.graph import distinct, effect_of

LEVEL_NAMES = {"counts": "normalised counts", "linear": "linear levels", "log": "log levels"}


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def edge_verb(sign: str, directed: bool) -> str:
    """Without a direction, a sign says only whether two genes move alike."""
    if directed:
        return effect_of(sign, directed)
    return {"+": "moves with", "-": "moves against"}.get(sign, "linked")


def without_folders(network: Network, text: str) -> str:
    """A note or a warning, for a file that leaves the machine on which its paths mean something."""
    names = [*network.data.files, *([Path(network.prior.source).name] if network.prior else [])]
    pattern = rf"\S*[/\\](?={'|'.join(map(re.escape, names))})"
    return re.sub(pattern, "", text) if names else text


def describe_series(series: Series, time_unit: str) -> str:
    times = np.unique(series.times)
    span = f"from {times[0]:g} to {times[-1]:g} {time_unit}".rstrip()
    return f"{count(len(series.times), 'sample')} at {count(len(times), 'time')} {span}"


def describe_data(data: Expression) -> list[str]:
    """What was read. What reading changed is in `data.notes`."""
    design = count(len(data.series), "series", "series")
    if len(data.steady):
        design += f" and {count(len(data.steady), 'steady state')}"
    lines = [
        f"{count(len(data.genes), 'gene')} in {count(len(data.samples), 'sample')}, "
        f"as {LEVEL_NAMES[data.scale]}: {design}."
    ]
    if gaps := int(np.isnan(data.levels).sum()):
        lines.append(f"Missing: {count(gaps, 'value')} ({gaps / data.levels.size:.1%}).")
    if data.perturbation is not None:
        changed = data.perturbation != 1
        genes, samples = int(changed.any(0).sum()), int(changed.any(1).sum())
        lines.append(f"Perturbed: {count(genes, 'gene')}, in {count(samples, 'sample')}.")
    if data.stimulus_names:
        lines.append(f"Known stimuli: {', '.join(data.stimulus_names)}.")
    if data.batches:
        lines.append(f"Measured in {count(len(set(data.batches)), 'batch', 'batches')}.")
    return lines


def data_facts(data: Expression) -> pd.DataFrame:
    """Everything about the data, one item a row."""
    facts = [
        ("genes", len(data.genes)),
        ("samples", len(data.samples)),
        ("series", len(data.series)),
        ("steady states", len(data.steady)),
        ("gaps", int(np.isnan(data.levels).sum())),
        ("gene names", listing(data.genes, 10)),
        ("levels", f"from {np.nanmin(data.levels):.6g} to {np.nanmax(data.levels):.6g}"),
        *(("summary", line) for line in describe_data(data)),
        *((f"series: {s.name}", describe_series(s, data.time_unit)) for s in data.series),
        *(("note", note) for note in data.notes),
    ]
    return pd.DataFrame(facts, columns=pd.Index(["item", "value"]))


def describe_network(network: Network) -> list[str]:
    """What was found. How far to trust it is in `network.warnings`."""
    called = distinct(network, network.called)
    method = network.made_by.name or "The method"
    line = (
        f"{method} calls {count(len(called), 'edge')} between "
        f"{count(len(network.regulators), 'candidate regulator')} and "
        f"{count(len(network.targets), 'target')}"
    )
    plus, minus = (called["sign"] == "+").sum(), (called["sign"] == "-").sum()
    if plus or minus:
        words = ("activating", "repressing") if network.directed else ("positive", "negative")
        line += f": {plus:,} {words[0]} and {minus:,} {words[1]}"
    lines = [f"{line}."]
    if "groups" in network.tables:
        groups = count(len(network.tables["groups"]), "group")
        lines.append(f"It also calls {groups} of regulators that it cannot tell apart.")
    if not network.directed:
        lines.append("Its edges have no direction, so edges.tsv lists each both ways.")
    return lines


def describe_agreement(scores: Scores) -> list[str]:
    """How a network compares with a gold standard."""
    times = scores.aupr / scores.chance
    lines = [f"The ranking's AUPR of {scores.aupr:.3g} is {times:,.1f} times chance."]
    if scores.called:
        known = round(scores.precision * scores.called)
        lines[0] += f" Of {count(scores.called, 'called edge')}, the gold standard has {known:,}."
    if scores.true_edges < scores.known_edges:
        lines.append(
            f"Only {scores.true_edges:,} of the gold standard's {scores.known_edges:,} edges were "
            "scored. The others are self-edges, or lie outside this run's regulators and targets."
        )
    return lines
