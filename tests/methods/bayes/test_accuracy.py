"""Floors under the accuracy of the default method.

Another processor or JAX takes another random path, so each floor lies below the figure's range
over sampler seeds.
The simulations have the shape of a 100-gene DREAM4 network, to share its compiled sampler.
"""

from functools import partial

import numpy as np
import pytest

import grnjax as gj

simulate = partial(gj.synthetic.realistic, genes=100, seed=1000, series=10)


def calibration(network, truth):
    """1 less the mean gap between stated probability and the share that is true, in three bands."""
    edges = truth.locate(network.regulators, network.targets)
    true = np.zeros(network.scores.shape)
    true[edges["row"], edges["column"]] = 1
    band = np.digitize(network.scores, [0.2, 0.5, 0.8])
    gaps = np.bincount(band.ravel(), (network.scores - true).ravel())[1:]
    return 1 - np.abs(gaps).sum() / np.count_nonzero(band)


def figures(data, truth, method="bayes", prior=None):
    network = gj.infer(data, method, prior=prior, workers=1, progress="off")
    scores = gj.score(network, truth)
    return {
        "AUPR": scores.aupr,
        "precision": scores.precision,
        "recall": scores.recall,
        "calibration": calibration(network, truth),
    }


def with_gain(found, baseline):
    return found | {"gain": found["AUPR"] - baseline["AUPR"]}


@pytest.fixture
def shortfalls(record_property):
    """Lists the figures below their floors, so that one failure names them all."""

    def below(study, found, **floors):
        for name, floor in floors.items():
            record_property(f"{study}: {name}", (float(found[name]), floor))
        return [
            f"{study}: {name} is {found[name]:.3f}, below {floor}"
            for name, floor in floors.items()
            if not found[name] >= floor
        ]

    return below


def test_short_series_gain_from_knockouts_and_from_a_prior(shortfalls):
    """Four hours leave most edges open, so other evidence has much to add."""
    times = np.linspace(0, 4, 21)
    study, strains = simulate(times=times), simulate(times=times, knockouts=100)
    half_right = gj.synthetic.partly_right_prior(study, right=0.5)
    method = gj.Bayes(tolerance=1)  # so that the chains do not run on, which is slow
    series = figures(study.data, study.truth, method)
    knockouts = with_gain(figures(strains.data, strains.truth, method), series)
    prior = with_gain(figures(study.data, study.truth, method, half_right), series)
    assert not [
        *shortfalls("series", series, AUPR=0.34, precision=0.79, calibration=0.8),
        *shortfalls("knockouts", knockouts, AUPR=0.58, precision=0.8, calibration=0.85, gain=0.18),
        *shortfalls("prior", prior, AUPR=0.56, precision=0.83, calibration=0.78, gain=0.16),
    ]


def test_a_few_unlisted_regulators_are_found_through_their_lags_and_hill_curves(shortfalls):
    """A fifth of the genes hold all the edges, and the noise is too low to hide their kinetics."""
    study = simulate(regulators=20, noise=0.05, process_noise=0.05)
    found = figures(study.data, study.truth)
    assert not shortfalls("hubs", found, AUPR=0.77, precision=0.85, recall=0.55, calibration=0.9)


def test_dream4_is_recovered_and_gains_from_knockouts(data_folder, shortfalls):
    folder = data_folder / "dream4" / "size100" / "net1"
    courses, truth = folder / "timeseries.tsv", gj.read_network(folder / "gold_signed.tsv")
    strains = gj.read(courses, knockouts=[folder / "knockouts.tsv", folder / "wildtype.tsv"])
    series = figures(gj.read(courses), truth)
    knockouts = with_gain(figures(strains, truth), series)
    assert not [
        *shortfalls("DREAM4", series, AUPR=0.67, precision=0.87, recall=0.42, calibration=0.9),
        *shortfalls(
            "DREAM4 knockouts",
            knockouts,
            AUPR=0.81,
            precision=0.83,
            recall=0.71,
            calibration=0.88,
            gain=0.09,
        ),
    ]
