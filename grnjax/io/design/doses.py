"""The columns that give each sample a dose of a stimulus."""

import re

import numpy as np

from grnjax.io.design.account import Account
from grnjax.io.formats.grid import as_numbers
from grnjax.io.tables.covariates import takes_few_values
from grnjax.io.tables.headings import words

NOTHING = re.compile(
    r"|0|-|n/?a|nan|none|no|false|wt|wild[ _-]?type|control|ctrl|untreated|mock|vehicle|off",
    re.IGNORECASE,
)


def read_doses(account: Account) -> dict[str, np.ndarray]:
    """Each stimulus in each sample: a number is a dose, and a word names a stimulus."""
    doses = {}
    for heading in _dosed(account):
        name = re.sub(r"(?i)^stimul(?:us|i)(?: ?\((.+)\)$|[\W_]+(?=\w))", r"\1", heading.strip())
        cells = [
            "0" if NOTHING.fullmatch(cell) else cell for cell in account.use(heading, "stimulus")
        ]
        cells = [re.sub(r"(?i)^(yes|true|on|\+)$", "1", cell) for cell in cells]
        numbers, texts = as_numbers(cells), np.array(cells, object)
        if np.nan_to_num(numbers).any():
            doses[f"stimulus {name}"] = np.nan_to_num(numbers)
        for word in dict.fromkeys(texts[np.isnan(numbers)]):
            doses[f"stimulus {word}"] = (texts == word).astype(float)
    return doses


def _dosed(account: Account) -> list[str]:
    """The columns of stimuli, of a dose with no drug beside it, and of a set temperature."""
    sheet = account.sheet
    drugs = {words(heading) for heading in sheet.lines} & {"drug", "agent", "treatment"}
    doses = [h for h in account.headed("condition") if words(h) == "dose" and not drugs]
    return [
        *account.headed("stimulus"),
        *(h for h in doses if not np.isnan(as_numbers(sheet.lines[h])).any()),
        *(h for h in account.headed("environment") if _is_held(h, sheet.lines[h])),
    ]


def _is_held(heading: str, cells: list[str]) -> bool:
    """A lab sets the temperature and the pH, but only measures a culture's density."""
    return words(heading).startswith(("temp", "ph")) and takes_few_values(as_numbers(cells), 2)
