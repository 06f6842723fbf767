"""A network or a model, handed to other programs."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from grnjax.api.loading import SBML_FILES, as_network
from grnjax.data.aliases import FilePath, LevelsLike, ModelLike, Treatment
from grnjax.errors import listing, require
from grnjax.io.export.cytoscape import cytoscape_json, sif, sif_attributes
from grnjax.io.export.graph import Graph, chosen_edges, graph_of, to_decoupler, to_networkx
from grnjax.io.export.graphml import graphml
from grnjax.io.export.writing import write_export
from grnjax.io.tsv import table_text

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

_OBJECTS = {"networkx": to_networkx, "decoupler": to_decoupler}
_GRAPH_FILES = {".graphml": graphml, ".sif": sif, ".cyjs": cytoscape_json, ".json": cytoscape_json}
_TABLE_FILES = (".tsv", ".csv")


def export(
    source: ModelLike,
    to: FilePath,
    *,
    threshold: float | None = None,
    top: int | None = None,
    start: LevelsLike | None = None,
    stimuli: Treatment | None = None,
    series: str | None = None,
) -> Path | nx.Graph | pd.DataFrame:
    """Write the called edges or the model for another program.

    Args:
        source: a `Network` or the folder of a run; for SBML also a model or an SBML file.
        to: a file, whose ending chooses the format: .graphml, .sif, .cyjs or .json (Cytoscape),
            .tsv or .csv (decoupler's table), .xml or .sbml (the fitted model, else the method's).
            "networkx" returns a graph, and "decoupler" a DataFrame.
        threshold: take the edges that score at least this, in place of the called ones.
        top: take this many of the best edges, in place of the called ones.
        start: the levels that SBML starts from: one per gene, in order or by name. The default is
            the start of the first series; for a bare model, each gene's scale.
        stimuli: the doses that SBML holds, by name: numbers, or `{time: dose}` steps.
        series: the series that gives the start and the doses, as for `simulate`.

    Returns:
        The file's path; or a networkx `DiGraph` (a `Graph` without direction); or a DataFrame with
        the columns `source`, `target` and `weight`.

    Raises:
        InputError: the format is unknown, the run has no model for SBML, or the file would
            replace one of yours.

    Example:
        ```python
        gj.export(net, "network.graphml", top=10)
        ```
    """
    path = Path(to).expanduser()
    suffix = path.suffix.lower()
    if suffix in SBML_FILES:
        require(
            threshold is None and top is None, "SBML holds a whole model: drop top and threshold."
        )
        write_export({path: _sbml(source, start, stimuli, series)})
        return path
    require(
        to in _OBJECTS or suffix in (*_GRAPH_FILES, *_TABLE_FILES),
        f"Cannot tell the format of {to}. End its name in .graphml, .sif, .cyjs (Cytoscape), .tsv "
        "or .csv (decoupler), or .xml (SBML).",
    )
    for name, value in {"start": start, "stimuli": stimuli, "series": series}.items():
        require(value is None, f"{name} applies only to SBML. Drop it, or export to a .xml file.")
    network = as_network(source)  # pyright: ignore[reportArgumentType]
    graph = graph_of(network, chosen_edges(network, threshold, top))
    if not graph.edges:
        warnings.warn(
            "No edge is called, or none passes the threshold. To export the best edges all the "
            "same, give their number as --top (top=).",
            stacklevel=2,
        )
    if to in _OBJECTS:
        return _OBJECTS[str(to)](graph)
    write_export(_graph_files(graph, path), network)
    return path


def _graph_files(graph: Graph, path: Path) -> dict[Path, str]:
    suffix = path.suffix.lower()
    if suffix in _TABLE_FILES:
        return {path: table_text(to_decoupler(graph), path.name)}
    files = {path: _GRAPH_FILES[suffix](graph)}
    if suffix == ".sif":
        scores = path.with_name(f"{path.name}.tsv")
        files[scores] = table_text(sif_attributes(graph), scores.name)
    return files


def _sbml(
    source: ModelLike, start: LevelsLike | None, stimuli: Treatment | None, series: str | None
) -> str:
    # Imported here, so that exporting a graph does not wait for the solvers.
    from grnjax.api import scenarios
    from grnjax.api.imported import adjusted, renamed, resting_dose
    from grnjax.api.simulating import models_of
    from grnjax.io.export.imported import updated_sbml
    from grnjax.io.export.sbml import sbml
    from grnjax.io.export.steps import Steps
    from grnjax.models.reactions import ReactionModel

    (model, *others), data, _ = models_of(source, ensemble=False)
    require(not others, "SBML holds one model. Export each member of the ensemble by itself.")
    require(model.genes, "SBML needs names. Give the model its genes=.")
    require(series is None or data is not None, "series= needs a Network or a folder.")
    begin = 0.0
    if data is not None and (start is None or series is not None):
        chosen = scenarios.series_named(data, series)
        factors, doses = scenarios.treatment(data, chosen, model)
        if factors:
            text = f"The perturbation of {listing(factors)} in {chosen.name} is not exported."
            warnings.warn(text, stacklevel=3)
        start = scenarios.first_levels(data, chosen, model) if start is None else start
        stimuli, begin = (doses, chosen.times.min()) if stimuli is None else (stimuli, begin)
    courses = scenarios.dose_steps(renamed(model, stimuli or {}), begin)
    (model,) = adjusted([model], None, courses)
    scenarios.positions("stimulus", courses, model.stimuli)
    steps = {name: Steps.of(course, resting_dose(model)) for name, course in courses.items()}
    levels = scenarios.one_start(model, data, start)
    if isinstance(model, ReactionModel):
        return updated_sbml(model, levels, steps)
    return sbml(model, levels, steps, "" if data is None else data.time_unit)
