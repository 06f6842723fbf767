"""Which files are still as grnjax wrote them. No other file is ever replaced.

A table has no place for a signature, so a hidden file in each folder lists the digest of every
file that was written there.
"""

import hashlib
import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from grnjax.errors import require
from grnjax.io.atomic import atomic

LEDGER = ".grnjax-written"

_REPORT_TITLE = b": grnjax report</title>"


def was_written(path: Path) -> bool:
    """Whether grnjax has recorded a file of this name here, whatever became of it."""
    return bool(_digests(path))


def is_replaceable(path: Path) -> bool:
    """Whether nothing is lost with the file: it is absent, empty or as it was written."""
    if not path.exists() or not path.stat().st_size:
        return True
    if digests := _digests(path):
        return _digest(path) in digests
    with path.open("rb") as file:  # a report is known wherever it was copied to
        return _REPORT_TITLE in file.read(1000)


def require_replaceable(path: Path) -> None:
    require(not path.is_dir(), f"{path} is a folder. Name a file.")
    fault = (
        "was changed since grnjax wrote it" if was_written(path) else "is not grnjax's own output"
    )
    require(
        is_replaceable(path),
        f"{path} {fault}, so it is not replaced. Choose another name, or move or delete the file.",
    )


def set_aside(path: Path) -> None:
    """Give a file that may hold the user's work a free name beside its own, and say so."""
    numbers = ("" if number == 1 else number for number in count(1))
    names = (path.with_name(f"{path.stem}.kept{number}{path.suffix}") for number in numbers)
    kept = path.rename(next(name for name in names if not name.exists()))
    text = f"{path} is not as this version of grnjax writes it, so it was kept as {kept.name}."
    warnings.warn(text, stacklevel=2)


@contextmanager
def recorded(path: Path) -> Iterator[Path]:
    """Like `atomic`, and the file is known as grnjax's own from then on."""
    with atomic(path) as partial:
        yield partial
        if (digest := _digest(partial)) not in _digests(path):
            # Appending is safe beside other processes. The ledger may be another user's.
            with suppress(PermissionError), path.with_name(LEDGER).open("ab") as ledger:
                ledger.write(f"{digest} {json.dumps(path.name)}\n".encode())


def write_own(text: str | bytes, path: Path) -> None:
    """Write bytes, or UTF-8 with its line ends as they are. Anything else there is set aside."""
    content = encoded(text)
    with recorded(path) as partial:
        partial.write_bytes(content)
        if not (is_replaceable(path) or holds(path, text)):
            set_aside(path)


def holds(path: Path, text: str | bytes) -> bool:
    content = encoded(text)
    return path.is_file() and path.stat().st_size == len(content) and path.read_bytes() == content


def encoded(text: str | bytes) -> bytes:
    # A file's name, which a text may hold, may be in no encoding at all.
    return text if isinstance(text, bytes) else text.encode(errors="backslashreplace")


def _digests(path: Path) -> set[str]:
    try:
        lines = path.with_name(LEDGER).read_text("ascii", "replace").splitlines()
    except OSError:
        return set()
    name = json.dumps(path.name)
    return {line[:64] for line in lines if line[65:] == name}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
