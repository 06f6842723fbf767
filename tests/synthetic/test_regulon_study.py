import numpy as np
import pytest
from scipy.integrate import solve_ivp

from grnjax.errors import InputError
from grnjax.synthetic import regulon_study
from grnjax.synthetic.regulons import STEPS, Courses, transcript_levels

SMALL = {"genes": 800, "regulators": 40}


def test_transcripts_match_an_adaptive_solver():
    courses = Courses.random(12, 24.0, np.random.default_rng(0))
    decay, effects = np.log(2) / np.geomspace(0.15, 72, 12), np.tile([4, -3], 6)
    grid = 24 * np.linspace(0, 1, STEPS + 1) ** 2

    def slope(time, levels):
        return decay * (2 ** (effects * courses.at(np.array([time]))[0]) - levels)

    oracle = solve_ivp(slope, (0, 24), np.ones(12), t_eval=grid, rtol=1e-8, atol=1e-10)
    levels = transcript_levels(grid, 2 ** (effects * courses.at(grid)), decay)
    np.testing.assert_allclose(levels, oracle.y.T, rtol=3e-3)


@pytest.mark.parametrize("share", [0, 0.5, 1])
def test_each_regulon_has_its_share_of_wrong_edges_and_lacks_true_ones(share):
    study = regulon_study(**SMALL, wrong_share=share)
    true = study.truth.table.groupby("regulator")["target"].agg(set)
    listed = study.prior.table.groupby("regulator")["target"].agg(set)
    assert len(listed) == 40
    for regulator, targets in listed.items():
        assert abs(len(targets - true[regulator]) - share * len(targets)) <= 0.5
    assert sum(len(true[name] - listed[name]) for name in true.index) > len(study.truth.table) / 10


def test_onsets_and_peaks_can_be_read_off_the_activities():
    study = regulon_study(genes=100, regulators=20, drivers=12, times=np.linspace(0, 24, 481))
    assert set(study.drivers["shape"]) == {"step", "pulse", "ramp"}
    for driver in study.drivers.itertuples():
        activity = study.activities[driver.regulator] * (1 if driver.direction == "up" else -1)
        assert (activity >= activity.max() / 2).idxmax() == pytest.approx(driver.onset, abs=0.051)
        assert activity.idxmax() == pytest.approx(driver.peak, abs=0.051)


def test_targets_move_with_their_driver():
    study = regulon_study(**SMALL, drivers=1)
    driver = study.drivers.iloc[0]
    edges = study.truth.table.query("regulator == @driver.regulator")
    moved = study.changes[edges["target"]].sum().to_numpy() * edges["sign"].to_numpy()
    assert np.median(moved) * (1 if driver.direction == "up" else -1) > 0


@pytest.mark.parametrize("scale", ["counts", "log"])
def test_the_samples_show_the_true_changes(scale):
    study = regulon_study(**SMALL, scale=scale, replicates=20)
    control, treated = (course.levels for course in study.data.trajectories())
    seen = treated - control if scale == "log" else np.log2((treated + 0.1) / (control + 0.1))
    true = study.changes.to_numpy()
    assert (seen * true).sum() / (true**2).sum() == pytest.approx(1, abs=0.1)


def test_the_smallest_design_gives_whole_counts_and_a_shared_start():
    study = regulon_study(**SMALL, drivers=0, replicates=1, signed=False, paired=False)
    data, (control, treated) = study.data, study.data.series
    counts = data.levels * data.size_factors[:, None]
    np.testing.assert_allclose(counts, counts.round())
    assert set(control.samples) & set(treated.samples) == {0}
    assert study.drivers.empty and study.activities.shape == (8, 0)
    assert study.changes.to_numpy().any() and not study.prior.table["sign"].any()


@pytest.mark.parametrize(
    "options", [{"drivers": 41}, {"times": [1, 2]}, {"wrong_share": 2}, {"scale": "linear"}]
)
def test_impossible_options_are_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        regulon_study(**SMALL, **options)
