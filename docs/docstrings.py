"""What the source says of each public name: its parameters, and its docstring by section.

Types are taken from the source's text, and only plain values are printed, so that nothing here
depends on the version of Python or of a library.
"""

import ast
import dataclasses
import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import grnjax as gj

_HEADING = re.compile(r"^(Args|Attributes|Returns|Raises|Example):\n", re.MULTILINE)

# What grnjax calls on its own models and methods, and users need not.
INTERNAL = {
    "AbstractAssociation": "undirected",
    "AbstractComputation": "figures stage identified completed",
    "AbstractModel": "held seen noise_scale confine depends_on_time solver_stops solver_tolerance "
    "signals",
    "AbstractRexMethod": "steps_of best",
    "AbstractWeightedSum": "drive_terms",
    "AbstractWired": "compact",
    "Network": "without_edges",
    "Priors": "noises kinds",
    "Problem": "of lists_prior_edges without_known_edges",
    "ReactionModel": "read readers switches host_field scales",
    "STree": "stepping",
}


class Parameter(NamedTuple):
    name: str
    type: str = ""
    default: str | None = None
    stars: str = ""
    keyword_only: bool = False


@dataclasses.dataclass(frozen=True)
class Entry:
    """A function, a class or a method, under the name that users type."""

    name: str
    module: str
    path: str  # within the module, such as Network.save
    kind: type | None = None

    @cached_property
    def node(self) -> Any:
        return definition(self.module, self.path)

    @cached_property
    def sections(self) -> dict[str, str]:
        return sections(ast.get_docstring(self.node) or "")

    @property
    def is_property(self) -> bool:
        return any("property" in ast.unparse(one) for one in self.node.decorator_list)

    @property
    def meanings(self) -> dict[str, str]:
        """The items of Args and Attributes. A key may list several names."""
        return items(self.sections.get("Args", "")) | items(self.sections.get("Attributes", ""))

    @property
    def returns(self) -> str:
        return type_text(getattr(self.node, "returns", None))

    @property
    def borrows_from(self) -> str | None:
        """The function whose parameters it has, by `arguments_of`."""
        found = re.search(r"arguments_of\((\w+)\)", ast.unparse(self.node).partition("def ")[0])
        return found and found[1]

    @property
    def parameters(self) -> list[Parameter]:
        if not self.kind:
            return _arguments(self.module, self.borrows_from or self.path)
        if any(getattr(node, "name", "") == "__init__" for node in self.node.body):
            return _arguments(self.module, f"{self.path}.__init__")
        return _fields(self.kind)

    @property
    def methods(self) -> list["Entry"]:
        """Each public method or property that grnjax gives a class, overridden ones included."""
        return [
            Entry(f"{self.name}.{node.name}", base.__module__, f"{base.__name__}.{node.name}")
            for base in (_own_bases(self.kind) if self.kind else ())
            for node in definition(base.__module__, base.__name__).body
            if isinstance(node, ast.FunctionDef) and re.match(r"[a-z]|__call__", node.name)
        ]

    @property
    def members(self) -> list["Entry"]:
        """Those of `methods` that have a docstring, and that no public base class lists."""
        bases = self.kind.__mro__[1:] if self.kind else ()
        taken = {name for base in bases if base.__name__ in gj.__all__ for name in dir(base)}
        found = []
        for method in self.methods:
            owner, name = method.path.split(".")
            if method.sections[""] and name not in {*taken, *INTERNAL.get(owner, "").split()}:
                found.append(method)
                taken.add(name)
        return found


def public(module: ModuleType = gj, prefix: str = "gj") -> Iterator[Entry]:
    """Every public function and class, those of `gj.plot` and `gj.synthetic` included."""
    for name in getattr(module, "__all__", None) or _defined_in(module):
        value = getattr(module, name)
        if inspect.ismodule(value):
            yield from public(value, f"{prefix}.{name}")
        elif callable(value):
            kind = value if inspect.isclass(value) else None
            yield Entry(f"{prefix}.{name}", value.__module__, value.__name__, kind)


def sections(docstring: str) -> dict[str, str]:
    """The text under each heading. That before the first is under ""."""
    intro, *rest = _HEADING.split(docstring)
    # An example may stand in a fence.
    unfenced = (re.sub(r"^ *```.*", "", body, flags=re.MULTILINE) for body in rest[1::2])
    bodies = (textwrap.dedent(body).strip("\n") for body in unfenced)
    return {"": intro.strip(), **dict(zip(rest[::2], bodies, strict=True))}


def items(section: str) -> dict[str, str]:
    lines = re.sub(r"\n +", " ", section).splitlines()
    return dict(line.split(": ", 1) for line in lines if line)


@cache
def tree(module: str) -> ast.Module:
    return ast.parse(Path(import_module(module).__file__).read_bytes())


def definition(module: str, path: str) -> Any:
    node: Any = tree(module)
    for name in path.split("."):
        node = next(one for one in node.body if getattr(one, "name", "") == name)
    return node


def _defined_in(module: ModuleType) -> list[str]:
    """A module's own public functions, or the names that a package imports as themselves."""
    names = []
    for node in tree(module.__name__).body:
        if isinstance(node, ast.ImportFrom):
            names += [one.name for one in node.names if one.asname == one.name]
        elif isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            names.append(node.name)
    return names


def _own_bases(kind: type) -> list[type]:
    return [base for base in kind.__mro__ if base.__module__.startswith("grnjax.")]


def _arguments(module: str, path: str) -> list[Parameter]:
    given, scope = definition(module, path).args, vars(import_module(module))
    defaults = [None] * (len(given.args) - len(given.defaults)) + given.defaults
    listed = [
        *((one, default, "", False) for one, default in zip(given.args, defaults, strict=True)),
        (given.vararg, None, "*", False),
        *((*pair, "", True) for pair in zip(given.kwonlyargs, given.kw_defaults, strict=True)),
        (given.kwarg, None, "**", False),
    ]
    return [
        Parameter(one.arg, type_text(one.annotation), default and _default(default, scope), *kind)
        for one, default, *kind in listed
        if one and one.arg not in ("self", "cls")
    ]


def _fields(kind: type) -> list[Parameter]:
    types = {
        node.target.id: type_text(node.annotation)
        for base in reversed(_own_bases(kind))
        for node in definition(base.__module__, base.__name__).body
        if isinstance(node, ast.AnnAssign)
    }
    if issubclass(kind, tuple):
        defaults = {name: _shown(value) for name, value in kind._field_defaults.items()}
        return [Parameter(name, types[name], defaults.get(name)) for name in kind._fields]
    found = []
    for field in dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ():
        if field.default_factory is not dataclasses.MISSING:
            default = f"{field.default_factory.__name__}()".replace("dict()", "{}")
        else:
            default = None if field.default is dataclasses.MISSING else _shown(field.default)
        if field.init:
            found.append(Parameter(field.name, types[field.name], default, "", field.kw_only))
    return sorted(found, key=lambda one: one.keyword_only)


def type_text(annotation: ast.expr | None) -> str:
    if annotation is None:
        return ""
    quoted = isinstance(annotation, ast.Constant) and isinstance(annotation.value, str)
    text = annotation.value if quoted else ast.unparse(annotation)
    text = re.sub(r"^Deferrable\[(.*)\]$", r"\1", text)  # it holds its argument
    if text.startswith("Union["):
        text = text[6:-1].replace("'", "").replace(",", " |")
    return re.sub(r"'([A-Z][\w |]*)'", r"\1", text).replace("'", '"')


def _default(node: ast.expr, scope: dict[str, Any]) -> str:
    return _shown(eval(ast.unparse(node), scope))


def _shown(value: Any) -> str:
    if inspect.isfunction(value):
        return value.__name__
    if dataclasses.is_dataclass(value):
        return f"{type(value).__name__}()"
    if isinstance(value, tuple) and len(value) > 8:
        return f"({value[0]}, {value[1]}, ..., {value[-1]})"
    return repr(value).replace("'", '"')
