"""`plant watch`, through the commands: rows in alarm, faults left out of training, and speed."""

import itertools
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import faultscout
from benchmarks._processes import faultscout_command, measure, python, warm_seconds
from benchmarks.harness import Bench, median_time
from faultscout.tables import label_by_ranges, read_table
from faultscout_base.arrays import Array, Floats
from faultscout_base.monitoring.events import UNKNOWN_CONDITION
from gcdt_core import AutoModel

_CLOCK, _STEP = "time [s]", 180
_ALARMS = ("inspect", "fault")


def run(bench: Bench) -> None:
    with TemporaryDirectory() as name:
        if folder := bench.data_set("ahu"):
            _ahu(bench, folder, Path(name))
        if folder := bench.data_set("tep_streams"):
            model = _tep(bench, folder, Path(name))
            speed(bench, folder, model)
            left_out(bench, folder, faultscout.load(model))


def _ahu(bench: Bench, folder: Path, work: Path) -> None:
    table = read_table(test := folder / "test.csv.gz")
    times = table.seconds("Datetime")
    log = folder / "maintenance_log.csv"
    labels = label_by_ranges(log, table, times, (), "normal").labels
    labelled = folder / "train.csv.gz", "--label-ranges", log, "--unlisted", "normal"
    for way, training in ("from healthy rows", [folder / "healthy.csv.gz"]), ("labelled", labelled):
        for sensors, options, least in (
            ("all monitored", (), 70),
            ("6 monitored and the rest read", ("--variables", folder / "variables.csv"), None),
        ):
            states = _watched(_fit(work / "ahu.npz", *training, *options), test, times, None)
            _record(bench, f"ahu, {way}, {sensors}", states, labels, least, 3)


def _tep(bench: Bench, folder: Path, work: Path) -> Path:
    """Returns the labelled model's file."""
    frame = pl.read_csv(test := folder / "test.csv.gz", infer_schema_length=None)
    clock, labels = (frame[_CLOCK].to_numpy(), frame["run"].to_numpy()), frame["fault"].to_numpy()
    states = _watched(_fit(work / "healthy.npz", folder / "healthy.csv.gz"), test, *clock)
    _record(bench, "tep_streams, from healthy rows", states, labels, 82, 1)
    options = "--label", "fault", "--variables", folder / "variables.csv"
    model = _fit(work / "tep.npz", folder / "train.csv.gz", *options)
    frame.select("run", _CLOCK, *faultscout.load(model).monitored).write_csv(work / "live.csv")
    states = _watched(model, work / "live.csv", *clock)
    _record(bench, "tep_streams, its 8 monitored variables", states, labels, 66, 3)
    return model


def speed(bench: Bench, folder: Path, model: Path) -> None:
    """On the healthy run's monitored variables, over and over."""
    healthy = pl.read_csv(folder / "healthy.csv.gz", infer_schema_length=None)
    healthy = healthy.select(faultscout.load(model).monitored)
    log = model.with_name("long.csv")
    command, peaks = faultscout_command("plant", "watch", model, log), []
    for count in (2_000, 4_000) if bench.quick else (200_000, 1_000_000):
        rows = np.arange(count)
        healthy[rows % len(healthy)].with_columns(time=_STEP * rows).write_csv(log)
        peaks.append(measure(command).megabytes)
    assert json.loads(python(*command).splitlines()[-1])["state"] == "healthy"
    rate = count / warm_seconds(bench, command)
    bench.record("healthy rows a second, with start-up", rate, at_least=50_000)
    monitor, seconds = faultscout.load(model).monitor(), itertools.count(0, _STEP)
    rows_in_turn = itertools.cycle(healthy.to_dicts())
    push = median_time(lambda: monitor.push(next(seconds), next(rows_in_turn)), 3)
    bench.record("Monitor.push, one row by name", 1e6 * push, "us")
    bench.record("growth in memory over five times the rows", peaks[1] / peaks[0], "x", at_most=1.1)


def left_out(bench: Bench, folder: Path, whole: AutoModel) -> None:
    """Each fault in turn is left out of training, and its test run watched."""
    train, test = (
        pl.read_csv(folder / f"{name}.csv.gz", infer_schema_length=None)
        for name in ("train", "test")
    )
    faults, names = [label for label in whole.classes_ if label != "normal"], whole.variable_names
    shares = []
    for fault in faults[:1] if bench.quick else faults:
        rest = train.filter(pl.col("fault") != fault)
        model = AutoModel(monitored=whole.monitored, families=["gaussians"], n_jobs=1)
        model.fit(rest[list(names)], rest["fault"], times=rest[_CLOCK], runs=rest["run"])
        run = test.filter((pl.col("fault") == fault).any().over("run"))
        rows, times = run[list(names)].to_numpy(), run[_CLOCK].to_numpy()
        is_faulty, share = (run["fault"] == fault).to_numpy(), []
        for given in (np.where(model.monitored_, rows, np.nan), rows):
            events = model.monitor().push_many(times, given)
            labels = np.array([event.label for event in events])
            labels = labels[_standing([event.time for event in events], times)][is_faulty]
            share += [np.mean(labels != "normal"), np.mean(labels == UNKNOWN_CONDITION)]
        shares.append(share)
    alone, alone_unknown, read, read_unknown = 100 * np.mean(shares, axis=0)
    bench.record("a fault left out, monitored variables, not healthy", alone, "%", at_least=65)
    bench.record("a fault left out, monitored variables, unknown", alone_unknown, "%")
    bench.record("a fault left out, every variable, not healthy", read, "%")
    bench.record("a fault left out, every variable, unknown", read_unknown, "%")


def _fit(model: Path, *arguments: object) -> Path:
    python(*faultscout_command("plant", "fit", *arguments, "--out", model))
    return model


def _watched(model: Path, log: Path, times: Floats, runs: Array | None) -> Array:
    """The state after each row, by the events that the command prints."""
    lines = python(*faultscout_command("plant", "watch", model, log)).splitlines()
    events, states = list(map(json.loads, lines)), np.empty(len(times), object)
    for name in {event.get("run") for event in events}:
        own = [event for event in events if event.get("run") == name]
        rows = slice(None) if runs is None else runs.astype(str) == name
        standing = _standing([event["time"] for event in own], times[rows])
        states[rows] = np.array([event["state"] for event in own])[standing]
    return states


def _standing(event_times: list[float], times: Floats) -> Array:
    return np.searchsorted(event_times, times, "right") - 1


def _record(
    bench: Bench, job: str, states: Array, labels: Array, found: int | None, false: int
) -> None:
    is_alarm, is_healthy = np.isin(states, _ALARMS), labels == "normal"
    faulty, healthy = 100 * is_alarm[~is_healthy].mean(), 100 * is_alarm[is_healthy].mean()
    bench.record(f"{job}, faulty rows in alarm", faulty, "%", at_least=found)
    bench.record(f"{job}, healthy rows in alarm", healthy, "%", at_most=false)
