"""The file that salmon, kallisto, RSEM, STAR, HTSeq and their like write for one sample."""

import re
from typing import NamedTuple

from grnjax.errors import InputError
from grnjax.io.formats.archives import File
from grnjax.io.formats.text import open_text

_HEAD = 20_000  # characters; featureCounts lists every exon of a gene in its row
_NUMBER = re.compile(r"[-+]?[\d.,]*\d([eE][-+]?\d+)?")


class Quantifier(NamedTuple):
    """A program's layout.

    Attributes:
        start: a pattern for the first line that is no comment.
        levels: the heading of the levels, or "" if they are in the last columns.
        scale: what the levels are, if that is known.
    """

    name: str
    start: str
    levels: str = ""
    scale: str | None = "counts"


STAR = Quantifier("STAR", r"N_unmapped(\t\d+){3}|gene_id\t.*\tunstranded\tstranded_first\t.*")
PLAIN = Quantifier("two-column", "", scale=None)
_QUANTIFIERS = (
    Quantifier("salmon", r"Name\tLength\t.*\tNumReads", "NumReads"),
    Quantifier("kallisto", r"target_id\tlength\teff_length\test_counts\ttpm", "est_counts"),
    Quantifier("RSEM", r"(gene|transcript)_id\t.*\texpected_count\tTPM\t.*", "expected_count"),
    Quantifier(
        "featureCounts", r"Geneid\tChr\tStart\tEnd\tStrand\tLength(\t[^\t]+){1,4}", "", None
    ),
    Quantifier("StringTie", r"Gene ID\tGene Name\t.*\tFPKM\tTPM", "TPM", "linear"),
    STAR,
)


def first_rows(file: File) -> list[list[str]]:
    """The cells of a few lines at the top of any file, without comments."""
    try:
        with open_text(file, check=False) as text:
            lines = text.read(_HEAD).replace('"', "").splitlines()[:12]
    except InputError:
        return []
    lines = [line.rstrip() for line in lines if line.strip() and not line.startswith("#")]
    delimiter = next((mark for mark in "\t;," if lines and mark in lines[0]), None)
    return [line.split(delimiter) for line in lines]


def quantifier_of(rows: list[list[str]]) -> Quantifier | None:
    """The program whose file starts with these rows. `PLAIN` has names and then one number."""
    if len(rows) < 2:
        return None
    known = (one for one in _QUANTIFIERS if re.fullmatch(one.start, "\t".join(rows[0])))
    if (found := next(known, None)) and (found.levels or found is STAR):
        return found
    body = rows[1:-1] or rows[1:]  # the last may be cut short
    named = 6 if found else 1
    one_number = all(
        len(row) > named and is_number(row[-1]) and not any(map(is_number, row[named:-1]))
        for row in body
    )
    distinct = len({row[0] for row in body}) == len(body)
    return (found or PLAIN) if one_number and distinct and (found or len(rows[0]) < 4) else None


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip()))
