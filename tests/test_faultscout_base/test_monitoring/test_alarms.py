from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultscout_base.monitoring import alarms, outcomes
from faultscout_base.monitoring.alarm_tuning import OutOfFold, tune_alarm, untuned

HEALTHY = 0


def all_verdicts(alarm, logits, samples):
    memory = alarms.empty_filter_memory(alarm, logits.shape[1])
    said = np.empty(len(samples), np.int32)
    alarms.fill_verdicts(alarm, memory, logits, samples, said)
    return said


def verdicts(alarm, logits, outcome=outcomes.COMPLETE):
    logits = np.array(logits, np.float32)
    return all_verdicts(alarm, logits, np.full(len(logits), outcome, np.int8)).tolist()


def sure_of(codes, margin=10, n_classes=3):
    return margin * np.eye(n_classes)[codes]


@given(st.lists(st.integers(0, 3), min_size=1, max_size=60), st.integers(1, 9))
def test_the_vote_is_the_naive_mode(ballots, size):
    expected = [alarms.WARMING_UP] * min(size - 1, len(ballots))
    for end in range(size, len(ballots) + 1):
        votes = Counter(ballots[end - size : end])
        tied = sorted(code for code in votes if votes[code] == max(votes.values()))
        expected.append(expected[-1] if expected and expected[-1] in tied else tied[0])
    assert verdicts(untuned(HEALTHY)._replace(vote=size), sure_of(ballots, 1, 4)) == expected


@given(st.lists(st.integers(-9, 12), min_size=1, max_size=80))
def test_the_first_alarm_is_where_some_stretch_first_sums_to_the_threshold(margins):
    alarm = untuned(HEALTHY)
    steps = np.clip(np.array(margins) - alarm.drift, -alarm.cap, alarm.cap)
    reached = [
        steps[: end + 1][::-1].cumsum().max() >= alarm.threshold for end in range(len(steps))
    ]
    said = verdicts(alarm, [[0, margin] for margin in margins])
    assert [*said, 1].index(1) == [*reached, True].index(True)


def test_hard_case_long_health():
    def delay(healthy):
        return verdicts(untuned(HEALTHY), sure_of([0] * healthy + [2] * 9)).index(2) - healthy

    assert delay(100) == delay(1_000_000) == 3


def test_a_steady_fault_is_alarmed_whatever_the_drift():
    wary = untuned(HEALTHY)._replace(drift=np.float32(10))
    assert verdicts(wary, sure_of([1] * 300, margin=5))[-1] == 1


def test_a_fault_that_ends_does_not_become_another():
    ended = [[20, 10, 0]] * 9  # health leads, but the other fault also beats the one that was
    said = verdicts(untuned(HEALTHY), [*sure_of([2] * 9), *ended])
    assert 1 not in said
    assert (said[8], said[-1]) == (2, HEALTHY)


def test_of_two_faults_that_both_beat_health_the_likelier_is_named():
    assert set(verdicts(untuned(HEALTHY), [[0, 30, 40]] * 9)) == {alarms.CANNOT_TELL, 2}


def test_health_is_not_claimed_while_windows_doubt_it():
    said = verdicts(untuned(HEALTHY), sure_of([0] + [1] * 20, margin=1))
    assert (said[0], said[-1]) == (HEALTHY, alarms.CANNOT_TELL)


@pytest.mark.parametrize(
    ("outcome", "healthy", "faulty"),
    [
        (outcomes.COMPLETE, HEALTHY, 1),
        (outcomes.PARTIAL, alarms.CANNOT_TELL, 1),
        (outcomes.BLIND, alarms.CANNOT_TELL, alarms.CANNOT_TELL),
    ],
)
def test_a_partial_view_is_never_called_healthy(outcome, healthy, faulty):
    assert verdicts(untuned(HEALTHY), sure_of([0] * 9), outcome)[-1] == healthy
    assert verdicts(untuned(HEALTHY), sure_of([1] * 9), outcome)[-1] == faulty


def noisy_windows(seed, count, with_faults):
    codes = (np.arange(count) % 500 > 450) * with_faults
    margins = np.where(codes, 6, -3) + np.random.default_rng(seed).normal(0, 4, count)
    logits = np.c_[np.zeros(count), margins].astype(np.float32)
    return OutOfFold(logits, codes.astype(np.int64), np.arange(count) == 0, np.zeros(count, bool))


def test_calibration_keeps_to_the_rate_on_fresh_windows_and_trades_it_for_delay():
    training, fresh = noisy_windows(0, 40_000, 1), noisy_windows(1, 800_000, 0)
    found = []
    for allowed in 0.5, 60:
        alarm, delays = tune_alarm(training, HEALTHY, allowed, window_hops=10)
        said = np.array(verdicts(alarm, fresh.logits))
        count = np.sum(np.diff(said == 1, prepend=False) & (said == 1))
        assert count <= allowed * 20
        found.append((count, delays.mean()))
    assert found[0][0] < found[1][0]
    assert found[0][1] > found[1][1]


def test_a_short_record_with_near_misses_gets_a_cautious_threshold():
    short = noisy_windows(0, 1_500, 1)
    clear = short._replace(logits=sure_of(short.codes, n_classes=2).astype(np.float32))
    cautious, bold = (tune_alarm(one, HEALTHY, 0.02, 10).alarm for one in (short, clear))
    assert cautious.threshold > 50 > 10 > bold.threshold


@pytest.mark.parametrize("gap", [outcomes.NO_DATA, outcomes.PAUSED, outcomes.WARMING_UP])
def test_only_a_complete_view_of_health_clears_an_alarm(gap):
    samples = np.repeat([outcomes.COMPLETE, gap, outcomes.PARTIAL, outcomes.COMPLETE], 9)
    logits = sure_of([1] * 9 + [HEALTHY] * 18).astype(np.float32)
    said = all_verdicts(untuned(HEALTHY), logits, samples.astype(np.int8))
    assert set(said[9:18]) == {alarms.NO_DATA if gap == outcomes.NO_DATA else 1}
    assert (said[26], said[-1]) == (1, HEALTHY)
