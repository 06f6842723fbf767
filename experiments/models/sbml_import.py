"""Imported BioModels against libRoadRunner, from each file's own start."""

import numpy as np
import roadrunner

import grnjax as gj
from experiments.common import data_folder, show, timed


def difference(path, course):
    """The largest, as a share of each species' peak."""
    runner = roadrunner.RoadRunner(str(path))
    runner.integrator.relative_tolerance, runner.integrator.absolute_tolerance = 1e-12, 1e-14
    runner.integrator.maximum_num_steps = 10**6
    theirs = np.array(runner.simulate(times=list(course.index), selections=list(course)))
    return (abs(course.to_numpy() - theirs).max(0) / (abs(theirs).max(0) + 1e-300)).max()


def row(path):
    course, seconds = timed(lambda: gj.simulate(path))
    model = gj.load(path)
    return {
        "file": path.stem,
        "species": course.shape[1],
        "default duration": model.duration,
        "difference": difference(path, course),
        "over ten times as long": difference(path, gj.simulate(model, times=10 * model.duration)),
        "seconds, with compiling": seconds,
    }


if __name__ == "__main__":
    show("Against libRoadRunner", [*map(row, sorted((data_folder() / "sbml").glob("*.xml")))])
