"""What each table is, for the report, the supplement and the terminal."""

from typing import NamedTuple


class Legend(NamedTuple):
    title: str
    caption: str


LEGENDS = {
    "edges": Legend("Edges", "Who regulates whom, the surest first."),
    "samples": Legend("Samples", "The samples at each time of each series."),
    "groups": Legend(
        "Regulator groups",
        "The data cannot tell these regulators apart, but one of each group probably acts on the "
        "target.",
    ),
    "not_assessable": Legend(
        "Not assessable",
        "These regulators hardly vary, so the data cannot show what they regulate.",
    ),
    "self_check": Legend(
        "Self-check",
        "How well each kind of evidence recovers the prior's edges when each gene's own are "
        "hidden, beside ranking by the regulators' numbers of targets (degree) and chance. The "
        "weight is its share of the score where neither kind is sure.",
    ),
    "kinetics": Legend("Kinetics", "Each target's maximal rate (alpha) and decay rate (beta)."),
    "transient": Legend(
        "Transient", "How many samples of each series come before its steady state."
    ),
    "drivers": Legend(
        "Drivers",
        "The regulators whose known targets changed together, strongest first. The onset is when "
        "the activity was halfway to its peak. The data cannot tell a driver from its look-alikes, "
        "and the FDR is for them as a group.",
    ),
    "activities": Legend(
        "Activities",
        "The log2 change in the production of a regulator's typical responding target, with its "
        "95% interval. Outside the drivers and their look-alikes, it is what the drivers leave.",
    ),
    "changes": Legend(
        "Changes",
        "Each gene's log2 change against the control, with its 95% interval. The FDR is for a "
        "change at any time, and since says when a changed gene began to differ.",
    ),
    "largest_changes": Legend(
        "Changed genes",
        "The genes that surely changed, each when its interval lies furthest from 0: the log2 "
        "change against the control, that 95% interval, and since when they differ.",
    ),
    "dependents": Legend(
        "Dependent genes",
        "The genes that differ when a gene is knocked out or overexpressed, and since when. With a "
        "sign of +, the perturbed gene raises them, directly or not.",
    ),
    "modules": Legend(
        "Modules",
        "Genes that change alike against the control, in the order in which they do. The peak is "
        "when they have changed most, and the onset when they were halfway there, in the data's "
        "unit of time.",
    ),
    "reproducibility": Legend(
        "Reproducibility",
        "Each edge's score when an experiment is left out, the lowest of those, and in how many of "
        "those runs it was called.",
    ),
    "hub_reproducibility": Legend(
        "Hub reproducibility", "Each hub's number of targets when each experiment is left out."
    ),
    "fit": Legend(
        "Fitted model",
        "Each gene's root mean square error under the trained model, beside its typical size. "
        "The held-out error is on samples that the model had not seen, and should be below the "
        "baseline error, which is that of the gene's mean. The guided error is the same, given "
        "the regulators' measured levels, so one gene's error does not spread to others.",
    ),
    "unreported_stimuli": Legend(
        "Unreported stimuli",
        "What seems to have acted on a series from its start, and is no part of the fitted model. "
        "The effect is the lasting change that it would make in the gene if no other gene moved.",
    ),
    "edits": Legend(
        "Edits",
        "The edges to add to your network or to drop. The gain is how much worse the fit's "
        "criterion would be without the edit.",
    ),
    "pool": Legend("Candidate structures", "The best structures that the search found, in order."),
    "suggestions": Legend(
        "Next experiments",
        "The strains that should reveal most about the uncertain edges, best first. A factor of 0 "
        "is a knockout. A gain of 0.25 is worth settling one edge that is now a coin flip. "
        "Untested is the share of the gene's change that no sample has reached. A strain that "
        "settles no listed edge may reveal new ones.",
    ),
}


def legend_of(name: str) -> Legend:
    """A table of a user's own method has its name alone."""
    return LEGENDS.get(name, Legend(name.replace("_", " ").capitalize(), ""))
