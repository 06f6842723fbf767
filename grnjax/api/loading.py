"""What the verbs that start from a result accept."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.io import folder as folders

if TYPE_CHECKING:
    from grnjax.models.reactions import ReactionModel

SBML_FILES = (".xml", ".sbml")


def load(folder: str | PathLike[str]) -> Any:
    """The `Network` that was saved in a folder, or the `ReactionModel` of an SBML file."""
    return read_sbml(folder) if is_sbml(folder) else folders.load(folder)


def read_sbml(path: str | PathLike[str]) -> "ReactionModel":
    """The model in an SBML file. What cannot be simulated rightly is refused by name."""
    from grnjax.io.formats.sources import as_path
    from grnjax.io.sbml import reading

    return reading.read_sbml(as_path(path))


def is_sbml(source: object) -> bool:
    if not isinstance(source, str | PathLike):
        return False
    path = Path(source).expanduser()
    return path.name.lower().removesuffix(".gz").endswith(SBML_FILES) and not path.is_dir()


def as_network(source: Network | str | PathLike[str]) -> Network:
    """A network, or the one saved in a folder."""
    require(
        isinstance(source, Network | str | PathLike),
        f"Give a Network or the folder of a run, not a {type(source).__name__}.",
    )
    require(
        not is_sbml(source),
        f"{source} is a model, with no data and no scored edges. Give the folder of a run; "
        "`grnjax simulate` and `grnjax steer` take SBML.",
    )
    return source if isinstance(source, Network) else folders.load(source)
