"""The files in a folder or a .zip archive."""

import zipfile
from collections.abc import Iterator
from pathlib import Path

from grnjax.errors import InputError, require

File = Path | zipfile.Path

_ENCRYPTED = 1
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)


def is_archive(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and path.is_file()


def open_archive(path: Path) -> zipfile.Path:
    """The archive as a folder. Its files are read in place, and nothing is unpacked to disk."""
    try:
        root = zipfile.Path(path)
    except zipfile.BadZipFile as error:
        raise InputError(f"{path} is no sound .zip archive ({error}). Copy it again.") from None
    members = root.root.infolist()
    require(
        all(one.compress_type in _METHODS and not one.flag_bits & _ENCRYPTED for one in members),
        f"{path} has a password, or an unusual compression. Unpack it first.",
    )
    return root


def files_in(folder: File, depth: int = 4) -> Iterator[File]:
    """The files in and below a folder, without those that operating systems add."""
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name.startswith((".", "~$")) or entry.name in ("__MACOSX", "Thumbs.db"):
            continue
        if entry.is_file():
            yield entry
        elif depth and entry.is_dir():
            yield from files_in(entry, depth - 1)
