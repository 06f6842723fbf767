"""The small studies that labs run, and the nuisances and priors that come with them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from grnjax.data.known_edges import KnownEdges
from grnjax.errors import require
from grnjax.synthetic.benchmark import Benchmark
from grnjax.synthetic.nulls import no_edges
from grnjax.synthetic.realistic_circuit import Circuit, Factors
from grnjax.synthetic.realistic_lab import Lab, random_effects
from grnjax.synthetic.realistic_study import checked_times

LAB_TIMES = (0, 0.5, 1, 2, 6, 24)


def lab_study(
    genes: int = 60,
    seed: int = 0,
    *,
    regulators: int = 15,
    times: Sequence[float] = LAB_TIMES,
    replicates: int = 3,
    control: bool = True,
    network: bool = True,
) -> Benchmark:
    """Two conditions of RNA-seq counts, on a circuit like that of `realistic`.

    A treatment acts directly on about 70% of the regulators and 10% of the other genes. Each of
    them has its own delay, and either stays changed or adapts at its own pace.

    Args:
        genes: how many.
        seed: fixes the random draws.
        regulators: how many genes, the first ones, may regulate.
        times: when each condition is sampled, in hours.
        replicates: the cultures at each time.
        control: whether the first condition is untreated, rather than a second treatment.
        network: if false there are no edges, and the treatment acts directly on every gene.

    Returns:
        A `Benchmark`.

    Raises:
        InputError: if a size is out of range, or the times do not rise.

    Example:
        print(gj.synthetic.lab_study(genes=30).data)
    """
    require(1 <= regulators <= genes, f"regulators must be from 1 to the {genes} genes.")
    require(replicates >= 1, f"replicates must be 1 or more, got {replicates}.")
    wiring, rng = np.random.default_rng(seed).spawn(2)
    lab = Lab(Circuit.random(genes, regulators, 1.5 * network, 0.1, wiring), rng)
    shape = (2, genes)
    share = np.where(np.arange(genes) < regulators, 0.7, 0.1) if network else 1.0
    effects = random_effects(share, shape, wiring)
    effects[0] *= not control
    delay = wiring.lognormal(np.log(0.7), 1, shape)
    duration = np.where(wiring.random(shape) < 0.7, wiring.lognormal(np.log(3), 1, shape), np.inf)

    def treatment(time: float) -> Factors:
        risen = 1 - np.exp(-((time / delay) ** 2))
        return np.exp(effects * risen * np.exp(-np.maximum(time - delay, 0) / duration))

    names = ["control", "treated"] if control else ["treatment1", "treatment2"]
    lab.time_courses(
        names, checked_times(times), replicates, np.ones(shape), treatment, followed=False
    )
    return lab.measure(noise=0.1, counts=True)


def with_library_sizes(benchmark: Benchmark, spread: float = 0.3, seed: int = 0) -> Benchmark:
    """Scale each sample by a log-normal factor, which nothing has normalised away.

    Args:
        benchmark: the study to start from.
        spread: the standard deviation of the factors' natural logarithms.
        seed: fixes the random draws.

    Returns:
        The benchmark with the scaled data.

    Example:
        uneven = gj.synthetic.with_library_sizes(study)
    """
    samples = len(benchmark.data.samples)
    return _scaled(benchmark, np.random.default_rng(seed).lognormal(0, spread, (samples, 1)))


def with_batches(benchmark: Benchmark, spread: float = 0.5, seed: int = 0) -> Benchmark:
    """Scale each gene by a log-normal factor in each batch, and label the batches.

    Each replicate is a batch. Without replicates, the series alternate between two batches.

    Args:
        benchmark: the study to start from.
        spread: the standard deviation of the factors' natural logarithms.
        seed: fixes the random draws.

    Returns:
        The benchmark with the scaled data, whose `batches` are "batch1", "batch2", ...

    Example:
        print(set(gj.synthetic.with_batches(study).data.batches))
    """
    data = benchmark.data
    replicated = any(len(set(series.times)) < len(series.times) for series in data.series)
    batch = np.zeros(len(data.samples), int)
    for number, series in enumerate(data.series):
        replicate = np.arange(len(series.times)) - np.searchsorted(series.times, series.times)
        batch[series.samples] = replicate if replicated else number % 2
    factors = np.random.default_rng(seed).lognormal(0, spread, (batch.max() + 1, len(data.genes)))
    labelled = replace(data, batches=tuple(f"batch{number + 1}" for number in batch))
    return _scaled(replace(benchmark, data=labelled), factors[batch])


def scrambled(benchmark: Benchmark, seed: int = 0) -> Benchmark:
    """Pure noise with the same design: each gene's values are shuffled among the samples.

    Args:
        benchmark: the study to start from.
        seed: fixes the random draws.

    Returns:
        A `Benchmark` with no true edge.

    Example:
        noise = gj.synthetic.scrambled(study)
    """
    levels = np.random.default_rng(seed).permuted(benchmark.data.levels, axis=0)
    data = replace(benchmark.data, levels=levels, slopes=None)
    return Benchmark(data, no_edges(), regulators=benchmark.regulators)


def shuffled_prior(benchmark: Benchmark, seed: int = 0) -> KnownEdges:
    """The true network with its targets renamed at random. Its hubs are still the true ones.

    Args:
        benchmark: the study to start from.
        seed: fixes the random draws.

    Returns:
        The edges, for `prior=`.

    Example:
        print(gj.synthetic.shuffled_prior(study).table)
    """
    genes, truth = benchmark.data.genes, benchmark.truth.table
    renamed = dict(zip(genes, np.random.default_rng(seed).permutation(genes), strict=True))
    table = truth.assign(target=truth["target"].map(renamed.get))
    return KnownEdges(table.loc[table["regulator"] != table["target"]], "the shuffled prior")


def partly_right_prior(benchmark: Benchmark, right: float = 0.5, seed: int = 0) -> KnownEdges:
    """The true network with all but a share `right` of its edges replaced by false ones.

    Args:
        benchmark: the study to start from.
        right: from 0 to 1.
        seed: fixes the random draws.

    Returns:
        As many edges as are true, for `prior=`.

    Raises:
        InputError: if `right` is no share.

    Example:
        print(gj.synthetic.partly_right_prior(study, right=0.7).table)
    """
    require(0 <= right <= 1, f"right must be from 0 to 1, got {right}.")
    rng, genes = np.random.default_rng(seed), benchmark.data.genes
    regulators = benchmark.regulators or genes
    truth = benchmark.truth.locate(regulators, genes)
    kept = truth.iloc[rng.permutation(len(truth))[: round(right * len(truth))]]
    absent = benchmark.data.index(regulators)[:, None] != np.arange(len(genes))
    absent[truth["row"], truth["column"]] = False
    count = min(len(truth) - len(kept), absent.sum())
    rows, columns = np.divmod(rng.choice(np.flatnonzero(absent), count, replace=False), len(genes))
    false = {
        "regulator": np.array(regulators)[rows],
        "target": np.array(genes)[columns],
        "sign": rng.choice([-1, 1], count),
    }
    table = pd.concat([kept.loc[:, list(false)], pd.DataFrame(false)], ignore_index=True)
    return KnownEdges(table.iloc[rng.permutation(len(table))], "the partly right prior")


def _scaled(benchmark: Benchmark, factors: np.ndarray) -> Benchmark:
    data = benchmark.data
    levels = data.levels + np.log2(factors) if data.scale == "log" else data.levels * factors
    return replace(benchmark, data=replace(data, levels=levels, slopes=None))
