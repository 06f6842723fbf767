"""What was measured."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypedDict, Unpack

import numpy as np
import pandas as pd
from jaxtyping import Float, Int
from numpy.typing import ArrayLike

from grnjax.errors import InputError, listing, require, unknown_name

Scale = Literal["counts", "linear", "log"]


@dataclass(frozen=True, eq=False)
class Series:
    """One trajectory: rows of `Expression.levels` with their times, sorted by time.

    Attributes:
        name: what messages, tables and `series=` call it.
        samples: its rows of `Expression.levels`.
        times: the time of each. A repeated time is a destructive replicate.
        condition: series that share one, other than "", are separate cultures that were treated
            alike.
    """

    name: str
    samples: Int[np.ndarray, " point"]
    times: Float[np.ndarray, " point"]
    condition: str = ""

    def __post_init__(self) -> None:
        samples, times = np.asarray(self.samples, int), np.asarray(self.times, float)
        require(
            times.ndim == 1 and len(times) and samples.shape == times.shape,
            f"Series {self.name!r} has {samples.size} samples and {times.size} times. "
            "Give one time per sample.",
        )
        require(np.isfinite(times).all(), f"Series {self.name!r} lacks a time. Fill it in.")
        order = np.argsort(times, kind="stable")
        object.__setattr__(self, "samples", samples[order])
        object.__setattr__(self, "times", times[order])


class ExpressionFields(TypedDict, total=False):
    """The optional fields of an `Expression`."""

    samples: tuple[str, ...]
    slopes: Float[np.ndarray, "sample gene"] | None
    perturbation: Float[np.ndarray, "sample gene"] | None
    stimuli: Float[np.ndarray, "sample stimulus"] | None
    stimulus_names: tuple[str, ...]
    batches: tuple[str, ...]
    scale: Scale
    time_unit: str
    notes: tuple[str, ...]
    files: tuple[str, ...]
    replicates: tuple[str, ...]
    size_factors: Float[np.ndarray, " sample"] | None
    symbols: Mapping[str, str]
    snapshots: tuple[Series, ...]
    simulated: bool


class Trajectory(NamedTuple):
    """A series at its distinct times, with replicates averaged. NaN marks a gap."""

    times: Float[np.ndarray, " time"]
    levels: Float[np.ndarray, "time gene"]
    slopes: Float[np.ndarray, "time gene"] | None


@dataclass(frozen=True, eq=False, repr=False)
class Expression:
    """Expression levels, with how each sample was taken.

    A sample may lie in several series (a shared time zero); one that lies in none is a steady
    state. A sample's `perturbation` and `stimuli` are what acted on it since the previous time of
    its series.

    Attributes:
        levels: NaN marks a gap. Counts are already normalised for library size.
        genes: a name for each column of `levels`.
        series: the time courses.
        samples: a name for each row of `levels`.
        slopes: exact time derivatives, where a simulation knows them.
        perturbation: the factor on each gene's transcription: 0 is a knockout, 1 is untouched.
        stimuli: the dose of each of `stimulus_names`.
        stimulus_names: the names of the outside inputs.
        batches: a label for each sample, or empty.
        scale: "counts", "linear" or "log" (base 2).
        time_unit: such as "h" or "min", or "" if it is unknown.
        notes: what reading changed or left out, in plain sentences.
        files: the names of the files that were read.
        replicates: each sample's subject, or else its replicate label; "" if it has neither.
        size_factors: what each sample's counts were divided by.
        symbols: the symbol of each identifier that has one. `genes` may be of either kind.
        snapshots: the conditions that were sampled at one time only. Methods take their samples as
            steady states, or as the shared start of `series`.
        simulated: whether a simulator made the levels. The report and the record then say so.
    """

    levels: Float[np.ndarray, "sample gene"]
    genes: tuple[str, ...]
    series: tuple[Series, ...]
    samples: tuple[str, ...] = ()
    slopes: Float[np.ndarray, "sample gene"] | None = None
    perturbation: Float[np.ndarray, "sample gene"] | None = None
    stimuli: Float[np.ndarray, "sample stimulus"] | None = None
    stimulus_names: tuple[str, ...] = ()
    batches: tuple[str, ...] = ()
    scale: Scale = "linear"
    time_unit: str = ""
    notes: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    replicates: tuple[str, ...] = ()
    size_factors: Float[np.ndarray, " sample"] | None = None
    symbols: Mapping[str, str] = field(default_factory=dict)
    snapshots: tuple[Series, ...] = ()
    simulated: bool = False

    def __post_init__(self) -> None:
        for name in ("levels", "slopes", "perturbation", "stimuli", "size_factors"):
            if (array := getattr(self, name)) is not None:
                object.__setattr__(self, name, np.ascontiguousarray(array, float))
        for name in (
            "genes",
            "samples",
            "stimulus_names",
            "batches",
            "replicates",
            "notes",
            "files",
        ):
            object.__setattr__(self, name, tuple(map(str, getattr(self, name))))
        object.__setattr__(self, "series", tuple(self.series))
        if not self.samples:
            names = tuple(f"sample{row + 1}" for row in range(len(self.levels)))
            object.__setattr__(self, "samples", names)
        self._check()

    def _check(self) -> None:
        shape = (len(self.samples), len(self.genes))
        require(all(shape), "The data hold no samples or no genes.")
        wanted: dict[str, tuple[int, ...]] = dict.fromkeys(
            ("levels", "slopes", "perturbation"), shape
        )
        wanted |= {"stimuli": (shape[0], len(self.stimulus_names)), "size_factors": shape[:1]}
        for name, size in wanted.items():
            if (array := getattr(self, name)) is not None:
                require(array.shape == size, f"{name} has shape {array.shape}; expected {size}.")
        require(len(self.batches) in (0, shape[0]), "Give one batch label per sample.")
        require(len(self.replicates) in (0, shape[0]), "Give one replicate label per sample.")
        repeated = [gene for gene, count in Counter(self.genes).items() if count > 1]
        require(not repeated, f"Repeated gene names: {listing(repeated)}. Make them unique.")
        for sample, gene in np.argwhere(np.isinf(self.levels))[:1]:
            raise InputError(
                f"Gene {self.genes[gene]!r} is infinite in sample {self.samples[sample]!r}. "
                "Replace the value, or mark it as missing."
            )
        if self.perturbation is not None:
            require((self.perturbation >= 0).all(), "A perturbation's factor must be 0 or more.")
        for series in (*self.series, *self.snapshots):
            require(
                series.samples.min() >= 0 and series.samples.max() < shape[0],
                f"Series {series.name!r} names a sample outside the {shape[0]} rows of levels.",
            )

    @classmethod
    def from_series(
        cls,
        series: Iterable[tuple[ArrayLike, ArrayLike]],
        genes: Sequence[str] | None = None,
        **fields: Unpack[ExpressionFields],
    ) -> "Expression":
        """Stack time courses that are arrays already.

        Args:
            series: a `(times, levels[time, gene])` pair for each.
            genes: their names. The default is G1, G2, ...
            fields: further attributes, such as `scale` and `time_unit`.

        Returns:
            The data, with the series "series1", "series2", ...

        Raises:
            InputError: if the shapes disagree, or a level is infinite.

        Example:
            print(gj.Expression.from_series([([0, 1, 2], np.eye(3))], genes=["A", "B", "C"]))
        """
        blocks, parts, start = [], [], 0
        for number, (times, levels) in enumerate(series, 1):
            block = np.asarray(levels, float)
            require(block.ndim == 2, f"Series {number}: levels must be a [time, gene] array.")
            rows = start + np.arange(len(block))
            parts.append(Series(f"series{number}", rows, np.asarray(times)))
            blocks.append(block)
            start += len(block)
        require(len({b.shape[1] for b in blocks}) == 1, "Give series that have the same genes.")
        if genes is None:
            genes = [f"G{column + 1}" for column in range(blocks[0].shape[1])]
        return cls(np.vstack(blocks), tuple(genes), tuple(parts), **fields)

    @cached_property
    def steady(self) -> Int[np.ndarray, " steady"]:
        """The samples that lie in no series."""
        timed = [sample for series in self.series for sample in series.samples]
        return np.setdiff1d(np.arange(len(self.samples)), timed)

    def index(self, genes: Iterable[str]) -> Int[np.ndarray, " chosen"]:
        """The column of each of `genes`. An unknown name raises `InputError`."""
        genes, columns = list(genes), {gene: column for column, gene in enumerate(self.genes)}
        if unknown := [str(gene) for gene in genes if gene not in columns]:
            error = unknown_name("gene", unknown[0], self.genes, most=8)
            raise (
                InputError(f"{error} Also unknown: {listing(unknown[1:])}.")
                if unknown[1:]
                else error
            )
        return np.array([columns[gene] for gene in genes], int)

    def select(self, genes: Iterable[str]) -> "Expression":
        """The data of `genes` alone, in the order given. An unknown name raises `InputError`."""
        genes = tuple(genes)
        columns = self.index(genes)
        arrays = {name: getattr(self, name) for name in ("levels", "slopes", "perturbation")}
        kept = {name: array[:, columns] for name, array in arrays.items() if array is not None}
        return replace(self, genes=genes, **kept)

    def subset(self, series: Iterable[Series], steady: ArrayLike = ()) -> "Expression":
        """The data of these `series`, and of the steady states in the rows `steady`, alone."""
        series = tuple(series)
        rows = np.unique(np.concatenate([np.asarray(steady, int), *(s.samples for s in series)]))
        names = ("levels", "slopes", "perturbation", "stimuli", "size_factors")
        kept = {name: getattr(self, name) for name in names}
        return replace(
            self,
            series=tuple(replace(s, samples=np.searchsorted(rows, s.samples)) for s in series),
            snapshots=tuple(
                replace(s, samples=np.searchsorted(rows, s.samples))
                for s in self.snapshots
                if np.isin(s.samples, rows).all()
            ),
            samples=tuple(self.samples[row] for row in rows),
            batches=tuple(self.batches[row] for row in rows) if self.batches else (),
            replicates=tuple(self.replicates[row] for row in rows) if self.replicates else (),
            **{name: array[rows] for name, array in kept.items() if array is not None},
        )

    def trajectories(self) -> list[Trajectory]:
        """Each series' distinct `times`, with `levels` and `slopes` averaged over replicates."""
        return [
            Trajectory(
                np.unique(series.times),
                mean_by_time(series, self.levels),
                None if self.slopes is None else mean_by_time(series, self.slopes),
            )
            for series in self.series
        ]

    def to_frame(self) -> pd.DataFrame:
        """The levels, with a row per sample and a column per gene."""
        return pd.DataFrame(self.levels, pd.Index(self.samples), pd.Index(self.genes))

    def __repr__(self) -> str:
        return (
            f"Expression({len(self.genes)} genes, {len(self.samples)} samples, "
            f"{len(self.series)} series, {len(self.steady)} steady states)"
        )

    def _repr_html_(self) -> str:
        from grnjax.views.notebook import expression_html

        return expression_html(self)


def mean_by_time(
    series: Series, values: Float[np.ndarray, "sample column"]
) -> Float[np.ndarray, "time column"]:
    """The mean over a series' replicates at each distinct time, ignoring gaps."""
    starts = np.unique(series.times, return_index=True)[1]
    rows = values[series.samples]
    counts = np.add.reduceat(~np.isnan(rows), starts, dtype=int)
    return np.add.reduceat(np.nan_to_num(rows), starts) / np.where(counts, counts, np.nan)
