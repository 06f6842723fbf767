"""S-tree's settings, apart from its steps so that the setup can read them."""

from typing import Literal, get_args

import equinox as eqx

from grnjax.errors import require, unknown_name

Search = Literal["gradient", "hill-climb"]
Fitness = Literal["likelihood", "relative"]
Term = Literal["production", "degradation"]


class AbstractSettings(eqx.Module):
    """The fields of `STree`, which describes them."""

    search: Search = "gradient"
    fitness: Fitness = "likelihood"
    required: tuple[tuple[str, str, Term], ...] = ()
    forbidden: tuple[tuple[str, str, Term], ...] = ()
    self_degradation: bool = True
    factors: tuple[tuple[str, Term, float], ...] = ()
    max_extra: int | None = None
    production_leaves: tuple[int, int] = (0, 4)
    degradation_leaves: tuple[int, int] = (0, 4)
    max_order: float = 4.0
    max_rate: float = 15.0
    starts: int = 2
    population: int = 500
    children: int = 12
    generations: int = 60
    patience: int | None = 6
    crossover: float = 0.9
    mutation: float = 0.6
    tolerance: float = 5e-4
    step_size: float = 1.0
    substeps: int = 3
    polish: int = 0
    max_genes: int = 15

    def __check_init__(self) -> None:
        for name in ("required", "forbidden", "factors"):
            shape = "(gene, term, factor)" if name == "factors" else "(regulator, target, term)"
            require(
                all(not isinstance(item, str) and len(item) == 3 for item in getattr(self, name)),
                f"Give {name} as a list of {shape}.",
            )
        terms = [leaf[2] for leaf in (*self.required, *self.forbidden)]
        for term in terms + [item[1] for item in self.factors]:
            if term not in get_args(Term):
                raise unknown_name("term", str(term), get_args(Term))
        require(all(item[2] > 0 for item in self.factors), "Known factors must be positive.")
        require(self.max_order != float("inf"), "max_order must be finite. Try 4.")
        positive = "max_order max_rate starts population patience tolerance step_size substeps"
        for name in (*positive.split(), "max_genes"):
            value = getattr(self, name)
            require(value is None or value > 0, f"{name} must be positive, not {value}.")
        for name in ("max_extra", "generations", "polish"):
            require((getattr(self, name) or 0) >= 0, f"{name} must be 0 or more.")
        for name in ("crossover", "mutation"):
            require(0 <= getattr(self, name) <= 1, f"{name} is a probability: give 0 to 1.")
        for name in ("production_leaves", "degradation_leaves"):
            pair = getattr(self, name)
            require(len(pair) == 2 and 0 <= pair[0] <= pair[1], f"Give {name} as (fewest, most).")
        require(self.children >= 2 and self.children % 2 == 0, "children must be 2, 4, 6, ...")
