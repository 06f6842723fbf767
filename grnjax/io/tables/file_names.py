"""Sample names without what the programs that made the table have added."""

import re
from collections.abc import Sequence

_STEP = (
    r"(?:[._-]?Aligned|[._-]?ReadsPerGene|[._-](?:aligned|sorted|sort|sortedbycoord|out|dedup"
    r"|markdup|rmdup|trimmed|filtered|genes|isoforms|star|hisat2?|toTranscriptome|htseq|counts?))"
)
_EXTENSION = re.compile(
    rf"{_STEP}*\.(?:bam|sam|cram|cel|rcc|sf|tab|tsv|txt|csv|results|counts?|htseq|f(?:ast)?q)"
    r"(?:\.gz)?$",
    re.IGNORECASE,
)
_FIXED_NAME = re.compile(r"|quant|abundance|accepted_hits|aligned", re.IGNORECASE)
_BY_R = re.compile(r"^X(?=[\d.])|\.\.\.\d+$")
_BY_ILLUMINA = re.compile(r"(_S\d+)?_L00\d(_R\d)?(_001)?$|_S\d+_R\d_001$")


def bare_name(name: str) -> str:
    """The name of the file that was counted, or of its folder if the program names the file."""
    return _path(name)[-1]


def as_typed(names: Sequence[str]) -> list[str]:
    """The bare names, after any folders that tell samples of one name apart."""
    paths = [_path(name) for name in names]
    depth, distinct = 1, len(set(map(tuple, paths)))
    while len({tuple(path[-depth:]) for path in paths}) < distinct:
        depth += 1
    return [_BY_ILLUMINA.sub("", _BY_R.sub("", "_".join(path[-depth:]))) for path in paths]


def _path(name: str) -> list[str]:
    if not _EXTENSION.search(name):
        return [name]
    *folders, file = re.split(r"[/\\]", _EXTENSION.sub("", name))
    return folders if folders and _FIXED_NAME.fullmatch(file) else [*folders, file]
