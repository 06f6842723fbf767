"""What is believed about a model's parameters before it is trained."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Bool, Int

from grnjax.fitting.entries import Vector, flattened, parameters
from grnjax.models.base import AbstractModel
from grnjax.models.hill import Hill
from grnjax.models.linear import Linear
from grnjax.models.reactions import ReactionModel
from grnjax.models.s_system import SSystem
from grnjax.models.vohradsky import Vohradsky

# Parameters whose prior is centred on their own mean over the genes.
_POOLED = ("log_decay", "log_protein_decay", "log_beta")
# A rate is believed in relation to its decay, as their ratio is a level that the data show.
_LEADERS = {"log_max_rate": "log_decay", "log_rate": "log_decay"}
_MASKS = {"free_weight": "mask", "free_g": "g_mask", "free_h": "h_mask"}


def built_in(model: AbstractModel) -> bool:
    """Whether it is known which gene's equation each parameter is in."""
    return type(model) in (Hill, Linear, SSystem, Vohradsky)


class Prior(NamedTuple):
    """Independent normal distributions, cut off at `lower` and `upper`.

    Attributes:
        spread: an entry with none is not trained.
        owner: the gene whose equation each entry is in, or a negative number.
        pool: entries with the same positive number share a centre, which is learnt.
        leader: an entry that this one moves with, or -1. Only their difference has the `spread`.
        doubtful: the entry is more likely than not to lie exactly at its centre.
    """

    centre: Vector
    spread: Vector
    owner: Int[np.ndarray, " entry"]
    pool: Int[np.ndarray, " entry"]
    leader: Int[np.ndarray, " entry"]
    doubtful: Bool[np.ndarray, " entry"]
    lower: Vector
    upper: Vector

    @classmethod
    def plain(cls, centre: Vector, spread: Any, owner: Any = -1) -> "Prior":
        fields = centre, 1.0 * spread, owner, 0, -1, False, -np.inf, np.inf
        return cls(*(np.full(len(centre), field) for field in fields))

    @classmethod
    def about(cls, model: AbstractModel, spreads: Mapping[str, Any]) -> "Prior":
        """For a first guess of a built-in kind, with the spread of each of its arrays."""
        prior, arrays = cls.plain(flattened(model), 0), parameters(model)
        for name, (_, places, regulator, gene) in arrays.items():
            prior.spread[places] = spreads[name]
            # A protein acts on its gene's targets, not in that gene's own equation.
            prior.owner[places] = -1 if name == "log_protein_decay" else gene
            prior.doubtful[places] = regulator >= len(model.genes)
            if name in _POOLED:
                prior.pool[places] = _POOLED.index(name) + 1
            if name in _LEADERS and _LEADERS[name] in arrays:
                prior.leader[places] = arrays[_LEADERS[name]].places
        return prior

    @classmethod
    def vague(cls, model: AbstractModel) -> "Prior":
        """For a user's model: each entry may move by a few times its array's typical size."""
        if isinstance(model, ReactionModel):  # its constants keep their signs, and a 0 stays
            centre = flattened(model)
            lower = np.where(centre > 0, 1e-6 * centre, -np.inf)
            upper = np.where(centre < 0, 1e-6 * centre, np.inf)
            return cls.plain(centre, 3 * abs(centre))._replace(lower=lower, upper=upper)
        spreads = {}
        for name, (values, *_) in parameters(model).items():
            spread = 3 * np.maximum(abs(values), np.sqrt(np.mean(values**2)) or 1.0)
            # The size of a logarithm says nothing of how far it may move.
            if name.rpartition(".")[2].startswith("log_"):
                spread = 3.0
            elif name in _MASKS and isinstance(model, Linear | SSystem | Vohradsky):
                allowed = np.asarray(getattr(model, _MASKS[name])) if values.ndim == 2 else 1
                spread = np.maximum(spread, 1) * allowed
            spreads[name] = spread
        informed = cls.about(model, spreads)
        return cls.plain(informed.centre, informed.spread, informed.owner)

    def joined(self, other: "Prior") -> "Prior":
        """With further entries, which have no leaders."""
        return Prior(*map(np.concatenate, zip(self, other, strict=True)))

    def led(self, vector: Any) -> Any:
        """For each entry, the value of its leader, or 0."""
        return vector[..., self.leader] * (self.leader >= 0)

    def moved(self, vector: Vector, move: Vector) -> Vector:
        """The vector after a move that its followers share, within the bounds."""
        return np.clip(vector + move + self.led(move), self.lower, self.upper)

    def bounded(self, vector: Vector) -> Vector:
        return self.moved(vector, np.clip(vector, self.lower, self.upper) - vector)

    def blocked(self, vector: Vector, places: Any, pull: Any) -> Bool[np.ndarray, "..."]:
        """Whether the entries at `places` lie on a bound that the `pull` on them would cross."""
        at = vector[places]
        return np.where(pull > 0, at >= self.upper[places], at <= self.lower[places])

    def standardised(self, vector: Any, centre: Vector) -> Any:
        """Each entry's distance from the centre, in standard deviations; 0 if it is not trained."""
        offset, free = vector - centre, self.spread > 0
        return (offset - self.led(offset)) * free / (self.spread + ~free)

    def recentred(self, vector: Vector, centre: Vector) -> Vector:
        """The centre, with each pool moved to its own mean."""
        shift = np.zeros_like(centre)
        for pool in np.unique(self.pool[self.pool > 0]):
            members = self.pool == pool
            first = self.centre[members].mean()
            mean = (vector[members].sum() + first / 2) / (members.sum() + 1 / 2)
            shift[members] = mean - centre[members].mean()
        return centre + shift + self.led(shift)
