"""The paper's noise-free systems, each from one series of 101 points."""

import numpy as np

import grnjax as gj
from experiments.common import show

SYSTEMS = {
    "four": {},
    "five": {"starts": [0.1, 0.7, 0.7, 0.16, 0.18], "times": np.linspace(0, 1, 101)},
    "six": {},
}
PUBLISHED = {"four": "4 of 4", "five": "2 of 5", "six": "6 of 6"}
METHODS = {"published()": gj.SPEM.published(), "defaults": gj.SPEM()}


def parameters(model):
    return np.vstack([model.alpha, model.beta, model.g, model.h])


def compare(found, true):
    """How many genes have exactly the right structure, and the worst error of a parameter."""
    right = ((found != 0) == (true != 0)).all(0)
    return {
        "genes right": f"{right.sum()} of {len(right)}",
        "worst error": np.abs(found - true).max(),
    }


def main():
    rows = []
    for exact in (True, False):
        for system, sampling in SYSTEMS.items():
            benchmark = gj.synthetic.s_system_benchmark(system, exact_slopes=exact, **sampling)
            for name, method in METHODS.items():
                model = gj.infer(benchmark.data, method, progress="off").model
                rows.append(
                    {
                        "slopes": "exact" if exact else "estimated",
                        "system": system,
                        "method": name,
                        **compare(parameters(model), parameters(benchmark.model)),
                        "paper": PUBLISHED[system] if exact else "",
                    }
                )
    show("Noise-free systems", rows)


if __name__ == "__main__":
    main()
