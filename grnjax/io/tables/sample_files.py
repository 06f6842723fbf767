"""Which files of a folder, or of a command line, each hold one sample, and what to call it."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from os import PathLike
from os.path import commonpath
from pathlib import Path, PurePath
from typing import Any

from grnjax.errors import listing, require
from grnjax.io.formats.anndata import is_zarr
from grnjax.io.formats.archives import File, files_in
from grnjax.io.formats.quantifiers import PLAIN, Quantifier, first_rows, is_number, quantifier_of
from grnjax.io.formats.sources import as_folder
from grnjax.io.tables.headings import DESIGN, role

_TOOLS = (
    r"salmon|kallisto|rsem|star|stringtie|htseq|feature_?counts?|quants?|abundances?|abund|genes?"
    r"|isoforms|results|raw|(read|gene)?counts?|out(put)?|sorted|bam|sf|tab|tsv|csv|txt|gz|bz2|xz"
)
_ENDING = re.compile(rf"([._-]?ReadsPerGene|[._-]?Aligned|(^|[._-])({_TOOLS}))$", re.IGNORECASE)
_BEGINNING = re.compile(rf"^({_TOOLS})[._-]", re.IGNORECASE)
_ACCESSION = re.compile(r"(GSM\d+)_(.+)")
_BY_GENE = re.compile(r"\.genes\.(sf|results)")
_TEXT = re.compile(r"(\.(sf|results|tab|tsv|csv|txt|counts?|htseq|out|xls)(\.\w+)?|^[^.]*)$", re.I)
_NO_SAMPLE = re.compile(r"\.summary$|(^|[._-])(lengths?|log|metrics|stats)([._-]|$)", re.IGNORECASE)


@dataclass(frozen=True)
class SampleFiles:
    """Files of one program, a sample each. `unused` is what else their folder holds."""

    source: str
    files: Sequence[File]
    quantifier: Quantifier
    unused: Sequence[str] = ()

    def names(self, headings: Sequence[str], listed: Collection[str]) -> list[str]:
        """A name for each sample: those that a sample sheet lists, or else the plainest.

        Args:
            headings: what each file calls its column of levels.
        """
        paths = _below_common_folder(self.files)
        cleaned = [[_without_tools(part) for part in path.parts] for path in paths]
        shared = set.intersection(*map(set, cleaned))
        plain = [
            "_".join(_unrepeated([part for part in parts if part and part not in shared]))
            for parts in cleaned
        ]
        while all(map(_BEGINNING.match, plain)):
            plain = [_BEGINNING.sub("", name) for name in plain]
        split = [_ACCESSION.fullmatch(name) for name in plain]
        options = [
            headings if self.quantifier is PLAIN else [],
            [match[2] if match else name for match, name in zip(split, plain, strict=True)],
            plain,
            [match[1] if match else "" for match in split],
            headings,
            [path.name for path in paths],
            [path.name.split(".")[0] for path in paths],
            [path.parent.name for path in paths],
            [path.parts[0] for path in paths],
            [path.as_posix() for path in paths],
        ]
        distinct = [names for names in options if all(names) and len(set(names)) == len(paths)]
        return list(max(distinct, key=lambda names: sum(name in listed for name in names)))


def gathered(sources: Sequence[Any]) -> list[Any]:
    """The sources, with each set of files that hold one sample each as `SampleFiles`."""
    folders = [None if is_zarr(source) else as_folder(source) for source in sources]
    if len(sources) > 1 and all(isinstance(source, str | PathLike) for source in sources):
        each = [
            _samples_among(list(files_in(folder)) if folder else [Path(source).expanduser()])
            for source, folder in zip(sources, folders, strict=True)
        ]
        if all(sum(map(len, found.values())) == 1 for found in each):
            joined = defaultdict(dict)
            for kind, (file,) in (item for found in each for item in found.items()):
                joined[kind][str(file)] = file
            name = f"{sources[0]} and {len(sources) - 1} more"
            kind = _only_kind(name, joined)
            if len(joined[kind]) > 1:
                return [SampleFiles(name, list(joined[kind].values()), kind)]
    return [
        (folder and _in_folder(str(source), folder)) or source
        for source, folder in zip(sources, folders, strict=True)
    ]


def _in_folder(source: str, folder: File) -> SampleFiles | None:
    everything = list(files_in(folder))
    found = _samples_among(everything)
    if sum(map(len, found.values())) < 2:
        return None
    kind = _only_kind(source, found)
    files, used = found[kind], set(map(str, found[kind]))
    others = [file for file in everything if str(file) not in used]
    names, endings = {file.name for file in files}, {file.suffix for file in files}
    for file in others:
        require(
            file.name not in names and (file.suffix not in endings or first_rows(file)),
            f"{file} is empty or damaged, or is no {kind.name} file like the others. Make it "
            "again, or move it away.",
        )
    # A program's logs stand beside its result. A folder without a result is a failed sample.
    homes = {_within(folder, file).parent for file in files} - {PurePath()}
    paths = (_within(folder, file) for file in others)
    top = {path.parts[0] for path in paths if homes.isdisjoint(path.parents)}
    return SampleFiles(source, files, kind, sorted(top))


def _within(folder: File, file: File) -> PurePath:
    return PurePath(str(file)).relative_to(str(folder))


def _samples_among(files: Sequence[File]) -> dict[Quantifier, list[File]]:
    """The files of each program. Those by gene win over those by transcript."""
    found = defaultdict(list)
    for file in files:
        if _TEXT.search(file.name) and not _NO_SAMPLE.search(file.name) and file.is_file():
            rows = first_rows(file)
            kind = quantifier_of(rows)
            if kind and (kind is not PLAIN or not _is_no_sample(*rows[:2])):
                found[kind].append(file)
    if len(found) > 1:
        found.pop(PLAIN, None)
    for kind, own in found.items():
        by_gene = [file for file in own if _BY_GENE.search(file.name)]
        found[kind] = by_gene if 2 * len(by_gene) >= len(own) else own
    return found


def _is_no_sample(header: list[str], row: list[str]) -> bool:
    """Whether names and numbers are a sample sheet, one gene's course, or facts about genes."""
    if is_number(header[-1]) and not role(header[0]):
        return False
    timed = row[0][:1].isdigit() and role(header[0]) != "gene"
    designed = any(role(heading) in DESIGN for heading in header[:-1])
    return timed or designed or role(header[-1]) in ("annotation", "time")


def _only_kind(source: str, found: Collection[Quantifier]) -> Quantifier:
    require(
        len(found) == 1,
        f"{source} mixes the files of {listing(kind.name for kind in found)}, which count "
        "differently. Name the files of one program.",
    )
    return next(iter(found))


def _below_common_folder(files: Sequence[File]) -> list[PurePath]:
    paths = [Path(str(file)).absolute() for file in files]
    top = commonpath(paths)
    return [path.relative_to(top) for path in paths]


def _without_tools(name: str) -> str:
    """A name without the words that programs and pipelines add, as in WT_0h.htseq.counts.txt."""
    while (shorter := _ENDING.sub("", name)) != name:
        name = shorter
    return name


def _unrepeated(parts: list[str]) -> list[str]:
    """Of a folder WT and its file WT_0h, only the file."""
    return [
        part
        for place, part in enumerate(parts)
        if not any(f"_{part}_" in f"_{later}_" for later in parts[place + 1 :])
    ]
