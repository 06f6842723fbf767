"""Text that XML can hold."""

import re

_FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def xml_text(text: str) -> str:
    """Spell out the control characters that XML forbids even when they are escaped."""
    return _FORBIDDEN.sub(lambda found: ascii(found[0])[1:-1], text)
