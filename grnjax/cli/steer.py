"""`grnjax steer`."""

from typing import Annotated

from typer import Option

import grnjax as gj
from grnjax.cli.console import say, show_table
from grnjax.cli.run_options import Device
from grnjax.cli.simulate import Model, values

_PLANS, _CELL, _TABLE = "What may be done", "The cell", "Reading the target"


def steer(
    model: Model,
    to: Annotated[
        str,
        Option(
            "--to",
            help="A table of genes and the levels to reach, or GENE=LEVEL,GENE=LEVEL.",
            metavar="TARGET",
        ),
    ],
    top: Annotated[int, Option(help="How many plans to list.", metavar="N")] = 10,
    interval: Annotated[float, Option(help="The probability of an ensemble's range.")] = 0.8,
    most: Annotated[
        int, Option(help="The most interventions in a plan.", metavar="N", rich_help_panel=_PLANS)
    ] = 3,
    genes: Annotated[
        str | None,
        Option(
            help="What may be perturbed: a gene a line, or A,B,C.",
            metavar="FILE",
            rich_help_panel=_PLANS,
        ),
    ] = None,
    action: Annotated[
        list[str] | None,
        Option(
            help="Allow only this: knockout, knockdown, overexpress or dose. It may be repeated.",
            metavar="NAME",
            rich_help_panel=_PLANS,
        ),
    ] = None,
    limit: Annotated[
        float, Option(help="The largest factor of an overexpression.", rich_help_panel=_PLANS)
    ] = 10.0,
    dose: Annotated[
        list[str] | None,
        Option(
            help="Allow this stimulus or SBML parameter, from 0 to a dose. It may be repeated.",
            metavar="NAME=DOSE",
            rich_help_panel=_PLANS,
        ),
    ] = None,
    stimulus: Annotated[
        list[str] | None,
        Option(help="A dose that it lives under.", metavar="NAME=DOSE", rich_help_panel=_CELL),
    ] = None,
    until: Annotated[
        float | None,
        Option(help="Compare at this time, not at the steady state.", rich_help_panel=_CELL),
    ] = None,
    column: Annotated[
        str | None,
        Option(help="The heading of the levels.", metavar="NAME", rich_help_panel=_TABLE),
    ] = None,
    decimal: Annotated[
        str | None,
        Option(
            help="The decimal mark, where 1,234 is ambiguous.",
            metavar=".|,",
            rich_help_panel=_TABLE,
        ),
    ] = None,
    device: Device = "auto",
) -> None:
    """Find the few knockouts, overexpressions or doses that bring the cell closest to a state."""
    table = gj.steer(
        model,
        to,
        most=most,
        top=top,
        device=device,
        genes=genes,
        limit=limit,
        doses=values(dose),
        stimuli=values(stimulus),
        time=until,
        interval=interval,
        column=column,
        decimal=decimal,
        **({"actions": action} if action else {}),
    )
    show_table(table)
    if len(table):
        say(
            "Rows of one rank are one plan. value is the factor on production, or the dose. closed "
            "is the share of the squared distance to the target that the model predicts the plan "
            "to remove, and alone that of one intervention."
        )
    if len(table) and "wins" not in table and model.is_dir():
        say(f"For the spread over an ensemble, first run `grnjax fit {model} --ensemble 9`.")
