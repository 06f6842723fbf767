"""From data to a network."""

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from grnjax.analysis.modules import modules
from grnjax.analysis.posterior import has_draws
from grnjax.api.reading import read
from grnjax.api.suggesting import suggest
from grnjax.data.expression import Expression
from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.io import folder as folders
from grnjax.io.networks.reading import read_network
from grnjax.io.tables.name_lists import read_regulators
from grnjax.methods.base import AbstractMethod
from grnjax.methods.problem import Problem
from grnjax.methods.registry import DEFAULT_METHOD, method_class
from grnjax.run.checkpoint import identity
from grnjax.run.progress import Style, resolve, tell
from grnjax.run.runner import run
from grnjax.run.workers import hardware_within
from grnjax.views.report import write_report


def infer(
    data: Any,
    method: AbstractMethod | str = DEFAULT_METHOD,
    *,
    regulators: Any = None,
    targets: Any = None,
    prior: Any = None,
    seed: int = 0,
    out: str | PathLike[str] | None = None,
    overwrite: bool = False,
    workers: int | None = None,
    client: Any = None,
    memory: float | None = None,
    progress: Style = "auto",
) -> Network:
    """Infer who regulates whom.

    Args:
        data: an `Expression`, or anything that `read` takes.
        method: a method such as `Kimura()`, or its command-line name. The default is `Bayes()`.
        regulators: the genes that may regulate, as names or a file of them. The default is all.
        targets: the genes whose regulators are wanted, likewise.
        prior: edges known or forbidden beforehand: anything that `read_network` takes.
        seed: the same data, settings and seed give the same network.
        out: a folder for checkpoints, the result and its report. The same call resumes it.
        overwrite: replace another run in `out`.
        workers: how many cores or GPUs of this machine to use. The default is all.
        client: a Dask `Client`, or a scheduler's address, to run on instead.
        memory: the budget in GB. The default is three quarters of the device's memory.
        progress: a "bar", "json" lines or "off"; "auto" is a bar in a terminal or notebook.
    """
    method = method_class(method)() if isinstance(method, str) else method
    require(
        isinstance(method, AbstractMethod),
        f"{method!r} is not a method. Give a value such as gj.Kimura(), with its brackets.",
    )
    regulators = list(regulators) if isinstance(regulators, Iterator) else regulators
    data = read(data, keep=regulators)
    problem = _problem(data, regulators, targets, prior, seed, memory)

    def solve(**options: Any) -> Network:
        network = run(method, problem, workers=workers, client=client, progress=progress, **options)
        warnings = (*network.warnings, *_unused(method, problem))
        return _with_tables(replace(network, warnings=warnings))

    if out is None:
        return solve()
    with folders.locked(out) as folder:
        name = identity(method, problem)
        if folders.claim(folder, name, overwrite=overwrite, identify=_identity_of):
            tell(resolve(progress), f"{folder} already holds this result.")
            network = folders.load(folder)
        else:
            network = solve(checkpoint=folder / folders.CHECKPOINT)
            folders.write(network, folder, name)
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


def _identity_of(network: Network) -> str:
    return identity(network.method, _problem(network.data, **question_of(network), memory=None))


def _with_tables(network: Network) -> Network:
    """Add the analyses that are quick enough to come with every result."""
    tables = {"modules": modules(network.data)}
    if has_draws(network):
        tables["suggestions"] = suggest(network)
    found = {name: table for name, table in tables.items() if len(table)}
    return replace(network, tables={**network.tables, **found})


def _problem(
    data: Expression, regulators: Any, targets: Any, prior: Any, seed: int, memory: float | None
) -> Problem:
    require(
        isinstance(seed, int | np.integer) and 0 <= seed < 2**32,
        f"The seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}.",
    )
    everyone = dict.fromkeys(data.genes, 0)
    signs = everyone if regulators is None else read_regulators(regulators, data.genes)
    wanted = everyone if targets is None else read_regulators(targets, data.genes)
    listed = None if regulators is None else list(signs)
    return Problem(
        data,
        regulators=np.sort(data.index(signs)),
        targets=np.sort(data.index(wanted)),
        prior=None if prior is None else read_network(prior, genes=data.genes, regulators=listed),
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
