"""Labels such as `lexA`, `ΔlexA`, `G1(+/-)` or `recA:0.3`, as factors on transcription."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from jaxtyping import Float

from grnjax.errors import InputError, unknown_name
from grnjax.io.design.doses import NOTHING

FACTORS = {"knockout": 0.0, "knockdown": 0.5, "overexpression": 5.0}
_WORDS = {
    "knockout": r"ko|knock-?out|null|del|delta|deletion|mutant|Δ|∆|\(?-/-\)?",
    "knockdown": r"kd|knock-?down|rnai|sirna|shrna|si|sh|het|\(?\+/-\)?|\(?-/\+\)?",
    "overexpression": r"oe|ox|over-?expression|over-?expressed",
}


def kind_in(text: str, default: str = "") -> str:
    """The kind of perturbation that a file's name mentions."""
    patterns = ((kind, rf"(?<![a-z])({words})s?(?![a-z])") for kind, words in _WORDS.items())
    return next((kind for kind, words in patterns if re.search(words, text.lower())), default)


def factors(
    labels: Sequence[str], genes: Sequence[str], kind: str, source: str
) -> Float[np.ndarray, "sample gene"]:
    """The factors that the labels state. A bare gene name is a perturbation of the given kind."""
    columns = {gene: column for column, gene in enumerate(genes)}
    result = np.ones((len(labels), len(genes)))
    for row, label in enumerate(labels):
        whole = _one(label, columns, kind)
        for part in [label] if whole else re.split(r"\s*(?:[,;&]|\+(?!/)(?<!/\+))\s*", label):
            if found := whole or _one(part, columns, kind):
                result[row, found[0]] = found[1]
            elif not NOTHING.fullmatch(_unnumbered(part)):
                raise InputError(f"{source}: {unknown_name('perturbed gene', part, genes, 8)}")
    return result


def _unnumbered(label: str) -> str:
    return re.sub(r"[ _.-](rep|r)?\d+$", "", label, flags=re.IGNORECASE)


def _one(label: str, columns: Mapping[str, int], kind: str) -> tuple[int, float] | None:
    for text in label, _unnumbered(label):
        if text in columns:
            return columns[text], FACTORS[kind]
        stated = re.fullmatch(r"(.+?) ?[:=*] ?(\d*\.?\d+)", text)
        if stated and stated[1] in columns:
            return columns[stated[1]], float(stated[2])
        for name, words in _WORDS.items():
            for pattern in rf"^({words})[ _.-]?", rf"[ _.-]?({words})$":
                if (gene := re.sub(pattern, "", text, flags=re.IGNORECASE)) in columns:
                    return columns[gene], FACTORS[name]
    return None
