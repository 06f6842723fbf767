"""Exported SBML against libSBML's checks and libRoadRunner's trajectories, and read back."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import libsbml
import numpy as np
import roadrunner

import grnjax as gj
from experiments.common import show
from grnjax.models.polynomial import Polynomial
from grnjax.models.units import Units

GENES, REPEATS = 10, 5
TIMES = np.linspace(0, 300, 31)


def random_models(rng):
    """One of each model on a sparse random network, with levels from 0.01 to 10,000."""
    weight = rng.normal(0, 1, (GENES, GENES)) * (rng.random((GENES, GENES)) < 0.25)
    rate, decay = rng.uniform(0.5, 2, (2, GENES))
    identity = np.eye(GENES)
    units = Units(scale=10 ** rng.uniform(-2, 4, GENES), time=30)
    shifted = replace(units, offset=rng.normal(0, units.scale))
    stable = 0.3 * weight - 2 * identity
    terms = rng.integers(GENES, size=(5, 3))
    return {
        "Vohradsky": gj.Vohradsky(4 * weight, 0.0, rate, decay, units=units),
        "SSystem": gj.SSystem(rate, 0.2 * weight, decay, identity, units=units),
        "Hill": gj.Hill(np.exp(2 * weight), 0.8, 2.5, rate, decay, units=units),
        "Hill with proteins": gj.Hill(
            np.exp(2 * weight), 0.8, 2.5, rate, decay, decay, units=units
        ),
        "Linear": gj.Linear(stable, rate, units=shifted),
        "Polynomial": Polynomial(stable, rate, terms, -0.2, units=shifted),
    }


def check(model, start, path):
    """libSBML's errors and warnings, and the largest differences as a share of a gene's peak."""
    gj.export(model, path, start=start)
    document = libsbml.readSBMLFromFile(str(path))
    document.checkConsistency()
    runner = roadrunner.RoadRunner(str(path))
    runner.integrator.relative_tolerance, runner.integrator.absolute_tolerance = 1e-10, 1e-12
    theirs = np.array(runner.simulate(times=list(TIMES), selections=list(model.genes)))
    ours = gj.simulate(model, start, TIMES).to_numpy()
    again = gj.simulate(path, times=TIMES).to_numpy()
    return document.getNumErrors(), *(
        (abs(x - ours) / abs(ours).max(0)).max() for x in (theirs, again)
    )


def main():
    rng, results = np.random.default_rng(0), {}
    with TemporaryDirectory() as folder:
        # One set of models, so that each compiles once.
        for name, model in random_models(rng).items():
            starts = model.units.to_user(rng.uniform(0.1, 2, (REPEATS, GENES)))
            results[name] = np.array([check(model, s, Path(folder) / "model.xml") for s in starts])
    rows = [
        {
            "model": name,
            "errors and warnings": int(x[:, 0].sum()),
            "largest difference": x[:, 1].max(),
            "read back": x[:, 2].max(),
        }
        for name, x in results.items()
    ]
    show(f"{GENES} genes, from {REPEATS} starts each", rows)


if __name__ == "__main__":
    main()
