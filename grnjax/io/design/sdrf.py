"""ArrayExpress's sample and data relationship format, as a plain sheet."""

import re

from grnjax.io.tables.headings import DESIGN, role, words
from grnjax.io.tables.table import Sheet, text_frame

_HEADING = re.compile(
    r"(factor ?value|characteristics?|unit|comment|parameter ?value) ?\[(.*)\].*", re.I
)


def is_sdrf(sheet: Sheet) -> bool:
    return any(re.match(r"(factor ?value|characteristics) ?\[", h, re.I) for h in sheet.lines)


def from_sdrf(sheet: Sheet) -> Sheet:
    """Factor values are the design, characteristics may be, and the rest are remarks."""
    parts = [(_HEADING.fullmatch(h.strip()), h, cells) for h, cells in sheet.lines.items()]
    factors = {words(found[2]) for found, _, _ in parts if found and found[1][0] in "Ff"}
    headings: list[str] = []
    lines: list[list[str]] = []
    for found, heading, cells in parts:
        kind, name = (found[1][0].lower(), found[2]) if found else ("", heading.strip())
        if kind == "u" and lines:  # it belongs to the column before it
            if role(headings[-1]) != "stimulus":
                pairs = zip(lines[-1], cells, strict=True)
                lines[-1] = [f"{cell} {unit}".strip() if cell else "" for cell, unit in pairs]
                continue
            name = f"note ({name})"
        elif kind == "f":
            timed = role(name) in DESIGN - {"sample"} or re.search(r"\b(age|stage)\b", name)
            name = name if timed else f"condition ({name})"
        elif not (found and found[1].lower().startswith("char")) or words(name) in factors:
            name = f"note ({name})"
        headings.append(name)
        lines.append(cells)
    return sheet.holding(text_frame(headings, lines, sheet.about.index))
