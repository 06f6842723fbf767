"""Numbers that only count samples or replicates."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from grnjax.io.tables.file_names import as_typed

REPLICATE = re.compile(
    r"(?:(?:bio(?:logical)?|tech(?:nical)?)[ _.-]?)?rep(?:licate|l)?[ _.#-]?(?:\d+|[a-h](?![a-z]))"
    r"|(?<![a-z])[bt]?r\d\d?(?![a-z\d])",
    re.IGNORECASE,
)


def is_counter(numbers: Iterable[float], first: Sequence[int] = (0, 1)) -> bool:
    distinct = sorted(set(numbers))
    return any(distinct == list(range(start, start + len(distinct))) for start in first)


def without_marks(names: Sequence[str]) -> list[str]:
    """The names as they were typed, without marks such as rep1."""
    # The hyphen of rep1-30min is to stay a separator.
    names = [re.sub(rf"(?i)(?<![^-_. ])(?:{REPLICATE.pattern})-", "", n) for n in as_typed(names)]
    names = [re.sub(rf"(?i)(?:{REPLICATE.pattern})-?", " ", name) for name in names]
    return [name.lstrip(" _").rstrip(" _.") for name in names]


def split_numbered(names: list[str]) -> list[str]:
    """The names without a dot and a number that counts repeats of one name.

    R and pandas make 0, 0, 30, 30 into 0, 0.1, 30, 30.1, and people write 0.1, 0.2, 30.1, 30.2.
    """
    parts = {name: re.fullmatch(r"(.*\d)\.([1-9]\d?)", name) for name in names}
    stems = {name: (part[1], int(part[2])) for name, part in parts.items() if part}
    # In 0, 0.1, 0.5, 0.5.1 the name 0.5 is no repeat, for there is no 0.4.
    repeats = {
        name: (stem, count)
        for name, (stem, count) in stems.items()
        if stem in parts and all(f"{stem}.{earlier}" in parts for earlier in range(1, count))
    }
    for chosen in repeats, stems:
        copies = defaultdict(set)
        for name in parts:
            stem, count = chosen.get(name, (name, 0))
            copies[stem].add(count)
        numbered = [seen - {0} for seen in copies.values() if seen != {0}]
        # Tenths run to 9. A replicate may have failed here and there.
        whole = [seen for seen in numbered if is_counter(seen, first=(1,)) and max(seen) != 9]
        twice = any(stem in stems for stem, _ in chosen.values())
        enough = twice or len(numbered) >= max(2, 0.7 * len(copies))
        if enough and 2 * len(whole) >= len(numbered) and set().union(*numbered) in whole:
            return [chosen.get(name, (name,))[0] for name in names]
    return names
