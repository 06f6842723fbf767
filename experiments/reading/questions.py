"""How often reading asks about a scale or doubts a design, when it should and when it should not.

python -m experiments.reading.questions

The public sets need GRNJAX_DATA.
"""

from dataclasses import replace

import numpy as np

import grnjax as gj
from experiments.common import show
from experiments.reading.bad_samples import public, simulated
from grnjax.preprocess.samples.agreement import cautions

PANELS = 20


def panels(data, genes, rng):
    """log2 levels of genes that are expressed, as a lab would choose them."""
    logs = data.levels if data.scale == "log" else np.log2(data.levels.clip(0) + 1e-9)
    logs = logs[np.unique(np.concatenate([series.samples for series in data.series[:2]]))]
    logs = logs[:, (logs > np.nanmedian(logs) - 5).all(0)]
    for _ in range(PANELS if logs.shape[1] >= genes else 0):
        yield logs[:, rng.choice(logs.shape[1], genes, replace=False)]


def is_asked(values):
    try:
        gj.read(values, time=np.arange(len(values)))
    except gj.InputError as error:
        return "--scale" in str(error)
    return False


def scales(studies):
    rng = np.random.default_rng(0)
    for genes in 4, 12:
        logs = [one for _, sets in studies for one in panels(sets[0], genes, rng)]
        centred = [one - np.median(one) for one in logs if np.ptp(one.mean(0)) > 1]
        forms = {
            "linear, about 1": lambda one: 2**one,
            "linear, about 8": lambda one: 8 * 2**one,
            "linear, about 25": lambda one: 25 * 2**one,
            "log2, about 8": lambda one: 8 + one,
            "Ct, about 25": lambda one: 25 - one,
        }
        asked = {
            name: np.mean([is_asked(form(x)) for x in centred]) for name, form in forms.items()
        }
        yield {"genes": genes, "panels": len(centred), **asked}


def pooled(data):
    """The first two series as if they were replicates 1 and 2 of one."""
    first, second = data.series[:2]
    labels = np.where(np.isin(np.arange(len(data.samples)), first.samples), "1", "2")
    both = gj.Series("", np.r_[first.samples, second.samples], np.r_[first.times, second.times])
    return replace(data, replicates=tuple(labels)).subset([both])


def swapped(data):
    """The second and the last time but one of the first series, exchanged."""
    first, *others = data.series
    early, late = np.unique(first.times)[[1, -2]]
    times = np.select([first.times == early, first.times == late], [late, early], first.times)
    return replace(data, series=(replace(first, times=times), *others))


def designs(studies):
    def share(sets):
        found = [bool(cautions(data)) for data in sets]
        return f"{sum(found)} of {len(found)}" if found else ""

    for name, sets in studies:
        alike = [d for d in sets if d.series[1:] and {*d.series[0].times} == {*d.series[1].times}]
        yield {
            "study": name,
            "as it is": share(sets),
            "two series pooled": share(map(pooled, alike)),
            "two times swapped": share(map(swapped, sets)),
        }


if __name__ == "__main__":
    studies = [*public(), *simulated()]
    show("The share of small panels whose scale is asked for", list(scales(studies)))
    show("Designs that are doubted", list(designs(studies)))
