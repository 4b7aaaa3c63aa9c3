"""A plant's monitor: alarms, trips, failed sensors, and saving."""

import json
from copy import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from faultscout_base.checks import InputError
from gcdt_core import AutoModel, MixedTree
from gcdt_core.inspection.categories import NamedColumns

from .plants import (
    KINDS,
    MONITORED,
    STEP,
    Plant,
    frame,
    healthy_only,
    labelled,
    rows_of,
    unread,
)

ODD = [0, 0, 0.8, 0, 0]  # no class shows this
CORRUPTIONS = {
    "frozen": lambda values: np.full_like(values, values[0]),
    "sentinel": lambda values: np.full_like(values, -9999),
    "missing": lambda values: values * np.nan,
    "milli": lambda values: values * 1000,
    "kilo": lambda values: values / 1000,
    "zero": lambda values: values * 0,
}


def alarmed(model, condition="leak"):
    plant = Plant(model)
    plant.run("normal", 50)
    plant.run(condition, 20)
    return plant


@pytest.mark.parametrize("kind", KINDS)
def test_a_healthy_plant_needs_no_trip(kind):
    plant = Plant(labelled(kind))
    plant.run("normal", 2_000)
    assert plant.states == ["warming_up", "healthy"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("fault", ["leak", "wear"])
def test_a_fault_sends_the_robot_and_its_readings_name_it(kind, fault):
    plant = alarmed(labelled(kind), fault)
    trip = plant.events[-1]
    assert trip.state == "inspect"
    assert trip.suspects[0].name == "pressure"
    assert trip.suspects[0].value == pytest.approx(trip.suspects[0].expected - 1, abs=0.5)
    assert trip.requests[0]["variable"] == plant.answer(fault)[0]
    assert (plant.monitor.state, plant.monitor.label) == ("fault", fault)
    assert not plant.run(fault, 300)
    assert [event.state for event in plant.run("normal", 100)] == ["healthy"]


def test_an_unanswered_request_stands():
    plant = alarmed(labelled())
    assert not plant.run("leak", 300) + plant.run("normal", 300)
    assert plant.monitor.state == "inspect"
    plant.answer("normal")
    assert plant.monitor.state == "healthy"


@pytest.mark.parametrize("then", [[0, 0, 4, 0, 0], [-1, 0, 0.8, 0, 0]])
def test_a_trip_that_finds_no_known_fault_is_repeated_only_for_new_evidence(then):
    # Only a gauge shows a seep. An overload is there to make a high current familiar.
    shifts = {"normal": "normal", "seep": [0, 0, 0, 3, 0], "overload": [-3, 0, 12, 0, 0]}
    rows = np.vstack([rows_of(shift, 400, seed) for seed, shift in enumerate(shifts.values())])
    labels, times = np.repeat(list(shifts), 400), STEP * np.arange(1_200)
    plant = alarmed(KINDS["ldt"]().fit(frame(rows), labels, times=times), ODD)
    assert plant.answer("normal") == ["drip"]
    assert (plant.states[-2], plant.monitor.label) == ("inspect", "unknown condition")
    assert not plant.run(ODD, 1_000)
    assert plant.run(then, 60)[0].state == "inspect"


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("shift", [ODD, [0, 0, 0, 0.7, -0.7]])
def test_labels_never_call_healthy_what_health_alone_calls_a_fault(kind, shift):
    rows = np.vstack([rows_of("normal", 50), rows_of(shift, 150, 1)])
    plants = Plant(healthy_only()), Plant(labelled(kind))
    alarms = [[plant.feed(row[None]) and plant.monitor.state for row in rows] for plant in plants]
    assert "fault" in alarms[0]
    assert "healthy" not in alarms[1][alarms[0].index("fault") :]
    assert plants[1].monitor.state == "fault"


def test_readings_can_rule_out_a_fault_that_the_baseline_does_not_see():
    model = copy(labelled())
    baseline = model.watch_.baseline
    blunt = baseline.model._replace(limits=10 * baseline.model.limits)
    model.watch_ = model.watch_._replace(baseline=baseline._replace(model=blunt))
    plant = alarmed(model)
    plant.feed(unread(rows_of([0, -0.35, 0, 0, 0], 1)))
    plant.answer("normal")
    assert plant.states[-2:] == ["inspect", "healthy"]


def test_a_name_that_the_sensors_rule_out_does_not_stand():
    plant = alarmed(labelled())
    plant.answer("leak")
    plant.run([0, 1, 0, 0, 0], 200)
    assert plant.monitor.label != "leak"


def test_readings_from_before_an_alarm_cannot_explain_it_away():
    plant = Plant(labelled())
    plant.feed(rows_of("normal", 50))
    assert plant.run("leak", 10)[-1].state == "inspect"


def test_a_round_that_shows_a_fault_raises_it_until_it_expires():
    plant = Plant(labelled())
    plant.run("normal", 50)
    event = plant.monitor.push(plant.time + 1, {"drip": 9.0, "heat": 50.0})
    assert (event.state, event.suspects[0][:2]) == ("fault", ("drip", 9.0))
    assert not plant.run("normal", 55)
    assert [event.state for event in plant.run("normal", 10)] in (["inspect"], ["healthy"])
    plant.answer("normal")
    assert plant.monitor.state == "healthy"


def test_gauges_that_cannot_be_read_do_not_clear_an_alarm():
    plant = alarmed(labelled())
    while plant.monitor.requests:
        plant.monitor.push(plant.time + 1, {plant.monitor.requests[0].variable: -9999})
    assert plant.monitor.state == "fault"


def test_a_model_of_health_alone_asks_for_confirmation_and_names_no_class():
    plant = alarmed(healthy_only())
    assert sorted(plant.answer("leak")) == ["drip", "heat"]
    last = plant.events[-1]
    assert (last.state, last.label) == ("fault", "unknown condition")
    assert [suspect.name for suspect in last.suspects][:2] == ["drip", "pressure"]
    assert alarmed(healthy_only(3)).states == ["warming_up", "healthy", "fault"]


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_a_failed_sensor_is_named_and_the_others_still_watch(corruption):
    plant = Plant(labelled())
    plant.run("normal", 50)
    rows = unread(np.vstack([rows_of("normal", 50), rows_of("leak", 50)]))
    rows[:, 0] = CORRUPTIONS[corruption](rows[:, 0])
    *_, failure, trip = plant.feed(rows)
    assert (failure.state, failure.suspects[0].name) == ("no_data", "flow")
    assert trip.state == "inspect"
    assert "'flow'" in trip.reason


def test_a_constant_or_a_switch_may_stand_for_ever_and_a_new_value_is_a_fault():
    rows = np.column_stack([rows_of("normal", 2_000)[:, 0], np.ones((2_000, 2)) * [50, 1]])
    rows[20:40, 2], rows[1_900:, 1], times = 0, 75, STEP * np.arange(2_000)
    events = AutoModel().fit(rows[:200], times=times[:200]).monitor().push_many(times, rows)
    assert [event.state for event in events] == ["warming_up", "healthy", "fault"]
    assert events[-1].suspects[0].name == "x1"


def test_a_flow_that_falls_to_noise_about_zero_is_a_fault_and_no_other_unit():
    plant = Plant(healthy_only(3))
    plant.run("normal", 50)
    rows = rows_of("normal", 500)
    rows[:, 0] = np.random.default_rng(0).normal(0, 0.02, 500)
    (alarm,) = plant.feed(rows)
    assert (alarm.state, alarm.suspects[0].name, alarm.reason) == ("fault", "flow", None)


@settings(max_examples=60, deadline=None)
@given(
    st.sampled_from([labelled, healthy_only, lambda: healthy_only(3)]),
    st.lists(
        st.tuples(
            st.sampled_from(sorted(CORRUPTIONS)),
            st.sets(st.integers(0, 2), min_size=1),
            st.integers(0, 149),
            st.integers(1, 150),
        ),
        max_size=3,
    ),
    st.sampled_from([0, 1e5, -1e5]),
)
def test_no_corruption_of_a_faulty_stream_makes_it_healthy(fitted, corruptions, jump):
    plant = alarmed(fitted())
    plant.answer("leak")
    rows = unread(rows_of("leak", 150))
    for corruption, sensors, start, length in corruptions:
        for sensor in sensors:
            cells = rows[start : start + length, sensor]
            cells[:] = CORRUPTIONS[corruption](cells)
    plant.time += jump
    assert "healthy" not in [event.state for event in plant.feed(rows)]


@settings(max_examples=15, deadline=None)
@given(st.lists(st.integers(1, 219), max_size=4, unique=True), st.booleans())
def test_blocks_single_rows_and_a_saved_monitor_give_the_same_events(cuts, has_clock):
    model = labelled(has_clock=has_clock)
    rows = unread(np.vstack([rows_of("normal", 40), rows_of("leak", 80), rows_of("normal", 100)]))
    rows[70], rows[85:110, 2] = [np.nan] * 3 + [8.0, 50.0], np.nan
    times = STEP * np.arange(len(rows))
    expected = [event.as_dict() for event in model.monitor().push_many(times, rows)]
    saved, found = None, []
    for part in np.split(np.arange(len(rows)), sorted(cuts)):
        monitor = model.monitor(saved=saved)
        events = [monitor.push(times[part[0]], rows[part[0]])]
        events += monitor.push_many(times[part[1:]], rows[part[1:]])
        found += [event.as_dict() for event in events if event]
        saved = json.loads(json.dumps(monitor.save(), allow_nan=False))
    assert found == expected
    assert {"inspect", "fault", "no_data"} <= {event["state"] for event in expected}


def test_what_is_saved_does_not_grow_and_fits_no_other_model():
    plant = Plant(labelled())
    plant.run("normal", 50)
    size = len(json.dumps(plant.monitor.save()))
    plant.run("normal", 5_000)
    assert len(json.dumps(plant.monitor.save())) < 1.2 * size
    for saved in (plant.monitor.save(), {}, [1]):
        with pytest.raises(InputError, match="not a saved watch"):
            healthy_only().monitor(saved=saved)


def test_with_no_clock_one_row_is_enough():
    plant = Plant(labelled(has_clock=False))
    plant.feed(rows_of("normal", 40))
    assert [event.label for event in plant.feed(rows_of("wear", 1))] == ["wear"]
    assert plant.feed(rows_of("normal", 10, seed=1))[-1].state == "healthy"


def test_a_word_that_health_never_showed_with_these_readings_is_the_suspect():
    is_on = np.arange(900) // 50 % 2 == 0
    table = NamedColumns(
        mode=np.where(is_on, "run", "idle"),
        flow=np.random.default_rng(0).normal(5 + 5 * is_on, 0.1),
    )
    monitor = AutoModel().fit(table, times=STEP * np.arange(900)).monitor()
    flows = table["flow"][:40]
    for row, flow in enumerate(flows):
        monitor.push(STEP * row, {"mode": "run" if row < 20 else "idle", "flow": flow})
    assert monitor.state == "fault"
    assert {"mode", "flow"} & {suspect.name for suspect in monitor.event.suspects}


@pytest.mark.parametrize(
    ("monitored", "labels", "remedy"),
    [
        (MONITORED, ["a", "b"], "name that class"),
        ((), ["normal", "b"], "name the installed sensors"),
        (MONITORED, ["normal", "b", "b", "b"], "at least 20 healthy rows"),
    ],
)
def test_a_model_that_cannot_watch_says_what_to_do(monitored, labels, remedy):
    model = MixedTree(monitored).fit(frame(rows_of("normal", 60)), np.resize(labels, 60))
    with pytest.raises(InputError, match=remedy):
        model.monitor()


def test_a_tighter_budget_makes_fewer_false_trips():
    def trips(budget):
        rows = np.random.default_rng(0).standard_t(1.5, (24_000, 2))
        rows = np.column_stack([np.convolve(column, np.ones(5), "same") for column in rows.T]) + 1e3
        times = STEP * np.arange(12_000)
        model = AutoModel(false_trips_per_day=budget).fit(rows[:12_000], times=times)
        events = model.monitor().push_many(times, rows[12_000:])
        return sum(event.state == "fault" for event in events) / (times[-1] / 86_400)

    assert trips(0.5) <= 0.5 < trips(20) <= 20
