"""What a sweep is given: the causes that targets hold, their odds, and random numbers."""

from typing import NamedTuple

from jaxtyping import Array, Float, Float32, Int

from grnjax.methods.bayes.moves import Moves


class ActiveSet(NamedTuple):
    """The causes with a weight, one in each slot of each target. An empty slot holds -1.

    Attributes:
        setting: the target's place among the decay rates, noises, ridges and carries.
    """

    cause: Int[Array, "... slot"]
    kind: Int[Array, "... slot"]
    setting: Int[Array, "... 4"]


class Block(NamedTuple):
    """Some targets, with the class of each pair and how its sign leans, in hundredths."""

    targets: Int[Array, " target"]
    classes: Int[Array, "target cause"]
    lean: Int[Array, "target cause"]


class Odds(NamedTuple):
    """All that a block needs to know of the other targets.

    Attributes:
        edge: the prior odds that a cause regulates a target, by the pair's class.
        rival: the odds that it explains the target without regulating it.
        kinds: the chance of each kind for an edge and for a rival, over that of being offered.
        habit: how a cause's signs lean where the pair says nothing.
        power: what the likelihood is raised to.
    """

    edge: Float32[Array, "class cause"]
    rival: Float32[Array, " cause"]
    kinds: Float32[Array, "2 cause kind"]
    habit: Float32[Array, " cause"]
    power: Float[Array, ""]
    moves: Moves


class Chance(NamedTuple):
    """A sweep's random numbers: the kinds on offer, and uniform variates."""

    offers: Int[Array, "copy cause"]
    settings: Float32[Array, "tries target 6"]
    slots: Float32[Array, "slot 3 target"]
