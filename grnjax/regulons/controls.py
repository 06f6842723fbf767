"""Which condition is the control of which."""

import re
from collections.abc import Sequence

from grnjax.errors import InputError, listing, require, unknown_name
from grnjax.regulons.conditions import Condition

START = "start"
"""The control that stands for each condition's own first time."""

# A control of the treatment comes before one of the genotype: in wt_mock, it is mock.
_USUAL_NAMES = (
    r"controls?|ctrl?|ctl|con|cntrl|untreated|untr|unstim(ulated)?|uninduced|uninfected|mock|naive"
    r"|unstressed|vehicle|veh|dmso|pbs|sham|placebo|none|resting|normoxia|reference|baseline",
    r"wt|wildtype|parental|scrambled?|ev|empty|vector|si(ctrl|control|nt|nc)|sh(ctrl|control|nt|scr)",
)

Pair = tuple[Condition, Condition | None]
"""A condition and its control. Without one, the condition is compared with its own start."""


def pair_with_controls(conditions: Sequence[Condition], control: str | None) -> list[Pair]:
    """Each condition that is no control, with its own."""
    courses = [one for one in conditions if not one.starts_others]
    alone: list[Pair] = [(one, None) for one in courses]
    if control is None:
        fitting = (_paired(courses, guess) for guess in _guesses(conditions))
        return next((pairs for pairs in fitting if pairs), alone)
    if not (controls := _named(conditions, control)):
        if control.casefold() == START:
            return alone
        error = unknown_name("control", control, [one.name for one in conditions])
        raise InputError(f"{error} To compare with the first time, give {START!r}.")
    pairs = _paired(courses, controls, all_used=False)
    require(
        pairs,
        f"The control {control!r} fits {listing(one.name for one in controls)}, which leaves no "
        "condition with exactly one control. Give the whole name of one, or to compare with the "
        f"first time, {START!r}.",
    )
    return pairs


def pair_with_unperturbed(conditions: Sequence[Condition], control: str | None) -> list[Pair]:
    """Each knockout or overexpression, with the condition that differs from it by that alone."""
    intact = [one for one in conditions if not one.perturbed and not one.starts_others]
    strains = [one for one in conditions if one.perturbed and not one.starts_others]
    pairs = [(one, _nearest(one, intact, _words(control or ""))) for one in strains]
    # Beside KO, the strain KO_LPS differs from the same twin by a treatment too.
    return [
        (strain, twin)
        for strain, twin in pairs
        if twin is not None
        and not any(
            own is twin
            and other.perturbed == strain.perturbed
            and _words(other.name) < _words(strain.name)
            for other, own in pairs
        )
    ]


def _words(name: str) -> set[str]:
    """A final sign belongs to its word, as in LPS+ and LPS-."""
    name = re.sub(r"wild[\W_]?type", "wildtype", name.casefold())
    return set(re.findall(r"[^\W_]+(?:[+-](?![^\W_]))?", name))


def _unusual(condition: Condition) -> set[str]:
    return {
        word for word in _words(condition.name) if not re.fullmatch("|".join(_USUAL_NAMES), word)
    }


def _named(conditions: Sequence[Condition], name: str) -> list[Condition]:
    """The condition of this name, or else those whose names hold its words."""
    wanted = _words(name)
    return (
        [one for one in conditions if one.name == name]
        or [one for one in conditions if _words(one.name) == wanted]
        or [one for one in conditions if wanted and wanted <= _words(one.name)]
    )


def _guesses(conditions: Sequence[Condition]) -> list[list[Condition]]:
    """Sets of conditions that may be the controls, the likeliest first."""

    def called(usual: str, starts: bool) -> list[Condition]:
        named = [c for c in conditions if any(re.fullmatch(usual, w) for w in _words(c.name))]
        others = {
            w for c in conditions if c.name not in {n.name for n in named} for w in _words(c.name)
        }
        # Any other word must be a factor that others share: ctr-1 is a mutant, and con_A a lectin.
        return [c for c in named if c.starts_others == starts and _unusual(c) <= others]

    treatment, genotype = (called(usual, False) for usual in _USUAL_NAMES)
    own_starts = called(_USUAL_NAMES[0], True)
    intact = [one for one in conditions if not one.perturbed and not one.starts_others]
    plain = [[one for one in guess if not _unusual(one)] for guess in (treatment, genotype)]
    return [
        treatment,
        plain[0],
        own_starts if len(own_starts) > 1 else [],
        genotype,
        plain[1],
        intact,
    ]


def _paired(
    courses: Sequence[Condition], controls: Sequence[Condition], all_used: bool = True
) -> list[Pair]:
    """Nothing, unless each other condition has one control, and each control a condition."""
    taken = {one.name for one in controls}
    pairs = [(one, _nearest(one, controls)) for one in courses if one.name not in taken]
    used = {own and own.name for _, own in pairs}
    return pairs if None not in used and (used == taken or not all_used) else []


def _nearest(
    condition: Condition, controls: Sequence[Condition], given: set[str] | None = None
) -> Condition | None:
    """The one control that differs least, by its perturbations and by the words of its name."""
    own = _words(condition.name)
    distances = [
        (
            control.perturbed != condition.perturbed,
            len(_unusual(control) - own - (given or set())),
            -len(_words(control.name) & own),
        )
        for control in controls
    ]
    nearest = [one for one, far in zip(controls, distances, strict=True) if far == min(distances)]
    return nearest[0] if len(nearest) == 1 else None
