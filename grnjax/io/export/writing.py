"""Writing an export in place of nothing but an earlier one."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.io.ownership import holds, is_replaceable, require_replaceable, was_written, write_own
from grnjax.io.record import EDGES, RECORD, read_record
from grnjax.io.tsv import table_text

# How GraphML, Cytoscape JSON, SBML and the scores of a SIF file start when they are grnjax's.
_SIGNED = re.compile(
    rb'<key id="d1" for="node" attr.name="candidate_regulator"|"name": "grnjax network"\n'
    rb'|<model [^>]*id="grnjax_model"|\Ashared name(\tinteraction\tscore\t|\n\Z)'
)
_DECOUPLER = re.compile(rb"source[,\t]target[,\t]weight\n")


def write_export(files: Mapping[Path, str], network: Network | None = None) -> None:
    """Write all the files, or none if one of them would replace something of the user's.

    An export of which the folder has no record, as after a move or an upgrade, may have been
    edited. It is set aside, so that the script which made it goes on working.
    """
    for path, text in files.items():
        record = read_record(path.parent)
        require(
            not record or path.name not in (RECORD, EDGES, *record.get("files", ())),
            f"{path} belongs to a run. Choose another name.",
        )
        unrecorded = path.is_file() and not (was_written(path) or is_replaceable(path))
        if not (holds(path, text) or (unrecorded and _looks_exported(path, network))):
            require_replaceable(path)
    for path, text in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_own(text, path)


def _looks_exported(path: Path, network: Network | None) -> bool:
    if path.suffix.lower() == ".sif":
        scores = path.with_name(f"{path.name}.tsv")
        return scores.is_file() and _looks_exported(scores, None)
    with path.open("rb") as file:
        start = file.read(1000)
    if network is not None and _DECOUPLER.match(start):
        return _holds_scores_of(path, network)
    return bool(_SIGNED.search(start))


def _holds_scores_of(path: Path, network: Network) -> bool:
    """A user's prior has the same header, but round weights, and edges that were not called."""
    try:
        table = pd.read_csv(path, sep=None, engine="python", dtype=str, keep_default_na=False)
        table["weight"] = table["weight"].replace("", "nan").astype(float)
    except (ValueError, KeyError):
        return False
    weights = table["weight"].dropna()
    pairs = set(zip(table["source"], table["target"], strict=True))
    edges = network.edges if (weights != weights.round(3)).any() else network.called
    own = set(zip(edges["regulator"], edges["target"], strict=True))
    return pairs <= own and holds(path, table_text(table, path.name))
