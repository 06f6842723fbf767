"""Arithmetic held as data, so that equations from a file run without any of its text being code.

A program is a tuple of nodes. A node is `("number", value)`, an input such as `("state", "X")`,
or an operation followed by the places of earlier nodes. Truth is 1 or 0.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Float, Int
from scipy import special

Node = tuple[Any, ...]
Nodes = tuple[Node, ...]

TIME = ("time", "")
COMPARISONS = ("less", "less_equal", "equal", "not_equal")
ROUNDINGS = ("floor", "ceil", "trunc")
LOGIC = ("logical_and", "logical_or", "logical_xor", "logical_not")
FUNCTIONS = (
    *("abs", "exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh"),
    *("arcsin", "arccos", "arctan", "arcsinh", "arccosh", "arctanh"),
)
_LEAVES = ("number", "time", "parameter", "state", "start", "factor", "dose")
_LINEAR = ("add", "subtract", "negative", "where", "given")
_PLAIN = ("add", "subtract", "negative", "multiply", "divide", "power", "minimum", "maximum")


def _level_power(xp: Any, level: Any, power: Any) -> Any:
    """A solver's error can take a level just below 0, where a fractional power has no value."""
    return xp.power(xp.where((level < 0) & (power != xp.floor(power)), 0, level), power)


def _standard(name: str, xp: Any, *arguments: Any) -> Any:
    return getattr(xp, name)(*arguments).astype(arguments[0].dtype)


_OPERATIONS: dict[str, Callable[..., Any]] = {
    name: partial(_standard, name)
    for name in (*_PLAIN, *FUNCTIONS, *COMPARISONS, *ROUNDINGS, *LOGIC)
} | {
    "level_power": _level_power,
    "factorial": lambda xp, count: (special if xp is np else jax.scipy.special).gamma(count + 1),
    "where": lambda xp, test, yes, no: xp.where(test != 0, yes, no),
    "given": lambda xp, value, default: xp.where(xp.isnan(value), default, value),
}


def arguments(node: Node) -> tuple[int, ...]:
    return () if node[0] in _LEAVES else node[1:]


def needed(nodes: Sequence[Node], outputs: Iterable[int]) -> list[int]:
    """The places of the outputs and of all that they are computed from, in order."""
    found = set(waiting := list(outputs))
    while waiting:
        new = set(arguments(nodes[waiting.pop()])) - found
        found |= new
        waiting += new
    return sorted(found)


def inputs_of(nodes: Sequence[Node], outputs: Iterable[int], kind: str) -> set[str]:
    """The names of the inputs of one kind on which the outputs depend."""
    return {nodes[place][1] for place in needed(nodes, outputs) if nodes[place][0] == kind}


class Plan(NamedTuple):
    """Nodes in layers, with one array operation for all of a kind in a layer.

    So the time to compile follows the depth of the equations, and not their number.
    """

    numbers: Float[np.ndarray, " number"]
    layers: list[list[tuple[str, Int[np.ndarray, "argument node"]]]]
    outputs: Int[np.ndarray, " output"]

    def __call__(self, inputs: Float[Any, " input"]) -> Float[Any, " output"]:
        """The outputs: by NumPy for a NumPy array, and otherwise by JAX."""
        filled = len(inputs) + len(self.numbers)
        rest = np.pad(self.numbers, (0, sum(p.shape[1] for step in self.layers for _, p in step)))
        if isinstance(inputs, np.ndarray):
            values = np.concatenate([inputs, rest])
            for name, places in chain.from_iterable(self.layers):
                values[filled : filled + places.shape[1]] = _OPERATIONS[name](np, *values[places])
                filled += places.shape[1]
            return values[self.outputs]
        values = jnp.concatenate([inputs, jnp.asarray(rest, inputs.dtype)])
        for layer in self.layers:
            parts = [
                _traced(name)(*(_gathered(values, row) for row in places)) for name, places in layer
            ]
            values = jax.lax.dynamic_update_slice(values, jnp.concatenate(parts), (filled,))
            filled += sum(map(len, parts))
        return _gathered(values, self.outputs)


@lru_cache(maxsize=64)
def plan(nodes: Nodes, inputs: Nodes, outputs: tuple[int, ...]) -> Plan:
    """How to compute the outputs. A `given` whose value is not among `inputs` is its default."""
    offered = {node: slot for slot, node in enumerate(inputs)}
    same, depths, slots = {}, {}, {}
    numbers, layers = [], defaultdict(lambda: defaultdict(list))
    for place in needed(nodes, outputs):
        node, same[place], depths[place] = nodes[place], place, 0
        if node[0] == "given" and nodes[node[1]] not in offered:
            same[place] = same[node[2]]
        elif node[0] == "number":
            slots[place] = len(inputs) + len(numbers)
            numbers.append(node[1])
        elif node in offered:
            slots[place] = offered[node]
        elif arguments(node):
            depths[place] = 1 + max(depths[same[argument]] for argument in arguments(node))
            layers[depths[place]][node[0]].append(place)

    def located(places: Iterable[int]) -> list[int]:
        return [slots[same[place]] for place in places]

    steps, count = [], len(inputs) + len(numbers)
    for _, layer in sorted(layers.items()):
        steps.append([])
        for name, places in layer.items():
            steps[-1].append((name, np.array([located(nodes[p][1:]) for p in places]).T))
            slots.update(zip(places, range(count, count + len(places)), strict=True))
            count += len(places)
    return Plan(np.array(numbers, float), steps, np.array(located(outputs), int))


def _gathered(values: Any, places: Int[np.ndarray, " node"]) -> Any:
    return values.at[places].get(mode="promise_in_bounds", wrap_negative_indices=False)


@cache
def _traced(name: str) -> Callable[..., Any]:
    """The operation, with 0 for a derivative that is not finite.

    A branch that is not taken, or a root at level 0, would otherwise make every gradient NaN.
    """
    plain = partial(_OPERATIONS[name], jnp)
    if name in (*_LINEAR, *COMPARISONS, *ROUNDINGS, *LOGIC):
        return plain
    operation = jax.custom_jvp(lambda *values: plain(*values))

    @operation.defjvp
    def _(values: Any, tangents: Any) -> Any:
        result, pull = jax.vjp(plain, *values)
        slopes = (jnp.where(jnp.isfinite(s), s, 0) for s in pull(jnp.ones_like(result)))
        return result, sum(slope * tangent for slope, tangent in zip(slopes, tangents, strict=True))

    return operation
