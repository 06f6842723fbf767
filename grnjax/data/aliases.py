"""The types that public signatures take, under names that say what they hold.

They are for type checkers and readers, so this module imports nothing heavy or optional, and most
are in quotes. A file that uses them begins with `from __future__ import annotations`, which also
makes `help` show their names.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd
    from anndata import AnnData
    from distributed import Client
    from jax import Array
    from numpy.typing import ArrayLike

    from grnjax.data.expression import Expression
    from grnjax.data.known_edges import KnownEdges
    from grnjax.data.network import Network
    from grnjax.models.base import AbstractModel
    from grnjax.solvers.devices import Device

FilePath: TypeAlias = str | PathLike[str]
"""A file or a folder."""

TableLike: TypeAlias = "FilePath | pd.DataFrame"
"""A table: delimited text, an Excel workbook or a DataFrame."""

SourceLike: TypeAlias = "TableLike | AnnData | np.ndarray | Expression"
"""One source of expression levels. A path may be a folder with a file for each sample."""

DataLike: TypeAlias = "SourceLike | Sequence[SourceLike]"
"""Expression data: an `Expression`, or anything that `read` takes."""

GenesLike: TypeAlias = "TableLike | Iterable[str] | Mapping[str, int]"
"""Genes: a list of names, text such as "lexA,recA", or a file or a table with one name a line. A
mapping gives each regulator its sign: +1, -1, or 0 if it is unknown."""

SymbolsLike: TypeAlias = "TableLike | Mapping[str, str] | pd.Series"
"""The symbol of each identifier: a table of the two, a GTF file or a mapping."""

EdgesLike: TypeAlias = "TableLike | KnownEdges | Network"
"""Known edges: anything that `read_network` takes."""

NetworkLike: TypeAlias = "Network | FilePath"
"""A `Network`, or the folder of a run."""

ModelLike: TypeAlias = "AbstractModel | Sequence[AbstractModel] | NetworkLike"
"""A model, an ensemble of them, an SBML file, or a network that has a model."""

ModelChoice: TypeAlias = "ModelKind | type[AbstractModel] | AbstractModel"
"""A built-in kind of model, by its name or its class; or any model, as the first guess."""

ModelKind: TypeAlias = Literal["vohradsky", "hill", "hill-protein", "s-system", "linear"]
"""A built-in model. "hill-protein" is `Hill` with a hidden protein for each gene."""

Numbers: TypeAlias = "Sequence[float] | np.ndarray | Array | pd.Series | pd.Index"
"""Numbers in order."""

LevelsLike: TypeAlias = "Numbers | Sequence[ArrayLike] | Mapping[str, ArrayLike] | pd.DataFrame"
"""A level for each gene, in order or by name, in the data's units; or a row of them per run."""

Steps: TypeAlias = Mapping[float, float] | Mapping[int, float]
"""`{time: value}`, each value holding from its time until the next."""

Treatment: TypeAlias = Mapping[str, float | Steps | Callable[[float], float]]
"""A factor or a dose by name: a constant, steps, or a function of time."""

Setting: TypeAlias = bool | float | str | tuple[object, ...] | None
"""The value of one of a method's settings."""

ClientLike: TypeAlias = "Client | str"
"""A Dask `Client`, or the address of a scheduler."""

Style: TypeAlias = Literal["auto", "bar", "json", "off"]
"""What standard error shows. "auto" is a bar in a terminal or a notebook, and else nothing."""

StatedScale: TypeAlias = Literal["counts", "linear", "log", "ln", "log10", "ct"]
"""What the values of a table are. "log" is base 2, and "ct" is qPCR cycles."""

Side: TypeAlias = Literal["rows", "columns"]
"""The direction in which a table lists something."""


class ReadOptions(TypedDict, total=False):
    """The keywords of `read`."""

    samples: TableLike | None
    knockouts: TableLike | Sequence[TableLike] | None
    names: SymbolsLike | None
    genes: GenesLike | None
    top: int | None
    keep: GenesLike | None
    time: str | Numbers | None
    scale: StatedScale | None
    sheet: str | Sequence[str] | None
    decimal: str | None
    genes_in: Side | None
    values: str | None
    reference: str | Sequence[str] | None
    write_samples: FilePath | None


class RunOptions(TypedDict, total=False):
    """The keywords of `infer` that say where and how to run."""

    out: FilePath | None
    overwrite: bool
    workers: int | None
    client: ClientLike | None
    device: Device
    memory: float | None
    progress: Style


class RepeatOptions(RunOptions, total=False):
    """The keywords of `infer` that a network does not record."""

    control: str | None
    names: SymbolsLike | None
    top: int | None


class InferOptions(RepeatOptions, total=False):
    """The keywords of `infer`, but for `prior`."""

    regulators: GenesLike | None
    targets: GenesLike | None
    seed: int
