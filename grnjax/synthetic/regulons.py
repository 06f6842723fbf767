"""A treated and a control time course, driven by a few regulators of a partly wrong prior.

Each mRNA, relative to its level at time zero, follows

    dm/dt = decay * (2 ** (shared(t) + treated * response(t)) - m)

where both terms are sums of activities times their effects on the gene. Effects are in log2 units.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from grnjax.data.expression import Expression, Series
from grnjax.data.known_edges import KnownEdges
from grnjax.errors import require, unknown_name
from grnjax.synthetic.realistic_lab import gene_names
from grnjax.synthetic.realistic_study import checked_times

REGULON_TIMES = (0, 0.5, 1, 2, 4, 8, 12, 24)
SCALES = ("counts", "log")
SHAPES = ("step", "pulse", "ramp")
STEPS = 400


@dataclass(frozen=True, eq=False)
class RegulonStudy:
    """A time course with a prior network, and what truly drove the response.

    Attributes:
        data: the series "control" and "treated", which share their samples at time zero.
        prior: the listed edges, which always lack some true ones.
        truth: the signed edges of all regulators. Some have no effect in this experiment.
        drivers: a row per driver, by onset: `regulator`; `direction`, "up" or "down"; `onset` and
            `peak`, the times when its log activity first reaches half and all of its largest
            change; `size`, that change in log2 units; and `shape`, "step", "pulse" or "ramp".
        activities: log2 of treated over control, with a row per time and a column per driver.
        changes: likewise for each gene's mRNA in a typical donor, without noise.
    """

    data: Expression
    prior: KnownEdges
    truth: KnownEdges
    drivers: pd.DataFrame
    activities: pd.DataFrame
    changes: pd.DataFrame


def regulon_study(
    *,
    seed: int = 0,
    genes: int = 5000,
    regulators: int = 300,
    drivers: int = 4,
    times: Sequence[float] = REGULON_TIMES,
    replicates: int = 3,
    wrong_share: float = 0.5,
    scale: Literal["counts", "log"] = "counts",
    signed: bool = True,
    paired: bool = True,
) -> RegulonStudy:
    """Overlapping, partly wrong regulons, with correlated noise and mixed half-lives.

    The seed with `genes` and `regulators` fixes the true network. With `drivers` and the last time
    it also fixes the response, so that designs and priors can be compared on one response.

    Args:
        seed: fixes the random draws.
        genes: how many.
        regulators: how many genes, the first ones, have a regulon.
        drivers: how many of them the treatment acts on. With 0, some genes still respond, for
            reasons that lie outside the network.
        times: in hours, from 0. The activities' timing stretches with the last; half-lives do not.
        replicates: the samples of each condition at each time.
        wrong_share: the share of each regulator's listed targets that are not its targets. A tenth
            of that share of the others are listed with the wrong sign.
        scale: RNA-seq counts, or log2 intensities.
        signed: whether the prior gives signs.
        paired: whether each replicate is one donor throughout. If not, every sample has a donor of
            its own, and samples with one label have nothing in common.

    Returns:
        A `RegulonStudy`.

    Raises:
        InputError: if a size is out of range, or the times do not rise from 0.

    Example:
        print(gj.synthetic.regulon_study(genes=500, regulators=10, drivers=2).drivers)
    """
    hours = checked_times(times)
    require(len(hours) > 1 and hours[0] == 0, "times must hold 0 and at least one later time.")
    require(genes >= 20, f"genes must be 20 or more, got {genes}.")
    require(1 <= regulators <= genes, f"regulators must be from 1 to the {genes} genes.")
    require(0 <= drivers <= regulators, f"drivers must be from 0 to the {regulators} regulators.")
    require(replicates >= 1, f"replicates must be 1 or more, got {replicates}.")
    require(0 <= wrong_share <= 1, f"wrong_share must be from 0 to 1, got {wrong_share}.")
    if scale not in SCALES:
        raise unknown_name("scale", scale, SCALES)

    wiring, curating, culture, treatment, sampling = np.random.default_rng(seed).spawn(5)
    cell = Cell.random(genes, regulators, wiring)
    # Steps are shortest at the start, where activities change fastest.
    grid = np.union1d(hours[-1] * np.linspace(0, 1, STEPS + 1) ** 2, hours)
    sampled = np.searchsorted(grid, hours)

    chosen = _draw(np.sqrt([len(regulon.targets) for regulon in cell.regulons]), drivers, treatment)
    courses = Courses.random(drivers, hours[-1], treatment)
    size = treatment.uniform(1, 2.5, drivers) * _signs(0.65, drivers, treatment)
    response = cell.production(chosen, size, courses.at(grid), treatment)
    response += _unexplained(cell, grid, treatment)
    shared = _shared_course(cell, grid, culture)
    control, treated = (
        np.log2(transcript_levels(grid, np.exp2(production), cell.decay)[sampled])
        for production in (shared, shared + response)
    )

    names, index = np.array(gene_names(genes), object), pd.Index(hours, name="time")
    listed = cell.listed(wrong_share, curating)
    table = pd.DataFrame(
        {
            "regulator": names[chosen],
            "direction": np.where(size > 0, "up", "down"),
            "onset": courses.onset,
            "peak": courses.peak,
            "size": np.abs(size),
            "shape": courses.shape,
        }
    ).sort_values("onset", ignore_index=True)
    activities = pd.DataFrame(size * courses.at(hours), index, pd.Index(names[chosen]))
    data = _sample(cell, hours, control, treated - control, replicates, paired, sampling)
    measured = (_sequenced if scale == "counts" else _hybridised)(data, sampling)
    return RegulonStudy(
        data=replace(measured, simulated=True),
        prior=_edges(listed, names, signed, "the simulated prior"),
        truth=_edges(cell.regulons, names, True, "the simulated network"),
        drivers=table,
        activities=activities.reindex(columns=list(table["regulator"])),
        changes=pd.DataFrame(treated - control, index, pd.Index(names)),
    )


def transcript_levels(
    times: Float[np.ndarray, " time"],
    production: Float[np.ndarray, "time gene"],
    decay: Float[np.ndarray, " gene"],
) -> Float[np.ndarray, "time gene"]:
    """Solve dm/dt = decay * (production - m) from a steady state.

    Exact if production is linear between the times, however fast the decay.
    """
    levels = production.copy()
    for now, step in enumerate(np.diff(times)):
        lost = -np.expm1(-decay * step)
        rise = (production[now + 1] - production[now]) * (1 - lost / (decay * step))
        levels[now + 1] = levels[now] + lost * (production[now] - levels[now]) + rise
    return levels


class Regulon(NamedTuple):
    """A regulator's targets, and their log2 change in production when its activity doubles."""

    targets: Int[np.ndarray, " target"]
    signs: Int[np.ndarray, " target"]
    strengths: Float[np.ndarray, " target"]

    @property
    def effects(self) -> Float[np.ndarray, " target"]:
        return self.signs * self.strengths


@dataclass(frozen=True, eq=False)
class Cell:
    """What holds in both conditions.

    Attributes:
        affinity: each family's relative odds of binding a gene, high on the targets they share.
        popularity: how readily a gene is regulated, and studied.
        abundance: log2 of the level at time zero, around 0.
    """

    regulons: list[Regulon]
    family: Int[np.ndarray, " regulator"]
    affinity: Float[np.ndarray, "family gene"]
    popularity: Float[np.ndarray, " gene"]
    abundance: Float[np.ndarray, " gene"]
    decay: Float[np.ndarray, " gene"]

    @classmethod
    def random(cls, genes: int, regulators: int, rng: np.random.Generator) -> "Cell":
        fame = rng.normal(size=genes)
        popularity = np.exp(fame)
        members = rng.geometric(0.45, regulators)
        family = rng.permutation(np.repeat(np.arange(regulators), members)[:regulators])
        families = family.max() + 1
        spread = rng.normal(0, 0.95, families)[family] + rng.normal(0, 0.55, regulators)
        sizes = np.clip(35 * np.exp(spread), 5, genes // 4).astype(int)

        affinity, modes = np.tile(popularity, (families, 1)), _signs(0.8, (families, genes), rng)
        for number, odds in enumerate(affinity):
            core = _draw(popularity, int(np.median(sizes[family == number])), rng)
            odds[core] = rng.uniform(2, 8) * popularity.sum() / len(core)

        regulons = []
        for regulator, (kin, size) in enumerate(zip(family, sizes, strict=True)):
            targets = _draw(affinity[kin] * (np.arange(genes) != regulator), size, rng)
            signs = modes[kin, targets] * _signs(0.8, 1, rng) * _signs(0.95, size, rng)
            # In any one cell type, many true targets lie in closed chromatin.
            strengths = rng.lognormal(np.log(0.55), 0.6, size) * (rng.random(size) < 0.75)
            regulons.append(Regulon(targets, signs, strengths))

        # Much-regulated genes tend to be abundant and short-lived.
        abundance = 0.5 * fame + rng.normal(0, 2.2, genes)
        half_life = np.clip(3.5 * np.exp(rng.normal(-0.25 * fame, 1)), 0.15, 72)
        return cls(regulons, family, affinity, popularity, abundance, np.log(2) / half_life)

    def listed(self, wrong_share: float, rng: np.random.Generator) -> list[Regulon]:
        """The regulons in a database, whose errors favour popular genes and relatives' targets."""
        regulons = []
        for regulator, true in enumerate(self.regulons):
            count = round(len(true.targets) * rng.uniform(0.5, 0.9))
            wrong = round(wrong_share * count)
            kept = _draw(np.sqrt(self.popularity[true.targets]), count - wrong, rng)
            odds = np.sqrt(self.affinity[self.family[regulator]] * self.popularity**2)
            odds[regulator] = odds[true.targets] = 0
            targets = np.concatenate([true.targets[kept], _draw(odds, wrong, rng)])
            # False edges have the regulator's usual signs, so that no sign gives one away.
            signs = np.concatenate([true.signs[kept], rng.choice(true.signs, wrong)])
            signs *= _signs(1 - wrong_share / 10, count, rng)
            regulons.append(Regulon(targets, signs, np.ones(count)))
        return regulons

    def production(
        self,
        active: Int[np.ndarray, " active"],
        sizes: Float[np.ndarray, " active"],
        progress: Float[np.ndarray, "time active"],
        rng: np.random.Generator,
    ) -> Float[np.ndarray, "time gene"]:
        """The log2 change in production as activities go from none (0) to all (1) of `sizes`."""
        total = np.zeros((len(progress), len(self.decay)))
        for regulator, size, done in zip(active, sizes, progress.T[:, :, None], strict=True):
            regulon = self.regulons[regulator]
            # Strong sites fill early and weak ones late.
            bound = done * rng.lognormal(0, 0.6, len(regulon.targets))
            total[:, regulon.targets] += size * regulon.effects * bound / (bound + 1 - done)
        # A promoter's range is finite, however many regulators push it.
        return 7 * np.tanh(total / 7)

    def fluctuations(
        self, count: int, jitter: Float[np.ndarray, " regulator"], rng: np.random.Generator
    ) -> Float[np.ndarray, "count gene"]:
        """Log2 deviations in which each regulon moves as one, and partly with its family."""
        own, common = rng.normal(size=(2, count, len(jitter)))
        activities = jitter * (0.8 * own + 0.6 * common[:, self.family])
        total = np.zeros((count, len(self.decay)))
        for regulon, activity in zip(self.regulons, activities.T, strict=True):
            total[:, regulon.targets] += np.outer(activity, regulon.effects)
        return total


@dataclass(frozen=True, eq=False)
class Courses:
    """Activities that wait, rise as a squared sine, and reach 1 at `peak`. Pulses then fade."""

    shape: np.ndarray
    start: Float[np.ndarray, " course"]
    peak: Float[np.ndarray, " course"]
    fade: Float[np.ndarray, " course"]
    angle: Float[np.ndarray, " course"]

    @classmethod
    def random(cls, count: int, end: float, rng: np.random.Generator) -> "Courses":
        shape = rng.choice(SHAPES, count, p=[0.4, 0.35, 0.25])
        ramp = shape == "ramp"
        early = np.exp(rng.uniform(np.log(0.004), np.log(0.2), count))
        start = end * np.where(ramp, rng.uniform(0.1, 0.45, count), early)
        rise = 0.015 * end + start * rng.uniform(0.5, 2, count)
        fade = np.where(shape == "pulse", rise * rng.uniform(0.7, 3, count), np.inf)
        # A ramp is still rising when the study ends.
        angle = np.where(ramp, np.pi / 3, np.pi / 2)
        return cls(shape, start, np.where(ramp, end, start + rise), fade, angle)

    @property
    def onset(self) -> Float[np.ndarray, " course"]:
        halfway = np.arcsin(np.sin(self.angle) / np.sqrt(2)) / self.angle
        return self.start + halfway * (self.peak - self.start)

    def at(self, times: Float[np.ndarray, " time"]) -> Float[np.ndarray, "time course"]:
        phase = np.clip((times[:, None] - self.start) / (self.peak - self.start), 0, 1)
        faded = np.maximum(times[:, None] - self.peak, 0) / self.fade
        return (np.sin(self.angle * phase) / np.sin(self.angle)) ** 2 / (1 + faded**2)


def _unexplained(
    cell: Cell, times: Float[np.ndarray, " time"], rng: np.random.Generator
) -> Float[np.ndarray, "time gene"]:
    """Responses to regulators that the network lacks. Popular genes respond more often."""
    genes = len(cell.decay)
    responding = _draw(np.sqrt(cell.popularity), genes // 16, rng)
    courses = Courses.random(40, times[-1], rng).at(times)
    # A few large programmes, and many that move a handful of genes.
    odds = 1 / np.arange(1, courses.shape[1] + 1)
    programme = rng.choice(len(odds), len(responding), p=odds / odds.sum())
    signs = _signs(0.6, len(odds), rng)[programme] * _signs(0.75, len(responding), rng)
    total = np.zeros((len(times), genes))
    total[:, responding] = courses[:, programme] * signs * rng.lognormal(-0.1, 0.5, len(signs))
    return total


def _shared_course(
    cell: Cell, times: Float[np.ndarray, " time"], rng: np.random.Generator
) -> Float[np.ndarray, "time gene"]:
    """What the culture does anyway: handling moves some regulons, and genes drift and cycle."""
    regulators, genes = len(cell.regulons), len(cell.decay)
    count = max(1, regulators // 50)
    active = rng.choice(regulators, count, replace=False)
    progress = Courses.random(count, times[-1], rng).at(times)
    total = cell.production(active, rng.normal(0, 1, count), progress, rng)
    day = 2 * np.pi * times / 24
    curves = [-np.expm1(-times), times / times[-1], np.sin(day) / 2, (1 - np.cos(day)) / 2]
    loadings = rng.normal(size=(len(curves), genes)) * rng.lognormal(np.log(0.15), 0.7, genes)
    return total + np.transpose(curves) @ loadings


def _sample(
    cell: Cell,
    hours: Float[np.ndarray, " time"],
    control: Float[np.ndarray, "time gene"],
    changes: Float[np.ndarray, "time gene"],
    replicates: int,
    paired: bool,
    rng: np.random.Generator,
) -> Expression:
    """The log2 levels in each culture, before any measurement."""
    points, genes = control.shape
    point = np.repeat(np.r_[:points, 1:points], replicates)
    count = len(point)
    treated, replicate = np.arange(count) >= points * replicates, np.arange(count) % replicates
    donor = replicate if paired else np.arange(count)
    donors = donor.max() + 1

    jitter = rng.lognormal(np.log(0.1), 0.6, len(cell.regulons))
    own = rng.normal(size=(donors, genes)) * rng.lognormal(np.log(0.18), 0.6, genes)
    baseline = own + cell.fluctuations(donors, 1.5 * jitter, rng)
    vigour = rng.lognormal(0, 0.15, (donors, 1))
    # RNA quality and the like move all genes, in ways that follow no regulon.
    handling = rng.normal(size=(count, 3)) @ rng.normal(0, 0.04, (3, genes))
    levels = cell.abundance + control[point] + treated[:, None] * vigour[donor] * changes[point]
    levels += baseline[donor] + cell.fluctuations(count, jitter, rng) + handling

    labels = tuple(f"{'donor' if paired else 'rep'}{number + 1}" for number in replicate)
    members = {"control": ~treated, "treated": treated | (point == 0)}
    series = tuple(
        Series(name, np.flatnonzero(rows), hours[point[rows]], condition=name)
        for name, rows in members.items()
    )
    samples = tuple(
        f"{'treated' if dosed else 'control'}_{time:g}h_{label}"
        for dosed, time, label in zip(treated, hours[point], labels, strict=True)
    )
    return Expression(
        levels, gene_names(genes), series, samples, scale="log", time_unit="h", replicates=labels
    )


def _sequenced(cultures: Expression, rng: np.random.Generator) -> Expression:
    samples, genes = cultures.levels.shape
    depth = rng.normal(0, 0.35, samples)
    factors = np.exp(depth - depth.mean())
    typical = 150 * np.exp2(cultures.levels)
    dispersion = (0.008 + 0.3 / (5 + typical[0])) * rng.lognormal(0, 0.7, genes)
    rates = rng.gamma(1 / dispersion, dispersion * typical * factors[:, None])
    levels = rng.poisson(rates) / factors[:, None]
    return replace(cultures, levels=levels, scale="counts", size_factors=factors)


def _hybridised(cultures: Expression, rng: np.random.Generator) -> Expression:
    levels = 8 + cultures.levels
    # Faint probes are the noisiest.
    noise = (0.12 + 0.25 / (1 + np.exp2(levels[0] - 6))) * rng.lognormal(0, 0.35, levels.shape[1])
    return replace(cultures, levels=rng.normal(levels, noise))


def _edges(regulons: list[Regulon], names: np.ndarray, signed: bool, source: str) -> KnownEdges:
    rows = np.repeat(np.arange(len(regulons)), [len(regulon.targets) for regulon in regulons])
    columns = np.concatenate([regulon.targets for regulon in regulons])
    signs = np.concatenate([regulon.signs for regulon in regulons]) * signed
    # Sorted, so that a row's place does not tell a true edge from a false one.
    order = np.lexsort((columns, rows))
    table = pd.DataFrame({"regulator": names[rows], "target": names[columns], "sign": signs})
    return KnownEdges(table.iloc[order], source)


def _draw(
    odds: Float[np.ndarray, " item"], count: int, rng: np.random.Generator
) -> Int[np.ndarray, " count"]:
    return rng.choice(len(odds), count, replace=False, p=odds / odds.sum())


def _signs(
    positive: float, shape: int | tuple[int, ...], rng: np.random.Generator
) -> Int[np.ndarray, "..."]:
    return np.where(rng.random(shape) < positive, 1, -1)
