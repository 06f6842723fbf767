"""Lists of genes, and why names on two sides do not match."""

import re
import warnings
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import takewhile
from os import PathLike
from os.path import isfile
from typing import Any

import pandas as pd

from grnjax.errors import InputError, listing, require
from grnjax.io.formats.sources import single_grid
from grnjax.io.tables.headings import words

TYPED = "the list"  # what messages call names that came in no file

_SIGNS = {
    1: r"\+|\+?1(\.0*)?|activ\w*|stimul\w*|induc\w*|pos(itive)?|up|->|→",
    -1: r"[-−–](1(\.0*)?)?|repres\w*|inhib\w*|neg(ative)?|down|-\||⊣",
    0: r"|0(\.0*)?|\?|\+/?-|n/?a|nan|none|unknown|dual|both|regulates|linked|pd|pp|true|false",
}
_HEADINGS = re.compile(r"x|(regulator|tf|transcription factor|gene|target|symbol|name)s?( \w+)?")
_SLIPS = {
    "differ in upper and lower case": str.casefold,
    "differ in a version suffix such as .1": lambda name: re.sub(r"\.\d+$", "", name),
    "differ in punctuation": lambda name: re.sub(r"[\W_]", "", name.casefold()),
}
_SYSTEMS = {
    "Ensembl identifiers": r"ENS[A-Z]*\d{6,}.*",
    "numbers (Entrez identifiers, or positions)": r"\d+",
    "probe identifiers": r".*_at|ILMN_\d+|A_\d+_P\d+",
    "locus tags": r"Y[A-P][LR]\d{3}[CW].*|AT\dG\d{5}.*|[A-Za-z]{1,6}_?\d{4,}"
    r"|[A-Za-z]+\d+[A-Za-z]\d{5,}.*|SP[ABC][A-Z]\w+\.\d+c?",
}


def sign_of(text: str) -> int | None:
    """+1, -1 or 0 for a cell such as "+", "represses" or "unknown"; None for any other."""
    return next(
        (s for s, spelt in _SIGNS.items() if re.fullmatch(spelt, text, re.IGNORECASE)), None
    )


def read_names(source: Any, known: Collection[str]) -> tuple[dict[str, int], str]:
    """The listed names, each with its sign or 0, and what to call the list in a message."""
    if isinstance(source, Mapping):
        signs = {str(name): sign_of(str(sign)) for name, sign in source.items()}
        require(None not in signs.values(), "The sign of a listed gene must be +1, -1 or 0.")
        return {name: sign or 0 for name, sign in signs.items()}, TYPED
    if not isinstance(source, str | PathLike | pd.DataFrame):
        require(isinstance(source, Iterable), f"Give a file or a list of genes, not {source!r}.")
        return dict.fromkeys(map(str, source), 0), TYPED
    if isinstance(source, str) and not re.search(r"[/\\]", source):
        names = [name.strip() for name in source.split(",")]
        # A long list is too long a name for `Path.is_file`.
        if source in known or (len(names) > 1 and not isfile(source)):  # noqa: PTH113
            return dict.fromkeys(filter(None, names), 0), TYPED
    grid = single_grid(source, decimal=".", delimiters="\t,;")
    rows = [grid.row(row) for row in range(len(grid.rows))]
    rows = [row for row in rows if not row[0].startswith("#")]
    if len(rows) == 1 and all(sign_of(cell) is None for cell in rows[0][1:2]):
        rows = [[cell] for cell in rows[0]]
    # R and pandas write row numbers before the names.
    column = max(range(len(rows[0]) if rows else 1), key=lambda c: sum(r[c] in known for r in rows))
    above = takewhile(lambda name: name not in known, (row[column] for row in rows[:20]))
    headers = [number for number, name in enumerate(above) if _HEADINGS.fullmatch(words(name))]
    rows = [row for row in rows[max(headers, default=-1) + 1 :] if row[column]]
    signs = _sign_column([row for row in rows if row[column] in known], column, grid.source)
    listed = {}
    for row in rows:
        name, sign = row[column], "" if signs is None else row[signs]
        if name not in known and " " in name and sign_of(name.split()[-1]) is not None:
            name, sign = name.rsplit(None, 1)
        listed[name] = sign_of(sign) or 0
    return listed, grid.source


def _sign_column(rows: list[list[str]], names: int, source: str) -> int | None:
    """The column of signs, if there is one. Ones and zeros are signs only right after the names."""
    for column in sorted(range(len(rows[0]) if rows else 0), key=lambda c: c != names + 1):
        cells = [row[column] for row in rows]
        spelt = any(sign_of(cell) and not cell[0].isdigit() for cell in cells)
        if column == names or not (spelt or column == names + 1):
            continue
        unclear = [cell for cell in cells if sign_of(cell) is None]
        if not unclear:
            return column
        if spelt and 2 * len(unclear) <= len(cells):
            text = f"{source}: {unclear[0]!r} is no sign, so none is used. Write +, - or nothing."
            warnings.warn(text, stacklevel=2)
    return None


def read_regulators(source: Any, genes: Sequence[str]) -> dict[str, int]:
    """The listed genes that were measured, each with its sign: +1, -1, or 0 if it has none.

    Args:
        source: a file with one name a line and perhaps a sign after it; or the names; or a mapping
            from name to sign.
        genes: the measured genes.
    """
    measured = set(genes)
    signs, origin = read_names(source, measured)
    require(signs, f"{origin} names no gene. Put one name on each line.")
    check_names(origin, list(signs), genes)
    if absent := [name for name in signs if name not in measured]:
        message = f"{origin}: {len(absent):,} of {len(signs):,} genes are not in the data: "
        warnings.warn(f"{message}{listing(absent)}.", stacklevel=2)
    return {name: sign for name, sign in signs.items() if name in measured}


def check_names(source: str, names: Sequence[str], genes: Sequence[str]) -> None:
    """Refuse names of which none match, or of which as many just miss as match."""
    measured = set(genes)
    absent = [name for name in names if name not in measured]
    listed = set(names)
    unlisted = [gene for gene in genes if gene not in listed]
    if absent and len(near_misses(absent, unlisted)[1]) >= len(names) - len(absent):
        raise mismatch(source, "gene", absent, unlisted)


def warn_of_near_misses(source: str, names: Sequence[str], genes: Sequence[str]) -> None:
    """A network may name genes that were not measured, but one that nearly matches is a slip."""
    measured = set(genes)
    slip, pairs = near_misses([name for name in names if name not in measured], genes)
    if pairs:
        examples = listing(f"{name} ({gene})" for name, gene in pairs)
        text = f"{source}: left out names that {slip} from those of the data: {examples}."
        warnings.warn(text, stacklevel=3)


def near_misses(names: Sequence[str], known: Sequence[str]) -> tuple[str, list[tuple[str, str]]]:
    """The slip that explains most names, and the pairs that it would match."""
    pairs = {}
    known = known if len(names) else ()
    for slip, mended in _SLIPS.items():
        keys = {mended(name): name for name in known}
        pairs[slip] = [(name, keys[mended(name)]) for name in names if mended(name) in keys]
    most = max(pairs.values(), key=len)
    # Mending punctuation mends case too, so it always explains a few names more.
    slip = next(slip for slip, found in pairs.items() if len(found) >= 0.9 * len(most))
    return slip, list((dict(pairs[slip]) | dict(most)).items())


def mismatch(
    source: str,
    kind: str,
    names: Sequence[str],
    known: Sequence[str],
    other: str = "the data",
    remedy: str = "",
) -> InputError:
    """The error for names that do not match, with examples, the likely cause and a remedy."""
    slip, pairs = near_misses(names, known)
    theirs, ours = system_of(names), system_of(known)
    if pairs:
        cause = f"They {slip}, as {pairs[0][0]!r} and {pairs[0][1]!r} do."
        usual = "Spell them alike."
    elif kind == "gene" and theirs != ours:
        cause = f"The first look like {theirs} and the second like {ours}."
        usual = (
            "Convert one side. For a prior, a map of identifiers and symbols does that: give it "
            "with --names FILE (in Python, names=)."
        )
    elif kind == "gene":
        cause = "The files may be of different organisms, or --genes or --top left these out."
        usual = ""
    else:
        cause, usual = "", "Spell them alike, or remove them from one side."
    advice = " ".join(filter(None, (cause, remedy or usual)))
    return InputError(
        f"The {kind} names do not match: {source} has {listing(names, 4)}, while {other} "
        f"{'have' if other == 'the data' else 'has'} {listing(known, 4)}. {advice}"
    )


def system_of(names: Sequence[str]) -> str:
    """The kind of name that most of the names are."""
    for system, pattern in _SYSTEMS.items():
        if 2 * sum(bool(re.fullmatch(pattern, name)) for name in names[:200]) > len(names[:200]):
            return system
    return "gene symbols"
