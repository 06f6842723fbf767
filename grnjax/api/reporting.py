"""A result as a page to read and pass on, and as the parts of a paper."""

from __future__ import annotations

from pathlib import Path

from grnjax.api.loading import as_network
from grnjax.data.aliases import FilePath, NetworkLike
from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.io.folder import load_result
from grnjax.io.ownership import is_replaceable, require_replaceable, was_written, write_own
from grnjax.io.record import REPORT
from grnjax.views.report import write_report


def report(network: NetworkLike, path: FilePath | None = None) -> Path:
    """Write the report, one HTML file that works offline.

    Args:
        network: a `Network`, or the folder that `infer`, `drivers` or `changes` wrote.
        path: the file, or a folder for `report.html`. The default is the run's folder, and for a
            `Network` the current one.

    Returns:
        The file's path.

    Raises:
        InputError: the folder holds no result, or the file would replace one of yours.

    Example:
        ```python
        gj.report(net, "report.html")
        ```
    """
    if path is None:
        path = "." if isinstance(network, Network) else network
    network = as_network(network, load_result)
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


def paper(network: NetworkLike, folder: FilePath | None = None) -> list[Path]:
    """Write the figures as SVG, `supplement.xlsx`, and `methods.txt` with the references.

    The figures are those of the report, with one for each of the first six regulators. Their text
    stays text, so that an editor can change it. A file that you have edited is kept as
    `NAME.kept.svg` or the like.

    Args:
        network: a `Network`, or the folder that `infer`, `drivers` or `changes` wrote.
        folder: where to write. The default is `paper` in the run's folder, and for a `Network` in
            the current one.

    Returns:
        The files' paths.

    Raises:
        InputError: the folder holds no result, or a file would replace one of yours.

    Example:
        ```python
        gj.paper(net, "paper")
        ```
    """
    from grnjax.views.paper import paper_files  # which loads Matplotlib

    if folder is None:
        folder = Path("." if isinstance(network, Network) else network) / "paper"
    result, folder = as_network(network, load_result), Path(folder).expanduser()
    require(not folder.is_file(), f"{folder} is a file. Name a folder.")
    files = {folder / name: content for name, content in paper_files(result).items()}
    for path in files:
        if not was_written(path):
            require_replaceable(path)
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        write_own(content, path)
    # A figure of an earlier result would pass for one of this.
    for path in set(folder.glob("*.svg")) - set(files):
        if was_written(path) and is_replaceable(path):
            path.unlink()
    return list(files)
