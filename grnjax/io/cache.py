"""Where grnjax keeps what it can make or fetch again, and the upkeep of JAX's compiled code."""

import os
import re
from contextlib import suppress
from glob import escape
from pathlib import Path

MOST_COMPILED_BYTES = 10**9


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "grnjax"


def trim_compiled(folder: Path) -> None:
    """Drop the least recently used code past the limit.

    JAX's own limit reads a file for every entry at each write, and fails if one is missing.
    """
    with suppress(OSError):  # another command is trimming too
        entries = [(entry.stat(), entry) for entry in folder.glob("*-cache")]
        size = 0
        for facts, entry in sorted(entries, key=lambda e: -max(e[0].st_atime, e[0].st_mtime)):
            if (size := size + facts.st_size) > MOST_COMPILED_BYTES:
                entry.unlink()


def drop_unreadable(folder: Path, warning: str) -> bool:
    """If JAX warns of a damaged entry, remove it, as JAX replaces none. True if that worked.

    The warning names only the function, so its other shapes go too.
    """
    named = re.match(r"Error reading persistent compilation cache entry for '(.+?)'", warning)
    try:
        entries = list(folder.glob(f"{escape(named[1])}-*-cache")) if named else []
        for entry in entries:
            entry.unlink(missing_ok=True)
    except OSError:
        return False
    return bool(entries)
