"""From a network to a trained model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from inspect import signature
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from grnjax.api.keywords import arguments_of, check_keywords
from grnjax.api.loading import as_network
from grnjax.api.scenarios import positions, warn_of_fit
from grnjax.data.aliases import ClientLike, EdgesLike, ModelChoice, NetworkLike, Style
from grnjax.data.expression import Expression
from grnjax.data.known_edges import KnownEdges
from grnjax.data.network import Network
from grnjax.data.provenance import Provenance
from grnjax.errors import listing, require
from grnjax.fitting.checks import STIMULI
from grnjax.fitting.families import Kind
from grnjax.fitting.penalties import LossName
from grnjax.fitting.plan import Plan
from grnjax.fitting.settings import Settings
from grnjax.fitting.trainer import Fit, Trainer, TrainingProblem
from grnjax.fitting.wiring import drawn_edges, layout, trusted_edges
from grnjax.io import folder as folders
from grnjax.io.networks.prior import read_measured
from grnjax.models.base import AbstractModel
from grnjax.models.hill import Hill
from grnjax.models.linear import Linear
from grnjax.models.reactions import ReactionModel
from grnjax.models.s_system import SSystem
from grnjax.models.vohradsky import Vohradsky
from grnjax.run.placement import hardware_within
from grnjax.run.runner import run
from grnjax.solvers.devices import Device

if TYPE_CHECKING:
    from optax import GradientTransformation

_KINDS: dict[type, Kind] = {
    Hill: "hill",
    Vohradsky: "vohradsky",
    SSystem: "s-system",
    Linear: "linear",
}
OWN_OPTIMIZER = "own"
"""Stands in the saved settings for an optax value, which cannot be saved."""
_CANDIDATES: tuple[Kind, ...] = ("vohradsky", "hill", "hill-protein")
# Beyond this many genes, Vohradsky's matrix of weights costs far more than a list of edges.
_MOST_DENSE_GENES = 300


def fit_network(
    source: NetworkLike | Expression,
    model: ModelChoice | None = None,
    *,
    edges: EdgesLike | None = None,
    threshold: float | None = None,
    inputs: str | Sequence[str] | None = None,
    ensemble: int = 0,
    holdout: float = Settings.holdout,
    unreported_stimuli: bool = Settings.unreported_stimuli,
    loss: LossName = Settings.loss,
    bounds: Mapping[str, tuple[float | None, float | None]] | None = None,
    priors: Mapping[str, tuple[float, float]] | None = None,
    tolerance: float = Settings.tolerance,
    rounds: int = Settings.rounds,
    optimizer: str | GradientTransformation = Settings.optimizer,
    learning_rate: float = Settings.learning_rate,
    updates: int = Settings.updates,
    batch: int = Settings.batch,
    seed: int = 0,
    workers: int | None = None,
    client: ClientLike | None = None,
    device: Device = "auto",
    memory: float | None = None,
    progress: Style = "auto",
) -> Network:
    """Train differential equations on a network's edges and data, and return the network.

    The edges were inferred from all the data, so the held-out error tests the parameters alone.

    Args:
        source: a `Network`; the folder of a run, which then holds the checkpoints and gains the
            result; or an `Expression`, with `edges` or a model of your own.
        model: "vohradsky", "hill", "hill-protein", "s-system" or "linear"; or any model, whose
            parameters are the first guess. The default is the kind that the network's method gave,
            or else that of the first three which predicts best.
        edges: the edges to use instead of the network's: anything that `read_network` takes. Their
            signs hold.
        threshold: use the edges that score at least this. The default is the called edges and those
            with a probability of 0.1 or more, or all given 50 samples for each regulator.
        inputs: genes that follow their measurements, in training and when the network is simulated.
            The default is the network's regulators that are no targets.
        ensemble: how many more models to train, on draws from the posterior. They give intervals.
        holdout: the share of the data, up to 0.5, on which the error is measured before they are
            trained on: whole series if there are four or more, else the end of each. 0 halves the
            time.
        unreported_stimuli: look for a stimulus that acts from the start of each series, and keep it
            out of the model.
        loss: "robust" (Huber's, at three standard deviations), "squared", "absolute", or
            "relative", which is robust on a log scale.
        bounds: (lowest, highest) in the data's units, by parameter: "decay" for all its entries,
            "decay[A]" for a gene's, "weight[A, B]" for an edge's, or "rates[0]" for a position.
            None leaves an end open, and equal ends fix the value.
        priors: the (centre, spread) of a Gaussian, likewise. For a positive parameter the spread is
            that of its natural logarithm.
        tolerance: L-BFGS ends when a round lowers the cost by less than this share.
        rounds: the most rounds in each of its stages.
        optimizer: "lbfgs"; "adam", "adamw", "adabelief", "lion", "nadam", "radam", "rmsprop" or
            "sgd"; or an optax value. "auto" is "adam" beyond 500 parameters in a model of your own,
            or 100,000 in any, and else "lbfgs". An optax value cannot be saved, so `repeat` then
            leaves the fit out.
        learning_rate: at which a named optax optimiser begins. It falls to a hundredth of that.
        updates: how many an optax optimiser makes.
        batch: how many series each of those updates sees, besides all steady states.
        seed, workers, client, device, memory, progress: as for `infer`.

    Returns:
        The network with `fitted`, `ensemble`, `fit_warnings` and `tables["fit"]`, which has the
        root mean square errors of each `gene`, in the data's units:

        - `error`: of the final model's unbroken run through each series.
        - `held_out_error`: of a second model, on data that it never saw.
        - `guided_error`: the same, while the gene's regulators follow their measurements.
        - `baseline_error`: of the gene's mean, on the same data.
        - `size`: the gene's typical level, for comparison.

        If stimuli were found, `tables["unreported_stimuli"]` has their `series`, their last time
        (`until`), and each `gene` that they may act on, with its `probability` and lasting
        `effect`.

    Raises:
        InputError: if data come without edges or a model, a gene or a parameter is unknown, or a
            setting is out of range.

    Example:
        result = gj.fit_network(net, "vohradsky", unreported_stimuli=False, tolerance=0.2)
        print(result.tables["fit"])
    """
    require(ensemble >= 0, f"ensemble must be 0 or more, not {ensemble}.")
    require(0 <= seed < 2**32, f"The seed must be from 0 to {2**32 - 1}, not {seed}.")
    descent = tolerance, rounds, optimizer, learning_rate, updates, batch
    settings = Settings(holdout, unreported_stimuli, loss, bounds, priors, *descent)
    hardware, model = hardware_within(memory), _named(model)
    devices: list[str] = []
    running: Any = {
        "workers": workers,
        "client": client,
        "device": device,
        "on_device": devices.append,
    }

    def train(source: Network | Expression, checkpoint: Path | None = None) -> Network:
        data = source.data if isinstance(source, Network) else source
        known = None if edges is None else read_measured(edges, data)
        plan = _with_inputs(_plan(source, model, known, threshold, ensemble), inputs)
        trainer, problem = Trainer(plan, settings), TrainingProblem(data, seed, hardware)
        result = run(trainer, problem, checkpoint=checkpoint, progress=progress, **running)
        asked = {"model": model, "edges": known, "threshold": threshold, "inputs": plan.inputs}
        asked |= {"ensemble": ensemble, **vars(settings), "seed": seed}
        asked["optimizer"] = optimizer if isinstance(optimizer, str) else OWN_OPTIMIZER
        return _with_fit(source, result, asked)

    if isinstance(source, Network | Expression):
        return train(source)
    require(
        isinstance(source, str | PathLike),
        f"Give a Network, a run's folder or an Expression, not a {type(source).__name__}.",
    )
    from grnjax.views.report import write_report

    with folders.locked(source) as folder:
        network = train(as_network(folder), folder / folders.FIT_CHECKPOINT)
        folders.update(network, folder, fit_device=devices[-1])
        (folder / folders.FIT_CHECKPOINT).unlink(missing_ok=True)
        write_report(network, folder / folders.REPORT)
    return network


@arguments_of(fit_network)
def fit(
    source: NetworkLike | Expression, model: ModelChoice | None = None, **options: Any
) -> AbstractModel:
    """Train differential equations on a network's edges and data, and return the model.

    The arguments are those of `fit_network`, which also gives the errors and an ensemble, in a
    `Network` that can be saved.

    Returns:
        The model, for `simulate`, `screen`, `steer` and `Layer`. Printing it shows its equations. A
        `RuntimeWarning` says if it has no edge, blows up, has not converged or predicts poorly.

    Raises:
        InputError: as for `fit_network`.

    Example:
        print(gj.fit(net, "vohradsky", unreported_stimuli=False, tolerance=0.2))
    """
    check_keywords("fit", options, signature(fit_network).parameters)
    network = fit_network(source, model, **options)
    warn_of_fit(network, stacklevel=3)
    assert network.fitted is not None
    return network.fitted


def _with_fit(source: Network | Expression, fit: Fit, asked: Mapping[str, Any]) -> Network:
    """The network with this fit in place of any earlier one. Data alone give no scored edges."""
    if isinstance(source, Expression):
        source = Network.without_edges(source, provenance=Provenance().renewed())
    others = [text for text in source.warnings if text not in source.fit_warnings]
    return replace(
        source,
        fitted=fit.model,
        ensemble=fit.ensemble,
        stimulated=fit.stimulated,
        tables={n: t for n, t in source.tables.items() if n != STIMULI} | fit.tables,
        fit_settings=asked,
        warnings=(*others, *fit.warnings),
        fit_warnings=fit.warnings,
    )


def _named(model: ModelChoice | None) -> Any:
    """A kind by its name, however it was given."""
    if isinstance(model, type):
        require(
            model in _KINDS, f"Give a {model.__name__} with its first parameters, not the class."
        )
        return _KINDS[model]
    return model.lower() if isinstance(model, str) else model


def _with_inputs(plan: Plan, inputs: str | Sequence[str] | None) -> Plan:
    if inputs is None:
        return plan
    chosen = tuple(plan.genes[place] for place in np.unique(positions("gene", inputs, plan.genes)))
    require(len(chosen) < len(plan.genes), "Every gene is an input. Leave one to be predicted.")
    return plan._replace(inputs=chosen)


def _plan(
    source: Network | Expression,
    model: Any,
    edges: KnownEdges | None,
    threshold: float | None,
    members: int,
) -> Plan:
    network = source if isinstance(source, Network) else None
    data = source.data if isinstance(source, Network) else source
    if model is None and network is not None and network.model is not None:
        model = _KINDS.get(type(network.model))
        model = model or (network.model if edges is None and threshold is None else None)
    if isinstance(model, AbstractModel):
        require(
            edges is None and threshold is None,
            "A model that you give has its own edges. Leave out edges and threshold.",
        )
        if isinstance(model, ReactionModel) and not {*model.genes} <= {*data.genes}:
            measured = [state for state in model.states if state in data.genes]
            require(measured, f"The data have none of the species {listing(model.states)}.")
            model = model.observing(measured)
        return Plan((model,), model.genes or data.genes, model.stimuli, (), (None,) * (1 + members))
    drawn = None
    if edges is not None:
        require(threshold is None, "Give edges or a threshold, not both.")
        table = edges.table.query("not forbidden")
        table = table.assign(prior_scale=1, known_sign=table["sign"])
        unknown = sorted({*table["regulator"], *table["target"]} - {*data.genes})
        table = table.loc[~table["regulator"].isin(unknown) & ~table["target"].isin(unknown)]
        require(
            len(table) or not unknown,
            f"None of the edges joins two genes of the data, which lack {listing(unknown)}.",
        )
    else:
        require(network, "Data alone have no edges. Give edges=, or fit the network from gj.infer.")
        assert network is not None
        table = trusted_edges(network, threshold)
        drawn = drawn_edges(network, members) if members else None
    targets = data.genes if network is None else network.targets
    plan = layout(data, targets, [table, *(drawn or [table] * members)])
    candidates = _CANDIDATES[len(plan.genes) > _MOST_DENSE_GENES :]
    return Plan((model,) if model else candidates, *plan)
