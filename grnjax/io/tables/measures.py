"""What a heading says about the numbers below it: a level, in which unit, or a statistic."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from grnjax.errors import listing, require
from grnjax.io.tables.headings import role
from grnjax.io.tables.numbering import REPLICATE
from grnjax.preprocess.size_factors.counts import MANY_GENES

VALUES_OPTION = "--values NAME (in Python, values=)"

_UNITS = {  # a heading with several of these words has the first of them as its unit
    "log": r"(r ?)?log ?(2|10)?( ?(cpm|tpm|fpkm|rpkm|counts?|expr(ession)?|norm))?|ln|vs[td]|rma",
    "relative": r"2 (d|δ|delta ){1,2}c[tq]|rq|nrq|fold( change)?|rel(ative)? \w+",
    "delta ct": r"(d|δ|delta ?){1,2} ?c[tqpт]",
    "ct": r"c[tqpт]|crt",
    "tpm": r"tpm",
    "fpkm": r"[fr]pkm",
    "cpm": r"[cr]pm",
    "normalised": r"norm(ali[sz]ed)?(counts?)?",
    "counts": r"(raw|read)?counts?|(num ?)?reads|raw",
    "level": r"values?|expr(ession)?|levels?|abundance|intensity|signal",
}
_FILLERS = r"est|expected|read|gene"
_SUMMARIES = {
    "statistic": r"st ?d ?(dev|err(or)?)?|stdev|sem|variance|standard (deviation|error)"
    r"|(conf|ci) ?(\d\d )?(lo|low|lower|hi|high|upper)|(detection|adj)? ?[pq] ?(val(ue)?|adj)|fdr"
    r"|log ?2? ?(fc|fold ?change)|lfc|z ?score|t ?stat|bead stderr|(avg )?nbeads"
    r"|q[27]5|(lower|upper) c[il]",
    "spread": r"sd|se|cv|var|err(or)?|ci( ?95)?|iqr|mad",  # SD may be short days
    "contrast": r"vs|versus|ratio|fc",
    "mean": r"mean|average|avg|ave",
    "median": r"median",
    "aside": r"n|(?<!\d )min|max|lo|hi|lower|upper|cov|coverage|len|length|sum|total"
    r"|conf|threshold",
}
LEVELS = ("", "mean", "median")  # the summaries that are still levels
_GLUED = re.compile(r"((?i:mean|avg|median|sd|sem?|norm|raw))(?=C[tq]$|TPM|[FR]PKM|CPM|Expr|Count)")
_MANY = 2000
_TESTS = re.compile(r"t|b|f|z|lr|df|fc|p|q|rank|score|significant|de", re.IGNORECASE)
_PREFERRED = ("", "level", "ct", "delta ct", "normalised", "tpm", "fpkm", "cpm", "counts")
_PREFERRED += ("relative", "log")
_PATTERNS = [
    {kind: re.compile(rf"(?<!\S)({spellings})(?!\S)") for kind, spellings in kinds.items()}
    for kinds in (_SUMMARIES, _UNITS)
]
_ANY = re.compile(rf"(?<!\S)({'|'.join([*_SUMMARIES.values(), *_UNITS.values()])})(?!\S)")
_LOGS = {"log10": r"log ?10", "ln": r"ln|log1p", "log": r"\w*log\w*|rlog|vs[td]|rma"}


class Measure(NamedTuple):
    """A heading as a key of `_SUMMARIES`, a key of `_UNITS`, and the words that are neither."""

    summary: str
    unit: str
    stem: str

    def rank(self, genes: int) -> tuple[bool, bool, int]:
        """Lower is better. Only with many genes can library sizes be found from counts."""
        first = self.unit == "counts" and genes >= MANY_GENES
        return (
            self.summary == "median",
            bool(self.summary),
            -1 if first else _PREFERRED.index(self.unit),
        )


def _spaced(heading: str) -> str:
    heading = _GLUED.sub(r"\1 ", heading)
    return re.sub(r"[\W_]+", " ", heading).strip().casefold()


@lru_cache(maxsize=1 << 12)
def measure_of(heading: str) -> Measure:
    text, kinds = _spaced(heading), []
    if not _ANY.search(text):
        return Measure("", "", text)
    for patterns in _PATTERNS:
        kinds.append(next((kind for kind, found in patterns.items() if found.search(text)), ""))
        for pattern in patterns.values():
            text = pattern.sub("", text)
    stem = " ".join(word for word in text.split() if not re.fullmatch(_FILLERS, word))
    return Measure(kinds[0], kinds[1], stem)


def scale_in(heading: str) -> str | None:
    """The scale that a heading of levels states, or "amounts" if it rules out cycles."""
    unit = "log" if re.search(r"(?i)log ?\d* ?f", heading) else measure_of(heading).unit
    if unit in ("ct", "delta ct"):
        negated = re.search(r"(?i)(^|[ (]|40 ?)[-−] ?[dδΔc]|neg|minus", heading)
        return "log" if negated else unit
    if unit == "log":
        spaced = _spaced(heading)
        return next(base for base, words in _LOGS.items() if re.search(rf"\b({words})\b", spaced))
    return None if unit in ("", "level", "normalised") else "amounts"


def shared_scale(headings: Sequence[str]) -> str | None:
    """What most headings of a wide table say. Ct may also be a control, and log a phase."""
    scales = Counter(map(scale_in, headings[:: len(headings) // 50 + 1]))
    scale, count = scales.most_common(1)[0]
    if 5 * count < 4 * scales.total():
        return None
    return f"likely {scale}" if scale in ("ct", *_LOGS) else scale


def without_cycles(heading: str) -> str:
    """The gene of a heading such as "FOS Ct" or "dCt (FOS)"."""
    cycles = r"(?:(?:mean|avg)[ _.])?(?:d|Δ|delta[ _.]?){0,2}(?:c[tqp]|crt)(?:[ _.](?:mean|value))?"
    found = re.fullmatch(rf"(?i)(.+?)[ _.(]+{cycles}\)?|{cycles}[ _.(]+(.+?)\)?", heading)
    return (found[1] or found[2]) if found else heading


def _having(word: str, headings: list[str]) -> list[bool]:
    return [f" {_spaced(word)} " in f" {_spaced(heading)} " for heading in headings]


def check_wanted(wanted: str | None, headings: list[str], source: str) -> None:
    require(
        wanted is None or any(_having(wanted, headings)),
        f"No heading of {source} holds the word {wanted!r}. It has {listing(headings)}.",
    )


def one_measure(
    headings: list[str], wanted: str | None, genes: int, notes: list[str], are_genes: bool = False
) -> list[bool]:
    """Which headings stand over levels of one kind. Replicates go before their means."""
    if len(headings) > _MANY and not wanted:  # as of genes or cells, of which few are summaries
        plain = [role(heading) != "summary" for heading in headings]
        some = headings[:: len(headings) // 100 | 1]
        if 10 * sum(measure_of(heading)[:2] != ("", "") for heading in some) < len(some):
            return plain
    measures = [measure_of(heading) for heading in headings]
    if are_genes:  # MAX, CP and SE are genes
        measures = [
            m if m.stem else Measure("", "", h) for m, h in zip(measures, headings, strict=True)
        ]
    kept = np.array(_having(wanted, headings) if wanted else [], bool)
    kept = kept if kept.any() else np.ones(len(headings), bool)
    chosen = list(compress(headings, kept)), list(compress(measures, kept))
    kept[kept] = _are_levels(*chosen, are_genes)
    stems = defaultdict(set)
    for measure in compress(measures, kept):
        stems[measure.unit].add(measure.stem)

    def is_rival(unit: str, better: str) -> bool:
        """Whether the same samples are given in both, for norm may also be normoxia."""
        return 2 * len(stems[unit] & stems[better]) >= len(stems[unit])

    units = sorted(stems, key=lambda unit: Measure("", unit, "").rank(genes))
    rivals = [u for n, u in enumerate(units) if any(is_rival(u, better) for better in units[:n])]
    if rivals:
        notes.append(
            f"The samples are given in several units, so their {listing(rivals)} were not read. To "
            f"choose, give a word of the headings with {VALUES_OPTION}."
        )
    return (
        (kept & [measure.unit not in rivals for measure in measures]).tolist()
        if rivals
        else kept.tolist()
    )


def _are_levels(headings: list[str], measures: list[Measure], are_genes: bool) -> list[bool]:
    """A word that may also name a condition is a statistic only beside what it describes."""
    levels = [measure for measure in measures if measure.summary in LEVELS]
    described = {key for level in levels for key in (level.stem, _without_replicate(level.stem))}
    labelled = {level.stem for level in levels if level.summary or level.unit}
    counts = Counter(level.summary for level in levels)
    average = "mean" if counts["mean"] else "median"
    lettered = 2 * sum(len(name) < 3 and name.isalpha() for name in headings) > len(headings)

    def is_level(heading: str, measure: Measure) -> bool:
        match measure.summary:
            case "mean" | "median":
                return (
                    bool(measure.stem)
                    and measure.summary == average
                    and counts[average] > counts[""]
                )
            case "spread":
                return bool(measure.stem) and measure.stem not in described and not counts["mean"]
            case "contrast":  # two-colour arrays hold nothing else
                return len(levels) < 2
            case "aside" if measure.stem in labelled:
                return False
        tested = _TESTS.fullmatch(heading) and not (are_genes or lettered)
        return not tested and measure.summary != "statistic" and role(heading) != "summary"

    return list(map(is_level, headings, measures))


def _without_replicate(stem: str) -> str:
    return re.sub(r" (\d|[a-h])$", "", " ".join(REPLICATE.sub("", stem).split()))


def best_columns(headings: Sequence[str], genes: int) -> list[str]:
    """The headings that name a level and nothing else, and of those the best kind."""
    measures = {heading: measure_of(heading) for heading in headings}
    ranks = {
        heading: (heading.casefold() != "value", measure.rank(genes))
        for heading, measure in measures.items()
        if measure.summary in (*LEVELS, "contrast") and not measure.stem
    }
    return [heading for heading, rank in ranks.items() if rank == min(ranks.values())]


def names_levels(heading: str) -> bool:
    """Whether a heading says no more than that levels stand below it, and is no gene's name."""
    return (
        bool(best_columns([heading], 0))
        and heading.upper() not in ("CPM", "LN", "FC")
        and heading not in ("CP", "ct", "raw")
    )


def check_one_measure(labels: Sequence[str], source: str) -> None:
    """Rows of means and of deviations, or of counts and of TPM, are no conditions."""
    measures = [label for label in labels if label and not measure_of(label).stem]
    require(
        len(measures) < max(2, len(labels))
        or {measure_of(m).summary for m in measures} == {"aside"},
        f"{source} mixes {listing(measures)}. Keep the rows or columns of one of them.",
    )
