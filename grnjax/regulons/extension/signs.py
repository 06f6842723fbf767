"""Signs for edges that rest on association."""

import numpy as np
from jaxtyping import Bool, Int
from scipy import sparse

from grnjax.regulons.extension.profiles import Profiles

LEAST_AGREEMENT = 0.6
"""The lead of one sign over the other, as a share of the votes."""
LEAST_CORRELATION, LEAST_Z = 0.7, 3
BLOCK = 2000


def voted_signs(
    profiles: Profiles,
    voters: sparse.csr_array,
    wanted: Bool[np.ndarray, "regulator target"],
    genes: Int[np.ndarray, " target"],
) -> Int[np.ndarray, "regulator target"]:
    """A gene takes the sign of targets that it moves with, and the other of those it opposes.

    `voters` holds each regulator's signs on the profiled genes, among which `genes` places the
    targets. A regulator without a signed target gives no sign, since moving together has none.
    """
    signs, courses = np.zeros(wanted.shape, np.int8), profiles.measured
    for row in np.flatnonzero(wanted.any(1) & (np.diff(voters.indptr) > 0)):
        own = slice(*voters.indptr[row : row + 2])
        targets = np.flatnonzero(wanted[row] & (genes >= 0))
        for block in np.split(targets, range(BLOCK, len(targets), BLOCK)):
            votes = (courses[genes[block]] @ courses[voters.indices[own]].T) ** 3 * voters.data[own]
            # One more voter abstains, so that faint likeness decides nothing.
            lead = votes.sum(1) / (np.abs(votes).sum(1) + 0.1)
            signs[row, block] = np.sign(lead) * (np.abs(lead) >= LEAST_AGREEMENT)
    return signs


def mrna_signs(
    profiles: Profiles, regulators: Int[np.ndarray, " pair"], targets: Int[np.ndarray, " pair"]
) -> Int[np.ndarray, " pair"]:
    """The sign of a strong correlation between the genes of each pair. -1 stands for no gene."""
    courses, signs = profiles.measured, np.zeros(len(targets), np.int8)
    least = max(LEAST_CORRELATION, np.tanh(LEAST_Z / np.sqrt(max(courses.shape[1] - 2, 1))))
    for start in range(0, len(targets), BLOCK):
        block = slice(start, start + BLOCK)
        correlation = (courses[regulators[block]] * courses[targets[block]]).sum(1)
        signs[block] = np.sign(correlation) * (np.abs(correlation) >= least)
    return signs * (regulators >= 0) * (targets >= 0)
