"""Infer a network again: as it was, or without each experiment."""

from __future__ import annotations

import warnings
from dataclasses import replace
from os import PathLike
from typing import Any, Unpack

from grnjax.analysis.reproducibility import edge_support, hub_support, leave_out
from grnjax.api.fitting import OWN_OPTIMIZER, fit_network
from grnjax.api.inferring import infer, problem_of, question_of, solve
from grnjax.api.keywords import check_keywords
from grnjax.api.loading import as_network
from grnjax.api.with_prior import network_of
from grnjax.data.aliases import ClientLike, NetworkLike, RepeatOptions, RunOptions, Style
from grnjax.data.expression import Expression
from grnjax.data.network import Network
from grnjax.errors import InputError, require
from grnjax.io import folder as folders
from grnjax.regulons.findings import TABLES
from grnjax.solvers.devices import Device
from grnjax.views.report import write_report

_RUNNING = ("workers", "client", "device", "memory", "progress")
_NO_METHOD = "This network names no method. Make it with `infer`."


def repeat(
    network: NetworkLike,
    data: Expression | None = None,
    *,
    seed: int | None = None,
    **options: Unpack[RepeatOptions],
) -> Network:
    """Infer again with a network's method, regulators, targets and prior, and repeat its fit.

    Args:
        network: a `Network`, or the folder of a run.
        data: other data on the same genes. The default is the network's own.
        seed: another seed than the network's own, to see how much the result depends on it.
        options: those of `infer` that say where and how to run, such as `out` and `workers`. With
            `data`, also `control`, `names` and `top`.

    Returns:
        The new network. A fit with an optax value as its `optimizer` is left out, with a warning.

    Raises:
        InputError: if the network records neither a method nor a fit, or as for `infer`.

    Example:
        print(gj.repeat(net, seed=1).called)
    """
    accepted = RunOptions if data is None else RepeatOptions
    check_keywords("repeat", options, accepted.__optional_keys__)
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
    settings |= {key: value for key, value in options.items() if key in _RUNNING}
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
    network: NetworkLike,
    *,
    folds: int = 5,
    workers: int | None = None,
    client: ClientLike | None = None,
    device: Device = "auto",
    progress: Style = "auto",
) -> Network:
    """Infer the network again with each independent experiment left out.

    The experiments are the batches, or if there are none the series. An edge with a high score and
    a `lowest` near 0 rests on one of them.

    Args:
        network: a `Network`, or the folder of a run, whose files and report then gain the tables.
        folds: the most times to run the method again. Further experiments share a fold.
        workers, client, device, progress: as for `infer`.

    Returns:
        The network with two more `tables`. Each has a column "without ..." for each experiment, and
        `lowest`, the least of those.

        - `reproducibility`: the called or likely edges (`regulator`, `target`, `sign`, `score`),
          with their score in each run, or 0 if the sign flips. `times_called` counts the runs that
          call them.
        - `hub_reproducibility`: up to 20 hubs (`regulator`, `targets`), with their number of
          targets in each run: expected if the scores are probabilities, and else called.

    Raises:
        InputError: if there are fewer than two experiments, or too little is left without one.

    Example:
        quick = gj.infer(study.data, "min-norm")
        print(gj.reproducibility(quick).tables["reproducibility"])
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
