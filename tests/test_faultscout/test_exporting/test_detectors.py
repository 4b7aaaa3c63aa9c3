from copy import copy
from itertools import islice

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import faultscout
from faultscout.exporting import footprint
from faultscout.exporting.generation.kinds import program_for
from faultscout.exporting.generation.selftests import selftest_tables
from faultscout.exporting.verification.checking import check
from faultscout_base.monitoring.alarms import NO_CLASS, AlarmFilter
from tests.test_faultscout.test_exporting.building import (
    assert_agrees,
    compiled_examples,
    need_emulator,
)
from tests.test_faultscout.test_exporting.drives import COMMANDS, POSE, SENSORS, drives, roughened
from tests.test_ugv_sim.test_detection.logs import drive, hum, recovering, with_wheel_sensors
from ugv_sim import Detector, Log

RECIPES = {
    "pose and commands": (POSE + COMMANDS, {}),
    "pose alone": (POSE, {}),
    "heading and sensors": (("theta", *SENSORS), {"pose": ["theta"]}),
    "commands and sensors": (COMMANDS + SENSORS, {"window_seconds": 0.7}),
    "the paper's": (POSE + COMMANDS, {"preset": "paper-simulation", "vote": 6}),
    "the paper's, with no pose": (SENSORS, {"preset": "paper-simulation", "depth": 3}),
}


@pytest.mark.parametrize("recipe", RECIPES)
def test_every_recipe_agrees_bit_for_bit_on_a_rough_log(recipe):
    channels, settings = RECIPES[recipe]
    model = Detector(hidden=(6,), epochs=3, **settings).fit(drives(channels))
    assert_agrees(model, roughened(drives(channels, seed=1), seed=1), int8=True)


@pytest.mark.parametrize("has_wheels", [False, True])
def test_a_detector_from_healthy_logs_agrees_through_its_alarms(has_wheels):
    if has_wheels:
        healthy = [with_wheel_sensors(drive(run)) for run in range(6)]
        faulty = [with_wheel_sensors(recovering(9)), with_wheel_sensors(drive(9), dead=1)]
    else:
        healthy, faulty = [hum(run, 5, "normal") for run in range(4)], [hum(9, 20, "loose")]
    model, log = Detector(window_seconds=1).fit(Log.from_runs(healthy)), Log.from_runs(faulty)
    assert model.evaluate(log).faulty_in_alarm_share > 0.3
    model.layout_ = model.layout_._replace(neutral=np.float32(0.01))
    assert_agrees(model, log, int8=True)


alarm_filters = st.builds(
    AlarmFilter,
    healthy=st.sampled_from([1, 0, NO_CLASS]),
    drift=st.sampled_from([0.1, 2]).map(np.float32),
    cap=st.sampled_from([4, 0.5]).map(np.float32),
    threshold=st.sampled_from([30, 6, 0.7]).map(np.float32),
    latches=st.booleans(),
    vote=st.sampled_from([0, 0, 0, 1, 4]),
)


def wary(robot):
    """A copy that soon calls a rough log an unknown condition."""
    model, limits = copy(robot), np.array([0.9, 0.7], np.float32)
    settings = {"score_limits": limits, "threshold": np.float32(40), "lenience": np.float32(2)}
    model.novelty_ = robot.novelty_._replace(**settings, alarm_score=np.float32(1))
    return model


@compiled_examples
@given(alarm_filters, st.integers(0, 2**32), st.booleans())
def test_any_alarm_filter_agrees_on_any_rough_log(robot, alarm, seed, int8):
    model = wary(robot)
    model.alarm_ = alarm
    if alarm.vote or alarm.healthy == NO_CLASS:
        model.novelty_ = None
    log = roughened(drives(robot.channels_, seed), seed)
    assert assert_agrees(model, log, int8).rows_on_a_boundary < len(log) / 10


@pytest.mark.parametrize("int8", [False, True])
def test_the_twin_of_the_c_is_the_detector_itself(robot, int8):
    robot = wary(robot)
    log, replay = roughened(drives(robot.channels_, 2), 2), program_for(robot, int8).harness
    verdicts = replay.answer(np.vstack(list(replay.read(log, print)))).exact[:, 0]
    assert verdicts.tolist() == robot.replay(log, int8=int8).verdicts.tolist()
    assert set(verdicts) == {-4, -3, -2, -1, 0, 1, 2}


def test_hard_case_large_offsets(robot, tmp_path):
    far = drives(robot.channels_, origin=5e6j)
    model = Detector(hidden=(6,), epochs=3).fit(far)
    assert program_for(model).constants["NEEDS_DOUBLES"]
    assert_agrees(model, roughened(far, 0), int8=True)
    with pytest.raises(ValueError, match="Channel 'y' lies near 5e"):
        faultscout.export(robot, tmp_path, check=far)


@pytest.mark.parametrize("options", [[], ["--int8"], ["--format", "onnx"]])
def test_the_command_checks_a_log_with_its_columns_in_any_order(run, robot, tmp_path, options):
    log = drives(robot.channels_[::-1], 3, runs=2)
    table = pl.DataFrame(log.values, schema=log.channels).with_columns(time=log.time, run=log.runs)
    table.write_csv(tmp_path / "log.csv")
    faultscout.save(robot, tmp_path / "robot.npz")
    arguments = ["--out", tmp_path, "--check", tmp_path / "log.csv", "--json", *options]
    result = run("export", tmp_path / "robot.npz", *arguments).json()
    assert result["mismatches"] == 0
    assert result["rows_checked"] == (len(robot.windows(log).rows) if "onnx" in options else 480)


def test_the_default_five_class_detector_fits_a_small_chip(default_detector, fleet):
    need_emulator()
    from faultscout.exporting.emulating import measure, on_chip

    model, log = default_detector, fleet
    assert len(model.classes_) == 5
    stated, built = footprint(model, int8=True), measure(model, int8=True)
    assert built.flash_bytes <= stated.flash_bytes <= 8192
    assert built.ram_bytes <= stated.ram_bytes <= 1024
    assert built.most_instructions <= 10_000
    program = program_for(model, int8=True)
    assert check(program, islice(program.harness.read(log, print), 3), on_chip).mismatches == 0


def test_no_sample_of_a_spectral_detector_has_all_the_work():
    need_emulator()
    from faultscout.exporting.emulating import measure, on_chip

    labels = np.arange(3000) // 500 % 2
    values = np.random.default_rng(0).normal(size=(3000, 8)) * (1 + labels[:, None])
    model = Detector(epochs=1).fit(Log(np.arange(3000) / 100, values, tuple("abcdefgh"), labels))
    assert model.n_parameters > 15_000
    built = measure(model, int8=True)
    assert built.most_instructions <= 40_000
    assert np.all(np.array(built[:2]) <= footprint(model, int8=True))
    program = program_for(model, int8=True)
    assert program.constants["UNROLLING"] > 1
    assert check(program, [program.harness.vectors()], on_chip).mismatches == 0


@pytest.mark.parametrize("preset", ["default", "paper", "paper-simulation"])
def test_a_selftest_gets_past_the_sensor_checks_to_the_network(fleet, preset):
    model = Detector(preset=preset, hidden=(8,), epochs=1).fit(fleet.take(fleet.runs < 6))
    logits = selftest_tables(program_for(model, int8=True))["test_exact"][:, 1:]
    assert len(np.unique(logits, axis=0)) >= 4
