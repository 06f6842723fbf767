"""From a file, plain or compressed, to its text."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO, TextIOWrapper
from typing import Any, TextIO

from grnjax.errors import InputError, require
from grnjax.io.formats.archives import File
from grnjax.io.formats.grid import check_size

MOST_BYTES = 1_000_000_000
MOST_LINES = 20_000_000
COMPRESSED = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_HEAD = 100_000


@contextmanager
def open_text(path: File, check: bool = True) -> Iterator[TextIO]:
    """The text of a file within the limits.

    Without `check`, it may be any file of any size, and what cannot be decoded is replaced.
    """
    try:
        if check:
            _check_limits(path)
        with _open_bytes(path) as file:
            known = file.read(-1 if check else _HEAD)
            encoding = _encoding_of(known)
            if check and encoding is None:
                raise not_text(str(path))
            file.seek(0)
            content, errors = (BytesIO(known), "strict") if check else (file, "replace")
            with TextIOWrapper(content, encoding or "utf-8", errors) as text:
                yield text
    except UnicodeError:
        raise not_text(str(path)) from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read: {error}. Check the file.") from None


def not_text(source: str) -> InputError:
    return InputError(
        f"{source} is damaged, or is not text in UTF-8, UTF-16 or Windows-1252. Save it again as "
        "'CSV UTF-8', or as an .xlsx workbook."
    )


def _encoding_of(content: bytes) -> str | None:
    import chardet

    found = chardet.detect(content, max_bytes=len(content) + 1, include_encodings=_ENCODINGS)
    return found["encoding"]


@contextmanager
def _open_bytes(path: File) -> Iterator[Any]:
    with path.open("rb") as file:
        yield COMPRESSED.get(path.suffix.lower(), lambda plain: plain)(file)


def _check_limits(path: File) -> None:
    """Count before parsing, so that a huge file is refused in little time and memory."""
    size, lines, separators = 0, 0, 0
    too_big = f"{path} holds more than the limit of {MOST_BYTES / 1e9:g} GB or {MOST_LINES:,} lines"
    with _open_bytes(path) as file:
        while block := file.read(1 << 20):
            size += len(block)
            lines += block.count(b"\n" if b"\n" in block else b"\r")
            separators += block.count(max(b"\t,;", key=block[:4096].count))
            require(
                size <= MOST_BYTES and lines <= MOST_LINES,
                f"{too_big}. Keep fewer genes or samples.",
            )
            check_size(str(path), separators)
