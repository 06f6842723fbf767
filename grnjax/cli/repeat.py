"""`grnjax repeat`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from grnjax.cli import run_options
from grnjax.cli.console import show_result


def repeat(
    context: Context,
    folder: Annotated[Path, Argument(help="The folder of a finished run.", metavar="DIR")],
    out: run_options.Out,
    seed: Annotated[int | None, Option(help="Another seed than the run's own.")] = None,
    overwrite: run_options.Overwrite = False,
    workers: run_options.Workers = None,
    scheduler: run_options.Scheduler = None,
    memory: run_options.Memory = None,
) -> None:
    """Run again from the data, settings and seed that a folder records."""
    import grnjax as gj
    from grnjax.cli.arguments import run_keywords

    earlier = gj.load(folder)
    keywords = run_keywords(context)
    keywords.setdefault("seed", earlier.seed)
    network = gj.infer(
        earlier.data,
        earlier.method,
        regulators={name: earlier.regulator_signs.get(name, 0) for name in earlier.regulators},
        targets=earlier.targets,
        prior=earlier.prior,
        **keywords,
    )
    show_result(network, out)
