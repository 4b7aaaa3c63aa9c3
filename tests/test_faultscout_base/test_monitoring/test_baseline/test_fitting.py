import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from benchmarks._short_records import CHILLER_FAULTS, PUMP_FAULTS, chiller, pump
from faultscout.models import records
from faultscout_base.checks import InputError
from faultscout_base.monitoring.baseline import Baseline, examine, fit_baseline, replay
from faultscout_base.monitoring.baseline.modes import fit_gaussian

from .plants import FLOW, POWER, WARMING, switching, switching_baseline, with_gaps


def alarms(baseline, rows):
    return replay(baseline, rows).scores > 1


def test_it_finds_the_modes_and_the_one_drifting_variable():
    baseline = switching_baseline()
    assert baseline.n_modes >= 2
    assert np.flatnonzero(baseline.drifts).tolist() == [WARMING]
    assert "600 healthy rows" in str(baseline.support)


@pytest.mark.parametrize(("gap", "drifts"), [(50, True), (5_000, False)])
def test_what_differs_between_seasons_is_not_drift(gap, drifts):
    seasons = np.arange(600) // 150
    rows = np.column_stack([seasons, np.zeros(600)])
    rows += np.random.default_rng(0).normal(0, 0.3, rows.shape)
    assert fit_baseline(rows, times=np.arange(600) + gap * seasons).drifts.any() == drifts


def test_a_set_point_and_what_steps_with_the_load_do_not_drift():
    random, rows = np.random.default_rng(0), np.arange(480)
    set_point, load = 6 + rows // 70 % 4, np.abs(rows // 60 - 3.5) + rows // 20 % 2
    warming = 1 - np.exp(-rows[:, None] / [300, 900])
    noisy = np.column_stack([load, 2 * load, warming]) + random.normal(0, 0.01, (480, 4))
    baseline = fit_baseline(np.column_stack([set_point, noisy]))
    assert np.flatnonzero(baseline.drifts).tolist() == [3, 4]


@pytest.mark.parametrize(("machine", "faults"), [(pump, PUMP_FAULTS), (chiller, CHILLER_FAULTS)])
def test_short_drifting_records_find_faults_and_mostly_stay_quiet(machine, faults):
    found, false = [], []
    for seed, fault in enumerate(4 * faults, start=100):
        healthy, later, is_faulty = machine(fault, seed)
        baseline = fit_baseline(healthy)
        found.append(alarms(baseline, later)[is_faulty].mean())
        false.append(alarms(baseline, machine(None, seed).later).mean())
    assert np.mean(found) > 0.9
    assert np.mean(np.array(false) < 0.05) > 0.8


def test_the_means_of_overlapping_windows_of_noise_do_not_drift():
    noise = np.random.default_rng(0).normal(size=(1200, 40))
    means = np.lib.stride_tricks.sliding_window_view(noise, 10, axis=0).mean(axis=2)
    assert not fit_baseline(means, max_modes=1).drifts.any()


def test_heavy_tails_keep_to_the_budget():
    healthy, later = np.random.default_rng(0).standard_t(3, (2, 4000, 4))
    loose, strict = (
        alarms(fit_baseline(healthy, false_alarm_share=share), later).mean()
        for share in (0.05, 0.005)
    )
    assert strict <= 0.005 < loose <= 0.05


def test_a_stretch_in_a_mode_of_its_own_does_not_set_the_limits():
    rows = switching(1000, 0)
    rows[400:500, POWER] += 15
    baseline, later = fit_baseline(rows), switching(300, 1)
    assert baseline.support.n_unlike == 1
    assert "like no other" in str(baseline.support)
    later[:, FLOW] += 1.5
    assert alarms(baseline, later)[50:].all()


def test_gaps_and_a_glitch_in_training_do_not_blind_it():
    rows, later = with_gaps(switching(600, 0), 0.1, 0), with_gaps(switching(400, 1), 0.1, 1)
    rows[300, FLOW] = 9999
    later[200:, FLOW] += 2.5
    found = alarms(fit_baseline(rows), later)
    assert found[:200].mean() <= 0.01
    assert found[240:].mean() > 0.95


def test_a_variable_read_on_rare_rounds_is_judged_against_the_rest():
    rows, later = switching(1800, 0), switching(200, 1)
    rows[np.arange(1800) % 60 != 7, POWER] = np.nan
    baseline = fit_baseline(rows)
    assert np.mean(examine(baseline, later).scores > 1) <= 0.01
    later[:, POWER] += 8
    assert np.mean(examine(baseline, later).strengths[:, POWER] > 1) > 0.9


def test_limits_suit_a_stream_of_the_monitored_variables_alone():
    monitored = np.isin(np.arange(6), [0, FLOW, WARMING])
    baseline = fit_baseline(switching(600, 0), monitored=monitored)
    later = np.where(monitored, switching(600, 1), np.nan)
    later[300:, FLOW] += 4
    found = alarms(baseline, later)
    assert not found[:300].any()
    assert found[340:].mean() > 0.9


def test_a_gaussian_from_sparse_rounds_nears_that_of_complete_rows():
    mixing = np.array([[1, 0.8, -0.6], [0, 0.6, 0.6], [0, 0, 0.5]])
    rows = np.random.default_rng(0).normal(size=(6000, 3)) @ mixing
    rows[np.arange(6000) % 10 > 0, 0] = np.nan
    covariance = np.linalg.inv(fit_gaussian(rows, np.zeros(3)).precision)
    np.testing.assert_allclose(covariance, mixing.T @ mixing, atol=0.06)


@settings(max_examples=40)
@given(
    arrays(
        np.float64,
        st.tuples(st.integers(20, 60), st.integers(1, 3)),
        elements=st.floats() | st.sampled_from([0, 1, np.nan]),
    ),
    st.integers(1, 60),
)
def test_any_table_is_refused_or_gives_a_sound_baseline(rows, run_rows):
    try:
        baseline = fit_baseline(rows, np.arange(len(rows)) // run_rows)
    except InputError:
        return
    baseline.check()
    assert not np.isinf(replay(baseline, rows).scores).any()


def test_too_few_rows_are_refused():
    with pytest.raises(InputError, match="at least 20 healthy rows"):
        fit_baseline(switching(19, 0))


def test_a_model_file_holds_it_and_refuses_a_damaged_one():
    def reloaded(baseline):
        stored = {}
        return records.decode(records.parse(records.encode(baseline, stored), stored), Baseline)

    baseline, rows = switching_baseline(), switching(50, 1)
    np.testing.assert_equal(tuple(replay(reloaded(baseline), rows)), tuple(replay(baseline, rows)))
    for damage in {"limits": baseline.limits * 0}, {"means": baseline.means[1:]}:
        with pytest.raises(InputError, match="bad baseline"):
            reloaded(baseline._replace(**damage))


def test_a_small_fault_shows_in_a_variable_that_switches_on_and_off():
    random, is_on = np.random.default_rng(0), np.arange(1000) // 50 % 2
    rows = is_on[:, None] * [1, 30, 12] + random.normal(0, [0, 0.1, 0.1], (1000, 3))
    rows[750:800, 1] *= 0.95
    scores = replay(fit_baseline(rows[:500]), rows[500:]).scores
    assert (scores[:250] < 1).all()
    assert (scores[260:300] > 1).all()
