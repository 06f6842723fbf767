"""What a network's scores mean, and what it is silent about, in plain sentences."""

import numpy as np

from grnjax.data.network import Network
from grnjax.views.courses import Prediction, counted_levels, explained
from grnjax.views.summary import count


def score_name(network: Network) -> str:
    return "probability" if network.made_by.gives_probabilities else "score"


def score_text(network: Network, score: float) -> str:
    if not network.made_by.gives_probabilities:
        return f"{score:.3g}"
    return "over 0.99" if score > 0.99 else f"{score:.2g}"


def expected_false(network: Network) -> str:
    wrong = (1 - network.called["score"]).sum()
    return f"about {wrong:,.0f}" if wrong >= 1 else "fewer than one"


def describe_scores(network: Network) -> list[str]:
    if not network.made_by.gives_probabilities:
        return [
            "Scores rank the edges: a larger one is surer. They are not probabilities, so they "
            "do not say how many of the called edges are false."
        ]
    lines = ["Each score is the probability of its edge, given the data and the method's model."]
    called, total = network.called["score"], network.edges["score"].sum()
    if len(called):
        lines.append(
            f"By these probabilities, {expected_false(network)} "
            "of the called edges should be false, if the model holds. On real data, where genes "
            "share causes that were not measured, expect many more."
        )
    if missed := round(total - called.sum()):
        lines.append(
            f"The pairs that are not called should hide about {count(missed, 'true edge')}: a "
            "missing edge is no evidence that there is none."
        )
    return lines


def describe_fit(network: Network, fit: Prediction | None) -> list[str]:
    """What the drawn fit contains, and how much it explains with and without its doubtful part."""
    if fit is None:
        return []
    lines = [f"The fit is {fit.label}. {fit.contents}".strip()]
    levels = counted_levels(network)

    def typical(predicted: np.ndarray) -> str:
        shares = explained(levels, predicted)
        shares = shares[np.isfinite(shares)]
        share = np.median(shares) if len(shares) else np.nan
        return "" if np.isnan(share) else f"{share:.0%}" if share > 0 else "none"

    if whole := typical(fit.levels):
        part = "" if fit.part is None else typical(fit.part)
        rest = f", and without {fit.lacking} {part}" if part else ""
        fitted = int(np.isfinite(fit.levels).any(0).sum())
        lines += [f"Only {fitted:,} of the {levels.shape[1]:,} genes have one."] * (
            fitted < levels.shape[1]
        )
        lines.append(f"Of a typical fitted gene's variance it explains {whole}{rest}.")
    return lines


def describe_untested(network: Network) -> list[str]:
    edges, genes = network.edges, len(network.data.genes)
    if not network.targets:
        return [
            "Single edges: which regulator acts on which gene.",
            "Regulators that the prior lacks, or lists with fewer than five measured targets.",
            "The mix of cell types. A shift in it looks like regulation.",
        ]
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
        "Regulation that is idle in these conditions"
        + ("." if network.prior else ", or that leaves the regulator's mRNA unchanged."),
        "Direct binding. An edge may run through genes that were not measured.",
    ]
