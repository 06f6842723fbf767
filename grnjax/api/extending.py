"""The default method's network, weighed with what the prior's known targets reveal."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int
from scipy import sparse

from grnjax.analysis.self_check import self_check
from grnjax.data.network import Network
from grnjax.methods.bayes.calls import call_edges
from grnjax.methods.problem import Problem
from grnjax.regulons.extension import weighing
from grnjax.regulons.extension.association import Association
from grnjax.regulons.extension.signs import mrna_signs, voted_signs
from grnjax.regulons.extension.weighing import Dynamics, Regulons, Weighed, Weights
from grnjax.views import prior as sentences

_SUPPORTS = np.array(["", "dynamics", "regulon"], object)
_BASES = np.array(["new", "known only", "known and supported"], object)
_EFFECTS = ["effect", "effect_low", "effect_high", "lag"]
_LEAST_SIGNED = 0.1

Signs = Int[np.ndarray, "regulator target"]


def regulons_of(problem: Problem, association: Association) -> Regulons:
    rows = pd.Index(association.known.regulators).get_indexer(problem.regulator_names)
    return Regulons(association, rows, association.profiles.places(problem.targets))


def dynamics_of(network: Network, problem: Problem) -> Dynamics:
    """The network may lack some of the problem's targets."""
    rows, columns = _positions(network, problem)
    score, blind = np.zeros((2, len(problem.regulators), len(problem.targets)), np.float32)
    score[rows, columns], blind[rows, columns] = network.edges["score"], network.edges["data_score"]
    tested = pd.Index(problem.target_names).isin(network.targets)
    allowed = problem.allowed(self_edges=False)
    return Dynamics(score, blind, problem.listed(), allowed, tested, problem.perturbed)


def extend(network: Network, problem: Problem, association: Association | None) -> Network:
    """`network` is the method's, on all of the problem's targets or on some."""
    dynamics, tables = dynamics_of(network, problem), dict(network.tables)
    call = partial(call_edges, false_share=network.method.false_share)
    regulons, trust = None, 1.0
    if association is None:
        weighed = weighing.by_dynamics_alone(dynamics)
    else:
        regulons = regulons_of(problem, association)
        weights = Weights.of(dynamics, regulons)
        weighed, trust = weighing.weigh(dynamics, regulons, weights), weights.trust
        tables["self_check"] = self_check(dynamics, regulons, weights, call)
    edges = _edges(network, problem, dynamics, regulons, weighed, call(weighed.callable))

    called = edges.loc[edges["called"]]
    if "groups" in tables:
        tables["groups"] = _open_groups(tables["groups"], called, trust, network.method.false_share)
    if (silent := tables.get("not_assessable")) is not None:
        shown = edges.loc[edges["support"] != "", "regulator"]
        tables["not_assessable"] = silent.loc[~silent["regulator"].isin(shown)]
    tables = {name: table.reset_index(drop=True) for name, table in tables.items() if len(table)}
    assert problem.prior is not None
    unchecked = ~called["target"].isin(problem.prior.table.query("not forbidden")["target"])
    learnt = association is not None and association.skill > 0
    warnings = (
        *sentences.about_check(tables.get("self_check"), learnt, trust),
        *sentences.about_calls(edges, int(unchecked.sum()), tables.get("not_assessable")),
        *(line for line in network.warnings if not line.startswith(sentences.OUTDATED)),
    )
    return replace(
        network, targets=problem.target_names, edges=edges, tables=tables, warnings=warnings
    )


def _edges(
    network: Network,
    problem: Problem,
    dynamics: Dynamics,
    regulons: Regulons | None,
    weighed: Weighed,
    called: Bool[np.ndarray, "regulator target"],
) -> pd.DataFrame:
    theirs = _positions(network, problem)
    timed = np.zeros(called.shape, np.int8)
    timed[theirs] = (network.edges["sign"] == "+").astype(np.int8) - (network.edges["sign"] == "-")
    # Where the dynamics doubt an edge that association supports, their sign is a guess.
    timed *= (weighed.support != weighing.REGULON) | (dynamics.blind > 0.5)
    signs = np.where(timed != 0, timed, _other_signs(problem, dynamics, regulons, weighed, timed))
    whole = problem.network(weighed.score, called=called, signs=signs)

    pairs, width = whole.positions(), len(problem.targets)
    places = pd.Index(theirs[0] * width + theirs[1]).get_indexer(pairs[0] * width + pairs[1])
    own = (
        network.edges.iloc[:, 5:]
        .drop(columns="in_prior", errors="ignore")
        .reindex(places)
        .reset_index(drop=True)
    )
    own.loc[timed[pairs] == 0, _EFFECTS] = np.nan
    listed, support = dynamics.listed[pairs], weighed.support[pairs]
    return pd.concat([whole.edges, own.drop(columns="data_score")], axis=1).assign(
        in_prior=listed,
        data_score=own["data_score"],
        regulon_score=weighed.regulon_score[pairs].astype(float),
        basis=_BASES[listed * (1 + (support != weighing.NOTHING))],
        support=_SUPPORTS[support],
    )


def _other_signs(
    problem: Problem, dynamics: Dynamics, regulons: Regulons | None, weighed: Weighed, timed: Signs
) -> Signs:
    """From the list of regulators, else the prior, else the signed targets, else the mRNA."""
    signs = np.zeros(timed.shape, np.int8)
    if regulons is not None:
        known, seen = regulons.association.known, regulons.genes >= 0
        rows, columns = np.nonzero((dynamics.blind > 0.5) & (timed != 0) & seen)
        shape = len(signs), len(known.listed)
        shown = sparse.csr_array((timed[rows, columns], (rows, regulons.genes[columns])), shape)
        given = sparse.diags_array((regulons.rows >= 0) * 1.0) @ known.signs[regulons.rows]
        wanted = (weighed.support == weighing.REGULON) & (weighed.score >= _LEAST_SIGNED)
        voters = sparse.csr_array(given + shown)
        voters.data = np.sign(voters.data)
        signs = voted_signs(regulons.association.profiles, voters, wanted, regulons.genes)
        rows, columns = np.nonzero(wanted & (signs == 0))
        own = known.own[regulons.rows[rows]]
        signs[rows, columns] = mrna_signs(
            regulons.association.profiles, own, regulons.genes[columns]
        )
    stated = _listed(problem).query("sign != 0")
    signs[stated["row"], stated["column"]] = stated["sign"]
    for row, name in enumerate(problem.regulator_names):
        if name in problem.regulator_signs:
            signs[row] = problem.regulator_signs[name]
    return signs


def _open_groups(
    groups: pd.DataFrame, called: pd.DataFrame, trust: float, false_share: float
) -> pd.DataFrame:
    """The groups that are still sure, and that no call has settled."""
    pairs = set(zip(called["regulator"], called["target"], strict=True))
    settled = [
        any((name, target) in pairs for name in names.split(" or "))
        for names, target in zip(groups["regulators"], groups["target"], strict=True)
    ]
    groups = groups.assign(probability=trust * groups["probability"])
    return groups.loc[~np.array(settled, bool) & (groups["probability"] >= 1 - false_share)]


def _listed(problem: Problem) -> pd.DataFrame:
    assert problem.prior is not None
    return problem.prior.locate(problem.regulator_names, problem.target_names).query("~forbidden")


def _positions(network: Network, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = network.positions()
    return rows, pd.Index(problem.target_names).get_indexer(network.targets)[columns]
