"""What each column of each table means."""

from typing import TYPE_CHECKING

from grnjax.views.methods import score_meaning

if TYPE_CHECKING:
    from grnjax.data.network import Network

_SHARED = {
    "regulator": "The gene or complex that acts.",
    "target": "The gene that is acted on.",
    "gene": "The gene, by its symbol where it has one.",
    "identifier": "The gene's identifier.",
    "condition": "The treatment or strain.",
    "control": "What the condition was compared with; 'start' is its own first time.",
    "series": "The time course.",
    "time": "The time of the samples, in {unit}.",
    "sign": "+ activates and - represses. It is empty where the data give no sign.",
    "score": "The score is {score}.",
    "onset": "When the change was halfway to its peak, in {unit}.",
    "peak": "When the change was greatest, in {unit}.",
    "since": "The time from which the gene differs from the control, in {unit}.",
    "log2_change": "The log2 ratio to the control: 1 is twice as much.",
    "low": "The lower end of the 95% interval.",
    "high": "The upper end of the 95% interval.",
    "fdr": "The false discovery rate, for a change at any time.",
}
_OWN = {
    "edges": {
        "called": "Whether the method stands behind the edge.",
        "effect": "The target's lasting change per change in the regulator, both in standard "
        "deviations.",
        "effect_low": "The lower end of the effect's 95% interval.",
        "effect_high": "The upper end of the effect's 95% interval.",
        "lag": "The delay from the regulator's mRNA to its effect, in {unit}.",
        "in_prior": "Whether the prior lists the edge.",
        "data_score": "The probability from the time courses alone.",
        "regulon_score": "The probability from likeness to the regulator's other known targets.",
        "basis": "Whether the edge is new, only known, or known and supported by these data.",
        "support": "What speaks for the edge: the time courses (dynamics), or likeness to known "
        "targets (regulon). Only the dynamics give an effect.",
        "weight": "The regulator's coefficient in the target's equation, per unit of its level.",
        "production_order": "The power of the regulator's level in the target's production.",
        "degradation_order": "The power of the regulator's level in the target's degradation.",
        "gain": "How much worse the fit's criterion is without the edge than with it.",
        "given": "Whether the network that you gave has the edge.",
        "information": "The mutual information of the two genes' ranks, in nats.",
        "regulator_symbol": "The regulator's symbol.",
        "target_symbol": "The target's symbol.",
    },
    "changes": {"p_value": "For a change at any time."},
    "drivers": {
        "direction": "Whether its activity went up or down.",
        "activity": "The log2 change in a typical responding target's production, at the peak.",
        "fdr": "The false discovery rate, for the driver and its look-alikes as a group.",
        "evidence": "The log10 Bayes factor, given the drivers above it.",
        "look_alikes": "Regulators that explain much the same genes about as well.",
        "responding": "How many of its known targets probably responded.",
        "known_targets": "How many of its known targets were measured.",
        "targets": "The known targets that carry most of the evidence.",
    },
    "activities": {
        "activity": "The log2 change in a typical responding target's production.",
        "role": "A driver, a look-alike of one, or another regulator.",
    },
    "dependents": {
        "perturbed": "The gene that was knocked out or overexpressed.",
        "sign": "+ if the perturbed gene raises this one, directly or not, and - if it lowers it.",
    },
    "modules": {
        "module": "The module's number.",
        "series": "The condition in which the module is described.",
        "direction": "Whether its genes go up or down.",
        "size": "The number of its genes.",
        "genes": "Its genes, the most typical first.",
    },
    "groups": {
        "regulators": "Regulators that look alike in these data.",
        "probability": "That one of them acts on the target.",
    },
    "not_assessable": {"reason": "Why its lack of edges says nothing."},
    "self_check": {
        "evidence": "Likeness to known targets (regulons), the time courses (dynamics), or both.",
        "weight": "Its share of the score where neither kind is sure.",
        "genes": "The genes whose known edges were hidden in turn.",
        "known_edges": "The number of those edges.",
        "aupr": "The area under the precision-recall curve; 1 is perfect.",
        "degree_aupr": "The same for ranking by each regulator's number of known targets.",
        "chance": "The same for a random ranking.",
        "calls": "The edges that this evidence would call among those genes.",
        "known_calls": "How many of those the prior lists.",
    },
    "suggestions": {
        "genes": "The gene or genes to perturb.",
        "factor": "On transcription: 0 is a knockout.",
        "gain": "The expected fall in doubt; 0.25 settles one edge that is now a coin flip.",
        "untested": "The share of the gene's change that no sample has reached.",
        "settles": "The doubtful edges that the strain should decide.",
    },
    "kinetics": {
        "alpha": "The greatest rate of production, in your units of level and time.",
        "beta": "The rate of decay, per unit of time.",
        "C": "The weight of the misfit against sparsity: larger gives more edges.",
        "S": "The squared error of the slopes.",
        "on_bound": "Whether alpha or beta ended on a bound of the search.",
        "programs": "The number of linear programs that the search solved.",
        "objective": "The error that the method minimised.",
    },
    "transient": {
        "transient_points": "The times before all genes have settled.",
        "steady_points": "The times after that, which add nothing to the fit.",
        "steady_from": "When all genes have settled, in {unit}.",
        "slowest_gene": "The gene that settles last.",
    },
    "pool": {
        "rank": "The structure's place; the first gives the called edges.",
        "criterion": "Misfit plus a price for each leaf, less the best's. Below 4 is a near tie.",
        "error": "The weighted sum of squared errors.",
        "leaves": "The number of kinetic orders that are not zero.",
        "added": "The leaves that the best structure lacks.",
        "removed": "The best structure's leaves that this one lacks.",
    },
    "edits": {
        "edit": "Whether to add the edge or to drop it.",
        "gain": "How much worse the fit's criterion would be without the edit.",
    },
    "fit": {
        "error": "The root mean square error over all series, in your units.",
        "held_out_error": "The same on samples that the model had not seen.",
        "guided_error": "The held-out error, given the regulators' measured levels.",
        "baseline_error": "The held-out error of the gene's mean.",
        "size": "A typical high level of the gene.",
    },
    "unreported_stimuli": {
        "until": "When the stimulus ends, in {unit}.",
        "effect": "The lasting change that it would make if no other gene moved, in your units.",
        "probability": "That it acts on this gene.",
    },
    "reproducibility": {
        "times_called": "In how many of the runs without one experiment the edge was called.",
        "lowest": "Its lowest score in those runs.",
        "without": "Its score when that experiment is left out.",
    },
    "hub_reproducibility": {
        "targets": "Its number of targets: expected if scores are probabilities, else called.",
        "lowest": "Its lowest number in the runs without one experiment.",
        "without": "Its number when that experiment is left out.",
    },
    "samples": {
        "time": "The time of the samples.",
        "n": "The number of samples.",
        "replicates": "Their subjects or replicate labels.",
        "batch": "Their batches.",
        "stimuli": "The doses that they had.",
        "perturbed": "The perturbed genes, each with the factor on its transcription.",
        "samples": "Their names.",
    },
}
_TERMINAL = ("sign", "effect", "lag", "weight", "data_score", "regulon_score", "support")


def meaning_of(network: "Network", table: str, column: str) -> str:
    """A sentence, or "" for a column of a user's own method."""
    known = _SHARED | _OWN.get(table, {})
    text = known.get("without" if column.startswith("without ") else column, "")
    unit = network.data.time_unit or "the unit of your times"
    return text.format(unit=unit, score=score_meaning(network))


def edge_legend(network: "Network") -> str:
    """The edge table's less obvious columns, for the terminal."""
    present = [column for column in _TERMINAL if column in network.edges]
    others = (f"{column}: {meaning_of(network, 'edges', column)}" for column in present)
    return " ".join([meaning_of(network, "edges", "score"), *others])
