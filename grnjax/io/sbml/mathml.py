"""SBML's mathematics as nodes of a program."""

import math
from collections.abc import Callable
from itertools import pairwise
from typing import Any

from grnjax.errors import InputError, require
from grnjax.io.sbml.builder import Builder
from grnjax.io.sbml.document import REMEDY, library
from grnjax.models.program import FUNCTIONS

_CONSTANTS = {
    "CONSTANT_E": math.e,
    "CONSTANT_PI": math.pi,
    "CONSTANT_TRUE": 1.0,
    "CONSTANT_FALSE": 0.0,
    "NAME_AVOGADRO": 6.02214179e23,
}
_UNARY = {f"FUNCTION_{name.upper()}": name for name in FUNCTIONS if name != "log"} | {
    "FUNCTION_LN": "log",
    "FUNCTION_FACTORIAL": "factorial",
    "FUNCTION_FLOOR": "floor",
    "FUNCTION_CEILING": "ceil",
    "LOGICAL_NOT": "logical_not",
    "MINUS": "negative",
}
_BINARY = {"MINUS": "subtract", "DIVIDE": "divide", "POWER": "power", "FUNCTION_POWER": "power"}
# Each with its value for no arguments.
_ANY_NUMBER = {
    "PLUS": ("add", 0),
    "TIMES": ("multiply", 1),
    "LOGICAL_AND": ("logical_and", 1),
    "LOGICAL_OR": ("logical_or", 0),
    "LOGICAL_XOR": ("logical_xor", 0),
    "FUNCTION_MAX": ("maximum", math.nan),
    "FUNCTION_MIN": ("minimum", math.nan),
}
# Each with the direction in which its arguments are read.
_RELATIONS = {
    "RELATIONAL_LT": ("less", 1),
    "RELATIONAL_GT": ("less", -1),
    "RELATIONAL_LEQ": ("less_equal", 1),
    "RELATIONAL_GEQ": ("less_equal", -1),
    "RELATIONAL_EQ": ("equal", 1),
    "RELATIONAL_NEQ": ("not_equal", 1),
}
_RECIPROCALS = {
    "SEC": "cos",
    "CSC": "sin",
    "COT": "tan",
    "SECH": "cosh",
    "CSCH": "sinh",
    "COTH": "tanh",
}
_REFUSED = {"FUNCTION_DELAY": "a delay", "FUNCTION_RATE_OF": "rateOf"}


class Translator:
    """Writes the formulas of one model into a builder, with its functions written out."""

    def __init__(self, model: Any, builder: Builder) -> None:
        self.model, self.build = model, builder
        self.kinds = {
            value: name[4:] for name, value in vars(library()).items() if name.startswith("AST_")
        }
        self._calls: dict[tuple[Any, ...], int] = {}

    def __call__(self, formula: Any, symbol: Callable[[str], int], time: int, place: str) -> int:
        """The node of a formula. `symbol` gives that of a name, and `place` is for messages."""
        build, kind = self.build, self.kinds.get(formula.getType(), "")
        if formula.isNumber() or kind in _CONSTANTS:
            return build.number(_CONSTANTS[kind] if kind in _CONSTANTS else formula.getValue())
        if kind in ("NAME", "NAME_TIME"):
            return symbol(formula.getName()) if kind == "NAME" else time
        parts = [self(child, symbol, time, place) for child in _children(formula, kind)]
        name = formula.getName() or formula.getOperatorName() or kind.lower()
        if kind == "FUNCTION":
            return self._call(name, parts, time, place)
        node = self._operation(kind, parts)
        if node is None:
            what = _REFUSED.get(kind, f"the function {name} with {len(parts)} arguments")
            raise InputError(f"{place} uses {what}, which grnjax does not support. {REMEDY}")
        return node

    def _operation(self, kind: str, parts: list[int]) -> int | None:
        build, short = self.build, kind.removeprefix("FUNCTION_")
        match parts:
            case _ if kind in _ANY_NUMBER:
                operation, empty = _ANY_NUMBER[kind]
                return build.combined(operation, parts, build.number(empty))
            case [_, _, *_] if kind in _RELATIONS:
                operation, direction = _RELATIONS[kind]
                tests = [build(operation, *pair) for pair in pairwise(parts[::direction])]
                return build.combined("logical_and", tests, build.one)
            case _ if short == "PIECEWISE":
                node = parts[-1] if len(parts) % 2 else build.number(math.nan)
                for value, test in reversed(list(zip(parts[::2], parts[1::2], strict=False))):
                    node = build("where", test, value, node)
                return node
            case [x] if kind in _UNARY:
                return build(_UNARY[kind], x)
            case [x, y] if kind in _BINARY:
                return build(_BINARY[kind], x, y)
            case [x] if short in _RECIPROCALS:
                return build("divide", build.one, build(_RECIPROCALS[short], x))
            case [x] if short.removeprefix("ARC") in _RECIPROCALS:
                return build(f"arc{_RECIPROCALS[short[3:]]}", build("divide", build.one, x))
            case [x] if short in ("LOG", "ROOT"):
                return self._operation(kind, [build.number(10 if short == "LOG" else 2), x])
            case [base, x] if short == "LOG":
                return build("divide", build("log", x), build("log", base))
            case [degree, x] if short == "ROOT":
                return build("power", x, build("divide", build.one, degree))
            case [x, y] if short in ("QUOTIENT", "REM"):
                whole = build("trunc", build("divide", x, y))
                return (
                    build("subtract", x, build("multiply", whole, y)) if short == "REM" else whole
                )
            case [x, y] if kind == "LOGICAL_IMPLIES":
                return build("logical_or", build("logical_not", x), y)
        return None

    def _call(self, name: str, parts: list[int], time: int, place: str) -> int:
        function = self.model.getFunctionDefinition(name)
        if function is None or function.getBody() is None:
            raise InputError(f"{place} calls {name}, which the file does not define. Add it.")
        # Some programs write a random draw as a function whose body is only the mean.
        require(
            "sbml.org/annotations/distribution" not in function.getAnnotationString(),
            f"{place} draws from the distribution {name}, which grnjax does not support. {REMEDY}",
        )
        require(
            "wiki/Derivative" not in function.getAnnotationString(),
            f"{place} uses rateOf, which grnjax does not support. {REMEDY}",
        )
        names = [function.getArgument(n).getName() for n in range(function.getNumArguments())]
        require(
            len(names) == len(parts),
            f"{place} gives {name} {len(parts)} arguments, and it takes {len(names)}.",
        )

        def argument(symbol: str) -> int:
            require(
                symbol in names,
                f"{place} calls {name}, which uses {symbol}. Make that one of its arguments.",
            )
            return parts[names.index(symbol)]

        key = name, time, *parts
        if key not in self._calls:
            self._calls[key] = self(function.getBody(), argument, time, place)
        return self._calls[key]


def _children(formula: Any, kind: str) -> list[Any]:
    """The arguments. libSBML nests a long sum or product in pairs, which this undoes."""
    found, waiting = [], [formula]
    while waiting:
        node = waiting.pop()
        if node is formula or (kind in ("PLUS", "TIMES") and node.getType() == formula.getType()):
            waiting += map(node.getChild, reversed(range(node.getNumChildren())))
        else:
            found.append(node)
    return found
