"""What the verbs that start from a result accept."""

from __future__ import annotations

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from grnjax.data.aliases import FilePath, NetworkLike
from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.io import folder as folders

if TYPE_CHECKING:
    from grnjax.models.reactions import ReactionModel

SBML_FILES = (".xml", ".sbml")


def load(folder: FilePath) -> Network | ReactionModel:
    """Open a saved run, or an SBML file.

    It runs no saved code. To use a saved model or method of your own, define or import its class
    first.

    Args:
        folder: the folder of a run, or a file whose name ends in .xml or .sbml.

    Returns:
        The folder's `Network`, or the file's `ReactionModel`.

    Raises:
        InputError: if the folder holds no finished run or a damaged one, or as for `read_sbml`.

    Example:
        net.save("saved")
        print(gj.load("saved"))
    """
    return read_sbml(folder) if is_sbml(folder) else folders.load(folder)


def read_sbml(path: FilePath) -> ReactionModel:
    """Read the model in an SBML file of any level. It needs the `sbml` extra.

    Units are not converted, and constraints are not checked.

    Args:
        path: the file, which may be compressed with gzip.

    Returns:
        The model, for `simulate`, `screen`, `steer`, `fit` and `Layer`.

    Raises:
        InputError: for what cannot be simulated rightly, by name: events, delays, algebraic rules,
            fast reactions, `rateOf`, random draws, and packages that change the equations.

    Example:
        gj.export(model, "sos.xml", start=[1, 0.2])
        print(gj.read_sbml("sos.xml"))  # its reactions, rules and parameters
    """
    from grnjax.io.formats.sources import as_path
    from grnjax.io.sbml import reading

    return reading.read_sbml(as_path(path))


def is_sbml(source: object) -> bool:
    if not isinstance(source, str | PathLike):
        return False
    path = Path(source).expanduser()
    return path.name.lower().removesuffix(".gz").endswith(SBML_FILES) and not path.is_dir()


def as_network(
    source: NetworkLike, opener: Callable[[FilePath], Network] = folders.load
) -> Network:
    """A network, or what `opener` finds in a folder."""
    require(
        not is_sbml(source),
        f"{source} is a model, with no data and no scored edges. Give the folder of a run; "
        "`grnjax simulate` and `grnjax steer` take SBML.",
    )
    return folders.given_or_saved(source, opener)
