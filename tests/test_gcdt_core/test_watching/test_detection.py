"""Health is said only with evidence, and sensors that are coarse or centred on zero are trusted."""

from functools import cache

import numpy as np
import pytest

from faultscout_base.checks import InputError
from gcdt_core import AutoModel

from .plants import Plant, healthy_only, rows_of, slow_to_alarm

N_SENSORS = 60
TIMES = 60.0 * np.arange(600)


def readings(seed):
    return np.random.default_rng(seed).normal(size=(len(TIMES), N_SENSORS))


@cache
def model():
    return AutoModel(range(N_SENSORS)).fit(readings(0), times=TIMES)


def rows_and_states(rows):
    return [(event.time / 60, event.state) for event in model().monitor().push_many(TIMES, rows)]


def test_readings_near_zero_hold_up_neither_the_first_verdict_nor_the_end_of_an_alarm():
    rows = readings(1)
    rows[100:150, 0] += 8
    _, first, alarm, end = rows_and_states(rows)
    assert (first, alarm[1], end[1]) == ((2, "healthy"), "fault", "healthy")
    assert end[0] < 250


def test_another_unit_is_still_named():
    rows = readings(1)
    rows[100:, 0] /= 1_000
    *_, (row, state) = found = rows_and_states(rows)
    assert (len(found), state) == (3, "no_data")
    assert row < 125


def test_a_stream_that_begins_in_a_fault_is_never_healthy():
    plant = Plant(healthy_only(3))
    plant.feed(rows_of("leak", 20)[:, :3])
    assert plant.states == ["warming_up", "fault"]


def test_health_does_not_outlast_a_gap():
    plant = Plant(healthy_only(3))
    plant.feed(rows_of("normal", 20)[:, :3])
    plant.time += 86_400
    plant.feed(rows_of("leak", 20)[:, :3])
    assert plant.states == ["warming_up", "healthy", "warming_up", "fault"]


def test_a_slow_filter_gives_up_health_once_a_quick_one_would_have_alarmed():
    plant = Plant(slow_to_alarm())
    plant.run("normal", 50)
    events = plant.run([0, -3, 0, 0, 0], 40)
    assert [(event.time / 60 - 50, event.state) for event in events] == [
        (5, "cannot_tell"),
        (16, "fault"),
    ]


def test_doubting_a_sensor_does_not_hide_the_jump_with_which_it_stopped():
    plant, rows = Plant(slow_to_alarm()), rows_of("normal", 80)[:, :3]
    rows[50:, 1] = 25
    assert [(event.time / 60, event.state) for event in plant.feed(rows)[2:]] == [
        (52, "cannot_tell"),
        (60, "no_data"),
    ]


def test_zeros_from_sensors_that_often_repeat_are_never_healthy():
    rows = 1 + np.random.default_rng(0).uniform(0, 10, (100, 2)).repeat(6, axis=0)
    events = AutoModel().fit(rows, times=TIMES).monitor().push_many(TIMES, 0 * rows)
    assert [event.state for event in events] == ["warming_up", "no_data"]


def test_a_coarse_sensor_may_stand_far_longer_than_in_training():
    rows = readings(0)[:, :2] * 0.2 + 30.15 + [0, 0.25]
    rows[:, 1] = rows[:, 1].round()
    monitor = AutoModel().fit(rows, times=TIMES).monitor()
    rows[100:200, 1] = 30
    assert [event.state for event in monitor.push_many(TIMES, rows)] == ["warming_up", "healthy"]


def test_a_sensor_that_recovers_is_no_longer_named():
    plant, rows = Plant(healthy_only(3)), rows_of("normal", 60)[:, :3]
    rows[:, 0] = rows[:20, 1] = np.nan
    named = [[suspect.name for suspect in event.suspects] for event in plant.feed(rows)]
    assert named == [["flow", "pressure"], ["flow"]]


def test_a_drift_that_goes_on_is_no_fault_in_a_gauge_or_in_a_table():
    rows = readings(0)[:, :3] + 50
    rows[:, 2] += np.arange(600) / 10
    model = AutoModel([0, 1]).fit(rows[:300], times=TIMES[:300])
    events = model.monitor().push_many(TIMES[300:], rows[300:])
    assert [event.state for event in events] == ["warming_up", "healthy"]
    assert not model.familiar_.is_beyond(rows).any()


def test_a_healthy_record_in_which_nothing_changes_is_refused():
    with pytest.raises(InputError, match="No variable ever changes"):
        AutoModel().fit(np.full((100, 2), 5.0))
