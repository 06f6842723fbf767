"""The options that say what a method is asked, and with which settings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from typer import Context, Option

from grnjax.cli.settings import build_method, read_config
from grnjax.methods.registry import METHODS

_METHOD, _KNOWN = "Method", "What you already know"

Method = Annotated[
    str, Option(help=f"One of {', '.join(METHODS)}.", metavar="NAME", rich_help_panel=_METHOD)
]
Regulators = Annotated[
    str | None,
    Option(
        help="The genes that may regulate: a file of names, or A,B,C.",
        metavar="FILE",
        rich_help_panel=_KNOWN,
    ),
]
Targets = Annotated[
    str | None,
    Option(help="The genes to explain, likewise.", metavar="FILE", rich_help_panel=_KNOWN),
]
Prior = Annotated[
    Path | None,
    Option(
        help="Known edges: an edge list or a matrix, collectri or collectri-mouse.",
        metavar="FILE",
        rich_help_panel=_KNOWN,
    ),
]


@dataclass(frozen=True)
class Settings:
    """The options that change a method's settings."""

    context: Context
    published: Annotated[
        bool,
        Option(
            "--published",
            metavar="",
            help="Start from the paper's settings.",
            rich_help_panel=_METHOD,
        ),
    ] = False
    assignments: Annotated[
        list[str] | None,
        Option(
            "--set",
            help="Change a setting. `grnjax settings METHOD` lists them.",
            metavar="KEY=VALUE",
            rich_help_panel=_METHOD,
        ),
    ] = None
    config: Annotated[
        Path | None,
        Option(
            help="A TOML file of settings and of any of these options.",
            metavar="FILE",
            callback=read_config,
            is_eager=True,
            rich_help_panel=_METHOD,
        ),
    ] = None

    def method(self, name: str) -> Any:
        configured = self.context.meta.get("settings", {})
        return build_method(name, self.published, configured, self.assignments or ())
