"""What a network's scores mean, and what it is silent about, in plain sentences."""

import numpy as np

from grnjax.data.expression import Expression
from grnjax.data.network import Network
from grnjax.views.courses import Prediction, explained
from grnjax.views.summary import count


def score_name(network: Network) -> str:
    return "probability" if network.made_by.gives_probabilities else "score"


def describe_scores(network: Network) -> list[str]:
    if not network.made_by.gives_probabilities:
        return [
            "Scores rank the edges: a larger one is surer. They are not probabilities, so they "
            "do not say how many of the called edges are false."
        ]
    lines = ["Each score is the probability of its edge, given the data and the method's model."]
    called, total = network.called["score"], network.edges["score"].sum()
    if len(called):
        wrong = (1 - called).sum()
        lines.append(
            f"By these probabilities, {f'about {wrong:,.0f}' if wrong >= 1 else 'fewer than one'} "
            "of the called edges should be false, if the model holds. On real data, where genes "
            "share causes that were not measured, expect many more."
        )
    if missed := round(total - called.sum()):
        lines.append(
            f"The pairs that are not called should hide about {count(missed, 'true edge')}: a "
            "missing edge is no evidence that there is none."
        )
    return lines


def describe_fit(data: Expression, fit: Prediction | None) -> list[str]:
    shares = np.empty(0) if fit is None else explained(data.levels, fit.levels)
    shares = shares[np.isfinite(shares)]
    if not len(shares):
        return []
    if (typical := np.median(shares)) <= 0:
        return ["For a typical gene, the fit below is no closer to the data than a flat line."]
    return [f"For a typical gene, the fit below explains {typical:.0%} of the variance."]


def describe_untested(network: Network) -> list[str]:
    edges, genes = network.edges, len(network.data.genes)
    lines = []
    if not (edges["regulator"].to_numpy() == edges["target"].to_numpy()).any():
        lines.append("Autoregulation: whether a gene regulates itself.")
    if others := genes - len(network.regulators):
        lines.append(f"The targets of {count(others, 'gene')} not listed as a regulator.")
    if silent := len(network.tables.get("not_assessable", ())):
        lines.append(f"The targets of {count(silent, 'regulator')} whose mRNA hardly varies.")
    if others := genes - len(network.targets):
        lines.append(f"The regulators of {count(others, 'gene')} not taken as a target.")
    if network.prior is not None and (forbidden := network.prior.table["forbidden"].sum()):
        lines.append(f"The {count(int(forbidden), 'pair')} that the prior forbids.")
    if not network.directed:
        lines.append("Direction: which of two linked genes regulates the other.")
    if len(edges) and (edges["sign"].to_numpy() == "").all():
        lines.append("Sign: whether an edge activates or represses.")
    return [
        *lines,
        "Regulation that leaves no trace in these measurements, such as a change in a protein's "
        "activity, or that is idle in these conditions.",
        "Direct binding. An edge may run through genes that were not measured.",
    ]
