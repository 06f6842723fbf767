"""The folder that holds a run: opening it, and storing a result without losing anything else."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from grnjax import __version__
from grnjax.data.network import Network
from grnjax.errors import InputError, listing, require
from grnjax.io.atomic import PARTIAL, atomic
from grnjax.io.locking import locked
from grnjax.io.ownership import (
    encoded,
    holds,
    is_replaceable,
    recorded,
    set_aside,
    was_written,
    write_own,
)
from grnjax.io.record import (
    ARRAYS,
    CHECKPOINT,
    EDGES,
    FIT_CHECKPOINT,
    RECORD,
    REPORT,
    about_fit,
    about_run,
    new_record,
    read_record,
    write_record,
)
from grnjax.io.saved.file import FORMAT_VERSION, damaged, read_header, read_tree, write_tree
from grnjax.io.tsv import table_text


def load(folder: str | PathLike[str]) -> Network:
    """The network that `Network.save` or `infer` wrote into `folder`."""
    result = load_result(folder)
    if _holds_changes_alone(result):
        raise _no_network(Path(folder).expanduser())
    return result


def load_result(folder: str | PathLike[str]) -> Network:
    """Likewise, or the tables of `changes` or `drivers`, in a network without edges."""
    folder = Path(folder).expanduser()
    record = read_record(folder)
    if not (folder / ARRAYS).is_file() or record.get("finished") is False:
        raise _no_result(folder, record)
    writer = record.get("versions", {}).get("grnjax", "of unknown version")
    require(
        record.get("format_version", 0) <= FORMAT_VERSION,
        f"{folder} was written by a newer grnjax ({writer}). Upgrade grnjax.",
    )
    network = read_tree(folder / ARRAYS)
    require(
        isinstance(network, Network),
        f"{folder / ARRAYS} holds no network. Restore it from a copy, or delete it and run again.",
    )
    if read_header(folder / ARRAYS).format == 1:
        _check_without_checksum(network, folder)
    if not network.provenance.versions and writer != __version__:
        # Earlier versions kept these in the record alone. `replace` would load the models.
        known = replace(network.provenance, versions=record.get("versions", {}))
        object.__setattr__(network, "provenance", known)
    return network


def given_or_saved(
    source: Network | str | PathLike[str], opener: Callable[[str | PathLike[str]], Network] = load
) -> Network:
    """A network as it is, or what `opener` finds in a folder."""
    require(
        isinstance(source, Network | str | PathLike),
        f"Give a Network or the folder of a run, not a {type(source).__name__}.",
    )
    return source if isinstance(source, Network) else opener(source)


def _holds_changes_alone(result: Network) -> bool:
    return not result.targets and "changes" in result.tables


def _no_network(folder: Path) -> InputError:
    return InputError(
        f"{folder} holds tables of changes and no network. Open its {REPORT}, or give the "
        "folder of `grnjax infer`."
    )


def _no_result(folder: Path, record: Mapping[str, Any]) -> InputError:
    if (folder / CHECKPOINT).exists() or record.get("finished") is False:
        return InputError(f"The run in {folder} has not finished. Repeat its command to resume it.")
    if folder.is_file() and read_record(folder.parent):
        return InputError(f"{folder} is one file of a run. Give its folder, {folder.parent}.")
    if "control" in record:
        return _no_network(folder)
    if record:
        return InputError(
            f"{folder} lacks {ARRAYS}, which holds the result. Restore it from a copy, or repeat "
            "the command that made the folder."
        )
    absent = "" if folder.exists() else ": there is no such folder"
    return InputError(
        f"{folder} holds no grnjax result{absent}. Give the folder that `grnjax infer --out` "
        "wrote (in Python, also `Network.save`)."
    )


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


def reopen(folder: Path) -> Network:
    """The result in a `locked` folder. What is missing or cut short beside it is written again."""
    network, record = load(folder), read_record(folder)
    tables = _tables_of(network)
    for name, table in tables.items():
        path = folder / name
        if not (path.is_file() and path.stat().st_size and is_replaceable(path)):
            text = table_text(table, name)
            if _is_cut_short(path, text):
                write_own(text, path)
    if "files" not in record:
        write_record(folder, _completed(record, network) | {"files": sorted([*tables, ARRAYS])})
    return network


def update(network: Network, folder: Path, **facts: str) -> None:
    """Store additions, such as a fitted model, to the result in a `locked` folder.

    A table that the additions do not change stays as it is, with any edits of the user's.
    """
    record = _completed(read_record(folder), network)
    record |= {"format_version": FORMAT_VERSION} | about_fit(network) | facts
    _write_files(network, folder, record, keep_edits=True)


def write(network: Network, folder: Path, identity: str, **facts: Any) -> None:
    """Store a new result in a `locked` and claimed folder, in place of any earlier one."""
    record = new_record(about_run(network) | facts | about_fit(network), identity)
    _write_files(network, folder, record, keep_edits=False)
    if not is_replaceable(folder / REPORT):
        set_aside(folder / REPORT)
    for outdated in (REPORT, CHECKPOINT, FIT_CHECKPOINT):
        (folder / outdated).unlink(missing_ok=True)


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
    record = read_record(folder)
    is_current = "identity" in record and record.get("versions", {}).get("grnjax") == __version__
    if identify and record and record.get("identity") != "" and not is_current:
        with suppress(InputError):  # a result that does not open is another run's
            record["identity"] = identify(load(folder))
    if record and comparison:
        # A result that records no comparison stands for that of any run which names no control.
        made = record.get("comparison") or {**comparison, "control": None}
        record["identity"] = record.get("identity") if made == comparison else ""
    runs = {record.get("identity") or ""} if record else set()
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
    same = bool(record) and record.get("identity") == identity and record.get("finished", True)
    return same and not overwrite and ARRAYS in names


def _completed(record: Mapping[str, Any], network: Network) -> dict[str, Any]:
    """The record, with what it has lost filled in from the result as far as that tells."""
    return {"format_version": FORMAT_VERSION, **about_run(network), "finished": True, **record}


def _tables_of(network: Network) -> dict[str, pd.DataFrame]:
    edges = {} if _holds_changes_alone(network) else {EDGES: network.edges}
    return edges | {f"{name}.tsv": table for name, table in network.tables.items()}


def _write_files(network: Network, folder: Path, record: dict[str, Any], keep_edits: bool) -> None:
    tables = _tables_of(network)
    stored = cache(partial(_stored_tables, folder))
    listed = read_record(folder).get("files")
    owned = {*stored(), ARRAYS} if listed is None and read_record(folder) else set(listed or ())
    names = {*tables, ARRAYS}
    _refuse_to_replace(folder, {name for name in names - owned if (folder / name).exists()})
    # Only a file that the ledger does not vouch for is held against the stored result.
    originals = {
        name: table_text(stored()[name], name) if name in stored() else None
        for name in (names | owned) - {ARRAYS}
        if not is_replaceable(folder / name)
    }
    edited = {n for n, text in originals.items() if text is None or not holds(folder / n, text)}
    # All files are staged before any is replaced, so that a full disk leaves an earlier result
    # whole. The record goes first, so that a run killed among the renames knows its own files.
    with ExitStack() as staged:
        write_tree(network, staged.enter_context(atomic(folder / ARRAYS)))
        for name, table in tables.items():
            path, text = folder / name, table_text(table, name)
            stays = keep_edits and text == originals.get(name) and not _is_cut_short(path, text)
            if stays or holds(path, text):
                edited.discard(name)
            if not stays:
                staged.enter_context(recorded(path)).write_bytes(encoded(text))
        write_record(folder, record | {"files": sorted(names | owned)})
        for name in sorted(edited):
            set_aside(folder / name)
    for name in owned - names:
        (folder / name).unlink(missing_ok=True)
    write_record(folder, record | {"files": sorted(names), "finished": True})


def _stored_tables(folder: Path) -> dict[str, pd.DataFrame]:
    try:
        stored = read_tree(folder / ARRAYS)
    except (InputError, FileNotFoundError):
        return {}
    return _tables_of(stored) if isinstance(stored, Network) else {}


def _is_cut_short(path: Path, text: str) -> bool:
    """Whether a file is absent or holds only the start of `text`, as a broken copy leaves it."""
    content = path.read_bytes() if path.exists() else b""
    whole = encoded(text)
    return content != whole and whole.startswith(content.rstrip(b"\0"))


def _refuse_to_replace(folder: Path, names: set[str]) -> None:
    foreign = sorted(name for name in names if not was_written(folder / name))
    require(
        not foreign,
        f"{folder} holds {listing(foreign)}, which grnjax did not write and will not "
        "replace. Move that away, or name another folder.",
    )
