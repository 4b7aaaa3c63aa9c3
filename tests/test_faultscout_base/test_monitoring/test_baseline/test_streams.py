import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultscout_base.checks import InputError
from faultscout_base.monitoring.baseline import Tracker, examine, explained_shares, replay

from .plants import (
    FLOW,
    POWER,
    PRESSURE,
    SET_POINT,
    WARMING,
    switching,
    switching_baseline,
    with_gaps,
)


def naive_expected(baseline, row):
    """Textbook conditioning on covariances, in the mode of the greatest marginal likelihood."""
    levels, known = (row - baseline.centres) * baseline.gains, np.flatnonzero(~np.isnan(row))
    modes = []
    for mean, precision, cost in zip(
        baseline.means[:-1], baseline.precisions, baseline.costs, strict=False
    ):
        whole = np.linalg.inv(precision.astype(float))
        part, deviation = whole[np.ix_(known, known)], (levels - mean)[known]
        cost = cost - np.linalg.slogdet(whole)[1] + np.linalg.slogdet(part)[1]
        modes.append((cost + deviation @ np.linalg.solve(part, deviation), mean, whole))
    _, mean, covariance = min(modes, key=lambda mode: mode[0])
    expected = np.full(len(row), np.nan)
    for variable in known:
        rest = known[known != variable]
        slopes = np.linalg.solve(covariance[np.ix_(rest, rest)], covariance[rest, variable])
        expected[variable] = mean[variable] + slopes @ (levels - mean)[rest]
    return expected / baseline.gains + baseline.centres


@given(st.integers(0, 199), st.lists(st.booleans(), min_size=6, max_size=6))
def test_expected_values_match_textbook_conditioning_for_any_subset(index, is_read):
    baseline = switching_baseline()._replace(drifts=np.zeros(6, np.float32))
    row = np.where(is_read, switching(200, 1)[index], np.nan)
    found = examine(baseline, [row]).findings(0)
    np.testing.assert_allclose(found.expected, naive_expected(baseline, row), atol=2e-3)
    assert np.isnan(found.score) == (not any(is_read))


@given(st.integers(0, 60), st.integers(0, 1000))
def test_single_rows_blocks_and_a_whole_table_agree(cut, seed):
    baseline, rows = switching_baseline(), with_gaps(switching(60, seed), 0.2, seed)
    rows[30:, FLOW] += 3
    whole, tracker = replay(baseline, rows), Tracker(baseline)
    tracker.take(rows[:cut])
    for index in range(cut, len(rows)):
        found = tracker.take([rows[index]]).findings(0)
        np.testing.assert_equal(tuple(found), tuple(whole.findings(index)))


@pytest.mark.parametrize("variable", [FLOW, PRESSURE, POWER])
def test_a_biased_sensor_is_named_with_its_true_value_for_as_long_as_it_lasts(variable):
    truth = switching(1500, 2)
    rows = truth.copy()
    rows[100:1400, variable] += 0.25 * truth[:, variable].std()
    found = replay(switching_baseline(), rows)
    assert (found.scores[:100] < 1).all()
    assert (found.scores[130:1400] > 1).all()
    assert (found.scores[1440:] < 1).all()
    firsts = [found.findings(row).suspects()[0] for row in range(130, 1400)]
    assert np.mean([first.variable == variable for first in firsts]) > 0.9
    errors = [first.expected for first in firsts] - truth[130:1400, variable]
    assert np.median(np.abs(errors)) < 0.05 * truth[:, variable].std()


def test_drift_is_followed_but_a_step_or_a_runaway_is_not():
    baseline, rows = switching_baseline(), switching(4200, 3)
    scores = replay(baseline, rows).scores
    assert (scores[:1700] < 1).all()
    assert (scores[4000:] > 1).all()
    rows[200:, WARMING] += 4
    assert (replay(baseline, rows).scores[200:700] > 1).all()


def test_a_frozen_sensor_and_a_moved_set_point_are_found():
    for variable, value in (PRESSURE, 130), (SET_POINT, 1.5):
        rows = switching(400, 4)
        rows[:, variable] = value
        assert np.mean(replay(switching_baseline(), rows).scores > 1) > 0.8


def test_going_missing_clears_no_alarm_and_is_no_health():
    tracker, rows = Tracker(switching_baseline()), switching(300, 5)
    nothing = tracker.take(np.full((1, 6), np.nan)).findings(0)
    assert np.isnan(nothing.score)
    assert nothing.suspects() == []
    rows[:, FLOW] += 2
    rows[100:, FLOW] = np.nan
    found = tracker.take(rows)
    assert (found.scores[50:] > 1).all()
    assert found.findings(299).suspects()[0].variable == FLOW


@pytest.mark.parametrize("lost", [[FLOW], [FLOW, POWER], [0, PRESSURE, POWER]])
def test_losing_variables_raises_no_alarm(lost):
    rows = switching(600, 6)
    rows[:, lost] = np.nan
    assert np.mean(replay(switching_baseline(), rows).scores > 1) <= 0.01


def test_a_gap_or_a_new_run_starts_afresh():
    baseline, rows = switching_baseline(), switching(200, 7)
    rows[:100, FLOW] += 2
    fresh, is_later = replay(baseline, rows[100:]).scores, np.arange(200) >= 100
    for breaks in {"runs": is_later}, {"times": np.arange(200) + 60 * is_later}:
        np.testing.assert_array_equal(replay(baseline, rows, **breaks).scores[100:], fresh)


def test_a_wild_reading_is_an_alarm_that_passes():
    rows = switching(100, 8)
    rows[50, FLOW] = 1e30
    found = replay(switching_baseline(), rows)
    assert found.findings(50).suspects()[0].variable == FLOW
    assert found.scores[50] > 1
    assert (found.scores[53:] < 1).all()


def test_the_readings_worth_taking_are_those_tied_to_the_suspect():
    baseline, row = switching_baseline(), np.array([1, 25, np.nan, np.nan, np.nan, 1.4])
    found = examine(baseline, [row]).findings(0)
    worth = explained_shares(baseline, found)
    assert found.score > 1
    assert min(worth[PRESSURE], worth[POWER]) > 0.5 > 0.05 > worth[WARMING]
    assert not worth[~np.isnan(row)].any()


def test_rows_of_another_model_are_refused():
    baseline = switching_baseline()
    for call in (
        lambda: replay(baseline, np.zeros((3, 5))),
        lambda: replay(baseline, np.zeros((3, 6)), times=[0, 1]),
    ):
        with pytest.raises(InputError):
            call()
