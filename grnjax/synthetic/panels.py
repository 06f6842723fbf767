"""Panels of a few dozen genes, as qPCR gives, with causes that were not measured."""

from dataclasses import replace

import numpy as np
from jaxtyping import Float

from grnjax.errors import require
from grnjax.synthetic.benchmark import Benchmark
from grnjax.synthetic.realistic_circuit import Circuit, Cultures, Factors
from grnjax.synthetic.realistic_lab import Lab, random_effects

TIMES = np.linspace(0, 5, 11)
REPLICATES = 2


def panel(
    genes: int = 24,
    seed: int = 0,
    *,
    regulators: int = 6,
    conditions: int = 4,
    network: bool = True,
    hidden_causes: int = 0,
    shift: float = 0.0,
) -> Benchmark:
    """Conditions sampled twice at each of 11 times, on a circuit like that of `realistic`.

    Each condition starts from a state of its own, and lastingly changes the transcription of about
    a third of the regulators.

    Args:
        genes: how many.
        seed: fixes the random draws.
        regulators: how many genes, the first ones, may regulate.
        conditions: how many.
        network: if false there are no edges.
        hidden_causes: unmeasured activities, each with a smooth course in each condition. About two
            thirds of the genes answer one or two of them, at their own pace.
        shift: the standard deviation of a smooth shift of all log levels, such as TPM brings.

    Returns:
        A `Benchmark`.

    Raises:
        InputError: if a size is out of range.

    Example:
        print(gj.synthetic.panel(hidden_causes=2).data)
    """
    require(1 <= regulators <= genes, f"regulators must be from 1 to the {genes} genes.")
    require(
        conditions >= 1 and min(hidden_causes, shift) >= 0,
        "Ask for a condition or more, and for no negative hidden_causes or shift.",
    )
    wiring, unseen, rng = np.random.default_rng(seed).spawn(3)
    circuit = Circuit.random(genes, regulators, 1.4 * network, 0.03, wiring)
    shape = conditions, genes
    treated = random_effects((np.arange(genes) < regulators) / 3, shape, wiring) / 2
    start = np.exp(wiring.normal(0, 0.5, shape) * (seed % 2 if hidden_causes else 1))
    courses = _Waves(unseen, conditions, hidden_causes + 1)
    answers = unseen.random((hidden_causes, genes)) < 1 - 3 ** (-1 / max(hidden_causes, 1))
    loadings = (
        answers * unseen.uniform(1, 2.5, answers.shape) * unseen.choice([-1, 1], answers.shape)
    )
    basal = unseen.normal(0, 0.7, genes)

    def transcription(time: float) -> Factors:
        pushed = courses(time)[:, 1:] @ loadings + basal
        return (
            np.exp(treated) * (0.05 + 1 / (1 + np.exp(-pushed))) / (0.05 + 1 / (1 + np.exp(-basal)))
        )

    rest = circuit.settle(transcription(0) / np.exp(treated), rng)
    cultures, taken = Cultures(rest.mrna * start, rest.protein * start[:, :regulators]), []
    for before, time in zip(np.r_[0, TIMES[:-1]], TIMES, strict=True):
        cultures = circuit.advance(cultures, before, time, transcription, rng)
        taken.append(cultures.mrna * np.exp(shift * courses(time)[:, :1]))
    lab = Lab(circuit, rng)
    names = [f"condition{number + 1}" for number in range(conditions)]
    lab.record(names, TIMES, np.repeat(taken, REPLICATES, 0).swapaxes(0, 1), np.ones(shape))
    benchmark = lab.measure(noise=0.1, counts=False)
    return replace(benchmark, regulators=benchmark.data.genes[:regulators])


class _Waves:
    """Gaussian processes of variance 1 that turn within hours, by random Fourier features."""

    def __init__(self, rng: np.random.Generator, *shape: int) -> None:
        self.frequency = rng.normal(0, 1, (16, *shape))
        self.phase = rng.uniform(0, 2 * np.pi, self.frequency.shape)

    def __call__(self, time: float) -> Float[np.ndarray, "condition cause"]:
        return np.cos(self.frequency * time + self.phase).sum(0) * np.sqrt(2 / len(self.phase))
