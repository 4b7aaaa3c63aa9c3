import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultscout_base.monitoring import alarms
from faultscout_base.monitoring.alarms import CANNOT_TELL, UNKNOWN
from faultscout_base.monitoring.baseline import Tracker, fit_baseline
from faultscout_base.monitoring.outcomes import BLIND, COMPLETE, PARTIAL
from ugv_sim.detection.runtime.novelty import Judge, Novelty

HEALTHY, THRESHOLD, LIMIT, RELEASE = 0, 60, 1.0, 0.5
ALARM = alarms.AlarmFilter(HEALTHY, *np.float32([6, 6, 12]), vote=0)


@pytest.fixture(scope="module")
def novelty():
    baseline = fit_baseline(np.random.default_rng(0).normal(size=(200, 1)))
    settings = np.float32([0, -2, THRESHOLD, 2, 0])
    return Novelty(baseline, np.array([0]), np.float32([LIMIT, RELEASE]), *settings)


def windows(spells):
    """Each spell is a length, an outcome, the one feature, and the three classes' logits."""
    rows = np.float32([row for length, *row in spells for _ in range(length)])
    return rows[:, 0].astype(np.int8), rows[:, 1:2].copy(), rows[:, 2:].copy()


def naive_verdicts(novelty, outcomes, features, logits):
    cusum, tracker = alarms.empty_filter_memory(ALARM, 3), Tracker(novelty.baseline)
    total, is_unknown, since_named = 0.0, False, np.inf
    for outcome, feature, row in zip(outcomes, features, logits, strict=True):
        verdict = alarms.next_verdict(ALARM, cusum, row, int(outcome))
        if outcome != BLIND:
            score, is_named = tracker.take([feature]).scores.item(), verdict > HEALTHY
            rivals = [novelty.unknown_logit, *row[1:]]
            lead = max(rivals) - row[HEALTHY]
            gain = max(16 * (score - LIMIT), lead - novelty.usual_lead - total / 64)
            gain = np.clip(gain - is_named * novelty.lenience, -4, 4)
            if ((is_named or is_unknown) and outcome == PARTIAL) or (
                is_unknown and score > RELEASE
            ):
                gain = max(gain, 0)
            total = np.clip(total + gain, 0, 84 if is_named else THRESHOLD)
            since_named = 0 if is_named else since_named + 1
            is_unknown &= total >= 28 and not is_named
            if is_named:
                tracker = Tracker(novelty.baseline)
                if novelty.lenience and total < 56:
                    cusum.evidence[HEALTHY] = ALARM.threshold + ALARM.cap
            elif total == THRESHOLD and since_named > 100:
                is_due = lead > max(novelty.usual_lead + total / 64, 0)
                is_due |= score > novelty.alarm_score
                if is_due and lead > 0 and np.argmax(rivals):
                    cusum.evidence[np.argmax(rivals)] = ALARM.threshold + ALARM.cap
                else:
                    is_unknown |= is_due
        is_doubted = verdict == HEALTHY and total >= 28
        yield UNKNOWN if is_unknown else CANNOT_TELL if is_doubted else verdict


logit = st.sampled_from([-5.3, -1.1, 0.7, 2.9, 9.7])
spell = st.tuples(
    st.sampled_from([1, 9, 30, 110]),
    st.sampled_from([COMPLETE, COMPLETE, PARTIAL, BLIND]),
    st.sampled_from([0, 0, 0.6, 9]),
    *[logit] * 3,
)


@given(st.lists(spell, min_size=1, max_size=6), st.sampled_from([0, 2]), st.sampled_from([-2, 1.5]))
def test_the_verdicts_are_those_of_a_naive_sum(novelty, spells, lenience, lead):
    novelty = novelty._replace(lenience=np.float32(lenience), usual_lead=np.float32(lead))
    taken = windows(spells)
    verdicts = Judge(ALARM, novelty, 3).take(*taken).of_samples
    assert verdicts.tolist() == list(naive_verdicts(novelty, *taken))


def test_a_sum_that_the_baseline_filled_is_no_alarm_for_a_fault_that_leads_by_a_hair(novelty):
    novelty = novelty._replace(usual_lead=np.float32(0), alarm_score=np.float32(1e6))
    for lead, verdict in (0.5, CANNOT_TELL), (2, 2):
        taken = windows([(30, COMPLETE, 9, 5, -9, -9), (3, COMPLETE, 9, 0, -9, lead)])
        assert Judge(ALARM, novelty, 3).take(*taken).of_samples[-1] == verdict


def test_a_mild_fault_stays_in_doubt_while_it_is_hidden_and_is_named_in_the_end(novelty):
    shows, hidden = (12, COMPLETE, 0, 1, -9, 3), (20, COMPLETE, 0, 2, -9, -9)
    verdicts = Judge(ALARM, novelty, 3).take(*windows([shows, hidden, shows])).of_samples
    assert set(verdicts[7:32]) == {CANNOT_TELL}
    assert verdicts[-1] == 2
