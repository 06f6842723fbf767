"""A next study, simulated on a network drawn from the posterior of the last."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from grnjax.analysis.posterior import draws_of
from grnjax.analysis.reproducibility import out_degree
from grnjax.data.network import Network
from grnjax.preprocess.scatter import noise as scatter
from grnjax.synthetic.benchmark import Benchmark
from grnjax.synthetic.realistic_circuit import Circuit
from grnjax.synthetic.realistic_lab import STIMULATED_SHARE, Lab, random_effects

MOST_GENES, MOST_REGULATORS = 100, 60
_USUAL_NOISE = 0.15
_LIFETIMES = (2, 100)  # the shortest and longest study, in mean lifetimes of an mRNA


class Design(NamedTuple):
    """Each series has its own treatment, and each sample its own culture."""

    series: int
    times: int
    replicates: int


def follow_up(network: Network, design: Design, seed: int) -> Benchmark:
    """Simulate `design` with the last study's span and spacing of times, pace and noise.

    The seed picks the posterior draw, whose edges and signs get random Hill kinetics. Genes
    that it leaves unregulated get a random regulator. A large network
    is cut down to its largest hubs and their targets.
    """
    wiring, rng = np.random.default_rng(seed).spawn(2)
    draws, data = draws_of(network), network.data
    draw = wiring.integers(len(draws.regulators))
    target, slot = np.nonzero(draws.regulators[draw] >= 0)
    sign = np.where(draws.effects[draw, target, slot] < 0, -1, 1)
    regulator = data.index(network.regulators)[draws.regulators[draw, target, slot]]
    target = data.index(network.targets)[target]

    place, shape = _places(network, regulator, target)
    kept = (place[regulator] >= 0) & (place[regulator] < shape[0]) & (place[target] >= 0)
    edges = _completed(np.c_[place[regulator], place[target], sign][kept], shape, wiring)
    noises = scatter(data)[place >= 0] * np.log(2)
    noises = noises[noises > 1e-6]
    # The scatter is split evenly between the cultures and their measurement.
    noise = min(np.median(noises) if len(noises) else _USUAL_NOISE, 1) / np.sqrt(2)
    lab = Lab(Circuit.wired(edges[:, 0], edges[:, 1], edges[:, 2], shape, noise, wiring), rng)

    last = max((np.unique(series.times) for series in data.series), key=len)
    span = np.clip(np.ptp(last) * np.median(draws.decay), *_LIFETIMES)
    spacing = np.quantile((last - last[0]) / np.ptp(last), np.linspace(0, 1, design.times))
    effects = random_effects(STIMULATED_SHARE, (design.series, shape[1]), wiring)
    lab.stimulated_courses(effects, span * spacing, design.replicates, followed=False)
    return lab.measure(noise, counts=False)


def _completed(
    edges: Int[np.ndarray, "edge 3"], shape: tuple[int, int], rng: np.random.Generator
) -> Int[np.ndarray, "more 3"]:
    """Give a regulator to each gene without one: a small study's draws hold only strong edges."""
    regulators, genes = shape
    orphans = np.setdiff1d(np.arange(genes), edges[:, 1])
    popularity = np.bincount(edges[:, 0], minlength=regulators) + 1
    parents = rng.choice(regulators, len(orphans), p=popularity / popularity.sum())
    added = np.c_[parents, orphans, rng.choice([-1, 1], len(orphans))][parents != orphans]
    edges = np.vstack([edges, added])
    return edges[np.argsort(edges[:, 1], kind="stable")]


def _places(
    network: Network, regulator: Int[np.ndarray, " edge"], target: Int[np.ndarray, " edge"]
) -> tuple[Int[np.ndarray, " gene"], tuple[int, int]]:
    """Each gene's place in the circuit, or -1, and the numbers of its regulators and genes."""
    data, degree = network.data, out_degree(network)
    most = (
        MOST_GENES
        if len({*network.regulators, *network.targets}) <= MOST_GENES
        else MOST_REGULATORS
    )
    hubs = data.index(degree.nlargest(most).index)
    others = np.setdiff1d(data.index(network.targets), hubs)
    unregulated = ~np.isin(others, target[np.isin(regulator, hubs)])
    genes = np.r_[hubs, others[np.argsort(unregulated, kind="stable")]][:MOST_GENES]
    place = np.full(len(data.genes), -1)
    place[genes] = np.arange(len(genes))
    return place, (len(hubs), len(genes))
