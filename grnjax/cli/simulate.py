"""`grnjax simulate`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import grnjax as gj
from grnjax.cli.console import show_table
from grnjax.cli.run_options import Device, Seed
from grnjax.errors import InputError, require

_ALWAYS = -1e300
_EXPERIMENT, _SPREAD = "Experiment (each may be repeated)", "Uncertainty"

Model = Annotated[
    Path, Argument(help="The folder of a run, or an SBML file.", metavar="DIR|MODEL.xml")
]


def _experiment(text: str, metavar: str) -> object:
    return Option(help=text, metavar=metavar, rich_help_panel=_EXPERIMENT)


def simulate(
    model: Model,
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
    parameter: Annotated[
        list[str] | None, _experiment("Set a parameter of an SBML file.", "NAME=VALUE")
    ] = None,
    start: Annotated[
        list[str] | None, _experiment("Set an initial value of an SBML file.", "NAME=LEVEL")
    ] = None,
    series: Annotated[
        str | None, Option(help="Start as this series does; by default the first unperturbed one.")
    ] = None,
    until: Annotated[
        float | None, Option(help="Run from 0 to this time instead of over the series' times.")
    ] = None,
    hidden: Annotated[
        bool, Option("--hidden", metavar="", help="Add columns for hidden states and rules.")
    ] = False,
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
    device: Device = "auto",
) -> None:
    """Run a model's time course, with any genes perturbed. The fitted model comes first."""
    if screen:
        require(
            not (knockout or knockdown or overexpress or perturb or stimulus or series or noise)
            and not (parameter or start or hidden),
            "--screen goes only with --until and --interval.",
        )
        show_table(gj.screen(model, time=until, interval=interval, device=device))
        return
    table = gj.simulate(
        model,
        start=values(start),
        times=until,
        knockout=knockout or (),
        knockdown=knockdown or (),
        overexpress=overexpress or (),
        perturbation=steps(perturb),
        stimuli=steps(stimulus),
        parameters=values(parameter),
        hidden=hidden,
        series=series,
        noise=noise,
        runs=runs,
        interval=interval,
        seed=seed,
        device=device,
    )
    show_table(table if interval else table.reset_index(allow_duplicates=True))


def values(settings: list[str] | None) -> dict[str, float] | None:
    for setting in settings or ():
        require("@" not in setting.rpartition("=")[2], f"Write {setting!r} without its time.")
    return {name: course[_ALWAYS] for name, course in (steps(settings) or {}).items()} or None


def steps(settings: list[str] | None) -> dict[str, dict[float, float]] | None:
    courses: dict[str, dict[float, float]] = {}
    for setting in settings or ():
        name, _, rest = setting.rpartition("=")
        value, _, time = rest.partition("@")
        try:
            courses.setdefault(name, {})[float(time) if time else _ALWAYS] = float(value)
        except ValueError:
            raise InputError(f"Write {setting!r} as NAME=NUMBER or NAME=NUMBER@TIME.") from None
    return courses or None
