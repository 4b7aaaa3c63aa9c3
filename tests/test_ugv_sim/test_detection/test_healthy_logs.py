"""Detectors that learn from health alone, and faults that a labelled one was never shown."""

from dataclasses import replace

import numpy as np
import pytest

from faultscout_base.checks import InputError
from tests.test_ugv_sim.test_detection.logs import (
    drive,
    hum,
    recovering,
    with_values,
    with_wheel_sensors,
)
from ugv_sim import Detector, Log


def unlabelled(runs):
    return replace(Log.from_runs(runs), labels=None)


def alarms(detector, run):
    events = detector.monitor(run.channels).push_many(run.time, run.values)
    return [event for event in events if event.state == "fault"]


def in_degrees(log):
    return with_values(log, log.values * [1, 10] + [0, 40])


@pytest.fixture(scope="module")
def hummer():
    return Detector().fit(unlabelled([in_degrees(hum(run, 5, "normal")) for run in range(8)]))


@pytest.fixture(scope="module")
def two_wheeler():
    runs = [with_wheel_sensors(drive(run)) for run in range(6)]
    return Detector(window_seconds=1).fit(unlabelled(runs))


def test_a_shifted_channel_is_the_suspect_in_its_own_unit(hummer):
    run = in_degrees(hum(20, 5, "normal", seconds=10))
    assert not alarms(hummer, run)
    run.values[run.time > 3, 1] += 3
    (alarm,) = alarms(hummer, run)
    assert alarm.label == "unknown condition"
    assert 3 < alarm.time < 7
    assert alarm.suspects[0] == ("heat", pytest.approx(43, abs=0.5), pytest.approx(40, abs=0.5))


def test_a_new_vibration_is_reported_with_its_band_and_size(hummer):
    run = in_degrees(hum(20, 5, "normal"))
    run.values[:, 0] += 0.2 * np.sin(2 * np.pi * 30 * run.time)
    (alarm,) = alarms(hummer, run)
    low, high = map(float, alarm.reason.split()[3].split("-"))
    assert low < 30 < high
    assert alarm.suspects[0][:2] == ("shake", pytest.approx(0.2 / np.sqrt(2), rel=0.25))


def test_the_alarm_outlasts_a_gap_and_ends_with_the_fault(hummer):
    run = in_degrees(hum(20, 5, "normal", seconds=30))
    run.values[(run.time > 2) & (run.time < 10), 1] += 3
    run.values[(run.time > 7) & (run.time < 8)] = np.nan
    events = hummer.monitor().push_many(run.time, run.values)
    states = [event.state for event in events if event.state != "cannot_tell"]
    assert states == ["warming_up", "healthy", "fault", "no_data", "fault", "healthy"]
    monitor = hummer.monitor()
    one_by_one = filter(None, map(monitor.push, run.time, run.values))
    assert [e.as_dict() for e in one_by_one] == [e.as_dict() for e in events]


def test_any_alarm_finds_a_fault_that_has_no_name(hummer):
    runs = [hum(20, 5, "ok"), hum(21, 20, "loose"), hum(22, 5, "hidden")]
    scores = hummer.evaluate(in_degrees(Log.from_runs(runs)))
    assert scores.classes == ["normal", "hidden", "loose", "unknown condition"]
    assert (scores.n_faults, scores.missed_faults, scores.false_alarms) == (2, 1, 0)
    assert scores.accuracy == pytest.approx(2 / 3 - 0.04, abs=0.01)  # doubt takes 6 windows
    assert scores.healthy_in_alarm_share == 0 < scores.faulty_in_alarm_share < 0.5


@pytest.mark.parametrize("side", ["left", "right"])
def test_the_failed_wheel_is_named_by_its_command(two_wheeler, side):
    assert two_wheeler.classes_.tolist() == ["normal", "left_pwm", "right_pwm"]
    assert not alarms(two_wheeler, with_wheel_sensors(drive(30)))
    first = alarms(two_wheeler, with_wheel_sensors(drive(30, side)))[0]
    assert first.label == f"{side}_pwm"
    assert 3 < first.time < 4.5
    command = {suspect.name: suspect for suspect in first.suspects}[first.label]
    assert command.value == pytest.approx(2 * command.expected, rel=0.3)


def test_servo_pulses_are_counted_from_their_neutral():
    def run(seed, fault="normal"):
        log = drive(seed, fault, seconds=10)
        log.values[800:, :3], log.values[800:, 3:] = log.values[799, :3], 0
        return with_values(log, np.c_[log.values[:, :3], 1500 + 300 * log.values[:, 3:5]], names)

    names = "x", "y", "theta", "u1", "u2"
    detector = Detector().fit(unlabelled([run(seed) for seed in range(6)]))
    parked = detector.monitor().push_many(run(30).time, run(30).values)[-1]
    assert (parked.state, parked.reason.split()[-1]) == ("cannot_tell", "1500")
    first = alarms(detector, run(30, "left"))[0]
    ((name, value, expected),) = first.suspects
    assert name == first.label == "u1"
    assert value - 1500 == pytest.approx(2 * (expected - 1500), rel=0.3)


def test_a_wheels_alarm_ends_when_the_wheel_recovers(two_wheeler):
    run = with_wheel_sensors(recovering(30))
    *_, alarm, end, last = two_wheeler.monitor(run.channels).push_many(run.time, run.values)
    assert (alarm.label, end.state, last.state) == ("left_pwm", "cannot_tell", "healthy")
    assert 6 < end.time < 8
    assert last.time < 10


def test_a_wheel_speed_at_zero_is_a_fault_and_not_a_lack_of_data(two_wheeler):
    first = alarms(two_wheeler, with_wheel_sensors(drive(30), dead=1))[0]
    assert (first.label, first.suspects[0].name) == ("right_pwm", "rpm_right")


@pytest.mark.parametrize(("second", "hertz"), [("right", 5), ("loose", 20)])
def test_the_network_reads_the_bodys_sensors_only_where_a_fault_needs_them(second, hertz):
    def run(seed, fault):
        moves, shakes = drive(seed, fault, seconds=6), hum(seed, 5, fault).values
        if fault == second:
            shakes[300:] = hum(seed, hertz, fault).values[300:]
        return with_values(moves, np.c_[moves.values, shakes], (*moves.channels, "shake", "heat"))

    runs = [run(seed, ["left", second][seed % 2]) for seed in range(12)]
    detector = Detector(hidden=[16], epochs=6).fit(Log.from_runs(runs))
    features = detector.windows(runs[0]).features
    deaf = features * (np.arange(features.shape[1]) < detector.layout_.n_motion_features)
    is_deaf = np.array_equal(*map(detector.network_.logits, (features, deaf)))
    assert is_deaf == (second == "right")
    assert alarms(detector, run(20, second))[0].label == second


def test_a_uniform_log_is_told_what_it_lacks(two_wheeler):
    lacks = " ".join(two_wheeler.validation_.lacks)
    assert all(words in lacks for words in ("5 minutes", "reversing", "on the spot", "battery"))
    assert "arcs" not in lacks


def test_many_channels_of_noise_raise_no_alarm():
    noise, names = np.random.default_rng(0).normal(size=(2, 12_000, 60)), list(map(str, range(60)))
    seen, fresh = (Log(np.arange(12_000) / 100, values, names) for values in noise)
    assert not alarms(Detector().fit(seen), fresh)


def test_too_little_health_is_refused():
    with pytest.raises(InputError, match="Record some minutes"):
        Detector().fit(hum(0, 5, "normal", seconds=2))


def test_a_labelled_detector_does_not_take_a_new_fault_for_health(listener):
    loud = hum(20, 5, "normal")
    loud.values[:, 0] += np.sin(2 * np.pi * 5 * loud.time)
    assert [(e.label, e.suspects[0].name) for e in alarms(listener, loud)] == [
        ("unknown condition", "shake")
    ]
    assert [e.label for e in alarms(listener, hum(20, 20, "loose"))] == ["loose"]
