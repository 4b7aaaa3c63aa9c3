"""A robot from another simulator: from healthy logs, from a few faults, and from its data sheet."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.detector import doubted_percent
from benchmarks.harness import Bench
from benchmarks.real_logs import boosted_guesses
from faultscout.robot.simulation.description import read_vehicle
from faultscout.robot_logs.reading import Choice, Columns, read_training_log
from faultscout_base.monitoring.event_scores import in_alarm
from ugv_sim import Detector, Log, Rosbot, simulate_fleet
from ugv_sim.vehicle.faults import HEALTHY, WHEELS
from ugv_sim.vehicle.rosbot import CHANNELS


def run(bench: Bench) -> None:
    if not (folder := bench.data_set("rover")):
        return
    healthy, training, test, hour = (
        _read(folder / f"{name}.csv.gz", label)
        for name, label in (
            ("healthy", None),
            ("train", "label"),
            ("test", "label"),
            ("test_healthy", "label"),
        )
    )
    dead = _runs_with(test, "")
    for name, channels in ("all channels", healthy.channels), ("pose and commands", CHANNELS):
        is_default = channels is healthy.channels
        detector = Detector().fit(healthy.select(channels))
        _first_alarms(bench, f"healthy logs, {name}", detector, test, is_default)
        _false_alarms(bench, f"healthy logs, {name}", detector, hour, 2 if is_default else None)
        detector = Detector().fit(training.select(channels))
        _labelled(bench, f"15 labelled runs, {name}", detector, training, test, dead)
        _false_alarms(bench, f"15 labelled runs, {name}", detector, hour, None)

    vehicle = read_vehicle(str(folder / "rover.toml"))
    assert isinstance(vehicle, Rosbot)
    own = replace(healthy.select(CHANNELS), labels=np.full(len(healthy), HEALTHY))
    for height in 0, vehicle.mass_height:
        fleet = simulate_fleet(
            vehicle._replace(mass_height=height), 16 if bench.quick else 400, rate=50
        )
        for name, log in (
            ("alone", fleet),
            ("with healthy logs", Log.from_runs(fleet.split_runs() + own.split_runs())),
        ):
            name, detector = f"simulated, mass height {height}, {name}", Detector().fit(log)
            scores = detector.evaluate(dead)
            bench.record(f"{name}, accuracy driving", 100 * (scores.accuracy_driving or 0), "%")
            bench.record(f"{name}, dead motors missed", scores.missed_faults or 0)
            _false_alarms(bench, name, detector, hour, None)


def _read(path: Path, label: str | None) -> Log:
    return read_training_log([path], Columns(label), Choice()).log


def _wheel_and_kind(run: Log) -> tuple[int, str]:
    """Of the run's fault. The kind is empty for a dead motor."""
    labels = np.asarray(run.labels)
    end, side, *kind = labels[labels != HEALTHY][0].split("_")
    return WHEELS.index(f"{end}_{side}"), "_".join(kind)


def _runs_with(log: Log, kind: str) -> Log:
    return Log.from_runs([run for run in log.split_runs() if _wheel_and_kind(run)[1] == kind])


def _first_alarms(
    bench: Bench, name: str, detector: Detector, test: Log, has_targets: bool
) -> None:
    runs, found, right, delays = test.split_runs(), 0, 0, []
    for run in runs:
        (wheel, kind), is_faulty = _wheel_and_kind(run), run.labels != HEALTHY
        verdicts, times = detector.replay(run).verdicts[is_faulty], run.time[is_faulty]
        for first in np.flatnonzero(in_alarm(verdicts, detector.alarm_.healthy))[:1]:
            found, right = found + 1, right + (verdicts[first] == 1 + wheel)
            delays += [] if kind else [times[first] - times[0]]
    least_found, least_right, longest = (95, 90, 1.2) if has_targets else (None, None, None)
    bench.record(f"{name}, faults found", 100 * found / len(runs), "%", at_least=least_found)
    bench.record(f"{name}, right wheel first", 100 * right / len(runs), "%", at_least=least_right)
    bench.record(
        f"{name}, dead motor, median delay", float(np.median(delays)), "s", at_most=longest
    )


def _false_alarms(bench: Bench, name: str, detector: Detector, hour: Log, most: int | None) -> None:
    replayed = detector.replay(hour)
    count = detector.score_replay(hour, replayed).false_alarms or 0
    bench.record(f"{name}, false alarms in the healthy hour", count, at_most=most)
    bench.record(f"{name}, healthy driving in doubt", doubted_percent(replayed), "%")


def _labelled(
    bench: Bench, name: str, detector: Detector, training: Log, test: Log, dead: Log
) -> None:
    bench.record(f"{name}, accuracy", 100 * detector.evaluate(dead).accuracy, "%")
    truth = np.asarray(dead.labels)[detector.windows(dead).rows]
    for model, guessed in boosted_guesses(bench, detector, training, dead).items():
        bench.record(f"{name}, {model}, accuracy", 100 * np.mean(guessed == truth), "%")
    for kind in sorted({_wheel_and_kind(run)[1] for run in test.split_runs()} - {""}):
        share = detector.evaluate(_runs_with(test, kind)).faulty_called_healthy_share or 0
        bench.record(f"{name}, {kind} called healthy", 100 * share, "%", at_most=15)
