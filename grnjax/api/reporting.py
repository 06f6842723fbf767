"""A network as a page to read and pass on."""

from os import PathLike
from pathlib import Path

from grnjax.api.loading import as_network
from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.io.ownership import require_replaceable
from grnjax.io.record import REPORT
from grnjax.views.report import write_report


def report(network: Network | str | PathLike[str], path: str | PathLike[str] | None = None) -> Path:
    """Write the report, one HTML file that works offline, and return its path.

    Args:
        network: a `Network`, or the folder of a run.
        path: the file, or a folder for `report.html`. The default is the run's folder, and for a
            `Network` the current one.
    """
    if path is None:
        path = "." if isinstance(network, Network) else network
    network = as_network(network)
    path = Path(path).expanduser()
    if path.is_dir():
        path /= REPORT
    require(
        path.suffix.lower() in (".html", ".htm"),
        f"{path}: give the report a name that ends in .html, or name an existing folder.",
    )
    require_replaceable(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_report(network, path)
    return path
