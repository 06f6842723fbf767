"""The options of the commands that compare conditions."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from grnjax.cli.console import say
from grnjax.cli.reading_options import Reading
from grnjax.cli.run_options import Overwrite

if TYPE_CHECKING:
    from grnjax.data.expression import Expression
    from grnjax.regulons.findings import Findings

Control = Annotated[
    str | None,
    Option(
        help="The condition to compare with, or 'start' for the first time. By default, one with a "
        "usual name such as ctrl or WT.",
        metavar="NAME",
    ),
]


@dataclass(frozen=True)
class Comparing:
    control: Control = None
    out: Annotated[
        Path | None,
        Option("--out", "-o", help="A folder for all the tables and a report.", metavar="DIR"),
    ] = None
    overwrite: Overwrite = False

    def find(
        self, name: str, reading: Reading, prior: Any = None
    ) -> tuple["Expression", "Findings"]:
        from grnjax.api.comparing import compare

        data = reading.read_all()
        return data, compare(name, data, self.control, prior, self.out, self.overwrite, reading.top)

    def summarise(self, data: "Expression", findings: "Findings") -> None:
        from grnjax.views.findings import describe_findings
        from grnjax.views.summary import describe_data

        found = describe_findings(findings.tables, data.time_unit)
        for line in (*describe_data(data), *data.notes, *findings.notes, *found):
            say(line)
        for line in findings.warnings:
            say(line, "warning")
        if self.out is None:
            say("Add --out DIR for all the tables and a report.", "done")
        else:
            tables = ", ".join(f"{name}.tsv" for name in findings.tables)
            say(f"Open {self.out / 'report.html'}. Beside it are {tables}.", "done")
