"""What is to be trained, and the setups that follow from it."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple, get_args

import numpy as np
from jaxtyping import Bool, Int

from grnjax.data.expression import Expression
from grnjax.errors import require, unknown_name
from grnjax.fitting.constraints import name_of, names_of, with_knowledge, with_signs
from grnjax.fitting.courses import Courses, arrange, held_out, in_model_units, mean_where
from grnjax.fitting.families import Kind, Wiring, first_guess
from grnjax.fitting.prior import Prior
from grnjax.fitting.resting import released, with_rest
from grnjax.fitting.scaling import in_user_units, working_units
from grnjax.fitting.settings import Settings
from grnjax.fitting.setup import Setup
from grnjax.models.base import AbstractModel
from grnjax.models.units import Units

BLIND = -1
"""The member that is trained without the held-out rows, to measure its error on them."""
# Guided runs cannot learn how many time steps a protein lasts, so a long life has a trial of its
# own: this share of a series, if that is so many steps or more.
_LONG_LIFE, _FEWEST_STEPS = 0.5, 9


class Plan(NamedTuple):
    """What a fit is asked for.

    Attributes:
        candidates: built-in kinds, simplest first, or one model whose own parameters are the
            first guess.
        genes: those of the data that the model describes. `stimuli` likewise.
        inputs: the genes that follow their measurements.
        wirings: the edges of the fit, then of each member of an ensemble.
    """

    candidates: tuple[Kind | AbstractModel, ...]
    genes: tuple[str, ...]
    stimuli: tuple[str, ...]
    inputs: tuple[str, ...]
    wirings: tuple[Wiring | None, ...]


class Setups(NamedTuple):
    """For each candidate: a setup for the fit, for each member of its ensemble, and for `BLIND`.

    Attributes:
        rows: the row of the courses that each sample lies in.
        resting: so many candidates are held at rest. They are followed by the same, released.
    """

    setups: list[list[Setup]]
    units: Units
    held: Bool[np.ndarray, " row"]
    rows: Int[np.ndarray, " sample"]
    resting: int = 0

    @classmethod
    def of(cls, plan: Plan, settings: Settings, data: Expression, seed: int) -> "Setups":
        first = plan.candidates[0]
        own = isinstance(first, AbstractModel)
        if not own and first not in get_args(Kind):
            raise unknown_name("model", str(first), get_args(Kind))
        units = first.units if own else working_units(data.select(plan.genes), first)
        data = in_model_units(data, plan.genes, plan.stimuli, units)
        courses, rows = arrange(data, units, plan.inputs, settings.loss == "relative")
        courses = courses if own else with_rest(courses)
        held = held_out(courses, settings.holdout, seed)
        if own:
            alike = [_own(first, courses, settings)] * (len(plan.wirings) + 1)
            return cls([alike], units, held, rows)
        setups = list(_built_in(plan, settings, courses, units, held))
        free = _built_in(plan, settings, released(courses), units, held) if courses.rests else ()
        return cls([*setups, *free], units, held, rows, len(setups) * bool(courses.rests))


def _own(model: AbstractModel, courses: Courses, settings: Settings) -> Setup:
    prior = Prior.vague(model)
    require(
        prior.spread.any(),
        "The model has no parameters to fit. Hold them as float arrays, such as "
        "jnp.array(1.0): a Python number counts as a constant.",
    )
    prior = with_knowledge(prior, model, lambda model: model, *settings.knowledge)
    return Setup.of(courses, model, prior, settings.loss)


def _built_in(
    plan: Plan, settings: Settings, courses: Courses, units: Units, held: Bool[np.ndarray, " row"]
) -> Iterator[list[Setup]]:
    wirings = [wiring for wiring in plan.wirings if wiring]
    counts = [_rounded_up(np.count_nonzero(wiring.prior_scale)) for wiring in wirings]
    unseen = courses._replace(counts=courses.counts * ~held[:, None])
    named = {name_of(key) for pairs in settings.knowledge for key in pairs}
    pace = _pace(unseen)

    def setup(
        kind: Kind, lag: float, wiring: Wiring, edges: int, seen: Courses, drawn: bool = False
    ) -> Setup:
        model, prior = first_guess(kind, wiring, seen, edges, pace, lag)
        prior.pool[(prior.owner >= 0) & courses.follows()[prior.owner]] = 0
        if wiring.known_signs is not None:
            prior = with_signs(prior, model, wiring.known_signs)
        require(
            kind != "s-system" or not named & {"alpha", "beta"},
            "The units of alpha and beta depend on the orders. To bound them or give them a prior, "
            "fit a gj.SSystem of your own.",
        )
        mask, names = getattr(model, "mask", None), (plan.genes, plan.stimuli)
        as_returned = partial(in_user_units, mask=mask, units=units, names=names)
        knowledge = with_knowledge(prior, model, as_returned, *settings.knowledge, drawn)
        scales = wiring.prior_scale[: len(plan.genes)]
        unsure = bool(((scales > 0) & (scales < 1)).any())
        return Setup.of(courses, model, knowledge, settings.loss)._replace(unsure=unsure)

    kinds: list[Any] = [kind for kind in plan.candidates if isinstance(kind, str)]
    if named:
        guesses = (first_guess(kind, wirings[0], courses, counts[0], pace)[0] for kind in kinds)
        suit = [k for k, guess in zip(kinds, guesses, strict=True) if named <= {*names_of(guess)}]
        # Only a decay means the same in every kind.
        kinds = (suit or kinds)[: None if named == {"decay"} else 1]
    # Edges that a method found, and gave effects to, are those that act soon.
    given = wirings[0].effects is None or wirings[0].known_signs is not None
    life = _LONG_LIFE * (len(courses.times) - 1)
    lags = (1.0, life) if given and life >= _FEWEST_STEPS else (1.0,)
    for kind in kinds:
        for lag in lags if kind == "hill-protein" else lags[:1]:
            members = [setup(kind, lag, one, max(counts), courses, True) for one in wirings[1:]]
            # The wiring's effects were estimated from the held-out rows too.
            blind = setup(kind, lag, wirings[0]._replace(effects=None), counts[0], unseen)
            yield [setup(kind, lag, wirings[0], counts[0], courses), *members, blind]


def _rounded_up(edges: Any) -> int:
    """To one of a few lengths, so that similar networks share their compiled code."""
    return int(1.25 ** np.ceil(np.log(max(edges, 100)) / np.log(1.25))) + 1


def _pace(courses: Courses) -> float:
    """A first guess at the decay rate: how fast the genes move, for how far they move."""
    known, levels = (
        courses.by_series(courses.counts) > 0,
        courses.without_gaps(courses.counts.sum(1) > 0),
    )
    levels, spans = courses.by_series(levels), np.diff(courses.times, axis=0)[..., None]
    slopes = np.diff(levels, axis=0) / np.where(spans > 0, spans, np.inf)
    rows = (part.reshape(-1, len(courses.size)) for part in (slopes**2, known[1:]))
    ratios = np.sqrt(mean_where(*rows)) / np.maximum(courses.spread(), 1e-9)
    ratios = ratios[(ratios > 0) & ~courses.follows()]
    return float(np.clip(np.median(ratios) if len(ratios) else 0.5, 0.01, 1))
