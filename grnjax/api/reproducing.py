"""Infer a network again, without each experiment."""

from dataclasses import replace
from os import PathLike
from typing import Any

from grnjax.analysis.reproducibility import edge_support, hub_support, leave_out
from grnjax.api.loading import as_network
from grnjax.data.expression import Expression
from grnjax.data.network import Network
from grnjax.errors import InputError, require
from grnjax.io import folder as folders
from grnjax.run.progress import Style
from grnjax.views.report import write_report


def reproducibility(
    network: Network | str | PathLike[str],
    *,
    folds: int = 5,
    workers: int | None = None,
    client: Any = None,
    progress: Style = "auto",
) -> Network:
    """The network with the tables "reproducibility" and "hub_reproducibility" added.

    They give each edge's and each hub's support with each independent experiment left out. The
    experiments are the batches, or if there are none the series.

    Args:
        network: a `Network`, or the folder of a run, whose files and report then gain the tables.
        folds: the most times to run the method again. Further experiments share a fold.
        workers: as for `infer`; `client` and `progress` likewise.
    """
    options = {"workers": workers, "client": client, "progress": progress}
    if not isinstance(network, str | PathLike):
        return _with_support(as_network(network), folds, options)
    with folders.locked(network) as folder:
        network = _with_support(folders.load(folder), folds, options)
        folders.update(network, folder)
        write_report(network, folder / folders.REPORT)
    return network


def _with_support(network: Network, folds: int, options: dict[str, Any]) -> Network:
    require(network.method is not None, "This network names no method. Make it with `infer`.")
    without = {}
    for name, data in leave_out(network.data, folds).items():
        try:
            without[name] = _infer_again(network, data, **options)
        except InputError as error:
            raise InputError(f"Too little is left without {name}. {error}") from error
    tables = {
        "reproducibility": edge_support(network, without),
        "hub_reproducibility": hub_support(network, without),
    }
    return replace(network, tables={**network.tables, **tables})


def _infer_again(network: Network, data: Expression, **options: Any) -> Network:
    """Ask the question that `network` answered, of other data on the same genes."""
    from grnjax.methods.problem import Problem
    from grnjax.run.runner import run
    from grnjax.solvers.hardware import Hardware

    problem = Problem(
        data,
        data.index(network.regulators),
        data.index(network.targets),
        network.prior,
        network.regulator_signs,
        network.seed,
        Hardware.detect(),
    )
    return run(network.method, problem, **options)
