"""From data to a network."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from os import PathLike
from os.path import expanduser, isfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from grnjax.analysis.posterior import has_draws
from grnjax.api.reading import read
from grnjax.api.suggesting import suggest
from grnjax.api.with_prior import default_regulators, extends_prior, network_of
from grnjax.data.aliases import (
    ClientLike,
    DataLike,
    EdgesLike,
    FilePath,
    GenesLike,
    Style,
    SymbolsLike,
)
from grnjax.data.expression import Expression
from grnjax.data.gene_labels import labels
from grnjax.data.known_edges import KnownEdges
from grnjax.data.network import EDGE_COLUMNS, Network
from grnjax.data.provenance import Provenance
from grnjax.errors import require
from grnjax.io import folder as folders
from grnjax.io.networks.prior import read_prior
from grnjax.io.networks.reading import read_network
from grnjax.io.saved.file import fingerprint
from grnjax.io.tables.name_lists import read_regulators
from grnjax.methods.base import AbstractMethod
from grnjax.methods.problem import Problem
from grnjax.methods.registry import DEFAULT_METHOD, method_class
from grnjax.preprocess.samples.screening import sample_warnings
from grnjax.regulons.findings import find
from grnjax.run.checkpoint import identity
from grnjax.run.placement import hardware_within
from grnjax.run.progress import resolve, tell
from grnjax.solvers.devices import Device
from grnjax.views.report import write_report

Compared = tuple[Mapping[str, pd.DataFrame], tuple[str, ...]]
"""The tables of changes and drivers, and the notes on them."""


def infer(
    data: DataLike,
    method: AbstractMethod | str = DEFAULT_METHOD,
    *,
    regulators: GenesLike | None = None,
    targets: GenesLike | None = None,
    prior: EdgesLike | None = None,
    control: str | None = None,
    names: SymbolsLike | None = None,
    top: int | None = None,
    seed: int = 0,
    out: FilePath | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    client: ClientLike | None = None,
    device: Device = "auto",
    memory: float | None = None,
    progress: Style = "auto",
) -> Network:
    """Infer who regulates whom.

    Args:
        data: an `Expression`, or anything that `read` takes.
        method: a method such as `Kimura()`, or its name: "bayes", "kimura", "spem", "stree", "gfa",
            "dplsq", "least-squares", "bpttls", "bpttga", "min-norm", "dbn", "aracne" or "genenet".
        regulators: the genes that may regulate, as names or a file of them. A sign beside a name
            says that it only activates or only represses. The default is all, or for 1,000 genes or
            more with a prior, the prior's regulators.
        targets: the genes whose regulators are wanted, likewise.
        prior: edges known or forbidden beforehand: anything that `read_network` takes. With it, the
            default method extends its regulons, and the tables include the drivers.
        control: as for `changes`, whose tables come with the network.
        names: as for `read`.
        top: infer on only this many genes, those that change most. Changes and drivers use all, and
            so does the default method with a prior.
        seed: the same data, settings and seed give the same network.
        out: a folder for checkpoints, the result and its report. The same call resumes it.
        overwrite: replace another run in `out`.
        workers: how many tasks run at a time on this machine. The default is one for each core or
            GPU.
        client: a Dask `Client`, or a scheduler's address, to run on instead.
        device: "cpu" or "gpu". The default is the GPU only for a job that should end sooner there.
        memory: the budget in GB. The default is three quarters of the machine's memory, so give it
            in a container or a cluster job.
        progress: a "bar", "json" lines or "off"; "auto" is a bar in a terminal or notebook.

    Returns:
        The network. Read its `warnings` first. Its `edges` have the columns `regulator`, `target`,
        `score`, `sign` and `called`, then the method's own. Its `tables` hold what the data allow
        of `changes`, `dependents`, `modules`, `drivers`, `activities` and `suggestions`.

    Raises:
        InputError: if the data cannot be read or do not suit the method, names do not match, the
            job would not fit in `memory`, or `out` holds something else.

    Example:
        found = gj.infer(study.data, gj.Bayes(false_share=0.2), targets=study.data.genes)
        print(found.called, *found.warnings)
    """
    method = method_class(method)() if isinstance(method, str) else method
    require(
        isinstance(method, AbstractMethod),
        f"{method!r} is not a method. Give a value such as gj.Kimura(), with its brackets.",
    )
    regulators = list(regulators) if isinstance(regulators, Iterator) else regulators
    whole = read(data, keep=regulators, names=names)
    data = whole if top is None else read(whole, keep=regulators, top=top)
    problem = _problem(data, regulators, targets, None, seed, memory)
    if prior is not None:
        listed = None if regulators is None else problem.regulator_names
        problem = replace(problem, prior=read_prior(prior, whole, listed))
    chosen = []
    if extends_prior(method, problem):
        problem, chosen = _on_all_genes(problem, whole, regulators is None)

    def compare() -> Compared:
        findings = find(whole, control, problem.prior if problem.lists_prior_edges else None)
        if problem.prior and "drivers" not in findings.tables:
            _require_an_edge(problem.prior, problem.data)
        skipped = [
            f"There is no table of {name}. {findings.obstacles[name]}"
            for name in ("changes", "drivers")
            if name in findings.obstacles
        ]
        tables = {n: t for n, t in findings.tables.items() if len(t) or n != "modules"}
        return tables, (*chosen, *findings.notes, *findings.warnings, *skipped)

    about = whole.replicates, whole.symbols, whole.snapshots
    comparison = {"control": control, "labels": fingerprint(about)}
    options = {"workers": workers, "client": client, "device": device, "progress": progress}
    options |= {"out": out, "overwrite": overwrite}
    asked = Provenance(regulators=_origin(regulators), targets=_origin(targets), top=top)
    return solve(method, problem, compare, comparison, asked, **options)


def solve(
    method: AbstractMethod,
    problem: Problem,
    compare: Callable[[], Compared],
    comparison: Mapping[str, Any] | None,
    asked: Provenance,
    *,
    out: str | PathLike[str] | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Network:
    """The network, with the tables of `compare`, from `out` if it is there already."""
    devices: list[str] = []

    def afresh(checkpoint: Path | None = None) -> Network:
        tables, notes = compare()  # first, so that a wrong control does not cost a long run
        network = network_of(method, problem, checkpoint, on_device=devices.append, **options)
        network = replace(
            network,
            edges=_with_symbols(network.edges, problem.data),
            tables={**tables, **network.tables},
            warnings=(*network.warnings, *sample_warnings(problem.data), *_unused(method, problem)),
            notes=notes,
            provenance=asked.renewed(),
        )
        if has_draws(network) and len(suggestions := suggest(network)):
            return replace(network, tables={**network.tables, "suggestions": suggestions})
        return network

    if out is None:
        return afresh()
    with folders.locked(out) as folder:
        name = identity(method, problem)
        if folders.claim(
            folder, name, overwrite=overwrite, identify=_identity_of, comparison=comparison
        ):
            tell(resolve(options.get("progress", "auto")), f"{folder} already holds this result.")
            network = folders.reopen(folder)
        else:
            network = afresh(folder / folders.CHECKPOINT)
            folders.write(network, folder, name, device=devices[-1], comparison=comparison or {})
        if not (folder / folders.REPORT).exists():
            write_report(network, folder / folders.REPORT)
        return network


def question_of(network: Network) -> dict[str, Any]:
    """The arguments of `infer`, besides data and method, that the network answers."""
    signs = {name: network.regulator_signs.get(name, 0) for name in network.regulators}
    return {
        "regulators": signs,
        "targets": network.targets,
        "prior": network.prior,
        "seed": network.seed,
    }


def problem_of(
    network: Network, data: Expression, seed: int, memory: float | None = None
) -> Problem:
    """The network's question, asked of `data`."""
    regulators = question_of(network)["regulators"]
    return _problem(data, regulators, network.targets, network.prior, seed, memory)


def _on_all_genes(problem: Problem, whole: Expression, unlisted: bool) -> tuple[Problem, list[str]]:
    """The same question of the whole table, which has the known targets; and notes on that."""
    assert problem.prior is not None
    default, notes = default_regulators(whole, problem.prior) if unlisted else (None, [])
    if len(problem.data.genes) < len(whole.genes):
        notes.append(
            f"Looked for the regulators of {len(problem.targets):,} genes. All "
            f"{len(whole.genes):,} served to learn what a known edge looks like."
        )
    regulators, targets = (
        np.sort(whole.index(names))
        for names in (default or problem.regulator_names, problem.target_names)
    )
    return replace(problem, data=whole, regulators=regulators, targets=targets), notes


def _origin(genes: object) -> str:
    """What the record calls a list of genes."""
    if isinstance(genes, str | PathLike) and isfile(expanduser(genes)):  # noqa: PTH111, PTH113
        return Path(genes).name  # `Path.is_file` fails on a long list of names
    return "" if genes is None else "a list"


def _identity_of(network: Network) -> str:
    return identity(network.method, problem_of(network, network.data, network.seed))


def _require_an_edge(prior: KnownEdges, data: Expression) -> None:
    if prior.locate(data.genes, data.genes).empty:
        read_network(prior, genes=data.genes)  # raises, with the names on both sides


def _with_symbols(edges: pd.DataFrame, data: Expression) -> pd.DataFrame:
    """Edges keep the data's names, which gold standards use. Identifiers gain their symbols."""
    symbols = dict(zip(data.genes, labels(data, data.genes)[0], strict=True))
    if all(gene == symbol for gene, symbol in symbols.items()):
        return edges
    return edges.assign(
        **{f"{end}_symbol": edges[end].map(symbols.get) for end in EDGE_COLUMNS[:2]}
    )


def _problem(
    data: Expression,
    regulators: Any,
    targets: Any,
    prior: KnownEdges | None,
    seed: int,
    memory: float | None,
) -> Problem:
    require(
        isinstance(seed, int | np.integer) and 0 <= seed < 2**32,
        f"The seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}.",
    )
    everyone, names = dict.fromkeys(data.genes, 0), (data.genes, data.symbols)
    signs = everyone if regulators is None else read_regulators(regulators, *names)
    wanted = everyone if targets is None else read_regulators(targets, *names, "target")
    return Problem(
        data,
        regulators=np.sort(data.index(signs)),
        targets=np.sort(data.index(wanted)),
        prior=prior,
        regulator_signs={name: sign for name, sign in sorted(signs.items()) if sign},
        seed=int(seed),
        hardware=hardware_within(memory),
    )


def _unused(method: AbstractMethod, problem: Problem) -> list[str]:
    """A warning for each kind of evidence that the user gave and the method cannot use."""
    data = problem.data
    given = {
        "steady states": len(data.steady) > 0,
        "perturbations": data.perturbation is not None and (data.perturbation != 1).any(),
        "stimuli": data.stimuli is not None,
        "prior": problem.lists_prior_edges,
        "regulator signs": bool(problem.regulator_signs),
    }
    return [
        f"{type(method).__name__} does not use the {kind} that you gave; the default method does."
        for kind, present in given.items()
        if present and kind not in method.uses
    ]
