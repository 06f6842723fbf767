"""What a method is asked."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypedDict, Unpack

import numpy as np
from jaxtyping import Bool, Float, Int, Shaped

from grnjax.data.expression import Expression
from grnjax.data.known_edges import KnownEdges
from grnjax.data.network import Network, NetworkFields, edge_table
from grnjax.errors import require
from grnjax.solvers.hardware import Hardware


class _Question(TypedDict, total=False):
    prior: KnownEdges | None
    regulator_signs: Mapping[str, int]
    seed: int
    hardware: Hardware


@dataclass(frozen=True, eq=False)
class Problem:
    """The data, and which edges to look for.

    Attributes:
        data: what was measured.
        regulators: the columns of `data` that may regulate, ascending.
        targets: the columns of `data` whose regulators are wanted, ascending.
        prior: edges known or forbidden beforehand.
        regulator_signs: +1 or -1 for a regulator, by name, that only activates or only represses.
        seed: for the method's random numbers.
        hardware: what to shape batches for: `wide` on a GPU, within `memory` bytes.
    """

    data: Expression
    regulators: Int[np.ndarray, " regulator"]
    targets: Int[np.ndarray, " target"]
    prior: KnownEdges | None = None
    regulator_signs: Mapping[str, int] = field(default_factory=dict)
    seed: int = 0
    hardware: Hardware = field(default_factory=Hardware)

    remedy = "choose fewer genes with --top 500, --regulators FILE or --targets FILE"

    @property
    def size(self) -> str:
        return (
            f"{len(self.regulators):,} regulators, {len(self.targets):,} targets and "
            f"{len(self.data.samples):,} samples"
        )

    @classmethod
    def of(cls, data: Expression, **fields: Unpack[_Question]) -> "Problem":
        """The problem in which any gene may regulate any other."""
        everything = np.arange(len(data.genes))
        return cls(data, everything, everything, **fields)

    @cached_property
    def regulator_names(self) -> tuple[str, ...]:
        """The names of `regulators`."""
        return tuple(self.data.genes[column] for column in self.regulators)

    @cached_property
    def target_names(self) -> tuple[str, ...]:
        """The names of `targets`."""
        return tuple(self.data.genes[column] for column in self.targets)

    @cached_property
    def involved(self) -> Int[np.ndarray, " gene"]:
        """The columns that are regulators or targets, ascending."""
        return np.union1d(self.regulators, self.targets)

    @property
    def perturbed(self) -> Bool[np.ndarray, " regulator"]:
        """The regulators that some sample has knocked out, knocked down or overexpressed."""
        if self.data.perturbation is None:
            return np.zeros(len(self.regulators), bool)
        return (self.data.perturbation[:, self.regulators] != 1).any(0)

    @property
    def lists_prior_edges(self) -> bool:
        """Whether the prior does more than forbid."""
        return self.prior is not None and not self.prior.table["forbidden"].to_numpy().all()

    def allowed(self, *, self_edges: bool) -> Bool[np.ndarray, "regulator target"]:
        """The pairs that may be edges, with or without `self_edges`."""
        allowed = (self.regulators[:, None] != self.targets) | self_edges
        if self.prior is not None:
            known = self.prior.locate(self.regulator_names, self.target_names)
            allowed[known["row"], known["column"]] &= ~known["forbidden"].to_numpy()
        return allowed

    def listed(self) -> Bool[np.ndarray, "regulator target"]:
        """The pairs that the prior lists as edges."""
        listed = np.zeros((len(self.regulators), len(self.targets)), bool)
        if self.prior is not None:
            known = self.prior.locate(self.regulator_names, self.target_names)
            listed[known["row"], known["column"]] = ~known["forbidden"].to_numpy()
        return listed

    def without_known_edges(self) -> "Problem":
        """The same problem, with a prior that only forbids."""
        if self.prior is None:
            return self
        return replace(self, prior=KnownEdges(self.prior.table.query("forbidden")))

    def network(
        self,
        scores: Float[np.ndarray, "regulator target"],
        *,
        called: Bool[np.ndarray, "regulator target"] | None = None,
        signs: Float[np.ndarray, "regulator target"] | None = None,
        self_edges: bool = False,
        columns: Mapping[str, Shaped[np.ndarray, "regulator target"]] | None = None,
        **fields: Unpack[NetworkFields],
    ) -> Network:
        """The answer, from matrices with a row per regulator and a column per target.

        Args:
            scores: larger is surer.
            called: the edges that the method stands behind; by default none.
            signs: positive for activation, negative for repression, and 0 if unknown.
            self_edges: whether to list a gene's effect on itself.
            columns: further columns of the edge table, by name.
            fields: those of `Network` that a method gives, such as `model`, `details`, `tables` and
                `warnings`.

        Returns:
            The network, without the forbidden pairs.

        Raises:
            InputError: if a matrix has the wrong shape, or a score is not finite.

        Example:
            problem = gj.Problem(study.data, regulators=np.arange(2), targets=np.arange(6))
            print(problem.network(np.ones((2, 6))).edges)
        """
        shape = len(self.regulators), len(self.targets)
        called = np.zeros(shape, bool) if called is None else called
        matrices = {"scores": scores, "called": called, "signs": signs, **(columns or {})}
        for name, matrix in matrices.items():
            found = shape if matrix is None else np.shape(matrix)
            require(
                found == shape,
                f"The method's matrix {name!r} has the shape {found}, not {shape}. Give a row for "
                "each of problem.regulators and a column for each of problem.targets.",
            )
        names = self.regulator_names, self.target_names
        edges = edge_table(
            *names,
            self.allowed(self_edges=self_edges),
            np.asarray(scores),
            None if signs is None else np.asarray(signs),
            np.asarray(called),
            columns or {},
        )
        asked = {"seed": self.seed, "prior": self.prior, "regulator_signs": self.regulator_signs}
        return Network(*names, edges, self.data, **asked, **fields)
