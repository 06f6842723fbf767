"""AnnData on disk: an .h5ad file, or a zarr store in a folder or a .zip archive."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

from grnjax.errors import InputError, import_extra, require
from grnjax.io.formats.archives import File, is_archive
from grnjax.io.formats.sources import as_file, as_folder

_ZARR_MARKS = ("zarr.json", ".zgroup")


def is_anndata(source: Any) -> bool:
    if not isinstance(source, str | PathLike):
        return False
    return is_zarr(source) or as_file(source).name.lower().endswith((".h5ad", ".h5ad.gz"))


def is_zarr(source: Any) -> bool:
    return _zarr_group(source) is not None


@contextmanager
def open_anndata(source: str | PathLike[str]) -> Iterator[Any]:
    """The AnnData. The main matrix of an .h5ad file stays on disk."""
    path, group = Path(source).expanduser(), _zarr_group(source)
    anndata = import_extra("anndata", "anndata", f"Reading {path}")
    require(
        group is not None or (path.suffix.lower() == ".h5ad" and path.is_file()),
        f"{path} is a packed .h5ad file. Unpack it first.",
    )
    with ExitStack() as opened:
        try:
            with warnings.catch_warnings(action="ignore"):  # they advise on anndata's own calls
                if group is None:
                    cells = anndata.read_h5ad(path, backed="r")
                    opened.callback(cells.file.close)
                else:
                    zarr = import_extra("zarr", "anndata", f"Reading {path}")
                    store = str(path)
                    if is_archive(path):
                        store = opened.enter_context(closing(zarr.storage.ZipStore(path, mode="r")))
                    cells = anndata.read_zarr(zarr.open_group(store, mode="r", path=group))
        except (InputError, MemoryError):
            raise
        except Exception as error:  # anndata passes on whatever its stores and codecs raise
            kind = ".h5ad file" if group is None else "zarr store of an AnnData"
            raise InputError(f"{path} is no sound {kind} ({error}). Write it again.") from None
        yield cells


def _zarr_group(source: Any) -> str | None:
    """Where in a folder or an archive a zarr store starts. Zipping a folder adds a level."""
    folder = as_folder(source)
    if folder is None or _is_group(folder):
        return None if folder is None else ""
    inside = [] if isinstance(folder, Path) else filter(_is_group, folder.iterdir())
    return next((entry.name for entry in inside), None)


def _is_group(folder: File) -> bool:
    return any((folder / mark).exists() for mark in _ZARR_MARKS)
