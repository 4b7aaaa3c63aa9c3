import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import faultscout
from faultscout_base.checks import InputError
from tests.test_ugv_sim.test_detection.logs import drive, fleet, hum, hums, moved, with_values
from ugv_sim import Detector, Log, State

seeds = st.integers(0, 2**32 - 1)


def pushed(monitor, log):
    samples = zip(log.time, log.values, strict=True)
    return [event for sample in samples if (event := monitor.push(*sample))]


def story(detector, log):
    return [event.label or event.state for event in pushed(detector.monitor(log.channels), log)]


def damaged(log, seed):
    """With missing, infinite and huge values, and late, repeated and absent times."""
    rng = np.random.default_rng(seed)
    time, values = log.time.copy(), log.values.copy()
    for bad in np.nan, np.inf, 1e200, -1e20:
        values[rng.random(values.shape) < 0.002] = bad
    for step in np.nan, -0.01, -0.05, 40:
        time[rng.random(len(time)) < 0.002] += step
    return Log(time, values, log.channels)


@pytest.mark.parametrize("name", ["detector", "voter", "listener"])
@pytest.mark.parametrize("int8", [False, True])
def test_stream_blocks_batch_and_reloaded_agree(name, int8, request, tmp_path):
    detector = request.getfixturevalue(name)
    faultscout.save(detector, tmp_path / "model.npz")
    reloaded = faultscout.load(tmp_path / "model.npz")

    @given(seeds, st.integers(0, 400))
    def check(seed, cut):
        log = hum(seed, 20, "loose", seconds=4) if name == "listener" else drive(seed, "left", 4, 2)
        log = damaged(log, seed)
        one, many = detector.monitor(int8=int8), reloaded.monitor(int8=int8)
        events = pushed(one, log)
        parts = log.take(slice(cut)), log.take(slice(cut, None))
        in_blocks = [e for part in parts for e in many.push_many(part.time, part.values)]
        assert repr([e.as_dict() for e in in_blocks]) == repr([e.as_dict() for e in events])
        assert (one.dropped, one.probabilities) == (many.dropped, many.probabilities)
        replay = detector.replay(log, int8=int8)
        named = replay.verdicts[np.diff(replay.verdicts, prepend=-9) != 0]
        assert detector.classes_[named[named >= 0]].tolist() == [e.label for e in events if e.label]
        assert np.isfinite(replay.logits).all()

    check()


def test_a_fault_is_named_soon_after_it_starts(detector):
    events = pushed(detector.monitor(), drive(99, "right"))
    states = [event.state for event in events if event.state != State.CANNOT_TELL]
    assert states == [State.WARMING_UP, State.HEALTHY, State.FAULT]
    assert events[-1].label == "right"
    assert 3 < events[2].time <= events[-1].time < 3.3


def test_a_parked_robot_cannot_be_told_but_keeps_its_alarm(detector):
    stopping = np.repeat([0.5, 0], 400)
    assert story(detector, drive(0, speeds=(stopping, stopping)))[-2:] == ["normal", "cannot_tell"]
    assert story(detector, drive(0, "left", onset=2, speeds=(stopping, stopping)))[-1] == "left"


def test_hard_case_time_stamps(detector):
    log, monitor = drive(5), detector.monitor()
    time = np.r_[10 + log.time[:200], 11.99, 11.95, np.nan, 25 + log.time[:200], log.time[:397]]
    events = pushed(monitor, Log(time, log.values, log.channels))
    assert monitor.dropped == 3
    assert [event.state for event in events] == [State.WARMING_UP, State.HEALTHY] * 3
    assert [event.time for event in events] == pytest.approx([10, 10.99, 25, 25.99, 0, 0.99])


@pytest.mark.parametrize("rate", [20, 50, 250])
def test_hard_case_another_rate_is_resampled(detector, rate):
    assert story(detector, drive(7, "left", rate=rate)) == ["warming_up", "normal", "left"]


def test_a_spectrum_is_resampled_from_faster_logs_and_refused_from_slower(listener):
    assert story(listener, hum(50, 20, "loose", rate=300))[-1] == "loose"
    slow = hum(50, 20, "loose", rate=50)
    assert story(listener, slow) == ["warming_up", "no_data"]
    with pytest.raises(InputError, match="100 Hz"):
        listener.evaluate(slow)


def test_hard_case_column_order(detector):
    log, order = drive(8, "left"), [6, 4, 0, 3, 2, 5, 1]
    values = np.c_[log.values[:, order], np.full(len(log), np.nan)]
    values[150, 0] = np.nan
    shuffled = with_values(log, values, [*(log.channels[at].upper() for at in order), "spare"])
    assert story(detector, shuffled) == ["warming_up", "normal", "left"]
    by_name = detector.monitor()
    for time, row in zip(log.time, values, strict=True):
        by_name.push(time, dict(zip(shuffled.channels, row, strict=True)))
    assert (by_name.state, by_name.label) == (State.FAULT, "left")


def test_a_silent_channel_means_no_data_until_it_returns(detector):
    log = drive(9)
    log.values[200:300, 4] = np.nan
    assert story(detector, log) == ["warming_up", "normal", "no_data", "warming_up", "normal"]


def test_channels_may_arrive_on_rows_of_their_own(detector):
    log = drive(10, "right")
    values = np.repeat(log.values, 2, axis=0)
    values[::2, 3:] = values[1::2, :3] = np.nan
    for lag in 0, 0.003:
        sparse = Log((log.time[:, None] + [0, lag]).ravel(), values, log.channels)
        assert story(detector, sparse) == ["warming_up", "normal", "right"]


def test_a_jump_of_the_position_fix_is_no_fault(detector):
    log = drive(11)
    log.values[400:] = moved(log, shift=30).values[400:]
    assert story(detector, log) == ["warming_up", "normal"] * 2


@pytest.mark.parametrize(
    ("time", "values"),
    [(0, np.zeros(6)), (0, np.zeros(1)), (0, 1.0), (0, ["a"] * 7), ("noon", np.zeros(7))],
)
def test_a_bad_sample_never_reaches_the_kernel(detector, time, values):
    with pytest.raises(InputError, match="must"):
        detector.monitor().push(time, values)
    with pytest.raises(InputError, match="must"):
        detector.monitor().push_many([time], [values])


def test_a_monitor_keeps_its_detector_through_a_refit():
    detector = Detector().fit(hums())
    monitor, log = detector.monitor(), hum(50, 20, "loose")
    detector.fit(fleet(4))
    assert pushed(monitor, log)[-1].label == "loose"


def test_each_command_is_driven_in_its_own_unit():
    def in_percent(log):
        return with_values(log, log.values * [1, 1, 1, 100, 1, 1, 1])

    assert story(Detector().fit(in_percent(fleet())), in_percent(drive(9)))[-1] == "normal"


def test_samples_that_arrive_at_random_do_not_restart_the_window():
    def at_random(log):
        steps = np.random.default_rng(0).exponential(0.01, len(log))
        return Log(steps.cumsum(), log.values, log.channels, log.labels, log.runs)

    detector = Detector().fit(at_random(hums()))
    assert story(detector, at_random(hum(50, 20, "loose", seconds=60))).count("warming_up") == 1


def test_a_block_in_a_data_frame_is_matched_by_name(detector):
    log = drive(8, "left")
    frame = pl.DataFrame(log.values, list(log.channels)).select(reversed(log.channels))
    assert detector.monitor().push_many(log.time, frame) == pushed(detector.monitor(), log)
