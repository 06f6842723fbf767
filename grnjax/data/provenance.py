"""When a result was made, with which software, and from which of the user's choices."""

import datetime
import platform
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import version

from grnjax import __version__

_LIBRARIES = ("jax", "numpy", "scipy", "pandas", "equinox", "diffrax", "optax")


@dataclass(frozen=True)
class Provenance:
    """What a methods section must say, and the result itself does not show.

    Attributes:
        date: the day on which the result was made, as YYYY-MM-DD; "" if that is not known.
        versions: those of grnjax, Python and the libraries.
        regulators: the file that listed them, "a list" for names, or "" if none were listed.
        targets: likewise.
        top: how many of the genes that change most were asked for.
    """

    date: str = ""
    versions: Mapping[str, str] = field(default_factory=dict)
    regulators: str = ""
    targets: str = ""
    top: int | None = None

    def renewed(self) -> "Provenance":
        """The same choices, for a result that is made today."""
        today = datetime.date.today().isoformat()
        return replace(self, date=today, versions=dict(installed_versions()))


@cache
def installed_versions() -> Mapping[str, str]:
    own = {"grnjax": __version__, "python": platform.python_version()}
    return own | {name: version(name) for name in _LIBRARIES}
