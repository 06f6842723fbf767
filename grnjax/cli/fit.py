"""`grnjax fit`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

import grnjax as gj
from grnjax.cli.console import progress_style, say, show_legend, show_table
from grnjax.cli.run_options import Device, Folder, Memory, Scheduler, Seed, Workers
from grnjax.cli.settings import read_config
from grnjax.errors import unknown_name

_TRAINING = "Training"
_TABLES = ("bounds", "priors")


def _training(text: str, metavar: str | None = None) -> Any:
    return Option(help=text, metavar=metavar, rich_help_panel=_TRAINING)


def fit(
    context: Context,
    folder: Folder,
    model: Annotated[
        str | None,
        Option(
            help="vohradsky, hill, hill-protein, s-system or linear. By default, that of the first "
            "three which predicts best.",
            metavar="KIND",
        ),
    ] = None,
    edges: Annotated[
        Path | None,
        Option(help="Use these edges instead of the run's. Their signs hold.", metavar="FILE"),
    ] = None,
    threshold: Annotated[
        float | None, Option(help="Use the edges that score at least this.")
    ] = None,
    inputs: Annotated[
        list[str] | None,
        Option(
            "--input",
            help="A gene that follows its measurements. By default, each regulator that is no "
            "target.",
            metavar="GENE",
        ),
    ] = None,
    ensemble: Annotated[
        int, Option(help="Also train N models on posterior draws, for intervals.", metavar="N")
    ] = 0,
    holdout: Annotated[float, Option(help="The share of the data that tests the model.")] = 0.2,
    unreported_stimuli: Annotated[
        bool, Option(help="Look for a stimulus in each series, and keep it out of the model.")
    ] = True,
    equations: Annotated[
        bool, Option("--equations", metavar="", help="Print the equations instead of the errors.")
    ] = False,
    config: Annotated[
        Path | None,
        Option(
            help="A TOML file of any of these options, and of the tables bounds and priors.",
            metavar="FILE",
            callback=read_config,
            is_eager=True,
        ),
    ] = None,
    loss: Annotated[str, _training("robust, squared, absolute or relative.", "NAME")] = "robust",
    optimizer: Annotated[
        str, _training("lbfgs, or an optax optimiser such as adam, as for large models.", "NAME")
    ] = "auto",
    tolerance: Annotated[float, _training("L-BFGS stops when a round gains less.")] = 0.002,
    rounds: Annotated[int, _training("The most rounds of L-BFGS in each stage.")] = 30,
    learning_rate: Annotated[float, _training("The first rate of an optax optimiser.")] = 0.01,
    updates: Annotated[int, _training("How many updates it makes.")] = 2000,
    batch: Annotated[int, _training("How many series each update sees.")] = 16,
    seed: Seed = 0,
    workers: Workers = None,
    scheduler: Scheduler = None,
    device: Device = "auto",
    memory: Memory = None,
) -> None:
    """Train differential equations on a run's edges, add them to DIR, and print their errors."""
    tables = context.meta.get("settings", {})
    for key in sorted(tables.keys() - _TABLES):
        known = [option.opts[0].lstrip("-") for option in context.command.params]
        raise unknown_name("key in the configuration", key, [*known, *_TABLES])
    named: Any = {"model": model, "loss": loss}
    network = gj.fit_network(
        folder,
        edges=edges,
        threshold=threshold,
        inputs=inputs or None,
        ensemble=ensemble,
        holdout=holdout,
        unreported_stimuli=unreported_stimuli,
        optimizer=optimizer,
        tolerance=tolerance,
        rounds=rounds,
        learning_rate=learning_rate,
        updates=updates,
        batch=batch,
        seed=seed,
        workers=workers,
        client=scheduler,
        device=device,
        memory=memory,
        progress=progress_style(),
        **named,
        **tables,
    )
    if equations:
        print(network.fitted)
    else:
        show_table(network.tables["fit"])
        show_legend("fit")
    if (found := network.tables.get("unreported_stimuli")) is not None:
        say(
            f"Unreported stimuli seem to act on {found['series'].nunique()} series. They are no "
            f"part of the model: see {folder / 'unreported_stimuli.tsv'}."
        )
    for text in network.fit_warnings:
        say(text, "warning")
    name = type(network.fitted).__name__
    say(f"Added a {name} model to {folder}. Next: grnjax simulate {folder} --knockout GENE", "done")
