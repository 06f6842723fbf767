"""What a heading means in a network or in a list of genes."""

import re
import warnings
from collections.abc import Sequence

from grnjax.errors import listing
from grnjax.io.tables.headings import words

_NAMING = (
    r"(genes?|names?|ids?|symbols?|nodes?|short|locus|tag|orf|protein|systematic|standard"
    r"|ensembl|entrez|uniprot|ncbi|hgnc|mgi)"
)
_SORT = rf"({_NAMING}|known|predicted|candidate|putative|direct|master|upstream|downstream)"
_ACTIVATES = r"(stimulat|activat|induc)(ion|or|er|es|ing)"
_REPRESSES = r"(inhibit|repress)(ion|or|e?s|ing)"
_KINDS = {
    "regulator": rf"({_SORT} ?)*(regulators?|regulatory|regulating|regulon|source|src|tfs?|from"
    r"|(transcription |sigma )?factors?|target of|upstream|parent|driver|controller|cause"
    rf"|predictor|perturbed|knocked (out|down)|mi ?rna|(gene|node) ?[1a])( ?{_NAMING})*"
    r"|(is )?((regulat|controll|activat|repress|target|induc|inhibit)ed|bound|driven) by( \w+)?",
    "target": rf"({_SORT} ?)*(targets?|to|tg|child|regulated|regulates|controlled|controls"
    r"|downstream|responder|response|affected|substrate|dest(ination)?"
    rf"|(gene|node) ?[2b])( ?{_NAMING})*",
    "gene": rf"{_NAMING}( ?{_NAMING})*",
    "sign": r"((edge|regulation|interaction) ?)?(sign|type|mode|direction|polarity)|mor|function"
    r"|mode of (regulation|action)|action|relation(ship)?",
    "effect": r"effect|coef( mean)?|beta( sign sum)?|cor(r|relation)?|rho",
    "weight": r"(edge ?)?weight|score|value|coefficient|importance|prior|likelihood|label|class"
    r"|(is |has |true |known )?(edge|link|interaction|regulation)|gold( standard)?|(ground )?truth"
    r"|(is )?(true|present|known)|exists?|interacts",
    "activates": rf"(is )?{_ACTIVATES}",
    "represses": rf"(is )?{_REPRESSES}",
    "mostly activates": rf"consensus {_ACTIVATES}",
    "mostly represses": rf"consensus {_REPRESSES}",
    "directed": r"is directed",
    "forbidden": r"forbidden",
    "called": r"called",
    "is regulator": r"is (an? )?(tf|regulator|transcription factor)|(tf|regulator) (flag|status)",
    "is target": r"is (a )?target",
    "chosen": r"(is )?(included?|used?|keep|selected|chosen|candidate|significant|flag)",
    "dropped": r"(is )?(excluded?|omit(ted)?|drop|skip|ignored?)",
}
_PATTERNS = {kind: re.compile(spelt) for kind, spelt in _KINDS.items()}


def kind_of(heading: str) -> str:
    """A key of `_KINDS`, or "". RegulonDB numbers its headings, as in "2)regulatorName"."""
    said = words(re.sub(r"^\W*\d+\)|(?<=[a-z])(?=[A-Z])", " ", heading))
    return next((kind for kind, spelt in _PATTERNS.items() if spelt.fullmatch(said)), "")


def warn_of_unused(source: str, columns: Sequence[str], used: str) -> None:
    if columns:
        text = f"{source}: did not use {listing(columns, 20)}. Only {used} are read."
        warnings.warn(text, stacklevel=3)
