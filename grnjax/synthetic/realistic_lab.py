"""Experiments on a circuit: growing cultures, measuring them, and keeping the records."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from jaxtyping import Float

from grnjax.data.expression import Expression, Series
from grnjax.data.known_edges import KnownEdges
from grnjax.synthetic.benchmark import Benchmark
from grnjax.synthetic.realistic_circuit import Circuit, Cultures, Factors

STIMULATED_SHARE = 1 / 3
BACKGROUND = 0.02  # of an array or a reporter, relative to the wild type's level


@dataclass
class Lab:
    """Collects samples of one circuit, in the order in which they are taken."""

    circuit: Circuit
    rng: np.random.Generator
    levels: list[np.ndarray] = field(default_factory=list)
    perturbations: list[np.ndarray] = field(default_factory=list)
    samples: list[str] = field(default_factory=list)
    series: list[Series] = field(default_factory=list)

    def steady_states(self, names: Sequence[str], perturbation: Factors, hidden: Factors) -> None:
        """Sample cultures that have settled. Only the `perturbation` goes on record."""
        self.levels.append(self.circuit.settle(perturbation * hidden, self.rng).mrna)
        self.perturbations.append(perturbation)
        self.samples += names

    def time_courses(
        self,
        names: Sequence[str],
        times: Float[np.ndarray, " time"],
        replicates: int,
        perturbation: Factors,
        treatment: Callable[[float], Factors],
        *,
        followed: bool,
    ) -> None:
        """Treat and perturb the wild type from time zero, with a row of factors per series.

        Cultures are either `followed` through all times, or used up by their one sample.
        """
        of_series = np.tile(np.arange(len(names)), replicates * (1 if followed else len(times)))
        cultures = self.circuit.settle(np.ones((len(of_series), self.circuit.genes)), self.rng)
        taken, now, each = [], 0.0, replicates * len(names)
        for time in times:
            cultures = self.circuit.advance(
                cultures,
                now,
                time,
                lambda t, rows=of_series: (perturbation * treatment(t))[rows],
                self.rng,
            )
            taken.append(cultures.mrna[:each].reshape(replicates, len(names), -1))
            now = time
            if not followed:
                cultures = Cultures(*(part[each:] for part in cultures))
                of_series = of_series[each:]

        self.record(names, times, np.vstack(taken).swapaxes(0, 1), perturbation)

    def record(
        self,
        names: Sequence[str],
        times: Float[np.ndarray, " time"],
        courses: Float[np.ndarray, "series sample gene"],
        perturbation: Factors,
    ) -> None:
        """Add series, whose samples run through the replicates of each time in turn."""
        replicates = courses.shape[1] // len(times)
        stamps = np.repeat(times, replicates)
        suffixes = [f"_rep{number + 1}" if replicates > 1 else "" for number in range(replicates)]
        for name, levels, factors in zip(names, courses, perturbation, strict=True):
            rows = len(self.samples) + np.arange(len(stamps))
            self.series.append(Series(name, rows, stamps, condition=name))
            self.samples += [f"{name}_{time:g}h{suffix}" for time in times for suffix in suffixes]
            self.levels.append(levels)
            self.perturbations.append(np.where(stamps[:, None] > 0, factors, 1.0))

    def stimulated_courses(
        self,
        effects: Factors,
        times: Float[np.ndarray, " time"],
        replicates: int,
        *,
        followed: bool,
    ) -> None:
        """A series for each row of log fold changes, which act until half of the last time."""
        on, off = np.exp(effects), np.ones(effects.shape)
        names = [f"series{number + 1}" for number in range(len(effects))]
        self.time_courses(
            names,
            times,
            replicates,
            off,
            lambda t: on if t < times[-1] / 2 else off,
            followed=followed,
        )

    def measure(self, noise: float, counts: bool) -> Benchmark:
        """All samples, with log-normal noise and either a background or counting noise."""
        circuit, (rng, counting) = self.circuit, self.rng.spawn(2)
        levels = np.vstack(self.levels)
        levels = levels if counts else levels + BACKGROUND
        levels = circuit.abundance * levels * rng.lognormal(-(noise**2) / 2, noise, levels.shape)
        perturbation = np.vstack(self.perturbations)
        genes = gene_names(circuit.genes)
        data = Expression(
            counting.poisson(levels).astype(float) if counts else levels,
            genes,
            tuple(self.series),
            tuple(self.samples),
            perturbation=perturbation if (perturbation != 1).any() else None,
            scale="counts" if counts else "linear",
            time_unit="h",
        )
        names, sites = np.array(genes, object), circuit.sites
        edges = {"regulator": names[sites.regulator], "target": names[sites.target]}
        return Benchmark(
            data,
            KnownEdges(pd.DataFrame(edges | {"sign": sites.sign}), "the simulated network"),
            regulators=genes[: circuit.regulators] if circuit.regulators < circuit.genes else None,
        )


def gene_names(count: int) -> tuple[str, ...]:
    return tuple(f"G{number + 1}" for number in range(count))


def random_effects(
    share: np.ndarray | float, shape: tuple[int, int], rng: np.random.Generator
) -> Factors:
    """Log fold changes of transcription, 2- to 6-fold up or down, on about `share` of the genes."""
    size = rng.uniform(np.log(2), np.log(6), shape) * rng.choice([-1, 1], shape)
    return size * (rng.random(shape) < share)
