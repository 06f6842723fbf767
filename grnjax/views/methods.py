"""How a result was made: the paragraph for a paper's methods, its references and the record."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from grnjax.data.network import Network
from grnjax.errors import InputError
from grnjax.preprocess.stabilising import LEAST_READS
from grnjax.regulons import FALSE_SHARE
from grnjax.views.findings import against
from grnjax.views.summary import count, describe_data


class Reference(NamedTuple):
    short: str
    full: str


_KIMURA = Reference(
    "Kimura et al. 2013",
    "Kimura S, Sato M, Okada-Hatakeyama M (2013). Inference of Vohradský's models of genetic "
    "networks by solving two-dimensional function optimization problems. PLoS ONE 8:e83308.",
)
_YANG = Reference(
    "Yang et al. 2012",
    "Yang X, Dent JE, Nardini C (2012). An S-system parameter estimation method (SPEM) for "
    "biological networks. J Comput Biol 19:175.",
)
_CHO = Reference(
    "Cho et al. 2006",
    "Cho, Cho, Zhang (2006). Identification of biochemical networks by S-tree based genetic "
    "programming. Bioinformatics 22:1631.",
)
_ZHENG = Reference(
    "Zheng et al. 2012",
    "Zheng, Wu, Huang, Liu, Zhou, Zhou (2012). Inferring gene regulatory networks by singular "
    "value decomposition and gravitation field algorithm. PLoS ONE 7:e51141.",
)
_NAKAJIMA = Reference(
    "Nakajima et al. 2012",
    "Nakajima, Tamura, Yamanishi, Horimoto, Akutsu (2012). Network completion using dynamic "
    "programming and least-squares fitting. The Scientific World Journal 2012:957620.",
)
_COLLECTRI = Reference(
    "Müller-Dott et al. 2023", "Müller-Dott et al. (2023). CollecTRI. Nucleic Acids Res 51:10934."
)
_JAX = Reference(
    "Bradbury et al. 2018",
    "Bradbury J et al. (2018). JAX: composable transformations of Python+NumPy programs.",
)
_DIFFRAX = Reference(
    "Kidger 2021",
    "Kidger P (2021). On neural differential equations. PhD thesis, University of Oxford.",
)


class Approach(NamedTuple):
    """What a method does, and what its score is."""

    summary: str
    score: str
    source: Reference | None = None


_WEIGHT = "the size of the edge's weight"
_GAIN = "how much worse the fit's criterion is without the edge than with it"
APPROACHES = {
    "Bayes": Approach(
        "grnjax's Bayesian method, which samples a sparse differential equation for each target by "
        "Markov chain Monte Carlo, allowing for delays, saturation and unmeasured causes",
        "the probability of the edge",
    ),
    "Kimura": Approach(
        "Vohradský's sigmoid model, fitted to slopes by L1 programs and a search over two rates",
        "the edge's share of its target's regulation times the root of its t statistic, averaged "
        f"over penalties and folds; with a given C, {_WEIGHT}",
        _KIMURA,
    ),
    "LeastSquares": Approach(
        "Vohradský's sigmoid model, fitted to slopes by penalised least squares", _WEIGHT, _KIMURA
    ),
    "BPTTLS": Approach(
        "Vohradský's sigmoid model, trained by back-propagation through time", _WEIGHT, _KIMURA
    ),
    "BPTTGA": Approach(
        "Vohradský's sigmoid model, fitted to the courses by a genetic algorithm", _WEIGHT, _KIMURA
    ),
    "SPEM": Approach(
        "an S-system, fitted to slopes by SPEM",
        "from 0 to 1, by the best equations with and without the edge; with the paper's pruning, "
        "the size of its kinetic order",
        _YANG,
    ),
    "STree": Approach(
        "an S-system whose structure was evolved by S-tree genetic programming",
        "from 0 to 1, by the best structures with and without the edge",
        _CHO,
    ),
    "GFA": Approach(
        "the sparsest linear model in the family that a singular value decomposition gives",
        "the geometric mean of the edge's weight over the noise and of its t statistic; with a "
        f"threshold or top, {_WEIGHT}",
        _ZHENG,
    ),
    "MinNorm": Approach("the least-squares linear model of least length", _WEIGHT, _ZHENG),
    "DPLSQ": Approach(
        "dynamic programming over least-squares fits (DPLSQ)",
        f"{_GAIN}, lowered for pairs that are not called",
        _NAKAJIMA,
    ),
    "DBN": Approach("a first-order linear dynamic Bayesian network, chosen by BIC", _GAIN),
    "ARACNE": Approach(
        "mutual information with pruning of triangles, after ARACNE",
        "the mutual information of the two genes, lowered for pruned pairs",
    ),
    "GeneNet": Approach(
        "shrunk partial correlations, after GeneNet", "the size of the partial correlation"
    ),
}


def score_meaning(network: Network) -> str:
    made_by = network.made_by
    if made_by.name in APPROACHES:
        return APPROACHES[made_by.name].score
    return "the probability of the edge" if made_by.gives_probabilities else "larger if surer"


class Methods(NamedTuple):
    paragraph: str
    references: list[str]


def methods_of(network: Network) -> Methods:
    cited: list[Reference] = []

    def cite(reference: Reference | None) -> str:
        cited.extend([reference] if reference and reference not in cited else [])
        return f" ({reference.short})" if reference else ""

    data, tables, versions = network.data, network.tables, network.provenance.versions
    libraries = " and ".join(
        f"{name} {versions[name.lower()]}" for name in ("Python", "JAX") if name.lower() in versions
    )
    lines = [
        f"{'Simulated expression' if data.simulated else 'Expression'} data were analysed with "
        + f"grnjax {versions.get('grnjax', '')}".strip()
        + (f", on {libraries}{cite(_JAX)}." if libraries else "."),
        *_about_data(network),
    ]
    if "changes" in tables:
        controls = " or ".join(map(against, tables["changes"]["control"].unique()))
        enough = f" with {LEAST_READS} reads or more in two samples" * (data.scale == "counts")
        tested = max(tables["changes"].value_counts(["condition", "time"]))
        lines.append(
            f"For {count(tested, 'gene')}{enough}, each condition was compared with {controls}, "
            "by a linear mixed model per gene with variances moderated by empirical Bayes. Genes "
            "were taken as changed at a Benjamini-Hochberg false discovery rate (FDR) of "
            f"{FALSE_SHARE:.0%}."
        )
    if network.prior is not None:
        source, known = Path(network.prior.source).name, network.prior.table.query("not forbidden")
        credit = cite(_COLLECTRI) if "collectri" in source.lower() else ""
        lines.append(
            f"The {'network to correct' if 'edits' in tables else 'prior network'} was "
            f"{source}{credit}, with {count(len(known), 'edge')} from "
            f"{count(len(set(known['regulator'])), 'regulator')}."
        )
    if "drivers" in tables:
        lines.append(
            "Drivers were chosen one at a time, by Bayes factors for a joint change of their known "
            f"targets, at an FDR of {FALSE_SHARE:.0%}. Their activities were estimated from those "
            "targets under first-order mRNA kinetics."
        )
    if network.targets:
        name = network.made_by.name or "a method"
        approach = APPROACHES.get(name, Approach(name, ""))
        lines.append(
            f"Edges from {_regulators(network)} to {_targets(network)} were "
            f"{'added and dropped' if 'edits' in tables else 'inferred'} with "
            f"{approach.summary}{cite(approach.source)}."
        )
        lines += _about_calls(network)
    if fit := _fit_settings(network):
        lines.append(
            f"A {type(network.fitted).__name__} model was then trained on the time courses "
            f"({_spelt(fit)}), and its simulations use diffrax{cite(_DIFFRAX)}."
        )
    return Methods(" ".join(lines), sorted(reference.full for reference in cited))


def record_of(network: Network) -> dict[str, str]:
    """All that is known of how the result was made, by item."""
    made, data, method = network.provenance, network.data, network.made_by
    record = {
        "date": made.date or "not recorded",
        "input": ", ".join(data.files) or "given in Python",
        "simulated by grnjax": "yes" if data.simulated else "no",
        "prior": Path(network.prior.source).name if network.prior else "none",
        "top": made.top or ("not set" if made.date else "not recorded"),
    }
    if network.targets:
        record |= {"regulators": _regulators(network), "targets": _targets(network)}
        record |= {"method": method.name or "unnamed", "seed": network.seed}
    record |= {name: _value(value) for name, value in method.settings}
    record |= {f"fit: {name}": _value(value) for name, value in _fit_settings(network).items()}
    record |= {f"{name} version": version for name, version in made.versions.items()}
    return {name: str(value) for name, value in record.items()}


def _about_data(network: Network) -> list[str]:
    """With what reading and the method did to the levels."""
    data, lines = network.data, [f"They comprised {describe_data(network.data)[0]}"]
    if any(note.startswith("Kept ") for note in data.notes):
        # The genes of the data are then only those that were kept for the edges.
        lines = [f"They comprised {lines[0].partition(' in ')[2]}"]
    for note in data.notes:
        if dropped := re.match(r"Left out ([\d,]+ of [\d,]+ genes[^:.]*)", note):
            lines.append(f"Reading left out {dropped[1]}.")
    if data.size_factors is not None:
        lines.append("Counts were divided by size factors, from the median of ratios.")
    if any(line.startswith("Whole samples were shifted") for line in network.warnings):
        lines.append("For the edges, shifts that all genes of a sample share were removed.")
    if network.discounted is not None and len(network.discounted):
        values = count(len(network.discounted), "value")
        lines.append(f"For the edges, {values} far outside a gene's range counted as missing.")
    return lines


def _regulators(network: Network) -> str:
    origin = network.provenance.regulators
    return count(len(network.regulators), "candidate regulator") + f" (from {origin})" * bool(
        origin
    )


def _targets(network: Network) -> str:
    made, targets = network.provenance, count(len(network.targets), "target")
    if made.targets:
        return f"{targets} (from {made.targets})"
    listed = ", and the listed regulators" * bool(made.regulators)
    return f"{targets} (the {made.top:,} genes that change most{listed})" if made.top else targets


def _about_calls(network: Network) -> list[str]:
    settings, lines = dict(network.made_by.settings), []
    if "self_check" in network.tables:
        weight = network.tables["self_check"]["weight"].iloc[0]
        lines.append(
            "This evidence was weighed with each gene's likeness to the regulator's known targets, "
            f"which was learnt by cross-validation over the prior's genes and counted {weight:.0%}."
        )
    if any(line.startswith("The dynamics decide little") for line in network.warnings):
        timed = network.edges.loc[network.edges["data_score"].notna(), "target"].nunique()
        lines.append(
            f"The equations were sampled for the {count(timed, 'target')} that change most; the "
            "others were judged by that likeness alone."
        )
    if network.made_by.name == "Bayes":
        share = settings["false_share"]
        lines.append(f"Edges were called up to an expected false share of {share:.0%}.")
    # The record has the nested ones, such as the many priors of the default method.
    own = {name: value for name, value in settings.items() if "." not in name}
    rest = "; the record lists the rest" * (len(own) < len(settings))
    return [*lines, f"The settings were {_spelt(own | {'seed': network.seed})}{rest}."]


def _fit_settings(network: Network) -> dict[str, object]:
    with suppress(InputError):  # the command line cannot import the class of a user's model
        settings = (network.fit_settings or {}).items() if network.fitted is not None else ()
        return {name: value for name, value in settings if isinstance(value, str | int | float)}
    return {}


def _spelt(settings: Mapping[str, object]) -> str:
    return ", ".join(f"{name} = {_value(value)}" for name, value in settings.items())


def _value(value: object) -> object:
    return "automatic" if value is None else value
