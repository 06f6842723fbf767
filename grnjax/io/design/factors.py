"""Columns under headings that say nothing: do they set samples apart that would be pooled?"""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd

from grnjax.errors import listing
from grnjax.io.design.account import Account
from grnjax.io.formats.grid import as_numbers
from grnjax.io.tables.codes import Codes, codes_of, follows, go_together
from grnjax.io.tables.headings import PERTURBATIONS, role, words
from grnjax.io.tables.numbering import without_marks
from grnjax.io.tables.sample_labels import Labels
from grnjax.io.tables.sample_names import Named, find_times
from grnjax.io.tables.table import Sheet
from grnjax.io.tables.times import is_timeless

_TECHNICAL = re.compile(
    r"(.* )?(files?|filename|paths?|fastq\d?|fq\d?|bam|md5|ur[il]|index|i[57]|barcodes?|lanes?"
    r"|flow ?cell|bases|bytes|reads|(avg)?spot(len|s)?|(release|load|create)?date|instrument"
    r"|operator|technician|kit|layout|librarylayout|strandedness|datastore|version|consent|biosample"
    r"|bioproject|accession|sequencer|slide|chip|yield|qc|pct|percent|quality|scan)( .*)?"
)
_REMARK = re.compile(
    r"notes?|comments?|remarks?|rin|unnamed \d+|(lib(rary)?|size|norm) ?(size|factors?)"
)
_TRAIT = re.compile(
    r"(.* )?(sex|gender|age|weight|bmi|height|litter|cage|passage|ethnicity|race|smoker)( .*)?"
)
_TRUE = re.compile(r"1|1\.0|true|yes|\+", re.IGNORECASE)
_FALSE = re.compile(r"|0|0\.0|false|no|-", re.IGNORECASE)
SERIES = ["condition", "subject", *PERTURBATIONS]


def joined(lines: list[list[str]], separator: str = "_") -> list[str]:
    return [separator.join(filter(None, cells)) for cells in zip(*lines, strict=True)]


def is_technical(heading: str) -> bool:
    """Whether a column is a remark, or says how samples were processed and not how treated."""
    if role(heading) in ("vessel", "date", "unit", "summary"):
        return True
    if role(heading) == "environment":
        return not words(heading).startswith(("temp", "ph"))
    return bool(_TECHNICAL.fullmatch(words(heading)) or _REMARK.fullmatch(words(heading)))


def states_conditions(sheet: Sheet) -> bool:
    """A column of just this name has the last word, so that a sheet can pool any samples."""
    return "condition" in map(str.lower, sheet.lines)


def indicators(account: Account) -> list[str] | None:
    """The conditions of a design matrix, which has a column of 0 and 1 for each."""
    lines = account.sheet.lines
    flags = {h: _flag(h, lines[h]) for h in account.headed("") if not is_technical(h)}
    flags = {heading: cells for heading, cells in flags.items() if cells}
    if len(flags) < 2:
        return None
    for heading in flags:
        account.use(heading, "condition")
    return [label or "none" for label in joined(list(flags.values()))]


def _flag(heading: str, cells: list[str]) -> list[str]:
    """A column of yes and no as its heading and "", and any other as an empty list."""
    yes = set(filter(_TRUE.fullmatch, set(cells)))
    if not yes or not (no := set(cells) - yes) or not all(map(_FALSE.fullmatch, no)):
        return []
    return [heading.strip() * (cell in yes) for cell in cells]


class _Pools(NamedTuple):
    """For each sample: its series, the rank of its time (0 for none), and its pool."""

    series: Codes
    times: Codes
    pools: Codes

    @classmethod
    def of(cls, frame: pd.DataFrame, stimuli: list[str]) -> "_Pools":
        series = codes_of(*(frame[column].tolist() for column in SERIES))
        times = frame["time"].rank(method="dense").fillna(0).to_numpy(int)
        alone = np.where(times > 0, 0, np.arange(len(frame)))  # steady states are never pooled
        doses = (pd.factorize(frame[name])[0] for name in stimuli)
        return cls(series, times, codes_of(series, times, alone, *doses))

    def same(self, line: Codes, labels: list[str]) -> bool:
        """Whether a column only renames the labels within each series."""
        return go_together(codes_of(self.series, line), codes_of(self.series, labels))

    def parted_by(self, line: Codes) -> tuple[float, float]:
        """The share of the column's series that have two times, and of their times that is filled.

        A value that occurs only at the first time, such as "none", is a shared start and no series.
        """
        own, whole = defaultdict(set), defaultdict(set)
        for series, value, time in zip(self.series, line, self.times, strict=True):
            if time:
                own[series, value].add(time)
                whole[series].add(time)
        later = {key: times for key, times in own.items() if times != {1}}
        if not later:
            return 0, 0
        room = sum(max(len(whole[series]) - (len(later) < len(own)), 1) for series, _ in later)
        counts = np.array(list(map(len, later.values())))
        return float(np.mean(counts > 1)), counts.sum() / room


def explain(account: Account, frame: pd.DataFrame, stimuli: list[str]) -> None:
    """Close the account. A column that parts would-be replicates joins `frame`'s condition."""
    lines = account.sheet.lines
    # Names come last, since they mostly repeat what the columns say.
    for heading in sorted(account.open, key=lambda heading: not _repeats(lines[heading])):
        cells, line, pools = lines[heading], codes_of(lines[heading]), _Pools.of(frame, stimuli)
        names = role(heading) == "sample" or cells == frame["name"].tolist()
        if names:
            account.use(heading, "sample")
        if not line.max() or follows(line, pools.pools):
            reason = "parts no replicates" if line.max() else "the same for all samples"
        elif is_technical(heading) and not (names or _dates_courses(heading, frame, pools, line)):
            reason = "a remark, or how the samples were processed"
        elif names or (role(heading) != "date" and _are_names(cells)):
            reason = _as_names(account, heading, frame, pools)
        elif pools.same(line, frame["replicate"].tolist()):
            reason = "follows the replicate"
        else:
            reason = _as_factor(account, heading, frame, pools)
        if heading in account.open and reason:
            account.leave(heading, reason)
        elif heading in account.open:
            account.use(heading, "condition")
    for heading in account.sheet.headed("replicate"):  # as in WT1, WT2, KO1, KO2
        if not any(frame["condition"]) and all(re.match(r"[A-Za-z]{2}", c) for c in lines[heading]):
            _as_names(account, heading, frame, _Pools.of(frame, stimuli))


def _dates_courses(heading: str, frame: pd.DataFrame, pools: _Pools, line: Codes) -> bool:
    """Whether only their dates tell whole time courses apart, which may be any experiments."""
    labelled = any(frame["condition"] + frame["subject"] + frame["replicate"])
    return role(heading) == "date" and not labelled and pools.parted_by(line) == (1, 1)


def _repeats(cells: list[str]) -> bool:
    return 2 * len(set(cells)) <= len(cells)


def _are_names(cells: list[str]) -> bool:
    if not np.isnan(as_numbers(cells)).all():
        return False
    if not _repeats(cells) and all(re.search(r"\d", cell) for cell in cells):
        return True
    return bool((named := find_times(cells)) and named.sure)


def _as_factor(account: Account, heading: str, frame: pd.DataFrame, pools: _Pools) -> str:
    """Add the column to the condition, or give the reason why not."""
    cells, title = account.sheet.lines[heading], heading.strip() or "x"
    values = list(dict.fromkeys(cells))
    spanning, filled = pools.parted_by(codes_of(cells))
    if _TRAIT.fullmatch(words(heading)) and (filled < 0.9 or spanning < 1):
        return "a trait that varies between the replicates"
    numbers = as_numbers([value for value in values if not is_timeless(value)])
    measured = role(heading) == "environment" or (
        len(numbers) > 3 and (filled < 0.7 or not spanning)
    )
    if measured and not np.isnan(numbers).any():
        return "a number or measurement of each sample"
    if len(values) > 8 and not spanning and not _repeats(cells):
        return "names each sample"
    if spanning < 0.5 and filled < 0.9:
        account.ask(
            f"{title!r} ({listing(values, 4)}) differs between samples of one time and condition. "
            f"Head it 'condition ({title})' if it sets treatments apart, and 'note ({title})' if "
            "these samples are replicates."
        )
    labels = [cell or "none" for cell in _flag(heading, cells) or cells]
    frame["condition"] = joined([frame["condition"].tolist(), labels])
    values = list(dict.fromkeys(labels))
    account.remarks.append(
        f"{title!r} sets {listing(values, 4)} apart. If these are replicates, head it "
        f"'note ({title})'."
    )
    return ""


def _as_names(account: Account, heading: str, frame: pd.DataFrame, pools: _Pools) -> str:
    """Names may say more than the columns do, such as WT and KO beside a column of times."""
    sheet, cells = account.sheet, account.sheet.lines[heading]
    named = find_times(cells)
    named = None if named and named.doubt else named
    # Without a time in the names, all but their first word may count replicates.
    plain = [re.sub(r"(?<=.)(?=[ _.-])", "\t", name, count=1) for name in without_marks(cells)]
    labels = Labels(cells, Named(list(map(str, pools.times)), named.rests if named else plain))
    if named and len(set(cells)) == len(cells):
        account.named_in_time = True
    own = labels["subject"] if any(labels["subject"]) else labels["replicate"]
    if (
        (named or labels.marked)
        and not any(frame["label"])
        and not follows(codes_of(own), pools.pools)
    ):
        frame["label"] = own
    news = beyond(at_several_times(labels["condition"], pools.times), frame["condition"].tolist())
    parts = joined([news, labels["subject"]])
    line, values = codes_of(parts), listing((part or "none" for part in dict.fromkeys(parts)), 4)
    spanning, filled = pools.parted_by(line)
    if follows(line, pools.pools) or spanning < 0.75 or filled < 0.6:
        return "names each sample"
    if any(pools.same(line, frame[label].tolist()) for label in ("replicate", "batch")):
        return "follows the replicate"
    numbers_alone = len({re.sub(r"\d+|\b[A-H]$", "", part) for part in parts}) == 1
    stated = states_conditions(sheet) or any(frame["subject"])
    if stated or (numbers_alone and any(frame["condition"])):
        account.remarks.append(
            f"As {sheet.source} says, samples count as replicates although their names differ in "
            f"{values}."
        )
        return "the other columns give the conditions"
    frame["condition"] = joined([frame["condition"].tolist(), news])
    frame["subject"] = labels["subject"]
    account.remarks.append(
        f"Took {values} in {heading.strip() or 'the names'!r} as separate series."
    )
    if labels.doubt:
        account.ask(labels.doubt)
    return ""


def beyond(labels: list[str], known: list[str]) -> list[str]:
    """The labels without the words that are known of each sample already."""
    return [
        "_".join(word for word in label.split("_") if word not in re.split("[ _]", own))
        for label, own in zip(labels, known, strict=True)
    ]


def at_several_times(labels: list[str], times: Codes) -> list[str]:
    """The labels without the words that go with one time only, and so name that time."""
    seen = defaultdict(set)
    for label, time in zip(labels, times, strict=True):
        for word in label.split("_"):
            seen[word].add(time)
    return ["_".join(word for word in label.split("_") if len(seen[word]) > 1) for label in labels]
