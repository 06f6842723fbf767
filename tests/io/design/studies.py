"""Small tables under any sample names, and their designs as text."""

import re
from itertools import product

import numpy as np
import pandas as pd

GENES = ("FOS", "JUN", "EGR1", "ATF3")


def expand(pattern):
    """The names of a pattern such as "{WT,KO}_{0,2}h|ctrl", as a shell would write them."""
    names = []
    for one in pattern.split("|"):
        parts = re.split(r"\{(.*?)\}", one)
        options = [part.split(",") if place % 2 else [part] for place, part in enumerate(parts)]
        names += map("".join, product(*options))
    return names


def table(names, genes=GENES):
    noise = np.random.default_rng(0).lognormal(0, 0.3, (len(genes), len(names)))
    levels = np.geomspace(30, 9000, len(genes))[:, None] * noise
    return pd.DataFrame(levels.round(2), pd.Index(genes, name="gene"), names)


def described(data):
    """Such as "WT: 0 0 2 2; KO: 0 2 [h]". A steady state must not go unnoticed."""
    series = (f"{one.name}: {' '.join(f'{t:g}' for t in one.times)}" for one in data.series)
    steady = f" and {len(data.steady)} steady" * bool(len(data.steady))
    return "; ".join(series).removeprefix("series1: ") + f" [{data.time_unit}]" + steady
