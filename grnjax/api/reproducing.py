"""Infer a network again: as it was, or without each experiment."""

import warnings
from dataclasses import replace
from os import PathLike
from typing import Any

from grnjax.analysis.reproducibility import edge_support, hub_support, leave_out
from grnjax.api.fitting import OWN_OPTIMIZER, fit_network
from grnjax.api.inferring import infer, problem_of, question_of, solve
from grnjax.api.loading import as_network
from grnjax.api.with_prior import network_of
from grnjax.data.expression import Expression
from grnjax.data.network import Network
from grnjax.errors import InputError, require
from grnjax.io import folder as folders
from grnjax.regulons.findings import TABLES
from grnjax.run.progress import Style
from grnjax.solvers.devices import Device
from grnjax.views.report import write_report

_RUNNING = ("workers", "client", "device", "memory", "progress")
_NO_METHOD = "This network names no method. Make it with `infer`."


def repeat(
    network: Network | str | PathLike[str],
    data: Expression | None = None,
    *,
    seed: int | None = None,
    **options: Any,
) -> Network:
    """Infer again with a network's method, regulators, targets and prior, and repeat its fit.

    Args:
        network: a `Network`, or the folder of a run.
        data: other data on the same genes. The default is the network's own.
        seed: another seed than the network's own.
        options: those of `infer` that say where and how to run, such as `out` and `workers`.
    """
    network = as_network(network)
    settings = dict(network.fit_settings or {})
    require(network.method is not None or settings, _NO_METHOD)
    if settings.get("optimizer") == OWN_OPTIMIZER:
        settings = {}
        text = (
            "The fit is not repeated, as its optax optimiser could not be saved. Call gj.fit "
            "again, or name the optimiser next time, as in optimizer='adam'."
        )
        require(network.method is not None, text)
        warnings.warn(text, RuntimeWarning, stacklevel=2)
    again = (
        _inferred(network, data, seed, dict(options)) if network.method else data or network.data
    )
    if not settings:
        return again  # pyright: ignore[reportReturnType]
    settings |= {} if seed is None else {"seed": seed}
    settings |= {key: options[key] for key in _RUNNING if key in options}
    out = options.get("out")
    if network.method and out:
        return fit_network(out, **settings)
    fitted = fit_network(again, **settings)
    if out:
        fitted.save(out, overwrite=options.get("overwrite", False))
    return fitted


def _inferred(
    network: Network, data: Expression | None, seed: int | None, options: dict[str, Any]
) -> Network:
    seed = network.seed if seed is None else seed
    if data is not None:
        return infer(data, network.method, **question_of(network) | {"seed": seed}, **options)
    # The changes may rest on more genes than the network kept, and do not depend on the seed.
    tables = {name: table for name, table in network.tables.items() if name in TABLES}
    problem = problem_of(network, network.data, seed, options.pop("memory", None))
    compared = tables, network.notes
    return solve(network.method, problem, lambda: compared, None, network.provenance, **options)


def reproducibility(
    network: Network | str | PathLike[str],
    *,
    folds: int = 5,
    workers: int | None = None,
    client: Any = None,
    device: Device = "auto",
    progress: Style = "auto",
) -> Network:
    """The network with the tables "reproducibility" and "hub_reproducibility" added.

    They give each edge's and each hub's support with each independent experiment left out. The
    experiments are the batches, or if there are none the series.

    Args:
        network: a `Network`, or the folder of a run, whose files and report then gain the tables.
        folds: the most times to run the method again. Further experiments share a fold.
        workers: as for `infer`; `client`, `device` and `progress` likewise.
    """
    options = {"workers": workers, "client": client, "device": device, "progress": progress}
    if not isinstance(network, str | PathLike):
        return _with_support(as_network(network), folds, options)
    with folders.locked(network) as folder:
        network = _with_support(folders.load(folder), folds, options)
        folders.update(network, folder)
        write_report(network, folder / folders.REPORT)
    return network


def _with_support(network: Network, folds: int, options: dict[str, Any]) -> Network:
    require(network.method is not None, _NO_METHOD)
    without = {}
    for name, data in leave_out(network.data, folds).items():
        try:
            problem = problem_of(network, data, network.seed)
            without[name] = network_of(network.method, problem, **options)
        except InputError as error:
            raise InputError(f"Too little is left without {name}. {error}") from error
    tables = {
        "reproducibility": edge_support(network, without),
        "hub_reproducibility": hub_support(network, without),
    }
    return replace(network, tables={**network.tables, **tables})
