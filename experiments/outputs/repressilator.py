"""Do libRoadRunner's time courses of the repressilator give back its three repressions?

Name methods as arguments; the default is bayes.
"""

import sys

import numpy as np
import roadrunner

import grnjax as gj
from experiments.common import data_folder, show

MRNAS, PROTEINS = ("X", "Y", "Z"), ("PX", "PY", "PZ")
TIMES = np.arange(0.0, 301, 5)


def repressilator(path, species, series, noise, seed=0):
    """The first series is the model's own. The others start from random levels."""
    rng = np.random.default_rng(seed)
    runner = roadrunner.RoadRunner(str(path))
    courses = []
    for number in range(series):
        runner.reset()
        if number:
            for name in (*MRNAS, *PROTEINS):
                runner[name] = rng.uniform(0, 50 if name in MRNAS else 1000)
        levels = np.array(runner.simulate(times=list(TIMES), selections=list(species)))
        courses.append((TIMES, levels * rng.lognormal(0, noise, levels.shape)))
    return gj.Expression.from_series(courses, species, time_unit="min")


def repressions(species):
    """With the proteins hidden, each mRNA stands for its protein."""
    return set(zip(species[-3:], ("Y", "Z", "X"), strict=True))


def main(methods):
    path = data_folder() / "sbml" / "BIOMD0000000012.xml"
    rows = []
    for method in methods:
        for species in (MRNAS, (*MRNAS, *PROTEINS)):
            true = repressions(species) | set(zip(MRNAS, species[3:], strict=False))
            for series, noise in ((1, 0), (5, 0), (5, 0.1)):
                called = gj.infer(repressilator(path, species, series, noise), method).called
                pairs = zip(called["regulator"], called["target"], strict=True)
                signs = dict(zip(pairs, called["sign"], strict=True))
                rows.append(
                    {
                        "method": method,
                        "measured": "mRNA" if species == MRNAS else "mRNA and protein",
                        "series": series,
                        "noise": f"{noise:.0%}",
                        "repressions called": sum(
                            signs.get(p) == "-" for p in repressions(species)
                        ),
                        "false edges called": sum(a != b and (a, b) not in true for a, b in signs),
                    }
                )
    show("The repressilator, sampled every 5 minutes for 5 hours", rows)


if __name__ == "__main__":
    main(sys.argv[1:] or ["bayes"])
