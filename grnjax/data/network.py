"""Who regulates whom, and with what confidence."""

# ruff: noqa: RUF009 (a `Deferrable` is a descriptor, not a default that instances share)

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from numbers import Number
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple, TypedDict, Unpack

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int, Shaped

from grnjax.data.deferred import Deferrable
from grnjax.data.expression import Expression
from grnjax.data.known_edges import KnownEdges
from grnjax.data.provenance import Provenance
from grnjax.errors import require, unknown_name

if TYPE_CHECKING:
    from grnjax.models.base import AbstractModel

EDGE_COLUMNS = ("regulator", "target", "score", "sign", "called")
MOST_EDGES = 2_000_000


class MethodRecord(NamedTuple):
    """A method in plain values, which can be read without importing the method."""

    name: str = ""
    settings: tuple[tuple[str, Any], ...] = ()
    gives_probabilities: bool = False

    @classmethod
    def of(cls, method: Any) -> "MethodRecord":
        if method is None:
            return cls()
        return cls(type(method).__name__, tuple(_settings(method)), method.gives_probabilities)


class NetworkFields(TypedDict, total=False):
    """The fields of a `Network` that a method may give besides its edges."""

    directed: bool
    model: "AbstractModel | None"
    details: object
    tables: Mapping[str, pd.DataFrame]
    predicted: Float[np.ndarray, "sample target"] | None
    unregulated: Float[np.ndarray, "sample target"] | None
    discounted: Int[np.ndarray, "value 2"] | None
    warnings: tuple[str, ...]
    notes: tuple[str, ...]


class _ResultFields(NetworkFields, total=False):
    prior: KnownEdges | None
    provenance: Provenance


def _settings(method: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for setting in fields(method):
        if _is_plain(value := getattr(method, setting.name)):
            yield prefix + setting.name, value
        elif is_dataclass(value):
            yield from _settings(value, f"{prefix}{setting.name}.")


def _is_plain(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, Number | str)


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """The result of a method.

    A loaded network rebuilds its method, models and details on first use, since they import JAX.

    Attributes:
        regulators, targets: the genes that were candidates for each role.
        edges: a row per tested pair, best first: `regulator`, `target`, `score` (larger is surer),
            `sign` ("+", "-" or ""), `called`, then the method's own columns. A pair that is not
            called is undecided, not disproved. Identifiers with symbols add `regulator_symbol` and
            `target_symbol`. Beyond two million pairs it holds the best of each target.
        data: what it was inferred from.
        directed: if false, each edge is listed in both directions.
        method: the method, with its settings.
        made_by: the name and the settings of `method`.
        seed: that of the run.
        prior: the edges that were known or forbidden beforehand.
        regulator_signs: the sign of each regulator that was said only to activate (+1) or only to
            repress (-1).
        warnings: what the user should know before trusting the edges, in plain sentences.
        model: the dynamic model that the method itself gave, if any.
        fitted: the model that `fit` trained, if any.
        ensemble: models that `fit` trained on draws from the posterior, which give intervals.
        details: the method's own dataclass, such as posterior draws or a pool of structures.
        tables: further results by name. Each is saved as NAME.tsv and shown in the report.
        predicted: the method's fit to `data.levels` for each target, in the user's units.
        fit_warnings: those of `warnings` that are about `fitted`.
        notes: what the tables of changes and drivers were compared with, or why one is missing.
        fit_settings: the arguments of the `fit` that gave `fitted`, with which `repeat` fits again.
        unregulated: the same fit without any regulator's part, where it has other parts.
        stimulated: the run of `fitted` under the unreported stimuli that `fit` found, if any.
        discounted: the sample and the gene of each value that the method took as missing.
        provenance: the `date`, the `versions`, where the lists of `regulators` and `targets` came
            from, and `top`.
    """

    regulators: tuple[str, ...]
    targets: tuple[str, ...]
    edges: pd.DataFrame
    data: Expression
    directed: bool = True
    method: Deferrable[Any] = Deferrable(None)
    made_by: MethodRecord = field(default=MethodRecord(), init=False)
    seed: int = 0
    prior: KnownEdges | None = None
    regulator_signs: Mapping[str, int] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    model: "Deferrable[AbstractModel | None]" = Deferrable(None)
    fitted: "Deferrable[AbstractModel | None]" = Deferrable(None)
    ensemble: "Deferrable[tuple[AbstractModel, ...]]" = Deferrable(())
    details: Deferrable[Any] = Deferrable(None)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    predicted: Float[np.ndarray, "sample target"] | None = None
    fit_warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    fit_settings: Deferrable[Mapping[str, Any] | None] = Deferrable(None)
    unregulated: Float[np.ndarray, "sample target"] | None = None
    stimulated: Float[np.ndarray, "sample gene"] | None = None
    discounted: Int[np.ndarray, "value 2"] | None = None
    provenance: Provenance = field(default_factory=Provenance)

    def __post_init__(self) -> None:
        require(
            tuple(self.edges.columns[:5]) == EDGE_COLUMNS,
            f"An edge table starts with the columns {', '.join(EDGE_COLUMNS)}.",
        )
        require(
            np.isfinite(self.edges["score"]).all(), "Every edge needs a finite score. Replace NaN."
        )
        object.__setattr__(self, "made_by", MethodRecord.of(self.method))

    @classmethod
    def without_edges(cls, data: Expression, **fields: Unpack[_ResultFields]) -> "Network":
        """What holds a result for which no edge was scored, such as tables or a model."""
        none = pd.DataFrame(dict.fromkeys(EDGE_COLUMNS, np.zeros(0))).astype({"called": bool})
        return cls((), (), none, data, **fields)

    @property
    def called(self) -> pd.DataFrame:
        """The edges that the method stands behind."""
        return self.edges.loc[self.edges["called"]]

    @property
    def inputs(self) -> tuple[str, ...]:
        """The genes that followed their measurements while `fitted` was trained."""
        return tuple((self.fit_settings or {}).get("inputs", ()))

    @property
    def scores(self) -> Float[np.ndarray, "regulator target"]:
        """The `score` of each pair."""
        return self.matrix("score")

    def positions(self) -> tuple[Int[np.ndarray, " edge"], Int[np.ndarray, " edge"]]:
        """Each edge's place in `regulators` and in `targets`."""
        return (
            pd.Index(self.regulators).get_indexer(self.edges["regulator"]),
            pd.Index(self.targets).get_indexer(self.edges["target"]),
        )

    def matrix(self, column: str = "score") -> Shaped[np.ndarray, "regulator target"]:
        """A column of `edges` as a matrix.

        Args:
            column: its name. Signs become +1 and -1.

        Returns:
            A row for each of `regulators` and a column for each of `targets`, with 0 for unlisted
            pairs.

        Raises:
            InputError: if there is no such column.

        Example:
            print(net.matrix("sign") * net.matrix("called"))
        """
        if column not in self.edges:
            raise unknown_name("column", column, self.edges.columns[2:])
        values = self.edges[column].to_numpy()
        if column == "sign":
            values = (values == "+").astype(np.int8) - (values == "-")
        matrix = np.zeros((len(self.regulators), len(self.targets)), values.dtype)
        matrix[self.positions()] = values
        return matrix

    def save(self, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write `edges.tsv`, the other tables, and all that `load` needs. It writes no report.

        Args:
            folder: made if it does not exist.
            overwrite: replace another result there. Only grnjax's own files are replaced.

        Raises:
            InputError: if the folder holds another result or your own files, or a run is writing to
                it.

        Example:
            net.save("run", overwrite=True)
        """
        from grnjax.io.folder import save

        save(self, folder, overwrite=overwrite)

    def __repr__(self) -> str:
        return (
            f"Network({self.made_by.name or 'no method'}, {len(self.regulators)} regulators, "
            f"{len(self.targets)} targets, {len(self.called)} edges called)"
        )

    def _repr_html_(self) -> str:
        from grnjax.views.notebook import network_html

        return network_html(self)


def edge_table(
    regulators: Sequence[str],
    targets: Sequence[str],
    tested: Bool[np.ndarray, "regulator target"],
    scores: Float[np.ndarray, "regulator target"],
    signs: Float[np.ndarray, "regulator target"] | None,
    called: Bool[np.ndarray, "regulator target"],
    columns: Mapping[str, Shaped[np.ndarray, "regulator target"]],
) -> pd.DataFrame:
    """The tested pairs as a table, best first."""
    if tested.sum() > MOST_EDGES:
        keep = max(MOST_EDGES // len(targets), 1)
        listed = called.copy()
        for target in range(len(targets)):  # all at once would take several times the matrix
            order = np.where(tested[:, target], -scores[:, target], np.inf)
            listed[np.argpartition(order, keep - 1)[:keep], target] = True
        tested = tested & listed
    rows, cols = np.nonzero(tested)
    order = np.argsort(-scores[rows, cols], kind="stable")
    pairs = rows[order], cols[order]
    sign = np.zeros(len(order)) if signs is None else np.sign(np.nan_to_num(signs[pairs]))
    return pd.DataFrame(
        {
            "regulator": np.array(regulators, object)[pairs[0]],
            "target": np.array(targets, object)[pairs[1]],
            "score": scores[pairs].astype(float),
            "sign": np.array(["", "+", "-"], object)[sign.astype(int)],
            "called": called[pairs].astype(bool),
            **{name: np.asarray(values)[pairs] for name, values in columns.items()},
        }
    )
