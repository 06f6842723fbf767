"""What each part of a sample's name says, once its time is cut out.

A part is the condition unless something explains it otherwise, so what is not understood keeps
samples apart.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from string import ascii_uppercase

from grnjax.errors import listing
from grnjax.io.tables.file_names import as_typed
from grnjax.io.tables.headings import RUNS, role
from grnjax.io.tables.numbering import REPLICATE, is_counter, split_numbered
from grnjax.io.tables.sample_names import Named, find_times

_PLAIN_STEM = re.compile(  # a number after one of these counts replicates
    r"wt|wild-?type|ko|kd|oe|c(on)?trl?|ctl|con|control|mock|veh(icle)?|dmso|pbs|sham|(un)?treated"
    r"|mouse|mice|rat|animal|fish|fly|plant|embryo|pool|sample|lib(rary)?|array|chip|set|dish|bio",
    re.IGNORECASE,
)
_COUNTED = (  # and after one of these, things that differ
    r"clone|line|conc|level|stage|day|week|passage|(s[hig]|g)rna|s[hig]|guide|allele|isolate|zone"
    r"|construct|compound|fraction|pt|subj"
)
_CELL_NUMBER = re.compile(r"(?:[Ss][Cc]?|[Cc]ell_?)\d+")
CELLS_OF_A_SAMPLE = 25  # fewer may be subjects
_GLUED_NUMBER = re.compile(r"(.*[A-Za-z])-?(0?[1-9]\d?)")
_GLUED_LETTER = re.compile(r"([Mm]ouse|[Aa]nimal|[Pp]ool|[Ss]ample)([A-H])")
_ROMAN = ("I", "II", "III", "IV", "V", "VI")
_NUMBERED = re.compile(r"(.*?[A-Za-z])?-?(\d+)")
_DOSE = re.compile(r"[\d.p]+([mnuµμp]?(M|g|l|L)|[A-Za-z]{1,2}|%)\w*")


@dataclass
class _Name:
    """The parts that still belong to the condition, and those that were found to be else."""

    time: str
    halves: tuple[list[str], list[str]]
    replicate: str
    subject: str = ""
    batch: str = ""
    serials: list[str] = field(default_factory=list)

    @property
    def condition(self) -> str:
        return "_".join(self.halves[0] + self.halves[1])


@dataclass(frozen=True)
class _Place:
    """The part at one distance from one end of the half before or after the time."""

    names: list[_Name]
    half: int
    index: int

    @cached_property
    def tokens(self) -> list[str]:
        return [name.halves[self.half][self.index] for name in self.names]

    def cut(self, leaving: Sequence[str] = ()) -> Iterator[tuple[_Name, str]]:
        for number, (name, token) in enumerate(zip(self.names, self.tokens, strict=True)):
            if leaving and leaving[number]:
                name.halves[self.half][self.index] = leaving[number]
            else:
                del name.halves[self.half][self.index]
            yield name, token

    def parts_samples(self) -> bool:
        """Whether some samples differ in this part alone."""
        seen = defaultdict(set)
        for name, token in zip(self.names, self.tokens, strict=True):
            others = [list(half) for half in name.halves]
            del others[self.half][self.index]
            seen[name.time, name.replicate, name.subject, str(others)].add(token)
        return any(len(tokens) > 1 for tokens in seen.values())


class Labels:
    """The condition, subject, batch and replicate in each name.

    Attributes:
        marked: the names have marks such as rep1.
        guessed: only a bare number or letter marks the replicates.
        doubt: why a part may be either a condition or a replicate. It is left in the condition.
    """

    def __init__(self, names: Sequence[str], named: Named) -> None:
        typed = as_typed(names)
        marks = [REPLICATE.findall(name) for name in typed]
        self._wells = all(re.search(rf"(?i)({REPLICATE.pattern})[_.-]\d$", name) for name in typed)
        # Technical replicates of one culture share its label.
        labels = [next((_count_in(m) for m in found if m[0] not in "tT"), "") for found in marks]
        self.marked = any(labels)
        if not self.marked and all(
            a != b for a, b in zip(typed, split_numbered(typed), strict=True)
        ):
            labels = [name.rpartition(".")[2] for name in typed]
        self.names = [
            _Name(time, (_tokens(before), _tokens(after)), label)
            for time, (before, _, after), label in zip(
                named.times, (rest.partition("\t") for rest in named.rests), labels, strict=True
            )
        ]
        self.guessed, self.doubt = False, ""
        for step in self._named_thing, self._serial, self._cell, self._counter, self._glued_counter:
            while any(map(step, self._places())):
                pass

    def __getitem__(self, label: str) -> list[str]:
        return [getattr(name, label) for name in self.names]

    def explain(self, row: int) -> str:
        """What the parts of one name, other than its time, were taken for."""
        name = self.names[row]
        kinds = ("condition", "subject", "batch", "replicate")
        parts = [f"{kind} {getattr(name, kind)!r}" for kind in kinds if getattr(name, kind)]
        parts += [f"{serial!r} only numbers the sample" for serial in name.serials]
        return "".join(f", {part}" for part in parts)

    def _places(self) -> Iterator[_Place]:
        """From the ends of each half inwards, past what all names share."""
        timed = [name for name in self.names if name.time]
        for half, first, step in (1, -1, -1), (1, 0, 1), (0, -1, -1), (0, 0, 1):
            for depth in range(max((len(name.halves[half]) for name in timed), default=0)):
                having = [name for name in timed if len(name.halves[half]) > depth]
                yield (place := _Place(having, half, first + step * depth))
                if len(set(place.tokens)) > 1:
                    break

    def _named_thing(self, _: _Place) -> bool:
        """Parts such as donor1 or batch2, wherever they stand."""
        found = False
        for name in self.names:
            for half in name.halves:
                for token in list(half):
                    stem = re.sub(r"[_-]?\d+$|(?<=[a-z])[_-]?[A-Z]$", "", token)
                    kind = "subject" if stem.lower() in ("pt", "subj") else role(stem)
                    # With nothing beside them, series1 and series2 may be any two treatments.
                    alone = name.condition == token and RUNS.match(stem.lower())
                    if stem != token and kind in ("subject", "batch") and not alone:
                        setattr(name, kind, f"{getattr(name, kind)}_{token}".lstrip("_"))
                        half.remove(token)
                        found = True
        return found

    def _serial(self, place: _Place) -> bool:
        """Identifiers of samples or animals, each of which occurs at one time only."""
        tokens, times = place.tokens, [name.time for name in place.names]
        everywhere = len(tokens) == sum(bool(name.time) for name in self.names)
        numbers = [_NUMBERED.fullmatch(token) for token in tokens]
        coded = all(re.search(r"\d|^[ACGT]{6,}", t) and not _DOSE.fullmatch(t) for t in tokens)
        once = len(set(zip(tokens, times, strict=True))) == len(set(tokens)) > 2
        if not (once and coded and (everywhere or all(n and not n[1] for n in numbers))):
            return False
        stems = [(number[1] or "") if number else "" for number in numbers]
        spans = len(set(zip(stems, times, strict=True))) > len(set(stems))
        accession = all(number and len(number[2]) > 4 for number in numbers)
        if not spans or accession or (len(set(stems)) == 1 and len(stems[0]) < 2):
            stems = [""] * len(stems)
        elif set(stems) == set(ascii_uppercase[: len(set(stems))]):  # the rows of a plate
            stems, self.guessed = [""] * len(stems), True
            for name, token in zip(place.names, tokens, strict=True):
                name.replicate = name.replicate or token[0]
        for (name, token), stem in zip(place.cut(stems), stems, strict=True):
            name.serials.append(token.removeprefix(stem))
        return True

    def _cell(self, place: _Place) -> bool:
        """Dozens of numbers such as S10 count the single cells of each time."""
        tokens = set(place.tokens)
        if len(tokens) < CELLS_OF_A_SAMPLE or not all(map(_CELL_NUMBER.fullmatch, tokens)):
            return False
        for name, token in place.cut():
            name.replicate = name.replicate or _count_in(token)
        return True

    def _counter(self, place: _Place) -> bool:
        """A 1, 2, 3 on its own, or an A, B, C after the time."""
        tokens = set(place.tokens)
        counts = [{token: int(token) for token in tokens if token.isdecimal()}]
        if place.half:
            counts.append({t: ord(t.lower()) - 96 for t in tokens if re.fullmatch("[A-Za-z]", t)})
            counts += [{t: _ROMAN.index(t) + 1 for t in tokens}] if tokens <= set(_ROMAN) else []
        # One number may be missing, as when a replicate has failed.
        counted = {
            t for one in counts if all(0 < n <= len(one) + 1 for n in one.values()) for t in one
        }
        chosen = [name for name, t in zip(place.names, place.tokens, strict=True) if t in counted]
        if not chosen:
            return False
        place = _Place(chosen, place.half, place.index)
        numbered = self.marked or any(name.replicate for name in chosen)
        # After the time, a second count is that of the wells of each replicate.
        wells = place.half and place.tokens[0].isdecimal() and (self._wells or not self.marked)
        if numbered and not wells and place.parts_samples():
            if place.tokens[0].isdecimal() or not self.marked:
                self._question(place, "may be conditions, or number the replicates a second time")
            return False
        for name, token in place.cut():
            if not numbered or (wells and self.guessed):
                name.replicate = _count_in(token)
        self.guessed |= not numbered
        return True

    def _glued_counter(self, place: _Place) -> bool:
        """WT1 and WT2 are replicates and D1 to D4 donors, but Th1 and Th2 may be anything."""
        found = [_GLUED_NUMBER.fullmatch(t) or _GLUED_LETTER.fullmatch(t) for t in place.tokens]
        pairs = [(m[1], int(m[2]) if m[2].isdecimal() else ord(m[2]) - 64) for m in found if m]
        described = {(name.time, name.condition, name.subject) for name in place.names}
        everywhere = len(pairs) == sum(bool(name.time) for name in self.names)
        if not everywhere or len(described) < len(pairs) or not _count_from_one(pairs):
            return False
        stems = [stem for stem, _ in pairs]
        kinds = set(stems)
        if any(
            role(stem) in ("condition", "subject") or re.fullmatch(f"(?i){_COUNTED}", stem)
            for stem in kinds
        ):
            return False
        plain = _PLAIN_STEM.fullmatch(stems[0]) or (place.half and stems[0] in ("n", "m", "b"))
        if len(kinds) == 1 and len(stems[0]) == 1 and not plain:
            crossed = len({name.condition for name in place.names}) > len(set(pairs))
            if stems[0] not in "DPS" or not (crossed or len(set(pairs)) > 2):
                return False
            for name, token in place.cut():
                name.subject = token
            return True
        if len(kinds) == 1 and not plain:
            self._question(place, "may be conditions, or replicates of one")
            return False
        for name, token in place.cut(stems):
            name.replicate = name.replicate or _count_in(token)
        self.guessed = True
        return True

    def _question(self, place: _Place, readings: str) -> None:
        self.doubt = f"{listing(dict.fromkeys(place.tokens))} in the sample names {readings}."


def has_replicate_labels(names: Sequence[str]) -> bool:
    named = find_times(names)
    return all(Labels(names, named or Named([""] * len(names), list(names)))["replicate"])


def _count_from_one(numbered: list[tuple[str, int]]) -> bool:
    numbers = defaultdict(set)
    for stem, number in numbered:
        numbers[stem].add(number)
    each = all(
        is_counter(seen, first=(1,)) or (1 in seen and max(seen) == len(seen) + 1)  # one failed
        for seen in numbers.values()
    )
    together = is_counter((number for _, number in numbered), first=(1,))
    return min(map(len, numbers.values())) > 1 and (each or together)


def _count_in(token: str) -> str:
    """The 2 of rep02 or WT2, or the B of repB."""
    number = re.search(r"\d+$", token)
    return str(int(number[0])) if number else token if token in _ROMAN else token[-1]


def _tokens(text: str) -> list[str]:
    """A hyphen belongs to a name such as Col-0, unless hyphens also set off the time.

    A number stays with a word that says what it counts, as in dose_1 or donor_2.
    """
    text = text.replace("-", " ") if text.strip("-") != text else text
    tokens: list[str] = []
    text = re.sub(r"(?<=[\W_]\d)(?=[A-Z][a-z]{3})", " ", text)  # as in 1Counts
    point = r"\d\.(?=\d)" if text.endswith("_") else r"(?<![^\s_.])\d+\.(?=\d+[A-Za-zµμ%])"
    for token in re.findall(rf"(?:{point}|[^\s_.,;])+", text):
        token = re.sub(r"^[(#](\d+)\)?$", r"\1", token)
        if not token.strip("()[]:"):
            continue
        if tokens and re.fullmatch(r"\d+|[A-Z]", token) and _says_what_it_counts(tokens[-1]):
            tokens[-1] += f"_{token}"
        else:
            tokens.append(token)
    return tokens


def _says_what_it_counts(word: str) -> bool:
    counts = role(word) in ("subject", "batch") or re.fullmatch(f"(?i){_COUNTED}", word)
    return bool(counts or word.lower() in ("dose", "condition", "cond", "group", "strain"))
