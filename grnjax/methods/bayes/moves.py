"""Proposals for a target's setting: its decay rate, noise, ridge and carry."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Float32, Int

DECAY, NOISE, RIDGE, CARRY = range(4)
MOVING = np.array([0.6, 0.6, 1, 0.3])
"""The chance that each axis is offered another place. The ridge has a step of its own."""


class Moves(NamedTuple):
    """From each place on each axis to each other.

    Attributes:
        running: the cumulative chances of the proposal.
        ratios: the log of the Metropolis-Hastings ratio, without the likelihood.
    """

    running: Float[np.ndarray, "axis place place"]
    ratios: Float[np.ndarray, "axis place place"]

    @classmethod
    def of(cls, amounts: Sequence[Float[np.ndarray, " place"]]) -> "Moves":
        """To a neighbour, or to any other noise, and more often to one with a larger share."""
        places = np.arange(max(map(len, amounts)))
        shares = np.zeros((len(amounts), len(places)))
        for row, axis in zip(shares, amounts, strict=True):
            row[: len(axis)] = axis
        apart = np.abs(places[:, None] - places)
        reach = np.where(np.arange(len(amounts)) == NOISE, len(places), 1)[:, None, None]
        chances = ((apart > 0) & (apart <= reach)) * np.sqrt(shares)[:, None]
        chances *= MOVING[:, None, None] / (chances.sum(2, keepdims=True) + 1e-300)
        chances += (apart == 0) * (1 - chances.sum(2, keepdims=True))
        flows, running = np.log((shares[..., None] * chances).clip(1e-300)), chances.cumsum(2)
        return cls(running / running[..., -1:], flows.mT - flows)

    def propose(
        self, now: Int[np.ndarray, "*target axis"], rng: np.random.Generator
    ) -> tuple[Int[np.ndarray, "*target axis"], Float32[np.ndarray, "*target 2"]]:
        """`Chance.other` and `Chance.hurdles`."""
        axes = np.arange(now.shape[-1])
        other = (self.running[axes, now] <= rng.random((*now.shape, 1))).sum(-1, dtype=np.int32)
        ratios = self.ratios[axes, now, other] @ np.array([axes != RIDGE, axes == RIDGE], float).T
        return other, (-rng.standard_exponential(ratios.shape) - ratios).astype(np.float32)
