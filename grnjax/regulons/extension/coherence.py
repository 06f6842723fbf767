"""Whether known targets resemble each other more than random genes do."""

import numpy as np
from jaxtyping import Int

from grnjax.regulons.extension.known import Known
from grnjax.regulons.extension.profiles import Profiles

SHUFFLES = 300


def coherent(profiles: Profiles, known: Known, pool: Int[np.ndarray, " gene"]) -> bool:
    """True if the regulons beat every shuffle of the genes in `pool`, which holds the listed."""
    links, rng = known.links[:, pool], np.random.default_rng(0)
    sizes, courses = links.sum(1), profiles.softened[pool]
    courses = courses - courses.mean(0)

    def agreement(courses: np.ndarray) -> float:
        return float((np.square(links @ courses).sum(1) / sizes).sum())

    found = agreement(courses)
    return all(found > agreement(rng.permutation(courses)) for _ in range(SHUFFLES))
