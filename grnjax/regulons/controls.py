"""The conditions of an experiment, and which of them is the control of which."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from grnjax.data.expression import Expression, Series
from grnjax.errors import InputError, listing, require, unknown_name

START = "start"
"""The control that stands for each condition's own first time."""

# A control of the treatment comes before one of the genotype: in wt_mock, it is mock.
_USUAL_NAMES = (
    r"controls?|ctrl?|ctl|cont?|cntrl|untreated|untr|unstim(ulated)?|uninduced|uninfected|mock"
    r"|unstressed|vehicle|veh|dmso|pbs|sham|placebo|none|resting|reference|ref|baseline",
    r"wt|wildtype|parental|scrambled?|scr|ev|empty|si(ctrl|control|nt|nc)|sh(ctrl|control|nt|scr)",
)


class Condition(NamedTuple):
    """The samples of all series that were treated alike.

    Attributes:
        cultures: a label for each sample's donor or replicate, or else for its series.
        perturbed: the factor on each gene whose transcription the experimenter set, by column.
        declared: whether the user named it as a condition.
    """

    name: str
    samples: Int[np.ndarray, " sample"]
    times: Float[np.ndarray, " sample"]
    cultures: tuple[str, ...]
    perturbed: Mapping[int, float]
    declared: bool

    @classmethod
    def of(cls, name: str, series: Sequence[Series], data: Expression) -> "Condition":
        uses = {
            (int(sample), float(time)): (data.replicates[sample] if data.replicates else "")
            or (one.name if len(series) > 1 else "")
            for one in series
            for sample, time in zip(one.samples, one.times, strict=True)
        }
        samples, times = map(np.array, zip(*uses, strict=True))
        perturbed = {}
        if data.perturbation is not None:
            factors = data.perturbation[samples]
            for gene in np.flatnonzero((factors != 1).any(0)):
                perturbed[int(gene)] = float(factors[factors[:, gene] != 1, gene].mean())
        return cls(name, samples, times, tuple(uses.values()), perturbed, bool(series[0].condition))


Pair = tuple[Condition, Condition | None]
"""A condition and its control. Without one, the condition is compared with its own start."""


def conditions_of(data: Expression) -> list[Condition]:
    """Series without a condition are separate experiments, unless they are named subjects."""
    groups = defaultdict(list)
    for number, series in enumerate(data.series):
        subject = data.replicates and {data.replicates[s] for s in series.samples} == {series.name}
        groups[series.condition or ("all subjects" if subject else number)].append(series)
    return [
        Condition.of(key if isinstance(key, str) else series[0].name, series, data)
        for key, series in groups.items()
    ]


def pair_with_controls(conditions: Sequence[Condition], control: str | None) -> list[Pair]:
    """Each condition that is no control, with its own."""
    names = [condition.name for condition in conditions]
    if control is None:
        controls = _usual_controls(conditions)
    elif not (controls := _named(conditions, control)):
        if control.casefold() != START:
            error = unknown_name("control", control, names)
            raise InputError(f"{error} To compare with the first time, give {START!r}.")
    else:
        require(
            len(controls) < len(conditions),
            f"The control {control!r} leaves no condition to compare: the data have "
            f"{listing(names)}. To compare with the first time, give {START!r}.",
        )
    taken = {condition.name for condition in controls}
    pairs = [(one, _nearest(one, controls)) for one in conditions if one.name not in taken]
    if unclear := [one.name for one, own in pairs if controls and own is None]:
        require(
            control is None,
            f"Each of {listing(sorted(taken))} could be the control of {listing(unclear)}. Give "
            "the whole name of one.",
        )
        return [(one, None) for one in conditions]
    return pairs


def pair_with_unperturbed(conditions: Sequence[Condition], control: str | None) -> list[Pair]:
    """Each knockout or overexpression, with the condition that differs from it by that alone."""
    intact = [one for one in conditions if not one.perturbed]
    pairs = [
        (one, _nearest(one, intact) or _nearest(one, _named(intact, control or "")))
        for one in conditions
        if one.perturbed
    ]
    return [pair for pair in pairs if pair[1] is not None]


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"wild[\W_]?type", "wildtype", name.casefold()))


def _named(conditions: Sequence[Condition], name: str) -> list[Condition]:
    """The condition of this name, or else those whose names hold its words."""
    wanted = _words(name)
    return (
        [one for one in conditions if one.name == name]
        or [one for one in conditions if _words(one.name) == wanted]
        or [one for one in conditions if wanted and {*wanted} <= {*_words(one.name)}]
    )


def _usual_controls(conditions: Sequence[Condition]) -> list[Condition]:
    guesses = [
        [one for one in conditions if any(re.fullmatch(usual, word) for word in _words(one.name))]
        for usual in _USUAL_NAMES
    ]
    guesses.append([one for one in conditions if not one.perturbed])
    return next((found for found in guesses if 0 < len(found) < len(conditions)), [])


def _nearest(condition: Condition, controls: Sequence[Condition]) -> Condition | None:
    """The one control whose name and perturbations differ least from the condition's."""
    distances = [
        (
            control.perturbed != condition.perturbed,
            -len({*_words(control.name)} & {*_words(condition.name)}),
        )
        for control in controls
    ]
    nearest = [one for one, far in zip(controls, distances, strict=True) if far == min(distances)]
    return nearest[0] if len(nearest) == 1 else None
