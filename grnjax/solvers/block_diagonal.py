"""Matrices whose cost grows with their size, and not with its square."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from jaxtyping import Float, Int


@dataclass(frozen=True, eq=False)
class BlockDiagonal:
    """Square blocks along the diagonal, less `lowered @ lowered.T` if that is given."""

    blocks: list[Float[np.ndarray, "size size"]]
    lowered: Float[np.ndarray, "row rank"] | None = None

    @classmethod
    def inverse(
        cls, blocks: list[Float[np.ndarray, "size size"]], raised: Float[np.ndarray, "row rank"]
    ) -> tuple["BlockDiagonal", float]:
        """The inverse of `blocks + raised @ raised.T` by Woodbury's identity, and half the log
        determinant of that sum."""
        inverse = cls([np.linalg.inv(block) for block in blocks])
        solved = inverse @ raised
        factor = np.linalg.cholesky(np.eye(raised.shape[1]) + raised.T @ solved)
        volume = sum(np.linalg.slogdet(block)[1] for block in blocks) / 2
        lowered = solved @ np.linalg.inv(factor).T
        return cls(inverse.blocks, lowered), float(volume + np.log(np.diag(factor)).sum())

    @cached_property
    def starts(self) -> Int[np.ndarray, " block+1"]:
        return np.cumsum([0, *map(len, self.blocks)])

    @property
    def T(self) -> "BlockDiagonal":
        return BlockDiagonal([block.T for block in self.blocks], self.lowered)

    def __matmul__(self, columns: Float[np.ndarray, "row ..."]) -> Float[np.ndarray, "row ..."]:
        """The product, in the precision and memory order of `columns`."""
        product = np.empty_like(columns)
        for block, start, end in zip(self.blocks, self.starts, self.starts[1:], strict=False):
            # Subnormal numbers would slow every product.
            block = (block * (np.abs(block) > 1e-20)).astype(columns.dtype)
            np.matmul(block, columns[start:end], out=product[start:end])
        if self.lowered is not None:
            lowered = self.lowered.astype(columns.dtype)
            product -= np.matmul(lowered, lowered.T @ columns, out=np.empty_like(columns))
        return product

    def between(self, sides: "BlockDiagonal") -> "BlockDiagonal":
        """`sides.T @ self @ sides`, for `sides` that has the same blocks and nothing else."""
        pairs = zip(sides.blocks, self.blocks, strict=True)
        lowered = None if self.lowered is None else sides.T @ self.lowered
        return BlockDiagonal([side.T @ block @ side for side, block in pairs], lowered)

    def __getitem__(self, index: tuple[Int[np.ndarray, "..."], ...]) -> Float[np.ndarray, "..."]:
        """The entries at arrays of rows and columns, which broadcast."""
        rows, columns = index
        block, other = (np.searchsorted(self.starts, places, "right") - 1 for places in index)
        sizes, start = np.diff(self.starts), self.starts[block]
        place = (np.cumsum(sizes**2) - sizes**2)[block] + (rows - start) * sizes[block] - start
        flat = np.concatenate([block.ravel() for block in self.blocks])
        entries = flat.take(place + columns, mode="clip") * (block == other)
        if self.lowered is not None:
            entries -= np.einsum("...r,...r->...", self.lowered[rows], self.lowered[columns])
        return entries
