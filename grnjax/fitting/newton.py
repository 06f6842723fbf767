"""The normal equations of many small regressions, each with an effect for each series.

An effect meets no other effect, so all are eliminated first, and the cost is linear in the series.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

Slots = Float[np.ndarray, "block slot"]
Effects = Float[np.ndarray, "series gene"]


class Curvature(NamedTuple):
    """The equations that are left for the parameters of each block of genes.

    Attributes:
        lean: how far each effect gives way to a change of each parameter.
        alone: each effect's step if no parameter changes.
        firmness: each effect's precision, likewise.
        block: that of each gene.
    """

    gram: Float[np.ndarray, "block slot slot"]
    pull: Slots
    lean: Float[np.ndarray, "gene slot series"]
    alone: Effects
    firmness: Effects
    block: Int[np.ndarray, " gene"]

    @classmethod
    def of(
        cls,
        jacobian: Float[np.ndarray, "slot row gene"],
        errors: Float[np.ndarray, "row gene"],
        basis: Float[np.ndarray, "point series gene"],
        effect: Effects,
        precision: Effects,
        block: Int[np.ndarray, " gene"],
    ) -> "Curvature":
        """`basis` is the Jacobian of the effects, whose prior is centred on 0 with `precision`."""
        timed = basis[..., 0].size
        cross = np.einsum("kpsg,psg->gks", jacobian[:, :timed].reshape(-1, *basis.shape), basis)
        firmness = (basis**2).sum(0) + precision
        push = (basis * errors[:timed].reshape(basis.shape)).sum(0) - precision * effect
        lean, by_gene = cross / firmness.T[:, None], jacobian.transpose(2, 0, 1).copy()
        gram = by_gene @ by_gene.swapaxes(1, 2) - lean @ cross.swapaxes(1, 2)
        pull = (by_gene @ errors.T[..., None] - lean @ push.T[..., None])[..., 0]
        if not block.any():
            gram, pull = gram.sum(0, keepdims=True), pull.sum(0, keepdims=True)
        return cls(gram, pull, lean, push / firmness, firmness, block)

    def with_prior(self, precision: Slots, free: Bool[np.ndarray, "block slot"]) -> "Curvature":
        """A slot that is not `free` is cut off from the others and from the data."""
        gram = self.gram * free[:, None] * free[..., None]
        # Rounding must not make the equations singular where the data outweigh the prior.
        diagonal = precision + 1e-12 * np.einsum("bkk->bk", gram)
        lean = self.lean * free[self.block, :, None]
        return self._replace(gram=gram + np.eye(free.shape[1]) * diagonal[:, None], lean=lean)

    def scale(self) -> Float[np.ndarray, " block"]:
        return np.einsum("bkk->bk", self.gram).mean(1)

    def step(self, pull: Slots, damping: Float[np.ndarray, " block"]) -> tuple[Slots, Effects]:
        """The damped changes of the parameters, and those of the effects that go with them."""
        damped = self.gram + np.eye(pull.shape[1]) * damping[:, None, None]
        change = np.linalg.solve(damped, pull[..., None])[..., 0]
        return change, self.alone - np.einsum("gks,gk->sg", self.lean, change[self.block])

    def variances(self) -> tuple[Slots, Effects]:
        """The posterior variances of the parameters, and of the effects."""
        inverse = np.linalg.inv(self.gram)
        shared = np.einsum("gks,gks->sg", self.lean, inverse[self.block] @ self.lean)
        return np.einsum("bkk->bk", inverse), 1 / self.firmness + shared
