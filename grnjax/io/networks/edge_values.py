"""What the other columns of an edge list say: whether a pair is an edge, and its sign."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from grnjax.errors import InputError, listing, require
from grnjax.io.formats.grid import Grid
from grnjax.io.tables.edge_headings import warn_of_unused
from grnjax.io.tables.signs import are_flags, no_flags, says_yes, sign_of, spells_sign

_FORBIDDEN = re.compile(r"forbid(den)?|never", re.IGNORECASE)
_NO_SIGNS = re.compile(r"strand|change|log.?2?.?fc|express", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Field:
    """A column of an edge list. `kind` is what its heading, or else its place, says it is."""

    grid: Grid
    place: int
    heading: str
    kind: str

    @cached_property
    def cells(self) -> list[str]:
        return self.grid.column(self.place)

    @cached_property
    def distinct(self) -> list[str]:
        return list(dict.fromkeys(self.cells))

    @property
    def numbers(self) -> Float[np.ndarray, " row"]:
        return self.grid.numbers[:, self.place]

    @property
    def title(self) -> str:
        return repr(self.heading) if self.heading else f"column {self.grid.columns[self.place]}"

    @property
    def numbers_rows(self) -> bool:
        """Whether it is the index that R and pandas write before a table."""
        return self.place == 0 and not self.heading and not np.isnan(self.numbers).any()

    @cached_property
    def is_flag(self) -> bool:
        return are_flags(self.distinct)

    @cached_property
    def meanings(self) -> Float[np.ndarray, " row"]:
        """Each cell as a number, with -inf for a forbidden edge and NaN if it means nothing."""
        meanings, worded = self.numbers.copy(), np.isnan(self.numbers)
        texts = self.grid.text[worded, self.place].tolist()
        meant = {t: -np.inf if _FORBIDDEN.fullmatch(t) else sign_of(t) for t in set(texts)}
        meanings[worded] = np.array([meant[text] for text in texts], float)
        return meanings

    @property
    def spells_signs(self) -> bool:
        """Whether it holds signs such as + and "represses" throughout, whatever its heading."""
        if len(self.distinct) > 20 or _NO_SIGNS.search(self.heading):
            return False
        # A dash alone marks an empty field, as in a column of references.
        spelt = [cell for cell in self.distinct if spells_sign(cell) and cell != "-"]
        return bool(spelt) and None not in map(sign_of, self.distinct)


def edges_of(regulators: Field, targets: Field, others: Sequence[Field]) -> pd.DataFrame:
    """The table of `KnownEdges`. Warns of the columns that have no part in it."""
    grid = regulators.grid
    named = np.array([regulators.cells, targets.cells], object) != ""
    for row in np.flatnonzero(named[0] != named[1]).tolist():
        raise InputError(f"{grid.place(row)} lacks a regulator or a target. Fill it in.")
    columns = _Columns(others, _lists_every_pair(regulators, targets))
    present, signs = named[0] & columns.present(), columns.signs()
    forbidden = named[0] & columns.forbidden()
    if not columns.of("called"):  # the rest of a run's edges.tsv is known to be scores
        unused = [field.title for field in columns.unused()]
        warn_of_unused(grid.source, unused, "regulators, targets, signs and which pairs are edges")
    table = pd.DataFrame({"regulator": regulators.cells, "target": targets.cells})
    return table.assign(sign=signs, forbidden=forbidden).loc[present | forbidden]


def _lists_every_pair(regulators: Field, targets: Field) -> bool:
    """Whether the list is a matrix written out, as DREAM's gold standards are."""
    sources, sinks = set(regulators.distinct), set(targets.distinct)
    pairs = len(sources) * len(sinks) - len(sources & sinks)
    return min(len(sources), len(sinks)) > 1 and len(regulators.cells) >= pairs > 5


class _Columns:
    """The columns beside the names, and which of them have been used."""

    def __init__(self, fields: Sequence[Field], every_pair: bool) -> None:
        self.fields, self.every_pair = fields, every_pair
        self.used: list[Field] = []

    def of(self, *kinds: str) -> list[Field]:
        return [field for kind in kinds for field in self.fields if field.kind == kind]

    def unused(self) -> list[Field]:
        rest = [field for field in self.fields if field not in self.used and any(field.distinct)]
        return [field for field in rest if not field.numbers_rows]

    def flagged(self, kind: str) -> Bool[np.ndarray, " row"] | None:
        fields = self.of(kind)[:1]
        self.used += fields
        for field in fields:
            if odd := no_flags(field.distinct):
                place = field.grid.place(field.cells.index(odd[0]), field.place)
                raise InputError(f"{place}: {odd[0]!r} is neither yes nor no. Write 1 or 0.")
        return says_yes(fields[0].cells) if fields else None

    def forbidden(self) -> Bool[np.ndarray, " row"] | bool:
        flags = self.flagged("forbidden")
        spelt = [f.meanings == -np.inf for f in self.used if f.kind in ("sign", "weight", "effect")]
        return np.any([*spelt, *([] if flags is None else [flags])], axis=0)

    def present(self) -> Bool[np.ndarray, " row"] | bool:
        if (called := self.flagged("called")) is not None:
            return called
        present = True
        for kind, wanted in ("directed", True), ("chosen", True), ("dropped", False):
            if any(field.is_flag for field in self.of(kind)):
                present = present & (self.flagged(kind) == wanted)
        field = self._presence_column()
        if field is None:
            return present
        self.used.append(field)
        if _is_flag_in_words(field):
            return present & says_yes(field.cells)
        denied = [cell for cell in field.distinct if cell.casefold() in ("none", "false")]
        return present & (field.numbers != 0) & ~np.isin(field.cells, denied)

    def _presence_column(self) -> Field | None:
        """The column in which 0 or "no" means that a pair is no edge."""
        weights = [f for f in self.of("weight", "effect") if f.is_flag or self._is_clear(f)]
        if weights:
            return max(weights, key=lambda field: field.is_flag and len(field.distinct) > 1)
        split = [f for f in self.of("") if f.is_flag and not says_yes(f.distinct).all()]
        split = [field for field in split if not field.numbers_rows]
        if self.every_pair:  # not all of them can be edges
            return next(
                (f for f in [*self.of("sign"), *split] if (f.numbers == 0).any() or f.is_flag), None
            )
        if split and len(self.unused()) == 1 and not self.used:
            raise InputError(
                f"{split[0].grid.source}: {split[0].title} holds {listing(split[0].distinct)}. If "
                "it says which pairs are edges, head it 'edge'. If it gives signs, write + and -. "
                "Else delete it."
            )
        return None

    def signs(self) -> Float[np.ndarray, " row"] | int:
        for field in self.of("relation"):
            self.used.append(field)
            return np.sign(np.nan_to_num(field.meanings))
        fields = [f for f in self.of("sign") if not _is_flag_in_words(f) and self._is_clear(f)]
        if not fields and (signs := self._flagged_signs("activates", "represses")) is not None:
            settled = self._flagged_signs("mostly activates", "mostly represses")
            return signs if settled is None else np.where(signs == 0, settled, signs)
        fields = fields or [field for field in self.of("", "weight") if field.spells_signs]
        fields = fields or [
            f for f in self.of("effect", "weight") if not f.is_flag and self._is_clear(f)
        ]
        fields = fields or self.of("effect")[:1]
        if not fields:
            signs = self._flagged_signs("mostly activates", "mostly represses")
            return 0 if signs is None else signs
        field, numbers = fields[0], fields[0].numbers
        # A column of ones and zeros says which pairs are edges, not that they activate.
        marks_edges = field.is_flag and field in self.used and (numbers == 0).any()
        says_sign = field.kind in ("sign", "effect") and not marks_edges
        signed = np.isnan(numbers) | says_sign | (numbers < 0).any()
        self.used += [field] * bool(signed.any())
        return np.where(signed & np.isfinite(field.meanings), np.sign(field.meanings), 0)

    def _flagged_signs(self, up: str, down: str) -> Float[np.ndarray, " row"] | None:
        """Signs from a column of flags for each, as OmniPath has. Both together give none."""
        marks = [(self.flagged(kind), sign) for kind, sign in ((up, 1), (down, -1))]
        signs = [flags * sign for flags, sign in marks if flags is not None]
        return np.sum(signs, axis=0) if signs else None

    @staticmethod
    def _is_clear(field: Field) -> bool:
        """Whether a column holds numbers or signs. One without any is about another matter."""
        unclear = np.flatnonzero(np.isnan(field.meanings)).tolist()
        filled = sum(map(bool, field.cells))
        if unclear:
            require(
                len(unclear) >= filled,
                f"{field.grid.place(unclear[0], field.place)}: {field.cells[unclear[0]]!r} is no "
                "sign. Write +, -, a number, 'forbidden', or nothing.",
            )
        return not unclear


def _is_flag_in_words(field: Field) -> bool:
    return field.is_flag and not any(cell[:1].isdigit() for cell in field.distinct)
