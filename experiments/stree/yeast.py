"""Yeast fermentation: 10 series of 20 points, with 17 of the 23 leaves given."""

import argparse

import grnjax as gj
from experiments.common import show
from experiments.stree.common import CASCADE, trial
from grnjax.synthetic.s_systems import YEAST_FACTORS

ATP = (
    *(("X5", f"X{gene}", "production") for gene in range(2, 6)),
    *(("X5", f"X{gene}", "degradation") for gene in range(1, 5)),
)
REQUIRED = (*CASCADE, *ATP)
FACTORS = tuple(
    (f"X{gene + 1}", term, factor)
    for gene, pair in enumerate(YEAST_FACTORS)
    for term, factor in zip(("production", "degradation"), pair, strict=True)
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1)
    parser.add_argument("--generations", type=int, default=20, help="the paper's are 10,000")
    parser.add_argument(
        "--method", choices=["defaults", "unaided", "published"], default="defaults"
    )
    options = parser.parse_args()
    known = {"required": REQUIRED, "factors": FACTORS}
    ranges = {"max_extra": 6, "max_order": 1.0, "max_rate": 3.0, "substeps": 4}
    method = {
        "defaults": gj.STree(**known),
        "unaided": gj.STree(),
        "published": gj.STree.published(
            **known, **ranges, generations=options.generations, polish=5
        ),
    }[options.method]
    rows = [
        trial(gj.synthetic.s_system_benchmark("yeast", series=10, seed=seed), method, seed)
        for seed in range(options.runs)
    ]
    show(f"Yeast fermentation: {options.method}", rows)
    print("\nPublished: the structure is recovered, with orders below 0.01, in 79 hours.")


if __name__ == "__main__":
    main()
