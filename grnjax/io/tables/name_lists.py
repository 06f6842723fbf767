"""Lists of genes, and why names on two sides do not match."""

import re
import warnings
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from os import PathLike
from os.path import isfile
from typing import Any
from unicodedata import normalize

import pandas as pd

from grnjax.errors import InputError, listing, require
from grnjax.io.formats.sources import single_grid
from grnjax.io.tables.list_files import Purpose, read_list
from grnjax.io.tables.signs import sign_of
from grnjax.io.tables.translation import Translator

TYPED = "the list"  # what messages call names that came in no file

_SLIPS = {
    "differ in upper and lower case": str.casefold,
    "differ in a version suffix such as .1": lambda name: re.sub(r"\.\d+$", "", name),
    "differ in punctuation": lambda name: re.sub(r"[\W_]", "", normalize("NFKC", name).casefold()),
}
_SYSTEMS = {
    "Ensembl identifiers": r"ENS[A-Z]*\d{6,}.*",
    "numbers (Entrez identifiers, or positions)": r"\d+",
    "probe identifiers": r".*_at|ILMN_\d+|A_\d+_P\d+",
    "locus tags": r"Y[A-P][LR]\d{3}[CW].*|AT\dG\d{5}.*|[A-Za-z]{1,6}_?\d{4,}"
    r"|[A-Za-z]+\d+[A-Za-z]\d{5,}.*|SP[ABC][A-Z]\w+\.\d+c?",
}


def read_names(
    source: Any,
    known: Collection[str],
    symbols: Mapping[str, str] | None = None,
    purpose: Purpose = "gene",
) -> tuple[dict[str, int], str]:
    """The listed names, each with its sign or 0, and what to call the list in a message.

    Args:
        known: the measured genes. A second name for one of them, by `symbols`, becomes its own.
        purpose: which column of an edge list, or which flag, is meant.
    """
    genes = Translator(known, symbols or {})
    signs, origin = _as_listed(source, genes, purpose)
    found = genes.genes_of(signs)
    return {gene: sign for name, sign in signs.items() for gene in found.get(name, [name])}, origin


def _as_listed(source: Any, known: Container[str], purpose: Purpose) -> tuple[dict[str, int], str]:
    if isinstance(source, Mapping):
        signs = {str(name): sign_of(str(sign)) for name, sign in source.items()}
        require(None not in signs.values(), "The sign of a listed gene must be +1, -1 or 0.")
        return {name: sign or 0 for name, sign in signs.items()}, TYPED
    if not isinstance(source, str | PathLike | pd.DataFrame):
        require(isinstance(source, Iterable), f"Give a file or a list of genes, not {source!r}.")
        return dict.fromkeys(map(str, source), 0), TYPED
    # A long list is too long a name for `Path.is_file`.
    if isinstance(source, str) and not re.search(r"[/\\]", source) and not isfile(source):  # noqa: PTH113
        names = [name.strip() for name in source.split(",")]
        if source in known or len(names) > 1:
            return dict.fromkeys(filter(None, names), 0), TYPED
    grid = single_grid(source, decimal=".", delimiters="\t,;")
    return read_list(grid, known, purpose), grid.source


def read_regulators(
    source: Any,
    genes: Sequence[str],
    symbols: Mapping[str, str] | None = None,
    purpose: Purpose = "regulator",
) -> dict[str, int]:
    """The listed genes that were measured, each with its sign: +1, -1, or 0 if it has none.

    Args:
        source: a file with one name a line and perhaps a sign after it; or the names; or a mapping
            from name to sign. The other arguments are those of `read_names`.
    """
    measured = set(genes)
    signs, origin = read_names(source, genes, symbols, purpose)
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
            "Link the two kinds with a map of identifiers and symbols, or a GTF: give it with "
            "--names FILE (in Python, names=)."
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
