"""Write docs/api.md from the signatures and docstrings: python -m docs.build_api"""

import ast
import re
import textwrap
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

import grnjax as gj
from docs.docstrings import Entry, Parameter, items, public, sections, tree, type_text

PAGE = Path(__file__).with_name("api.md")

GROUPS = {
    "Read data": "read read_network Expression Series KnownEdges InputError",
    "Find what changed, and who drove it": "changes drivers activities dependents modules",
    "Infer a network": "infer complete Network load repeat",
    "Choose a method": "Bayes Priors Draws Kimura SPEM STree GFA DPLSQ",
    "Compare with a baseline": "LeastSquares BPTTLS BPTTGA MinNorm DBN ARACNE GeneNet",
    "Check it, and plan the next experiment": "score reproducibility suggest compare_designs",
    "Report, plot and export": "report paper export plot.*",
    "Fit, simulate and steer": "fit fit_network simulate screen steer read_sbml",
    "Build a model": "Vohradsky Hill SSystem Linear Polynomial ReactionModel AbstractModel "
    "AbstractKineticModel Units",
    "Use jit, vmap and grad": "integrate steady_state Layer Loss Schedule Status l1_solve",
    "Write a method": "AbstractDirectMethod AbstractMethod Problem Cost",
    "Simulate data with a known network": "synthetic.*",
}
TYPE_MODULES = (
    "data.aliases data.expression data.network fitting.penalties methods.s_system.spem.method "
    "methods.s_system.stree.settings models.base models.conditions models.edges models.integration "
    "models.parameters models.units models.wiring solvers.devices"
)
INTRO = """\
# API reference

<!-- fmt:off -->

`python -m docs.build_api` writes this page from the docstrings, which `help(gj.NAME)` shows too.
Matrices are indexed `[regulator, target]`. Each example runs after these lines:"""


def page() -> str:
    groups = grouped()
    index = ["| Task | Names |", "| --- | --- |"]
    for title, entries in groups.items():
        names = ", ".join(f"[`{one.name[3:]}`](#{anchor(one.name)})" for one in entries)
        index.append(f"| [{title}](#{anchor(title)}) | {names} |")
    index.append("| [Types](#types) | What the signatures' names stand for |")
    body, seen = [], {}
    for title, entries in groups.items():
        body += [f"## {title}", *(block for one in entries for block in described(one, seen))]
    setup = sections(gj.__doc__)["Example"].partition("\n")[2]
    blocks = [INTRO, code(setup, "python"), "\n".join(index), *body]
    return "\n\n".join([*blocks, "## Types", types("\n".join(body))]) + "\n"


def grouped() -> dict[str, list[Entry]]:
    entries = list(public())
    groups = {
        title: [e for name in names.split() for e in entries if fnmatchcase(e.name, f"gj.{name}")]
        for title, names in GROUPS.items()
    }
    placed = {entry.name for group in groups.values() for entry in group}
    if missing := [entry.name for entry in entries if entry.name not in placed]:
        raise LookupError(f"Add {', '.join(missing)} to GROUPS in docs/build_api.py.")
    return groups


def described(entry: Entry, seen: dict[str, str], heading: str = "###") -> Iterator[str]:
    """The blocks of one name. `seen` has the methods that several classes share."""
    parts = entry.sections
    yield f"{heading} {entry.name}".replace("__", r"\_\_")
    if entry.parameters or not entry.kind:
        yield code(signature(entry), "py")
    yield prose(parts[""])
    kinds = {one.name: one for one in entry.parameters}
    rows = [row(names, text, kinds) for names, text in entry.meanings.items()]
    properties = [member for member in entry.members if member.is_property]
    for one in properties:
        name = one.name.rpartition(".")[2]
        rows.append(row(name, one.sections[""], {name: Parameter(name, one.returns)}))
    if rows:
        yield "\n".join(["| Name | Type | Meaning |", "| --- | --- | --- |", *rows])
    if "Returns" in parts:
        yield f"**Returns.** {prose(parts['Returns'])}"
    for error, when in items(parts.get("Raises", "")).items():
        yield f"**Raises** `{error}`: {escaped(when)}"
    if "Example" in parts:
        yield code(parts["Example"], "python")
    methods = [member for member in entry.members if member not in properties]
    if brief := [mention(m, seen) for m in methods if len(m.sections) == 1 or m.path in seen]:
        yield "\n".join(brief)
    for method in methods:
        if len(method.sections) > 1 and method.path not in seen:
            seen[method.path] = method.name
            yield from described(method, seen, "####")


def signature(entry: Entry) -> str:
    """The call with its defaults. The types stand beside the meanings."""
    listed, starred = [], False
    for one in entry.parameters:
        listed += ["*"] * (one.keyword_only and not starred)
        starred |= one.keyword_only or bool(one.stars)
        listed.append(one.stars + one.name + (f"={one.default}" if one.default else ""))
    # No line breaks inside an argument.
    call = ", ".join(part.replace(" ", "\0") for part in listed)
    returns = f" -> {entry.returns}".replace(" ", "\0") * bool(entry.returns)
    text = f"{entry.name}({call}){returns}"
    wrapped = textwrap.fill(text, 96, subsequent_indent="    ", break_on_hyphens=False)
    return wrapped.replace("\0", " ")


def mention(method: Entry, seen: dict[str, str]) -> str:
    """A method whose docstring has no sections, or is given elsewhere, as an item of a list."""
    call = " ".join(signature(method).split()).removeprefix("gj.").partition(" -> ")[0]
    if first := seen.get(method.path):
        return f"- `{call}`: see [`{first[3:]}`](#{anchor(first)})."
    return f"- `{call}`: {line(method.sections[''])}"


def row(names: str, meaning: str, kinds: dict[str, Parameter]) -> str:
    listed = [kinds.get(name, Parameter(name)) for name in names.split(", ")]
    shown = ", ".join(f"`{one.stars}{one.name}`" for one in listed)
    kind = ", ".join(f"`{text}`" for text in dict.fromkeys(one.type for one in listed) if text)
    return table_row(shown, kind, line(meaning[0].upper() + meaning[1:]))


def types(body: str) -> str:
    """The aliases and sets of keywords that the tables and signatures lead to."""
    known = {}
    for module in TYPE_MODULES.split():
        nodes = tree(f"grnjax.{module}").body
        for node, after in zip(nodes, [*nodes[1:], None], strict=True):
            known |= alias(node, after)
    uses = " ".join(re.findall(r"(?<=` \| )`.*?`(?= \| )| -> .*", body))
    used: set[str] = set()
    while more := (known.keys() & re.findall(r"\w+", uses)) - used:
        used |= more
        uses = " ".join(known[name][0] for name in more)
    rows = [table_row(f"`{n}`", f"`{known[n][0]}`", line(known[n][1])) for n in sorted(used)]
    return "\n".join(["| Name | Is | Meaning |", "| --- | --- | --- |", *rows])


def alias(node: ast.stmt, after: ast.stmt | None) -> dict[str, tuple[str, str]]:
    if isinstance(node, ast.ClassDef) and any(word.arg == "total" for word in node.keywords):
        keys = [ast.unparse(base) for base in node.bases if ast.unparse(base) != "TypedDict"]
        keys += [one.target.id for one in node.body if isinstance(one, ast.AnnAssign)]
        return {node.name: (", ".join(keys), ast.get_docstring(node) or "")}
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return {}
    name = ast.unparse(node.targets[0] if isinstance(node, ast.Assign) else node.target)
    if not re.fullmatch(r"[A-Z][a-z]\w*", name):
        return {}
    meaning = after.value.value if isinstance(after, ast.Expr) else ""
    return {name: (type_text(node.value), meaning)}


def table_row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def prose(text: str) -> str:
    """Paragraphs and lists as they are, and indented equations as code."""
    blocks = text.split("\n\n")
    return "\n\n".join(
        code(textwrap.dedent(block), "text") if block.startswith("    ") else escaped(block)
        for block in blocks
    )


def line(text: str) -> str:
    return escaped(" ".join(text.split()))


def escaped(text: str) -> str:
    """Outside backticks, what Markdown would take for emphasis or for a tag."""
    return re.sub(r"(`[^`]*`)|([*<])", lambda found: found[1] or "\\" + found[2], text)


def code(text: str, language: str) -> str:
    """`docs/run_examples.py` runs "python", and leaves "py" alone."""
    return f"```{language}\n{text}\n```"


def anchor(heading: str) -> str:
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8", newline="\n")
