"""A well-funded study of a random circuit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from grnjax.errors import require, unknown_name
from grnjax.synthetic.benchmark import Benchmark
from grnjax.synthetic.realistic_circuit import Circuit, Factors
from grnjax.synthetic.realistic_lab import STIMULATED_SHARE, Lab, gene_names, random_effects

FACTORS = {"knockout": 0.0, "knockdown": 0.3, "overexpression": 4.0}
STIMULI = ("hidden", "known", "none")


def realistic(
    genes: int = 20,
    seed: int = 0,
    *,
    regulators: int | None = None,
    inputs: float = 2.0,
    series: int = 8,
    times: Sequence[float] = tuple(np.linspace(0, 10, 21).tolist()),
    replicates: int = 1,
    stimuli: Literal["hidden", "known", "none"] = "hidden",
    steady_states: int = 0,
    knockouts: int = 0,
    knockdowns: int = 0,
    overexpressions: int = 0,
    perturbed_series: bool = False,
    counts: bool = False,
    noise: float = 0.1,
    process_noise: float = 0.1,
) -> Benchmark:
    """Simulate a network with hubs, hidden proteins, Hill kinetics and AND and OR logic.

    The seed and the three sizes of the network fix the circuit, and asking for more strains or
    steady states leaves the time courses as they were, so designs can be compared.

    Args:
        genes: how many.
        seed: fixes the random draws.
        regulators: how many genes, the first ones, may regulate. All of them by default.
        inputs: the mean number of regulators of a gene.
        series: time courses from the wild type. In each, a stimulus changes the transcription of
            about a third of the genes, from time zero until half of the last time.
        times: when each series is sampled, in hours. An mRNA's half-life is about 0.7 h.
        replicates: with more than one, each sample comes from a culture of its own.
        stimuli: "known" records when each stimulus acts, "hidden" does not, and with "none" there
            is none.
        steady_states: cultures in which the transcription of every gene is shifted a little.
        knockouts: how many regulators are deleted, each in a strain of its own.
        knockdowns, overexpressions: likewise, with transcription at 0.3 and at 4 times its rate.
        perturbed_series: follow each strain from the moment of its perturbation, rather than sample
            its steady state beside the wild type's.
        counts: give RNA-seq counts, rather than intensities.
        noise: the standard deviation of the log of a measurement.
        process_noise: the standard deviation of log mRNA that bursts of transcription cause.

    Returns:
        A `Benchmark`, with the genes G1, G2, ...

    Raises:
        InputError: if a size is out of range, or the times do not rise.

    Example:
        print(gj.synthetic.realistic(genes=20, knockouts=5, counts=True).data)
    """
    regulators = genes if regulators is None else regulators
    strains = dict(zip(FACTORS, (knockouts, knockdowns, overexpressions), strict=True))
    hours = checked_times(times)
    require(1 <= regulators <= genes, f"regulators must be from 1 to the {genes} genes.")
    require(replicates >= 1, f"replicates must be 1 or more, got {replicates}.")
    require(
        min(inputs, series, steady_states, noise, process_noise, *strains.values()) >= 0,
        "Numbers of inputs and experiments, and noise levels, cannot be negative.",
    )
    require(
        max(strains.values()) <= regulators,
        f"There are only {regulators} regulators to perturb. Ask for fewer strains.",
    )
    require(series + steady_states + sum(strains.values()), "Ask for at least one experiment.")
    if stimuli not in STIMULI:
        raise unknown_name("kind of stimuli", stimuli, STIMULI)

    wiring, rng = np.random.default_rng(seed).spawn(2)
    lab = Lab(Circuit.random(genes, regulators, inputs, process_noise, wiring), rng)
    followed = replicates == 1
    if series:
        effects = random_effects(STIMULATED_SHARE * (stimuli != "none"), (series, genes), wiring)
        lab.stimulated_courses(effects, hours, replicates, followed=followed)
    if steady_states:
        shifts = rng.lognormal(0, 0.4, (steady_states, genes))
        names = [f"steady{number + 1}" for number in range(steady_states)]
        lab.steady_states(names, np.ones_like(shifts), shifts)
    if any(strains.values()):
        names, factors = _strains(strains, lab.circuit, rng)
        untreated = np.ones_like(factors)
        if perturbed_series:
            lab.time_courses(
                names[1:],
                hours,
                replicates,
                factors[1:],
                lambda _: untreated[1:],
                followed=followed,
            )
        else:
            lab.steady_states(names, factors, untreated)

    benchmark = lab.measure(noise, counts)
    return _with_doses(benchmark, series) if stimuli == "known" and series else benchmark


def checked_times(times: Sequence[float]) -> np.ndarray:
    hours = np.asarray(times, float)
    require(
        hours.ndim == 1 and len(hours) and np.isfinite(hours).all(),
        "times must be a list of hours, such as [0, 1, 2, 4].",
    )
    require(hours[0] >= 0 and (np.diff(hours) > 0).all(), "times must rise, from 0 or later.")
    return hours


def _strains(
    counts: dict[str, int], circuit: Circuit, rng: np.random.Generator
) -> tuple[list[str], Factors]:
    """The wild type, then strains with one regulator perturbed."""
    genes = gene_names(circuit.genes)
    names, factors = ["wild_type"], np.ones((1 + sum(counts.values()), circuit.genes))
    for kind, count in counts.items():
        for gene in np.sort(rng.permutation(circuit.regulators)[:count]):
            factors[len(names), gene] = FACTORS[kind]
            names.append(f"{genes[gene]}_{kind}")
    return names, factors


def _with_doses(benchmark: Benchmark, stimulated: int) -> Benchmark:
    """Record the share of the interval before each sample for which its stimulus was on."""
    data = benchmark.data
    doses = np.zeros((len(data.samples), stimulated))
    for column, series in enumerate(data.series[:stimulated]):
        times, of_sample = np.unique(series.times, return_inverse=True)
        exposure = np.diff(np.minimum(times, times[-1] / 2), prepend=0)
        share = exposure / np.maximum(np.diff(times, prepend=0), 1e-12)
        doses[series.samples, column] = share[of_sample]
    names = tuple(f"stimulus{number + 1}" for number in range(stimulated))
    return replace(benchmark, data=replace(data, stimuli=doses, stimulus_names=names))
