"""`grnjax simulate`."""

from typing import Annotated

from typer import Option

import grnjax as gj
from grnjax.cli.console import show_table
from grnjax.cli.run_options import Folder, Seed
from grnjax.errors import InputError, require

_EXPERIMENT, _SPREAD = "Experiment (each may be repeated)", "Uncertainty"


def _experiment(text: str, metavar: str) -> object:
    return Option(help=text, metavar=metavar, rich_help_panel=_EXPERIMENT)


def simulate(
    folder: Folder,
    knockout: Annotated[list[str] | None, _experiment("Stop a gene's production.", "GENE")] = None,
    knockdown: Annotated[list[str] | None, _experiment("Halve it.", "GENE")] = None,
    overexpress: Annotated[list[str] | None, _experiment("Double it.", "GENE")] = None,
    perturb: Annotated[
        list[str] | None,
        _experiment("Multiply it, from the start or a time.", "GENE=FACTOR[@TIME]"),
    ] = None,
    stimulus: Annotated[
        list[str] | None, _experiment("Give a dose, likewise.", "NAME=DOSE[@TIME]")
    ] = None,
    series: Annotated[
        str | None, Option(help="Start as this series does; by default the first unperturbed one.")
    ] = None,
    until: Annotated[
        float | None, Option(help="Run from 0 to this time instead of over the series' times.")
    ] = None,
    screen: Annotated[
        bool,
        Option(
            "--screen",
            metavar="",
            help="Instead, knock out each gene in turn and list the changes.",
        ),
    ] = False,
    noise: Annotated[
        float, Option(help="The strength of stochastic noise.", rich_help_panel=_SPREAD)
    ] = 0.0,
    runs: Annotated[int, Option(help="How many stochastic runs.", rich_help_panel=_SPREAD)] = 1,
    interval: Annotated[
        float | None,
        Option(help="A range of this probability, over the ensemble.", rich_help_panel=_SPREAD),
    ] = None,
    seed: Seed = 0,
) -> None:
    """Run a model's time course, with any genes perturbed. The fitted model comes first."""
    if screen:
        require(
            not (knockout or knockdown or overexpress or perturb or stimulus or series or noise),
            "--screen goes only with --until and --interval.",
        )
        show_table(gj.screen(folder, time=until, interval=interval))
        return
    table = gj.simulate(
        folder,
        times=until,
        knockout=knockout or (),
        knockdown=knockdown or (),
        overexpress=overexpress or (),
        perturbation=_steps(perturb),
        stimuli=_steps(stimulus),
        series=series,
        noise=noise,
        runs=runs,
        interval=interval,
        seed=seed,
    )
    show_table(table if interval else table.reset_index(allow_duplicates=True))


def _steps(settings: list[str] | None) -> dict[str, dict[float, float]] | None:
    steps: dict[str, dict[float, float]] = {}
    for setting in settings or ():
        name, _, rest = setting.rpartition("=")
        value, _, time = rest.partition("@")
        try:
            steps.setdefault(name, {})[float(time) if time else -1e300] = float(value)
        except ValueError:
            raise InputError(f"Write {setting!r} as NAME=NUMBER or NAME=NUMBER@TIME.") from None
    return steps or None
