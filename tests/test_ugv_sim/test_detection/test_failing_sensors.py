"""A detector whose sensors fail, or whose log follows other conventions."""

import pickle
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultscout_base.checks import InputError
from tests.test_ugv_sim.test_detection.logs import drive, fleet, hum, hums, with_values
from ugv_sim import Detector, Log, State

FAILURES = {
    "frozen": lambda values: values[:1],
    "zero": lambda values: 0,
    "silent": lambda values: np.nan,
    "-9999": lambda values: -9999,
    "65535": lambda values: 65535,
    "milli": lambda values: values * 1000,
    "kilo": lambda values: values / 1000,
}


def spoilt(log, failure, channels, rows):
    values = log.values.copy()
    values[rows, channels] = FAILURES[failure](values[rows, channels])
    return with_values(log, values)


def events(detector, log):
    return detector.monitor().push_many(log.time, log.values)


def story(detector, log):
    return [event.label or event.state for event in events(detector, log)]


@pytest.fixture(scope="module")
def driver():
    """Unlike those of `fleet`, these commands never hold still."""
    runs = [drive(run, ["left", "right"][run % 2]) for run in range(16)]
    return Detector(window_seconds=1).fit(Log.from_runs(runs))


@given(st.data(), st.sampled_from(list(FAILURES)), st.integers(0, 500), st.integers(1, 800))
def test_no_corruption_of_a_faulty_stream_turns_its_verdict_into_healthy(
    driver, listener, data, failure, start, length
):
    for detector, log in (driver, drive(99, "left", onset=0)), (listener, hum(99, 20, "loose")):
        channels = data.draw(st.lists(st.integers(0, len(log.channels) - 1), min_size=1))
        if failure == "kilo":  # a command near zero is a command like any other
            channels = [channel for channel in channels if channel < 3]
        if failure == "zero" and {3, 4, 5, 6} <= set(channels):  # which is how a robot parks
            channels = [channel for channel in channels if channel != 6]
        log = spoilt(log, failure, channels, slice(start, start + length))
        assert "normal" not in story(detector, log)


@pytest.mark.parametrize(
    ("failure", "channel"),
    [pair for pair in product(FAILURES, ["x", "theta", "u2"]) if pair != ("kilo", "u2")],
)
def test_a_failed_sensor_is_named_and_no_motor_is_blamed(driver, failure, channel):
    log = drive(50)
    found = events(driver, spoilt(log, failure, log.channels.index(channel), slice(300, None)))
    first = next(event for event in found if event.state == State.NO_DATA)
    assert first.time < 3.5
    assert [suspect.name for suspect in first.suspects] == [channel]
    assert repr(channel) in first.reason
    assert {event.state for event in found[2:]} <= {State.NO_DATA, State.WARMING_UP}
    assert pickle.loads(pickle.dumps(first)).as_dict() == first.as_dict()


@pytest.mark.parametrize(
    ("x_rows", "y_rows", "told"),
    [
        (2, 1, [("warming_up", ""), ("healthy", "")]),
        (800, 1, [("warming_up", ""), ("no_data", "x")]),
        (800, 50, [("warming_up", ""), ("no_data", "xy"), ("no_data", "x")]),
    ],
)
def test_only_topics_that_are_overdue_are_blamed(driver, x_rows, y_rows, told):
    log = drive(50)
    log.values[:x_rows, 0] = log.values[:y_rows, 1] = np.nan
    found, monitor = events(driver, log), driver.monitor()
    assert [(e.state, "".join(one.name for one in e.suspects)) for e in found] == told
    assert list(filter(None, map(monitor.push, log.time, log.values))) == found


def test_an_alarm_outlasts_a_failed_sensor_and_silent_commands(driver):
    log, begins = drive(51, "left"), ["warming_up", "normal", "left"]
    assert story(driver, spoilt(log, "frozen", 0, slice(500, 600))) == [*begins, "no_data", "left"]
    assert story(driver, spoilt(log, "silent", slice(3, 7), slice(500, None))) == begins


def test_a_lone_sentinel_is_missing_on_line_and_counted_in_training(listener):
    log = spoilt(hum(50, 5, "normal"), "-9999", 0, slice(300, 301))
    assert story(listener, log) == ["warming_up", "normal"]
    detector = Detector().fit(spoilt(hums(), "-9999", 0, slice(7, None, 300)))
    assert detector.validation_.false_readings == (24, 0)
    assert detector.validation_.accuracy == listener.validation_.accuracy


def test_a_fault_that_is_merely_large_is_no_failed_sensor(listener):
    log = hum(50, 20, "loose")
    assert "no_data" not in story(listener, with_values(log, log.values * [6, 1]))


def test_slow_topics_do_not_add_up_to_the_rate_of_training(listener):
    log = hum(50, 5, "normal")
    log.values[::2, 0] = log.values[1::2, 1] = np.nan
    last = events(listener, log)[-1]
    assert (last.state, last.reason.count("too slowly")) == (State.NO_DATA, 2)
    assert "loose" not in story(listener, log)


@pytest.mark.parametrize("stretch", [30, 1e6])
def test_samples_too_far_apart_to_fill_a_window_are_no_data(driver, stretch):
    log = drive(52)
    found = events(driver, Log(log.time * stretch, log.values, log.channels))
    assert [event.reason for event in found] == [None, "samples come too slowly"]


def test_evaluate_refuses_another_scale_by_channel_and_factor(detector):
    log = fleet(6, seed=1)
    for factors, words in (
        ([1] * 3 + [255] * 4, "'u1' .* 255 times"),
        ([1e3] * 2 + [1] * 5, "'x' .* 1000"),
    ):
        with pytest.raises(InputError, match=words):
            detector.evaluate(with_values(log, log.values * factors))


def test_evaluate_says_which_sign_would_make_a_log_fit(detector):
    log = fleet(6, seed=1)
    assert detector.evaluate(log).misfit is None
    negated = with_values(log, log.values * [1, 1, 1, 1, -1, -1, 1])
    assert "negate 'u2' and 'u3'" in detector.evaluate(negated).misfit
    mislabelled = Log(log.time, log.values, log.channels, np.full(len(log), "left"), log.runs)
    assert detector.evaluate(mislabelled).misfit is None


def test_evaluate_knows_the_rows_of_training(detector):
    assert detector.evaluate(fleet(6)).trained_on_share == 1
    assert detector.evaluate(fleet(6, seed=1)).trained_on_share == 0


def test_copies_of_a_run_are_held_out_together():
    rng = np.random.default_rng(0)
    runs = [hum(run, 5, rng.choice(["normal", "loose"]), seconds=3) for run in range(24)]
    runs = [with_values(run, run.values + rng.normal(0, 9, 2)) for run in runs]
    assert Detector().fit(Log.from_runs(runs * 4)).validation_.accuracy < 0.75
