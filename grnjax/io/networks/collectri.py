"""CollecTRI, which decoupler fetches once."""

import warnings
from os import PathLike, fspath
from pathlib import Path
from typing import Any

import pandas as pd

from grnjax.errors import InputError, import_extra
from grnjax.io.cache import cache_folder
from grnjax.io.tsv import write_table

ORGANISMS = {"collectri": "human", "collectri-mouse": "mouse"}

_FILE = "CollecTRI_regulons.csv"
_RECORD = "https://zenodo.org/records/8192729"
_BY_HAND = {
    "human": f"download {_FILE} from {_RECORD}",
    "mouse": f"make the file where there is a network ({_FILE} at {_RECORD} is human; in Python, "
    "decoupler.op.collectri(organism='mouse').to_csv('collectri-mouse.csv') translates it)",
}


def collectri_name(source: Any) -> str | None:
    """The key of `ORGANISMS` that the source spells, unless a file has that name."""
    if not isinstance(source, str | PathLike):
        return None
    name = fspath(source).casefold()
    return name if name in ORGANISMS and not Path(source).is_file() else None


def fetch_collectri(name: str) -> Path | pd.DataFrame:
    """The cached edge list, or the table itself if the cache cannot be written."""
    path = cache_folder() / f"{name}.csv"
    if path.is_file():
        return path
    table = _download(name)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_table(table, path)
    except OSError as error:
        text = f"Cannot keep {name} in {path.parent} ({error}). Set XDG_CACHE_HOME to a folder."
        warnings.warn(text, stacklevel=2)
        return table
    return path


def _download(name: str) -> pd.DataFrame:
    organism = ORGANISMS[name]
    by_hand = f"Or {_BY_HAND[organism]}, and give it as --prior FILE (in Python, prior=)."
    try:
        decoupler = import_extra("decoupler", "collectri", f"Fetching {name}")
    except InputError as error:
        raise InputError(f"{error} {by_hand}") from None
    try:
        table = decoupler.op.collectri(organism=organism)[["source", "target", "weight"]]
        if table.empty:
            raise ValueError("it has no edges")
    except Exception as error:  # decoupler passes on whatever its network and its parser raise
        raise InputError(
            f"Could not download {name} ({type(error).__name__}: {str(error)[:100]}). Try again "
            f"with a network. {by_hand}"
        ) from error
    return table
