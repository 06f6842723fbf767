"""The plain numbers of delimited text, found and converted without a Python object for each."""

import numpy as np
from jaxtyping import Bool, Float, Int

_OTHER, _END, _SIGN, _POINT, _EXPONENT, _EXPONENT_SIGN = range(6)
# In a plain number such as -1.5e-3: which mark may follow which, and whether digits lie between.
_FOLLOWS = np.zeros((8, 8, 2), bool)
_FOLLOWS[_END, _SIGN, 0] = _FOLLOWS[_EXPONENT, _EXPONENT_SIGN, 0] = True
_FOLLOWS[[_END, _SIGN], _POINT, 1] = _FOLLOWS[[_END, _SIGN, _POINT], _EXPONENT, 1] = True
_FOLLOWS[_END:, _END, 1] = True


class Numerals:
    """The cells of text in which each delimiter and each line break ends one.

    Attributes:
        row_widths: how many cells each line has.
        plain: whether each cell is a number in ASCII digits, with no space or grouping.
    """

    row_widths: Int[np.ndarray, " row"]
    plain: Bool[np.ndarray, " cell"]

    def __init__(self, text: str, delimiter: str, decimal: str) -> None:
        self._delimiter, self._decimal = delimiter, decimal
        self._bytes = np.frombuffer(f"\n{text}\n".encode(), np.uint8)
        meaning = bytearray(256)
        for characters, kind in ("+-", _SIGN), ("eE", _EXPONENT), (decimal, _POINT):
            for character in characters:
                meaning[ord(character)] = kind
        meaning[ord(delimiter)] = meaning[ord("\n")] = _END
        is_digit = self._bytes - np.uint8(ord("0")) < 10
        places = np.flatnonzero(~is_digit)
        marks = np.frombuffer(bytearray(self._bytes.take(places)).translate(meaning), np.uint8)
        marks[1:][(marks[:-1] == _EXPONENT) & (marks[1:] == _SIGN)] = _EXPONENT_SIGN
        steps = marks[:-1] * np.uint8(16) + marks[1:] * np.uint8(2) + is_digit.take(places[1:] - 1)
        allowed = np.frombuffer(steps.tobytes().translate(_FOLLOWS.tobytes() * 2), bool)
        ends = np.flatnonzero(marks == _END)
        self._ends = places.take(ends)
        self.plain = np.ones(len(ends) - 1, bool)
        self.plain[np.searchsorted(ends, np.flatnonzero(~allowed), "right") - 1] = False
        self.row_widths = np.diff(np.flatnonzero(self._bytes.take(self._ends) == ord("\n")))

    def split(
        self, as_text: Bool[np.ndarray, " cell"]
    ) -> tuple[Float[np.ndarray, " number"], list[str]]:
        """The other cells, which must be plain, as numbers; and these as text."""
        chosen = np.flatnonzero(as_text)
        starts, sizes = self._ends[chosen] + 1, self._ends[chosen + 1] - self._ends[chosen]
        places = np.repeat(starts - (sizes.cumsum() - sizes), sizes) + np.arange(sizes.sum())
        words = self._bytes[places].tobytes().decode().replace(self._delimiter, "\n").split("\n")
        if as_text.all():
            return np.empty(0), words[:-1]
        rest = self._bytes.copy()
        rest[places] = ord(" ")
        spaced = bytes.maketrans(f"{self._decimal}{self._delimiter}\n".encode(), b".  ")
        # Unlike pandas, NumPy rounds every number correctly.
        return np.loadtxt([rest.tobytes().translate(spaced).decode()], ndmin=1), words[:-1]
