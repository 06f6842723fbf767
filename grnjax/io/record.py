"""The names of a run's files, and `run.json`, which says how it was made and which are its own."""

import json
import math
from collections.abc import Mapping
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from grnjax.data.network import Network
from grnjax.data.provenance import installed_versions
from grnjax.errors import InputError
from grnjax.io.ownership import is_replaceable, recorded, set_aside
from grnjax.io.saved.file import FORMAT_VERSION, read_header

RECORD = "run.json"
EDGES = "edges.tsv"
ARRAYS = "network.safetensors"
REPORT = "report.html"
CHECKPOINT = "checkpoint.safetensors"
FIT_CHECKPOINT = "fit-checkpoint.safetensors"

_OURS = {"program": "grnjax"}
_TYPES = {
    "format_version": int,
    "identity": str,
    "versions": dict,
    "comparison": dict,
    "files": list,
    "finished": bool,
}
_OTHER_FIELDS = (
    "program",
    "method",
    "settings",
    "seed",
    "inputs",
    "fit",
    "control",
    "prior",
    "regulators",
    "targets",
    "top",
    "date",
    "simulated",
    "device",
    "fit_device",
)


def read_record(folder: Path) -> dict[str, Any]:
    """The sound fields of the folder's record. It is empty if grnjax wrote nothing there."""
    found = _as_written(folder)
    if found is None:
        return dict(_OURS) if _has_arrays(folder) else {}
    record = {
        key: value for key, value in found.items() if isinstance(value, _TYPES.get(key, object))
    }
    if "files" in record:
        record["files"] = [Path(name).name for name in record["files"] if isinstance(name, str)]
    return _OURS | record


def write_record(folder: Path, record: Mapping[str, Any]) -> None:
    """Write it. An earlier one is set aside if it has anything that this one would drop."""
    path, earlier = folder / RECORD, _as_written(folder)
    with recorded(path) as partial:
        partial.write_text(json.dumps(record, indent=2, default=str) + "\n", newline="")
        if earlier is None:
            if path.exists() and path.stat().st_size:
                set_aside(path)
        elif earlier.keys() - {*record, *_TYPES, *_OTHER_FIELDS} and not is_replaceable(path):
            set_aside(path)


def new_record(asked: Mapping[str, Any], identity: str) -> dict[str, Any]:
    return _OURS | {
        "format_version": FORMAT_VERSION,
        **asked,
        "identity": identity,
        "versions": dict(installed_versions()),
        "files": [],
        "finished": False,
    }


def about_run(network: Network) -> dict[str, Any]:
    made = network.provenance
    return {
        "date": made.date or None,
        "method": network.made_by.name,
        "settings": dict(network.made_by.settings),
        "seed": network.seed,
        "inputs": network.data.files,
        "simulated": network.data.simulated,
        "prior": network.prior and Path(network.prior.source).name,
        "regulators": made.regulators or None,
        "targets": made.targets or None,
        "top": made.top,
    }


def about_fit(network: Network) -> dict[str, Any]:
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


def _as_written(folder: Path) -> dict[str, Any] | None:
    """None if the file is absent, damaged or another program's."""
    try:
        record = json.loads((folder / RECORD).read_bytes())
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError, ValueError):
        return None
    if not isinstance(record, dict):
        return None
    versions = record.get("versions")
    is_ours = record.get("program") == "grnjax" or (
        isinstance(versions, dict) and "grnjax" in versions
    )
    return record if is_ours else None


def _has_arrays(folder: Path) -> bool:
    try:
        return (folder / ARRAYS).is_file() and bool(read_header(folder / ARRAYS))
    except InputError:
        return False
