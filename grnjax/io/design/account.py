"""What became of each column that describes samples."""

from collections import defaultdict

from grnjax.errors import listing
from grnjax.io.tables.headings import words
from grnjax.io.tables.table import Sheet

_MOST = 40


class Account:
    """Every column of a sheet is open until it is used, or left with a reason.

    Attributes:
        doubts: the questions that the columns leave open.
        named_in_time: each sample has a name of its own, which holds its time.
    """

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.open = list(sheet.lines)
        self.uses: dict[str, str] = {}
        self.reasons: dict[str, str] = {}
        self.remarks: list[str] = []
        self.doubts: list[str] = []
        self.named_in_time = False

    def headed(self, *roles: str) -> list[str]:
        return [heading for heading in self.sheet.headed(*roles) if heading in self.open]

    def use(self, heading: str, purpose: str) -> list[str]:
        """The column's cells."""
        self.uses[heading] = purpose
        self.reasons.pop(heading, None)
        self.open = [other for other in self.open if other != heading]
        return self.sheet.lines[heading]

    def leave(self, heading: str, reason: str) -> None:
        self.reasons[heading] = reason
        self.open = [other for other in self.open if other != heading]

    def ask(self, doubt: str) -> None:
        self.doubts.append(f"{self.sheet.source}: {doubt}")

    def notes(self) -> list[str]:
        """What the headings alone do not tell."""
        assert not self.open, self.open
        source, unused = self.sheet.source, defaultdict(list)
        for heading, reason in self.reasons.items():
            unused[reason] += [repr(heading.strip())] if heading.strip() else []
        used = [
            f"{heading.strip()!r} as {purpose}"
            for heading, purpose in self.uses.items()
            if heading.strip() and purpose != "sample" and words(heading).split(" ")[0] != purpose
        ]
        left = [f"{listing(them, _MOST)} ({reason})" for reason, them in unused.items() if them]
        return [
            *([f"Took from {source}: {listing(used, _MOST)}."] if used else []),
            *self.remarks,
            *([f"Not used in {source}: {'; '.join(left)}."] if left else []),
        ]
