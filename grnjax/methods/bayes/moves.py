"""Proposals for a target's setting: its decay rate, noise, ridge and carry."""

from collections.abc import Sequence
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Float32, Int

DECAY, NOISE, RIDGE, CARRY = range(4)
MOVING = np.array([0.6, 0.6, 1, 0.3])
"""The chance that each axis is offered another place. The ridge has a step of its own."""


class Moves(NamedTuple):
    """From each place on each axis to each other.

    Attributes:
        values: the proposal's cumulative chances, and the log of its Metropolis-Hastings ratio
            without the likelihood.
    """

    values: Float32[Array, "2 axis place place"]

    @classmethod
    def of(cls, amounts: Sequence[Float[np.ndarray, " place"]]) -> "Moves":
        """More often to a place with a larger share, and to a near one where they are ordered."""
        places = np.arange(max(map(len, amounts)))
        shares = np.zeros((len(amounts), len(places)))
        for row, axis in zip(shares, amounts, strict=True):
            row[: len(axis)] = axis
        apart = np.abs(places[:, None] - places)
        liking = np.where(np.arange(len(amounts))[:, None, None] == NOISE, 1, 0.3**apart)
        chances = (apart > 0) * liking * np.sqrt(shares)[:, None]
        chances *= MOVING[:, None, None] / (chances.sum(2, keepdims=True) + 1e-300)
        chances += (apart == 0) * (1 - chances.sum(2, keepdims=True))
        flows, running = np.log((shares[..., None] * chances).clip(1e-300)), chances.cumsum(2)
        return cls._make([np.array([running / running[..., -1:], flows.mT - flows], np.float32)])

    def propose(
        self, now: Int[Array, "target axis"], uniform: Float32[Array, "target 6"]
    ) -> tuple[Int[Array, "target axis"], Float32[Array, "2 target"]]:
        """Another setting, and the log likelihood to gain: for all but its ridge, and for that."""
        (running, ratios), axes = jnp.asarray(self.values), np.arange(now.shape[1])
        other = (running[axes, now] < uniform[:, :4, None]).sum(2, dtype=jnp.int32)
        ratios = ratios[axes, now, other]
        both = jnp.stack([jnp.where(axes == RIDGE, 0, ratios).sum(1), ratios[:, RIDGE]])
        return other, jnp.log(uniform[:, 4:].T) - both
