"""A model of reactions and rules, as an SBML file describes one."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float

from grnjax.errors import require, unknown_name
from grnjax.models.base import AbstractKineticModel, State, Stimuli, Time
from grnjax.models.conditions import Conditions
from grnjax.models.parameters import parameter
from grnjax.models.program import TIME, Nodes, Plan, inputs_of, plan
from grnjax.models.switches import Clockwork, switch_times
from grnjax.models.units import Units

# Where time acts smoothly, a solver stops this often, or a resting model would miss a pulse.
_STOPS = 512


class ReactionModel(AbstractKineticModel):
    """The equations of an SBML file, which `grnjax.load` reads.

    Its genes are the species, and whatever else has a rate rule. A perturbation multiplies a
    state's production, and clamps a state that has none. A dose of NaN, which is the default,
    leaves a stimulus as the file has it.

    Attributes:
        parameters: by name; a local one is "reaction.parameter". An array is trained by a fit, and
            a Python number is a constant.
        nodes: the equations, as a graph of operations.
        variables: for each state, its name, its scale, and the nodes of its start, its rate and its
            production, which is None if it is clamped.
        readouts: the name and node of each value that follows from the states by a rule.
        columns: what a simulation reports, of the states and readouts.
        aliases: other names, each with the name that it stands for.
        equations: the reactions and rules, as text to print.
        source: the SBML document.
        duration: a time over which the model settles, or runs through several cycles.
        genes, stimuli, units: as for `AbstractModel`. The units are the file's, except that species
            which stay below 0.001 are scaled.

    Example:
        gj.export(model, "sos.xml", start=[1, 0.2])
        guess = gj.read_sbml("sos.xml").with_parameters({"decay_1": 2.0}).training(["decay_1"])
        print(guess.parameters["decay_1"], guess.drivable)
    """

    parameters: dict[str, float | Float[Array | np.ndarray, ""]]
    nodes: Nodes = eqx.field(static=True, repr=False)
    variables: tuple[tuple[str, float, int, int, int | None], ...] = eqx.field(
        static=True, repr=False
    )
    readouts: tuple[tuple[str, int], ...] = eqx.field(static=True, repr=False)
    columns: tuple[str, ...] = eqx.field(static=True, repr=False)
    aliases: tuple[tuple[str, str], ...] = eqx.field(static=True, repr=False)
    equations: tuple[str, ...] = eqx.field(static=True, repr=False)
    source: str = eqx.field(static=True, repr=False)
    duration: float = eqx.field(static=True, default=100.0)

    @property
    def states(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys((*self.genes, *(name for name, *_ in self.variables))))

    @property
    def start(self) -> Float[Array, " gene"]:
        """The genes' initial values in the file, in the model's units."""
        return self.initial_state(np.full(len(self.genes), np.nan))[: len(self.genes)]

    @property
    def drivable(self) -> list[str]:
        """The parameters and rules that can become stimuli."""
        outputs = *self._nodes_of(1), *(node for _, node in self.readouts)
        return sorted({*inputs_of(self.nodes, outputs, "dose"), *self.stimuli})

    def with_parameters(self, values: Mapping[str, ArrayLike]) -> "ReactionModel":
        """The model with other `values`, which may be traced, for some parameters."""
        names = self._known("parameter", values, self.parameters)
        given = zip(names, values.values(), strict=True)
        return replace(
            self, parameters=self.parameters | {n: parameter(n, v, ()) for n, v in given}
        )

    def training(self, names: Iterable[str]) -> "ReactionModel":
        """The model in which a fit or a gradient moves only the parameters in `names`."""
        free = self._known("parameter", names, self.parameters)
        values = {
            name: np.array(float(value)) if name in free else float(value)
            for name, value in self.parameters.items()
        }
        return replace(self, parameters=values)

    def observing(self, names: Iterable[str]) -> "ReactionModel":
        """The model with the states in `names` as its genes, and the others hidden."""
        genes = self._known("state", names, self.states)
        require(genes, "Name at least one state to observe.")
        scales = {name: scale for name, scale, *_ in self.variables}
        return replace(self, genes=genes, columns=genes, units=Units([scales[g] for g in genes]))

    def driven_by(self, names: Iterable[str]) -> "ReactionModel":
        """The model with the parameters in `names` as its stimuli, for `integrate` and `Layer`."""
        return replace(self, stimuli=self._known("stimulus", names, self.drivable))

    def initial_state(self, levels: Float[Array | np.ndarray, " gene"]) -> State:
        """The whole state. A level of NaN stands for the file's own."""
        inputs = tuple(("start", gene) for gene in self.genes)
        program = self._plan(inputs, self._nodes_of(0))
        xp = _namespace(levels, *self.parameters.values())
        levels = xp.asarray(levels) * 1.0
        scales = xp.asarray(self.scales, levels.dtype)
        given = levels * scales[: len(levels)]
        with np.errstate(all="ignore"):
            return program(xp.concatenate([self._values(xp, levels.dtype), given])) / scales

    def production(self, t: Time, x: State, stimuli: Stimuli) -> State:
        made = self._evaluate(self._nodes_of(2), t, x, stimuli)
        return jnp.where(self._clamped, 0, made / self.scales.astype(x.dtype))

    def degradation(self, t: Time, x: State, stimuli: Stimuli) -> State:
        return self.production(t, x, stimuli) - self.vector_field(t, x, stimuli)

    def vector_field(self, t: Time, x: State, stimuli: Stimuli) -> State:
        return self._evaluate(self._nodes_of(1), t, x, stimuli) / self.scales.astype(x.dtype)

    def perturbed_field(self, t: Time, x: State, stimuli: Stimuli, factor: State) -> State:
        rates = self._evaluate(self._nodes_of(1), t, self.seen(x, factor), stimuli, factor)
        return jnp.where(self.held(factor), 0, rates / self.scales.astype(x.dtype))

    def held(self, factor: State) -> Bool[Array, " state"]:
        return (factor != 1) & self._clamped[: len(factor)]

    def seen(self, x: State, factor: State) -> State:
        return jnp.where(self._clamped, factor * x, x)

    def confine(self, x: State) -> State:
        return jnp.where(self._clamped, x, jnp.maximum(x, 0))

    def signals(self, t: Time, x: State, args: Conditions | None) -> tuple[State | None, Stimuli]:
        factor, stimuli = super().signals(t, x, args)
        return factor, stimuli + jnp.nan if args is None or args.stimuli is None else stimuli

    def read(self, names: Sequence[str], t: Time, x: State, stimuli: Stimuli) -> Array:
        """The values of some readouts, in the file's units."""
        return self._evaluate(tuple(map(dict(self.readouts).__getitem__, names)), t, x, stimuli)

    def readers(self) -> dict[str, set[str]]:
        """For each state, the states whose rates read it."""
        readers: dict[str, set[str]] = {state: set() for state in self.states}
        for state, rate in zip(self.states, self._nodes_of(1), strict=True):
            for name in inputs_of(self.nodes, [rate], "state"):
                readers[name].add(state)
        return readers

    @property
    def depends_on_time(self) -> bool:
        return bool(inputs_of(self.nodes, self._nodes_of(1), "time"))

    def switches(
        self, t0: Array | np.ndarray, t1: Array | np.ndarray, most: int
    ) -> Float[Array, " stop"]:
        """The first times after `t0` at which the equations jump, padded with one past `t1`."""
        clockwork = Clockwork.of(self.nodes, self._nodes_of(1))
        if not clockwork.switches:
            return jnp.zeros(0, t0.dtype)
        program = self._plan((TIME,), clockwork.watched(self.nodes))
        return switch_times(
            clockwork,
            self.nodes,
            lambda t, values: program(jnp.append(values, t)),
            self._values(jnp, t0.dtype),
            t0,
            t1,
            most,
        )

    def solver_stops(self, t0: Array, t1: Array, most: int) -> Float[Array, " stop"]:
        smooth = Clockwork.of(self.nodes, self._nodes_of(1)).smooth
        # Irrational shares keep these stops apart from the switches.
        shares = (np.arange(smooth * min(_STOPS, most // 4)) + 0.5**0.5) / min(_STOPS, most // 4)
        even = jax.lax.stop_gradient(t0 + (t1 - t0) * shares.astype(t0.dtype))
        return jnp.concatenate([self.switches(t0, t1, most), even])

    @property
    def solver_tolerance(self) -> float:
        # Levels near 0, and the phase after many cycles, should match other simulators too.
        return 1e-10

    def host_field(self) -> Callable[[float, ArrayLike], np.ndarray]:
        """The unperturbed rates as a NumPy function of time and state, which needs no compiling."""
        inputs = TIME, *(("state", name) for name in self.states)
        program, values = self._plan(inputs, self._nodes_of(1)), self._values(np, float)
        scales = self.scales
        return lambda t, x: program(np.concatenate([values, [t], x * scales])) / scales

    @property
    def scales(self) -> Float[np.ndarray, " state"]:
        """The file's value of each state at the model's level 1."""
        scales = {name: scale for name, scale, *_ in self.variables}
        return np.array([scales[name] for name in self.states])

    def __str__(self) -> str:
        values = (f"{name} = {float(value):.4g}" for name, value in self.parameters.items())
        return "\n".join([*self.equations, *values])

    @property
    def _clamped(self) -> np.ndarray:
        clamped = {name for name, *_, production in self.variables if production is None}
        return np.array([name in clamped for name in self.states])

    def _nodes_of(self, part: int) -> tuple[int, ...]:
        """Each state's start (0), rate (1) or production (2), for which the rate may stand in."""
        parts = {name: nodes for name, _, *nodes in self.variables}
        return tuple(parts[s][1 if parts[s][part] is None else part] for s in self.states)  # pyright: ignore[reportReturnType]

    def _plan(self, inputs: Nodes, outputs: tuple[int, ...]) -> Plan:
        parameters = tuple(("parameter", name) for name in sorted(self.parameters))
        return plan(self.nodes, parameters + inputs, outputs)

    def _values(self, xp: Any, dtype: Any) -> Float[Any, " parameter"]:
        return xp.array([self.parameters[name] for name in sorted(self.parameters)], dtype)

    def _evaluate(
        self, outputs: tuple[int, ...], t: Any, x: State, stimuli: Stimuli, factor: Any = None
    ) -> Array:
        given = {
            "time": ([""], jnp.reshape(t, 1)),
            "state": (self.states, x * self.scales.astype(x.dtype)),
            "dose": (self.stimuli, stimuli),
        } | ({} if factor is None else {"factor": (self.states, factor)})
        inputs = tuple((kind, name) for kind, (names, _) in given.items() for name in names)
        parts = [self._values(jnp, x.dtype), *(values for _, values in given.values())]
        return self._plan(inputs, outputs)(jnp.concatenate(parts, dtype=x.dtype))

    def _known(self, kind: str, names: Iterable[str], known: Iterable[str]) -> tuple[str, ...]:
        known, aliases = list(known), dict(self.aliases)
        names = [names] if isinstance(names, str) else names
        found = [name if name in known else aliases.get(name, name) for name in names]
        for name in found:
            if name not in known:
                raise unknown_name(kind, str(name), known, most=8)
        require(len(set(found)) == len(found), f"Name each {kind} once.")
        return tuple(found)


def _namespace(*values: Any) -> Any:
    return jnp if any(isinstance(value, jax.Array) for value in values) else np
