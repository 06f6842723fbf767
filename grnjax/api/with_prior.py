"""Running a method, which for the default one with a prior takes association too."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Int

from grnjax.data.draws import Draws
from grnjax.data.expression import Expression
from grnjax.data.known_edges import KnownEdges
from grnjax.data.network import MOST_EDGES, Network
from grnjax.methods.base import AbstractMethod
from grnjax.methods.bayes.method import Bayes
from grnjax.methods.problem import Problem
from grnjax.preprocess.selection import most_changing
from grnjax.run.runner import run
from grnjax.solvers.devices import usable_cores

WHOLE_GENOME = 1000
"""A table with this many genes is no panel that the user chose."""
PILOT_PAIRS = 250_000
PILOT_DRAWS = 25
"""More would fill memory with the empty slots of the other targets."""
PILOT_SWEEPS = 45
SLIGHT_LEAD, LEAST_LEAD = 0.2, 0.5
"""Dynamics with less weight than this are not worth a full run; or an hour on a genome."""


def extends_prior(method: AbstractMethod, problem: Problem) -> bool:
    return problem.lists_prior_edges and isinstance(method, Bayes)


def default_regulators(data: Expression, prior: KnownEdges) -> tuple[list[str] | None, list[str]]:
    """For a whole genome, the prior's regulators and any perturbed genes; and a note on that."""
    named = set(prior.table.query("not forbidden")["regulator"])
    measured = named.intersection(data.genes)
    if len(data.genes) < WHOLE_GENOME or not measured:
        return None, []
    perturbed = set()
    if data.perturbation is not None:
        perturbed = set(np.array(data.genes, object)[(data.perturbation != 1).any(0)]) - measured
    note = (
        f"The candidate regulators are the {len(measured):,} of the prior's {len(named):,} that "
        f"the data hold{', and the perturbed genes' * bool(perturbed)}. To choose others, list "
        "them with --regulators FILE (in Python, regulators=)."
    )
    return sorted(measured | perturbed), [note]


def network_of(
    method: AbstractMethod, problem: Problem, checkpoint: Path | None = None, **options: Any
) -> Network:
    if not extends_prior(method, problem):
        return run(method, problem, checkpoint=checkpoint, **options)
    # These load SciPy's sparse matrices, which other runs do not need.
    from grnjax.api.extending import dynamics_of, extend, regulons_of
    from grnjax.regulons.extension.association import Association
    from grnjax.regulons.extension.weighing import CLEAR_SKILL, Weights

    assert problem.prior is not None and isinstance(method, Bayes)
    workers = max(options.get("workers") or usable_cores(), 1)  # `run` refuses fewer
    association = Association.learn(problem.data, problem.prior, workers)

    def lead(network: Network, pilot: Problem, association: Association) -> float:
        return Weights.of(dynamics_of(network, pilot), regulons_of(pilot, association)).lead

    if association and len(problem.regulators) * len(problem.targets) > MOST_EDGES:
        pilot = replace(problem, targets=_clearest(problem))
        network = _unaided(method, pilot, options)
        if lead(network, pilot, association) < LEAST_LEAD:
            return _widened(extend(network, problem, association), pilot, problem)
    elif association and association.skill > CLEAR_SKILL and not problem.perturbed.any():
        brief = replace(method, sweeps=method.sweeps or PILOT_SWEEPS, tolerance=1)
        network = _unaided(brief, problem, options)
        if lead(network, problem, association) < SLIGHT_LEAD:
            return extend(replace(network, method=method), problem, association)
    return extend(run(method, problem, checkpoint=checkpoint, **options), problem, association)


def _unaided(method: Bayes, problem: Problem, options: dict[str, Any]) -> Network:
    """The dynamics without the known edges, as they run for `data_score`."""
    few = replace(method, chains=method.chains or 2)
    network = run(few, problem.without_known_edges(), **options)
    edges = network.edges.assign(data_score=network.edges["score"])
    return replace(network, edges=edges, method=method, prior=problem.prior)


def _clearest(problem: Problem) -> Int[np.ndarray, " chosen"]:
    data, count = problem.data, max(PILOT_PAIRS // len(problem.regulators), 1)
    return np.sort(data.index(most_changing(data.select(problem.target_names), count)))


def _widened(network: Network, pilot: Problem, problem: Problem) -> Network:
    """With draws and a fit for every target. They are empty where the dynamics did not run."""
    places = np.searchsorted(problem.targets, pilot.targets)

    def widen(values: np.ndarray, fill: float) -> np.ndarray:
        wide = np.full((len(values), len(problem.targets), *values.shape[2:]), fill, values.dtype)
        wide[:, places] = values
        return wide

    draws = network.details
    fills = {"regulators": -1, "decay": np.median(draws.decay), "noise": np.median(draws.noise)}
    kept = slice(None, None, -(-len(draws.regulators) // PILOT_DRAWS))
    parts = {
        f.name: widen(getattr(draws, f.name)[kept], fills.get(f.name, 0)) for f in fields(Draws)
    }
    fits = {name: widen(getattr(network, name), np.nan) for name in ("predicted", "unregulated")}
    warning = (
        f"The dynamics decide little for the {len(places):,} targets that change most, so the "
        "others were judged by association alone and have no data_score. To run the dynamics on "
        "chosen genes, give --targets FILE or --top N."
    )
    warnings = (*network.warnings, warning)
    return replace(network, details=Draws(**parts), warnings=warnings, **fits)
