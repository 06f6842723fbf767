"""The manual's links, commands and version, against the files and the code."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import pytest
from typer.main import get_command

import grnjax as gj
from grnjax.cli.app import app

ROOT = Path(__file__).resolve().parents[1]
PAGES = [
    *(ROOT / name for name in ("README.md", "CONTRIBUTING.md", "CHANGELOG.md")),
    *sorted((ROOT / "docs").rglob("*.md")),
]
BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)
SPAN = re.compile(r"`([^`]+)`")
OPTION = re.compile(r"(?<![\w-])--[a-z][\w-]*")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(text: str) -> set[str]:
    """As GitHub makes them: without punctuation, and numbered if a heading repeats."""
    headings = re.findall(r"^#+ +(.+?) *$", BLOCK.sub("", text), re.MULTILINE)
    plain = (re.sub(r"\]\(.*?\)", "", heading).lower() for heading in headings)
    counts = Counter(re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in plain)
    return {f"{name}-{n}" if n else name for name, count in counts.items() for n in range(count)}


def broken_links(page: Path) -> Iterator[str]:
    prose = SPAN.sub("", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for link in re.findall(r"(?:\]\(|\b(?:src|href)=\")([^\s)\"]+)", prose):
        if re.match(r"[a-z]+:", link):
            continue
        path, _, anchor = unquote(link).partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target.read_text("utf-8"))):
            yield link


def unknown_usage(text: str) -> Iterator[str]:
    """Commands and options that the text shows in code, and the command line lacks."""
    options = {
        name: {"--help", *(flag for p in command.params for flag in (*p.opts, *p.secondary_opts))}
        for name, command in get_command(app).commands.items()
    }
    shell = [code for kind, code in BLOCK.findall(text) if kind in ("", "sh", "bash", "console")]
    lines = "\n".join(shell).replace("\\\n", " ").splitlines()
    spans = [" ".join(span.split()) for span in SPAN.findall(BLOCK.sub("", text))]
    for line in (*lines, *spans):
        for part in re.split(r"&&|;| \| ", line.partition(" #")[0]):
            call = re.match(r"[ $]*(?:\S*/)?grnjax +([a-z][\w-]*)(.*)", part)
            if call and call[1] not in options:
                yield f"grnjax {call[1]}"
            elif call:
                unknown = set(OPTION.findall(call[2])) - options[call[1]]
                yield from (f"grnjax {call[1]} {option}" for option in sorted(unknown))


@each_page
def test_every_relative_link_and_anchor_resolves(page):
    assert list(broken_links(page)) == []


@each_page
def test_every_command_and_option_shown_exists(page):
    assert list(unknown_usage(page.read_text(encoding="utf-8"))) == []


def test_broken_links_are_noticed(tmp_path):
    (tmp_path / "other.md").write_text("# `gj.fit`, again\n\n```sh\n# comment\n```\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# Top\n\n## Top\n\n`x[0](y)`\n"
        "[a](other.md#gjfit-again) [b](#top-1) [c](https://example.org)\n"
        '[d](gone.md) [e](other.md#comment) [f](#top-2) <img src="gone.png">\n'
    )
    assert list(broken_links(page)) == ["gone.md", "other.md#comment", "#top-2", "gone.png"]


def test_unknown_commands_and_options_are_noticed():
    text = (
        "grnjax reads tables. Try `grnjax guess` or `grnjax COMMAND --help`.\n\n```sh\n"
        "pip install --quiet . && .venv/bin/grnjax infer a.csv --out run \\\n  --fast  # --slow\n"
        "grnjax fit run --no-unreported-stimuli && grnjax score run --top 3\n```\n"
    )
    expected = ["grnjax infer --fast", "grnjax score --top", "grnjax guess"]
    assert list(unknown_usage(text)) == expected


def test_the_citation_has_the_version_of_the_package():
    cited = re.findall(r"^version: (.+)$", (ROOT / "CITATION.cff").read_text(), re.MULTILINE)
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert cited == [project["version"]] == [gj.__version__]
