"""The times at which a program's dependence on time jumps. A solver could step over a pulse."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from grnjax.models.program import COMPARISONS, ROUNDINGS, TIME, Nodes, arguments, needed

# A time that repeats or turns could switch twice between two looks, so they are this close.
_LOOKS = 512
# Rounding may move a switch by this many of a float's last places.
_BLUR = 64


class Clockwork(NamedTuple):
    """How some outputs depend on time.

    Attributes:
        switches: the comparisons and roundings that depend on time and on no state.
        smooth: time also acts in another way.
        repeats: there may be more jumps than switches.
    """

    switches: tuple[int, ...]
    smooth: bool
    repeats: bool

    @classmethod
    def of(cls, nodes: Nodes, outputs: Iterable[int]) -> "Clockwork":
        outputs = list(outputs)
        timed, moving, flowing, bent, switches = set(), set(), set(), set(), []
        for place in needed(nodes, outputs):
            node, parts = nodes[place], set(arguments(nodes[place]))
            if node[0] == "state" or parts & moving:
                moving.add(place)
            if node != TIME and not parts & timed:
                continue
            timed.add(place)
            if parts & bent or not _straight(node, timed):
                bent.add(place)
            if node[0] in (*COMPARISONS, *ROUNDINGS) and place not in moving:
                switches.append(place)
            elif node == TIME or parts & flowing:
                flowing.add(place)
        repeats = any(nodes[s][0] in ROUNDINGS or bent & {*nodes[s][1:]} for s in switches)
        return cls(tuple(switches), bool(flowing & {*outputs}), repeats)

    def watched(self, nodes: Nodes) -> tuple[int, ...]:
        """The switches, then the first argument of each, then the last."""
        sides = (nodes[switch][side] for side in (1, -1) for switch in self.switches)
        return (*self.switches, *sides)


def _straight(node: Any, timed: set[int]) -> bool:
    """Whether the node is linear in those of its arguments that depend on time."""
    if node[0] == "multiply":
        return not {*node[1:]} <= timed
    if node[0] == "divide":
        return node[2] not in timed
    return node[0] in ("time", "add", "subtract", "negative", "given")


def switch_times(
    clockwork: Clockwork,
    nodes: Nodes,
    watch: Callable[[Any, Any], Float[Array, " watched"]],
    parameters: Float[Array, " parameter"],
    t0: Any,
    t1: Any,
    most: int,
) -> Float[Array, " stop"]:
    """The first jumps from `t0` to `t1`, padded with a later time.

    `watch(t, parameters)` gives the values of `clockwork.watched`. Gradients reach the parameters.
    """
    count = len(clockwork.switches)
    fixed, t0, t1 = jax.lax.stop_gradient((parameters, t0, t1))
    stride = (t1 - t0) / (_LOOKS if clockwork.repeats else 1)

    def changed(early: Any, late: Any) -> Array:
        before, after = watch(early, fixed)[:count], watch(late, fixed)[:count]
        return (before != after) & ~(jnp.isnan(before) & jnp.isnan(after))

    def halved(span: Any) -> Any:
        early, late = span
        middle = (early + late) / 2
        first = changed(early, middle).any()
        return jnp.where(first, early, middle), jnp.where(first, middle, late)

    def wide(span: Any) -> Array:
        early, late = span
        middle = (early + late) / 2
        return (early < middle) & (middle < late) & (late - early > 1e-25 * stride)

    def search(carry: Any) -> Any:
        t, found, times, which = carry
        end = jnp.minimum(jnp.maximum(t + stride, jnp.nextafter(t, t1)), t1)
        jumps = changed(t, end).any()
        early, late = jax.lax.while_loop(wide, halved, (jnp.where(jumps, t, end), end))
        times = times.at[found].set(jnp.where(jumps, late, times[found]))
        return late, found + jumps, times, which.at[found].set(changed(early, late).argmax())

    size = most if clockwork.repeats else 2 * count
    empty = t0, 0, jnp.full(size, 2 * t1 - t0 + 1), jnp.zeros(size, int)
    _, found, times, which = jax.lax.while_loop(
        lambda carry: (carry[0] < t1) & (carry[1] < size), search, empty
    )
    compares = jnp.array([nodes[switch][0] in COMPARISONS for switch in clockwork.switches])

    def shift(t: Array, switch: Array) -> Array:
        """Zero, with the derivative of the time at which the switch's sides meet."""

        def margin(t: Array) -> Array:
            _, first, last = watch(t, parameters).reshape(3, count)
            return (first - compares * last)[switch]

        gap, pace = jax.jvp(margin, (t,), (jnp.ones_like(t),))
        pace = jax.lax.stop_gradient(jnp.where(pace == 0, jnp.inf, pace))
        return jnp.nan_to_num(jax.lax.stop_gradient(gap) - gap) / jnp.nan_to_num(pace, nan=jnp.inf)

    return times + jnp.where(jnp.arange(size) < found, jax.vmap(shift)(times, which), 0)


class _Sharpened(eqx.Module):
    """A vector field that is never read within `blur` of a jump, nor after `last`."""

    field: Callable[..., Array]
    jumps: Float[Array, " jump"]
    blur: Float[Array, ""]
    last: Float[Array, ""]

    def __call__(self, t: Any, x: Array, args: Any) -> Array:
        now, jumps, blur, last = jax.lax.stop_gradient((t, self.jumps, self.blur, self.last))
        after = jnp.maximum(jnp.searchsorted(jumps, now, side="right"), 1)
        clear = jnp.clip(now, jumps[after - 1] + blur, jnp.minimum(jumps[after] - blur, last))
        return self.field(t - now + clear, x, args)


def sharpened(
    field: Callable[..., Array], stops: Float[Array, " stop"], times: Float[Array, " time"]
) -> tuple[Callable[..., Array], Float[Array, " jump"]]:
    """The field, and the times at which it now jumps exactly. Stops that nearly meet become one."""
    t0, t1 = jax.lax.stop_gradient((times.min(), times.max()))
    blur = _BLUR * jnp.finfo(times.dtype).eps * jnp.maximum(jnp.abs(t0), jnp.abs(t1))
    stops, beyond = jnp.sort(jnp.maximum(stops, t0)), 2 * t1 - t0 + 1
    kept = (jnp.diff(stops, prepend=t0) > blur / 2) & (stops < t1 - 4 * blur)
    jumps = jnp.append(jnp.sort(jnp.where(kept, stops, beyond)), beyond)
    return _Sharpened(field, jnp.append(t0, jumps), blur, t1 - 5 * blur), jumps
