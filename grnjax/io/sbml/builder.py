"""A program under construction, in which equal parts are one node."""

from collections.abc import Iterable
from typing import Any

from grnjax.models.program import Node, arguments

_KEEP_SIGN = ("add", "multiply", "divide", "level_power", "given", "minimum", "maximum")


class Builder:
    """Calling it adds a node and returns its place.

    Attributes:
        unsigned: the nodes that are negative only if a species' level is.
    """

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self.unsigned: set[int] = set()
        self._places: dict[Node, int] = {}
        self._states: list[frozenset[str]] = []
        self.zero, self.one = self.number(0), self.number(1)

    def __call__(self, *node: Any) -> int:
        match node:
            case ("add", self.zero, other) | ("multiply", self.one, other):
                return other
            case ("add" | "subtract", other, self.zero) | ("multiply" | "divide", other, self.one):
                return other
            case ("negative", part) if self.nodes[part][0] == "number":
                return self.number(-self.nodes[part][1])
            case ("power", base, power) if base in self.unsigned:
                node = ("level_power", base, power)
        if node not in self._places:
            place = self._places[node] = len(self.nodes)
            self.nodes.append(node)
            parts = arguments(node)
            own = frozenset([node[1]] if node[0] == "state" else [])
            self._states.append(own.union(*(self._states[part] for part in parts)))
            signed = parts[:1] if node[0] == "level_power" else parts[node[0] == "given" :]
            if node[0] in _KEEP_SIGN and self.unsigned.issuperset(signed):
                self.unsigned.add(place)
        return self._places[node]

    def number(self, value: float) -> int:
        return self.marked(self("number", float(value)), value >= 0)

    def marked(self, place: int, unsigned: bool) -> int:
        if unsigned:
            self.unsigned.add(place)
        return place

    def combined(self, operation: str, parts: Iterable[int], empty: int) -> int:
        """An operation on any number of parts, in pairs, which keeps the program shallow."""
        parts = list(parts) or [empty]
        while len(parts) > 1:
            pairs = zip(parts[::2], parts[1::2], strict=False)
            parts = [*(self(operation, *pair) for pair in pairs), *parts[len(parts) // 2 * 2 :]]
        return parts[0]

    def total(self, parts: Iterable[int]) -> int:
        return self.combined("add", parts, self.zero)

    def states(self, place: int) -> frozenset[str]:
        """The states that a node depends on."""
        return self._states[place]

    def removal(self, place: int, state: str, sign: int = -1) -> int | None:
        """The terms of a net rate that are subtracted and depend on `state`, as a positive rate."""
        if state not in self._states[place]:
            return None
        operation, *parts = self.nodes[place]
        if operation in ("add", "subtract", "negative"):
            signs = {"add": (sign, sign), "subtract": (sign, -sign), "negative": (-sign,)}
            terms = map(self.removal, parts, [state] * 2, signs[operation])
            found = [term for term in terms if term is not None]
            return self.total(found) if found else None
        if operation == "given":
            return self.removal(parts[1], state, sign)
        if operation == "multiply":
            for part, other in (parts, parts[::-1]):
                if self._negated(other) is not None:
                    return self.removal(self("multiply", part, self._negated(other)), state, -sign)
        if sign > 0:
            return place
        if operation == "multiply":
            for part, other in (parts, parts[::-1]):
                if (term := self.removal(part, state)) is not None:
                    return self("multiply", term, other)
        if operation == "divide" and (term := self.removal(parts[0], state)) is not None:
            return self("divide", term, parts[1])
        return None

    def is_negative(self, place: int) -> bool:
        """Whether a node is one term with a leading minus."""
        return self._negated(place) is not None

    def _negated(self, place: int) -> int | None:
        """The opposite of a node that is written with a leading minus."""
        match self.nodes[place]:
            case ("negative", inner):
                return inner
            case ("number", value) if value < 0:
                return self.number(-value)
            case ("multiply" | "divide" as operation, first, second):
                inner = self._negated(first)
                return None if inner is None else self(operation, inner, second)
        return None
