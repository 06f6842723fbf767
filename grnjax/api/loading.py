"""What the verbs that start from a result accept."""

from os import PathLike

from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.io.folder import load


def as_network(source: Network | str | PathLike[str]) -> Network:
    """A network, or the one saved in a folder."""
    require(
        isinstance(source, Network | str | PathLike),
        f"Give a Network or the folder of a run, not a {type(source).__name__}.",
    )
    return source if isinstance(source, Network) else load(source)
