import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

import grnjax as gj
from grnjax.synthetic.realistic_circuit import Circuit, Cultures

realistic = gj.synthetic.realistic
QUIET = {"noise": 0, "process_noise": 0}


def activity(circuit, protein):
    """The promoters, a site at a time."""
    products = np.ones(circuit.genes)
    for regulator, target, sign, threshold, hill, strength in zip(*circuit.sites, strict=True):
        bound = protein[regulator] ** hill / (protein[regulator] ** hill + threshold**hill)
        favourable = bound if sign > 0 else 1 - bound
        products[target] *= 1 - strength * (
            1 - favourable if circuit.needs_all[target] else favourable
        )
    regulated = np.isin(np.arange(circuit.genes), circuit.sites.target)
    active = np.where(regulated & ~circuit.needs_all, 1 - products, products)
    return circuit.leak + (1 - circuit.leak) * active


def test_quiet_cultures_follow_the_stated_equations():
    rng = np.random.default_rng(0)
    circuit, factor = Circuit.random(8, 5, 2, 0, rng), rng.lognormal(0, 0.7, 8)

    def field(_, state):
        mrna, protein = state[:8], state[8:]
        goal = factor * activity(circuit, protein) / activity(circuit, np.ones(5))
        return np.r_[
            circuit.mrna_decay * (goal - mrna), circuit.protein_decay * (mrna[:5] - protein)
        ]

    exact = solve_ivp(field, (0, 3), np.ones(13), rtol=1e-8).y[:, -1]
    start = Cultures(np.ones((1, 8)), np.ones((1, 5)))
    ours = circuit.advance(start, 0, 3, lambda _: factor[None], rng)
    np.testing.assert_allclose(np.hstack(ours)[0], exact, rtol=0.01)


def test_process_noise_has_the_stated_spread():
    data = realistic(400, inputs=0, series=1, stimuli="none", noise=0, process_noise=0.2).data
    assert np.diff(np.log(data.levels[[0, -1]]), axis=0).std() / 2**0.5 == pytest.approx(0.2, 0.1)


@given(st.integers(1, 30), st.integers(1, 30), st.floats(0, 8), st.integers(0, 99))
def test_edges_are_distinct_and_start_at_regulators(genes, regulators, inputs, seed):
    regulators = min(regulators, genes)
    sites = Circuit.random(genes, regulators, inputs, 0, np.random.default_rng(seed)).sites
    assert len(set(zip(sites.regulator, sites.target, strict=True))) == len(sites.target)
    assert (sites.regulator != sites.target).all() and (sites.regulator < regulators).all()


def test_a_large_network_has_hubs_and_the_asked_density():
    benchmark = realistic(3000, regulators=200, series=1, times=[0, 1])
    degrees = benchmark.truth.table["regulator"].value_counts()
    assert degrees.sum() / 3000 == pytest.approx(2, abs=0.1)
    assert degrees.max() > 20 * degrees.median()
    assert set(degrees.index) <= set(benchmark.regulators)


def test_perturbing_the_only_regulator_moves_its_targets_as_their_signs_say():
    strains = {"knockouts": 1, "knockdowns": 1, "overexpressions": 1}
    benchmark = realistic(30, regulators=1, series=0, **strains, **QUIET)
    data, truth = benchmark.data, benchmark.truth.table
    signs = np.zeros(30)
    signs[[0, *data.index(truth["target"])]] = [1, *truth["sign"]]
    assert data.perturbation[:, 0].tolist() == [1, 0, 0.3, 4]
    moves = np.sign(np.log(data.levels[1:] / data.levels[0]).round(6))
    np.testing.assert_array_equal(moves, np.outer([-1, -1, 1], signs))


def test_a_knockout_series_starts_at_the_wild_type_and_decays():
    data = realistic(5, regulators=1, series=0, knockouts=1, perturbed_series=True, **QUIET).data
    assert data.perturbation[:, 0].tolist() == [1] + [0] * 20
    assert (np.diff(data.levels[:, 0]) < 0).all() and not len(data.steady)


def test_known_stimuli_record_the_share_of_each_interval():
    data = realistic(4, series=2, times=[0, 1, 3, 4], stimuli="known").data
    np.testing.assert_allclose(data.stimuli, np.kron(np.eye(2), [[0], [1], [0.5], [0]]))


def test_replicates_are_separate_cultures_and_counts_are_whole():
    data = realistic(6, series=2, times=[0, 1], replicates=3, counts=True, noise=0).data
    assert data.series[1].times.tolist() == [0, 0, 0, 1, 1, 1]
    assert (data.levels % 1 == 0).all() and len(np.unique(data.levels, axis=0)) == 12


def test_more_strains_leave_the_network_and_the_series_alone():
    few, more = realistic(10, 3, series=2), realistic(10, 3, series=2, knockouts=4)
    assert few.truth.table.equals(more.truth.table)
    np.testing.assert_array_equal(few.data.levels, more.data.levels[:42])


@pytest.mark.parametrize(
    "options",
    [{"regulators": 21}, {"knockouts": 21}, {"series": 0}, {"times": [2, 1]}, {"stimuli": "on"}],
)
def test_impossible_studies_are_refused(options):
    with pytest.raises(gj.InputError):
        realistic(**options)
