"""The regulators behind one condition's changes."""

from typing import NamedTuple

from grnjax.regulons.activity import Course, Targets, other_activities
from grnjax.regulons.background import Background
from grnjax.regulons.changes import Changes
from grnjax.regulons.kinetics import Kinetics
from grnjax.regulons.scores import Scores
from grnjax.regulons.selection import Driver, select
from grnjax.regulons.target_sets import Regulons


class Regulators(NamedTuple):
    """`courses` has a row for each regulator of `regulons`."""

    changes: Changes
    regulons: Regulons
    drivers: list[Driver]
    courses: Course

    @classmethod
    def of(cls, changes: Changes, regulons: Regulons) -> "Regulators":
        regulons = regulons.among(changes.genes, changes.usable)
        scores, kinetics = Scores.of(changes, regulons), Kinetics.of(changes.comparison)
        drivers, background = select(scores, regulons), Background.of(changes, scores)
        leads = [driver.lead.regulator for driver in drivers]
        courses = other_activities(regulons, leads, scores, background, kinetics)
        # One that resembles several drivers is fitted in the place of the strongest.
        members = {m.regulator: m for one in drivers[::-1] for m in (one.lead, *one.look_alikes)}
        for row, member in members.items():
            fitted = Targets(member, scores, background, kinetics).fit()
            courses.activity[row], courses.error[row] = fitted
        return cls(changes, regulons, drivers, courses)
