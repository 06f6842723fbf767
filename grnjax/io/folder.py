"""The folder that holds a run: what is in it, and who may write there."""

import json
import math
import platform
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import is_dataclass
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from grnjax import __version__
from grnjax.data.network import Network
from grnjax.errors import InputError, listing, require
from grnjax.io.atomic import PARTIAL, atomic, write_text
from grnjax.io.saved.file import FORMAT_VERSION, damaged, read_header, read_tree, write_tree
from grnjax.io.tsv import write_table

RECORD = "run.json"
EDGES = "edges.tsv"
ARRAYS = "network.safetensors"
REPORT = "report.html"
CHECKPOINT = "checkpoint.safetensors"
FIT_CHECKPOINT = "fit-checkpoint.safetensors"
_LOCK = ".grnjax-lock"


def load(folder: str | PathLike[str]) -> Network:
    """The network that `Network.save` or `infer` wrote into `folder`."""
    folder = Path(folder).expanduser()
    record = _record(folder)
    if not (record.get("finished") and (folder / ARRAYS).is_file()):
        require(
            not (folder / CHECKPOINT).exists(),
            f"The run in {folder} has not finished. Repeat its command to resume it.",
        )
        require(
            not _record(folder.parent) or not folder.is_file(),
            f"{folder} is one file of a run. Give its folder, {folder.parent}.",
        )
        require(
            "control" not in record,
            f"{folder} holds tables of changes and no network. Open its {REPORT}, or give the "
            "folder of `grnjax infer`.",
        )
        absent = "" if folder.exists() else ": there is no such folder"
        raise InputError(
            f"{folder} holds no grnjax result{absent}. Give the folder that `grnjax infer --out` "
            "wrote (in Python, also `Network.save`)."
        )
    require(
        record["format_version"] <= FORMAT_VERSION,
        f"{folder} was written by a newer grnjax ({record['versions']['grnjax']}). Upgrade grnjax.",
    )
    network = read_tree(folder / ARRAYS)
    if read_header(folder / ARRAYS).format == 1:
        _check_without_checksum(network, folder)
    return network


def _check_without_checksum(network: Network, folder: Path) -> None:
    """Format 1 has none. Its calls and pairs end the file, where an unfinished copy is blank."""
    if network.edges.duplicated(["regulator", "target"]).any():
        raise damaged(folder / ARRAYS, "it lists a pair of genes more than once")
    try:
        listed = pd.read_csv(folder / EDGES, sep="\t").iloc[:, 4].eq(True).sum()
    except (OSError, ValueError, IndexError):  # the table is the user's to edit or remove
        return
    if listed > len(network.called):
        raise damaged(
            folder / ARRAYS,
            f"it calls {len(network.called):,} edges and {EDGES} calls {listed:,}; if you edited "
            "that table, move it away",
        )


def save(network: Network, folder: str | PathLike[str], *, overwrite: bool = False) -> None:
    with locked(folder) as path:
        claim(path, None, overwrite=overwrite)
        write(network, path, "")


def update(network: Network, folder: Path, **facts: str) -> None:
    """Store additions, such as a fitted model, to the result in a `locked` folder."""
    record = _record(folder) | {"format_version": FORMAT_VERSION} | _about_fit(network) | facts
    _write_files(network, _tables_of(network), folder, record)


def write(
    network: Network,
    folder: Path,
    identity: str,
    comparison: Mapping[str, Any] | None = None,
    device: str | None = None,
) -> None:
    """Store a new result in a `locked` and claimed folder, in place of any earlier one."""
    asked = {
        "method": network.made_by.name,
        "settings": dict(network.made_by.settings),
        "seed": network.seed,
        "device": device,
        "inputs": network.data.files,
        "comparison": comparison or {},
    } | _about_fit(network)
    _replace_result(network, _tables_of(network), folder, identity, asked)


def write_tables(
    tables: Mapping[str, pd.DataFrame], folder: Path, identity: str, asked: Mapping[str, Any]
) -> None:
    """Likewise, for a result that has no network."""
    _replace_result(None, tables, folder, identity, asked)


@contextmanager
def locked(folder: str | PathLike[str]) -> Iterator[Path]:
    """Keep other runs out of `folder`. It is made if need be, and removed again if left empty."""
    folder = Path(folder).expanduser()
    require(folder.is_dir() or not folder.exists(), f"{folder} is a file. Name a folder.")
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _LOCK).touch()
    # SQLite's lock is the standard library's one that is portable and dies with its process.
    with closing(sqlite3.connect(folder / _LOCK, timeout=0)) as lock:
        try:
            lock.execute("PRAGMA journal_mode=OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            raise InputError(
                f"Another run is using {folder} ({error}). Wait for it, or name another folder."
            ) from error
        try:
            yield folder
        finally:
            lock.close()
            with suppress(OSError):
                (folder / _LOCK).unlink()
                for path in made:
                    path.rmdir()


def claim(
    folder: Path,
    identity: str | None,
    *,
    overwrite: bool,
    identify: Callable[[Network], str] | None = None,
    comparison: Mapping[str, Any] | None = None,
) -> bool:
    """Check that the run with this identity may write here. True if it has already finished.

    Identities differ between versions of grnjax, so `identify` gives that of another's result.
    `comparison` is what the tables of changes depend on, apart from the identity.
    """
    for leftover in folder.glob(f".*{PARTIAL}"):
        leftover.unlink()
    names = {path.name for path in folder.iterdir() if not path.name.startswith(".")}
    record = _record(folder)
    if identify and record.get("identity") and record["versions"]["grnjax"] != __version__:
        with suppress(InputError):  # a result that does not open is another run's
            record["identity"] = identify(load(folder))
    if record and comparison:
        # A result that records no comparison stands for that of any run which names no control.
        made = record.get("comparison") or {**comparison, "control": None}
        record["identity"] = record["identity"] if made == comparison else ""
    runs = {record["identity"]} if record else set()
    if CHECKPOINT in names:
        checkpoint = read_header(folder / CHECKPOINT)
        if checkpoint.writer == __version__:
            runs.add(checkpoint.label)
        else:  # no run can resume from it
            names.remove(CHECKPOINT)
    if not record:
        _refuse_to_replace(folder, names & {RECORD, EDGES, ARRAYS, REPORT})
    if names and identity not in runs:
        held = "a run with other data, settings or seed" if runs else listing(sorted(names), 3)
        require(
            overwrite,
            f"{folder} already holds {held}. Name another folder, or add --overwrite "
            "(overwrite=True), which replaces only grnjax's own files.",
        )
    same = record.get("identity") == identity and record.get("finished", False)
    return same and not overwrite and {EDGES, ARRAYS} <= names


def _about_fit(network: Network) -> dict[str, Any]:
    """The settings of the fit, if there is one. Only the arrays' file holds models and edges."""

    def plain(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: plain(each) for key, each in value.items()}
        if isinstance(value, tuple):
            return list(map(plain, value))
        if isinstance(value, float) and not math.isfinite(value):
            return None  # an open bound, which JSON has no number for
        return f"a given {type(value).__name__}" if is_dataclass(value) else value

    return {"fit": plain(network.fit_settings)} if network.fit_settings else {}


def _tables_of(network: Network) -> dict[str, pd.DataFrame]:
    return {Path(EDGES).stem: network.edges, **network.tables}


def _replace_result(
    network: Network | None,
    tables: Mapping[str, pd.DataFrame],
    folder: Path,
    identity: str,
    asked: Mapping[str, Any],
) -> None:
    record = {
        "program": "grnjax",
        "format_version": FORMAT_VERSION,
        **asked,
        "identity": identity,
        "versions": {
            "grnjax": __version__,
            "python": platform.python_version(),
            **{name: version(name) for name in ("jax", "numpy", "equinox", "diffrax", "optax")},
        },
        "files": _record(folder).get("files", []),
        "finished": False,
    }
    _write_files(network, tables, folder, record)
    for outdated in (REPORT, CHECKPOINT, FIT_CHECKPOINT):
        (folder / outdated).unlink(missing_ok=True)


def _write_files(
    network: Network | None,
    tables: Mapping[str, pd.DataFrame],
    folder: Path,
    record: dict[str, Any],
) -> None:
    tables = {f"{name}.tsv": table for name, table in tables.items()}
    names, owned = {*tables} | ({ARRAYS} if network else set()), set(record["files"])
    _refuse_to_replace(folder, {name for name in names - owned if (folder / name).exists()})
    # All files are staged before any is replaced, so that a full disk leaves an earlier result
    # whole. The record goes first, so that a run killed among the renames knows its own files.
    with ExitStack() as staged:
        if network:
            write_tree(network, staged.enter_context(atomic(folder / ARRAYS)))
        for name, table in tables.items():
            write_table(table, staged.enter_context(atomic(folder / name)))
        _write_record(folder, record | {"files": sorted(names | owned)})
    for name in owned - names:
        (folder / Path(name).name).unlink(missing_ok=True)
    _write_record(folder, record | {"files": sorted(names), "finished": True})


def _refuse_to_replace(folder: Path, names: set[str]) -> None:
    require(
        not names,
        f"{folder} holds {listing(sorted(names))}, which grnjax did not write and will not "
        "replace. Move that away, or name another folder.",
    )


def _record(folder: Path) -> dict[str, Any]:
    """The folder's record, or nothing if grnjax did not write one."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return {}
    return record if isinstance(record, dict) and record.get("program") == "grnjax" else {}


def _write_record(folder: Path, record: dict[str, Any]) -> None:
    write_text(json.dumps(record, indent=2, default=str) + "\n", folder / RECORD)
