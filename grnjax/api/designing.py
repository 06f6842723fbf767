"""How to spend the samples of the next study."""

from __future__ import annotations

import numpy as np
import pandas as pd

from grnjax.analysis.posterior import draws_of
from grnjax.api.inferring import infer
from grnjax.api.loading import as_network
from grnjax.api.scoring import score
from grnjax.data.aliases import NetworkLike, Style
from grnjax.data.network import Network
from grnjax.errors import require
from grnjax.run.progress import reporting, resolve
from grnjax.synthetic.follow_up import Design, follow_up

_FEWEST_TIMES = 3


def compare_designs(
    network: NetworkLike,
    samples: int | None = None,
    *,
    repeats: int = 4,
    seed: int = 0,
    progress: Style = "auto",
) -> pd.DataFrame:
    """How well a new study would find the network, for several ways to spend its samples.

    Up to four designs share the budget: as many series as the last study with one, two or three
    replicates, and twice as many without. Each is simulated on the same networks drawn from the
    posterior, and analysed alone. Trust their order more than their figures.

    Args:
        network: a `Network` of the default method, or the folder of a run.
        samples: the most that the study may use. The default is as many as the series so far.
        repeats: how many networks to draw. Each costs a run of the method per design. Raise it
            until `behind` is over twice `standard_error`.
        seed: fixes the drawn networks and their simulated data.
        progress: as for `infer`.

    Returns:
        A row per design, best first:

        - `series`, `times`, `replicates`, `samples`: the design.
        - `aupr`, `chance`: how well the simulated networks were recovered, and a random ranking's
          figure.
        - `behind`, `standard_error`: the distance from the best design's `aupr`, and that
          distance's error.
        - `true_calls`: the mean number of true edges called.

    Raises:
        InputError: if the network has no posterior or no time course, or `samples` leaves no
            choice.

    Example:
        print(gj.compare_designs(net, samples=6, repeats=2))
    """
    network = as_network(network)
    draws_of(network)
    require(repeats >= 2, f"repeats must be 2 or more, got {repeats}.")
    require(seed >= 0, f"The seed must be 0 or more, got {seed}.")
    designs, rows = _designs(network, samples), []
    with reporting(resolve(progress), "Designs") as report:
        for repeat in range(repeats):
            for design in designs:
                study = follow_up(network, design, seed * repeats + repeat)
                if study.truth.table.empty:
                    break
                found = infer(
                    study.data, network.method, regulators=study.regulators, progress="off"
                )
                scores = score(found, study.truth)
                rows.append((scores.aupr, scores.recall * scores.true_edges, scores.chance))
            report(1, (repeat + 1) / repeats, {})
    require(
        len(rows) >= 2 * len(designs),
        "The network is too small to simulate. Infer one with more genes.",
    )
    aupr, called, chance = np.reshape(rows, (-1, len(designs), 3)).T
    behind = aupr[aupr.mean(axis=1).argmax()] - aupr
    table = pd.DataFrame(designs).assign(
        samples=np.prod(designs, axis=1),
        aupr=aupr.mean(axis=1),
        behind=behind.mean(axis=1),
        standard_error=behind.std(axis=1, ddof=1) / np.sqrt(behind.shape[1]),
        chance=chance.mean(axis=1),
        true_calls=called.mean(axis=1),
    )
    return table.sort_values("behind", ignore_index=True)


def _designs(network: Network, samples: int | None) -> list[Design]:
    courses = network.data.series
    require(
        any(np.ptp(series.times) for series in courses),
        "Designs are compared on the times of the last study, but it has no time course.",
    )
    samples = sum(len(series.samples) for series in courses) if samples is None else samples
    count = min(len(courses), max(samples // (2 * _FEWEST_TIMES), 1))
    designs = [
        Design(series, samples // (series * replicates), replicates)
        for series, replicates in ((count, 1), (count, 2), (count, 3), (2 * count, 1))
    ]
    designs = [design for design in designs if design.times >= _FEWEST_TIMES]
    require(
        len(designs) > 1,
        f"{samples} samples leave no choice of design. Ask for {2 * _FEWEST_TIMES} or more.",
    )
    return designs
