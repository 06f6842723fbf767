"""Cells that say "activates" or "represses", and cells that say yes or no."""

import re
from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool

_SIGNS = {
    1: r"\+|\+?1(\.0*)?|activ\w*|stimul\w*|induc\w*|promot(es?|ion)|pos(itive)?|up([ _-]?regul\w*)?"
    r"|-{1,2}>|→",
    -1: r"[-−–](1(\.0*)?)?|(re|sup)pres\w*|inhib\w*|neg(ative)?|down([ _-]?regul\w*)?|-{1,2}\||⊣",
    0: r"|0(\.0*)?|\?|\+/?-|-/?\+|±|n/?a|nan|none|unknown|unclear|dual|both|ambiguous|regulates"
    r"|regulation|bind(s|ing)|linked|pd|pp|true|false",
}
_YES = re.compile(
    r"1(\.0*)?(e\+0+)?|t(rue)?|y(es)?|x|✓|✔|wahr|ja|vrai|oui|forbidden", re.IGNORECASE
)
_NO = re.compile(r"|0(\.0*)?(e\+0+)?|f(alse)?|no?|n/?a|nan|falsch|nein|faux|non", re.IGNORECASE)


def sign_of(text: str) -> int | None:
    """+1, -1 or 0 for a cell such as "+", "represses" or "unknown"; None for any other."""
    return next(
        (s for s, spelt in _SIGNS.items() if re.fullmatch(spelt, text, re.IGNORECASE)), None
    )


def spells_sign(text: str) -> bool:
    """Whether a cell is a sign and could be nothing else, as a 1 could."""
    return bool(sign_of(text)) and not text[0].isdigit()


def says_yes(cells: Sequence[str]) -> Bool[np.ndarray, " cell"]:
    yes = set(filter(_YES.fullmatch, set(cells)))
    return np.fromiter((cell in yes for cell in cells), bool, len(cells))


def are_flags(cells: Sequence[str]) -> bool:
    """Whether each cell says yes or no, as TRUE, 0, x or nothing do, and not all are empty."""
    return any(cells) and not no_flags(cells)


def no_flags(cells: Sequence[str]) -> list[str]:
    """The distinct cells that say neither yes nor no."""
    return [c for c in dict.fromkeys(cells) if not (_YES.fullmatch(c) or _NO.fullmatch(c))]
