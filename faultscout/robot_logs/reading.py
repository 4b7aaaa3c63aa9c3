"""Users' files as a `Log`: which column is the clock, which rows are a run, what is a channel."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from faultscout.robot_logs.clocks import require_telling_clock
from faultscout.tables import (
    EPISODE_NAMES,
    Table,
    choose_inputs,
    label_by_ranges,
    refuse_interleaving,
)
from faultscout.tables.historians.holding import with_held_values
from faultscout.tables.historians.timelines import joined_by_time
from faultscout.tables.label_columns import find_label, implied_healthy, refuse_overlooked_labels
from faultscout.tables.parsing.names import Names, quote_all
from faultscout.tables.reading import read_sheet
from faultscout.tables.runs import run_numbers
from faultscout_base.arrays import Floats, Ints
from faultscout_base.checks import InputError, check_number, require
from ugv_sim import Detector, Log
from ugv_sim.detection.fitting.channels import USUAL_POSES, usual_channels, usual_commands

_POSE_FIELD = re.compile(r"(.*[/.])(?:orientation([/.])yaw|theta)")
_WISHED_POSE = re.compile(r"goal|initial|target|setpoint|waypoint")
_FEWEST_POSES = 10
_RESET_SECONDS = 1.0


class Columns(NamedTuple):
    """What the user says of a log. Whatever is None is looked for under its usual names."""

    label: str | None = None
    run: str | None = None
    time: str | None = None
    rate: float | None = None
    """Rows a second, for a log with no clock."""
    label_ranges: Path | None = None
    unlisted: str | None = None
    """The label of rows that lie in no range."""

    def or_as_fitted(self, detector: Detector) -> Self:
        known = detector.table_columns_
        says_clock = self.time is not None or self.rate is not None
        return self._replace(
            label=self.label or known.get("label"),
            time=self.time if says_clock else known.get("time"),
            rate=float(known["rate"]) if "rate" in known and not says_clock else self.rate,
        )

    def check_rate(self) -> None:
        if self.rate is not None:
            check_number("--rate", self.rate, 1e-6, 1e6)


class Choice(NamedTuple):
    """Which channels to learn from, as names or patterns; None for the usual."""

    channels: Sequence[str] | None = None
    pose: Sequence[str] | None = None
    commands: Sequence[str] | None = None


class TrainingLog(NamedTuple):
    log: Log
    pose: list[str]
    commands: list[str]
    columns: dict[str, str]
    """For the model to remember."""
    notes: list[str]

    @property
    def healthy(self) -> str | None:
        """The healthy label, if only the name of its column tells which that is."""
        return implied_healthy(self.columns.get("label"), self.log.labels)


def read_training_log(paths: Sequence[Path], columns: Columns, choice: Choice) -> TrainingLog:
    named = [*(choice.pose or ()), *(choice.commands or ())]
    fields = [*choice.channels, *named] if choice.channels else []
    table = _read(paths, fields)
    columns = _resolved(table, columns, EPISODE_NAMES, labelled=False)
    if not (columns.label or columns.label_ranges):
        refuse_overlooked_labels(table)
    parts = [table.require(name) for name in (columns.label, columns.run, columns.time) if name]
    names = table.columns
    if choice.channels:
        names = Names(names, table.source).matching(choice.channels)
    pose = _role(table, names, choice.pose, [*USUAL_POSES, *_ros_poses(table, names)])
    commands = _role(table, names, choice.commands, usual_commands(names))
    for name in set(parts) & {*pose, *commands}:
        raise InputError(f"{name!r} is the label, run or time, so it cannot be a channel too.")

    chosen = {table.find(name) for name in choice.channels or ()} | {*pose, *commands}
    unwanted = [name for name in table.columns if name not in names and name not in chosen]
    runs, time = _runs_and_time(table, columns)
    stretches = runs + (runs.max() + 1) * np.cumsum(np.r_[0, np.diff(time) < -_RESET_SECONDS])
    channels, notes = choose_inputs(
        table,
        [*parts, *unwanted],
        filter(None, chosen),
        runs if columns.run else stretches,
        moving=True,
    )
    log, more_notes = _as_log(table, columns, runs, time, channels, ())
    if columns.time:
        require_telling_clock(table, columns.time, time)
    remembered = {"label": columns.label, "run": columns.run, "time": columns.time}
    remembered["rate"] = None if columns.rate is None else repr(columns.rate)
    known = {part: name for part, name in remembered.items() if name}
    return TrainingLog(log, pose, commands, known, [*table.notes, *notes, *more_notes])


def read_log(detector: Detector, paths: Sequence[Path], columns: Columns) -> tuple[Log, list[str]]:
    """Logs with the channels of a fitted detector, and notes on them.

    A detector that learnt from health alone needs no labels, and finds them under a usual name.
    """
    table = _read(paths, detector.channels_)
    columns = columns.or_as_fitted(detector)
    knows_only_health = detector.validation_.from_health_alone
    if knows_only_health and not columns.label:
        columns = columns._replace(label=find_label(table))
    is_all_healthy = knows_only_health and not (columns.label or columns.label_ranges)
    columns = _resolved(table, columns, run_names(detector), not is_all_healthy)
    runs, time = _runs_and_time(table, columns)
    log, notes = _as_log(table, columns, runs, time, detector.channels_, detector.classes_.tolist())
    if is_all_healthy:
        log = replace(log, labels=np.full(len(log), detector.classes_[0]))
        notes.append("The log has no labels, so every row is taken as healthy.")
    elif knows_only_health and (healthy := implied_healthy(columns.label, log.labels)):
        labels = np.asarray(log.labels, str)
        log = replace(log, labels=np.where(labels == healthy, detector.classes_[0], labels))
    return log, [*table.notes, *notes]


def run_names(detector: Detector) -> list[str]:
    """What a run column may be called, if the user does not say."""
    return [detector.table_columns_.get("run", "run"), *EPISODE_NAMES]


def _read(paths: Sequence[Path], fields: Sequence[str]) -> Table:
    """Only labels and runs are held between their values: a detector judges each channel's pace."""
    sheets = []
    for sheet in joined_by_time([read_sheet(path, fields=fields) for path in paths]):
        merged = [] if sheet.timeline is None else sheet.columns
        names = [name for name in merged if name in EPISODE_NAMES or not sheet.holds_numbers(name)]
        sheets.append(with_held_values(sheet, names, names))
    return Table(sheets)


def _resolved(
    table: Table, columns: Columns, usual_runs: Sequence[str], labelled: bool = True
) -> Columns:
    """The table's own names for the label, run and time."""
    require(
        columns.label or columns.label_ranges or not labelled,
        "Say what the conditions are, with --label COL or --label-ranges FILE.",
    )
    require(columns.label_ranges or not columns.unlisted, "--unlisted needs --label-ranges FILE.")
    require(not (columns.time and columns.rate), "Give either --time or --rate, not both.")
    label = table.require(columns.label) if columns.label and not columns.label_ranges else None
    run = table.require(columns.run) if columns.run else table.find(*usual_runs)
    require(run is None or run != label, f"{run!r} cannot be both the label and the run.")
    columns.check_rate()
    if columns.rate is not None:
        return columns._replace(label=label, run=run)
    time = table.find_clock(columns.time)
    require(
        time,
        f"{table.source}: has no time column. Name it with --time COL, or give --rate HZ. "
        f"The columns are {quote_all(table.columns)}.",
    )
    refuse_interleaving(table, time, run)
    return columns._replace(label=label, run=run, time=time)


def _role(
    table: Table, names: Sequence[str], given: Sequence[str] | None, usual: Sequence[Sequence[str]]
) -> list[str]:
    return [
        table.require(name) for name in (usual_channels(names, usual) if given is None else given)
    ]


def _ros_poses(table: Table, names: Sequence[str]) -> list[list[str]]:
    """Each pose message's fields, and then each heading alone.

    Odometry comes first, since it never jumps (REP 105), and then whatever comes most often.
    """
    found = [match for name in names if (match := _POSE_FIELD.fullmatch(name))]
    counts = {
        match: np.isfinite(table[match[0]]).sum()
        for match in found
        if table.holds_numbers(match[0])
    }
    poses = []
    for match in sorted(counts, key=lambda match: ("odom" not in match[0], -counts[match])):
        stem = match[1] + (f"position{match[2]}" if match[2] else "")
        if counts[match] >= _FEWEST_POSES and not _WISHED_POSE.search(stem):
            poses.append([f"{stem}x", f"{stem}y", match[0]])
    return poses + [pose[2:] for pose in poses]


def _runs_and_time(table: Table, columns: Columns) -> tuple[Ints, Floats]:
    """Each row's run and seconds, in the order of the files."""
    runs = table.file_numbers
    if columns.run:
        runs = runs + len(table.sheets) * run_numbers(table, columns.run)
    time = _row_numbers(runs) / columns.rate if columns.rate else table.seconds(str(columns.time))
    return runs, time


def _as_log(
    table: Table,
    columns: Columns,
    runs: Ints,
    time: Floats,
    channels: Sequence[str],
    classes: Sequence[object],
) -> tuple[Log, list[str]]:
    labels, rows, notes = None, _oldest_first(time, runs), []
    if columns.label:
        labels = table.labels(columns.label, known=classes)
    elif columns.label_ranges:
        ranges = label_by_ranges(columns.label_ranges, table, time, classes, columns.unlisted)
        labels, covered, notes = ranges.labels, ranges.covered, ranges.notes
        rows = np.flatnonzero(covered) if rows is None else rows[covered[rows]]
    log = Log(time, table.numbers(channels), tuple(channels), labels, runs)
    log = log if rows is None else log.take(rows)
    return log if columns.run else _split_at_resets(log), notes


def _row_numbers(runs: Ints) -> Floats:
    """Each row's place within its run."""
    order = np.argsort(runs, kind="stable")
    numbers = np.empty(len(runs))
    numbers[order] = np.arange(len(runs)) - np.searchsorted(runs[order], runs[order])
    return numbers


def _oldest_first(time: Floats, runs: Ints) -> Ints | None:
    """An order that turns round each run that was saved newest first; None if none was."""
    edges = [0, *(np.flatnonzero(np.diff(runs)) + 1).tolist(), len(runs)]
    trend = np.r_[np.nan_to_num(np.sign(np.diff(time))) * (np.diff(runs) == 0), 0]
    falls = np.add.reduceat(trend, edges[:-1]) < 0
    if not falls.any():
        return None
    stretches = zip(pairwise(edges), falls, strict=True)
    return np.concatenate([np.arange(*ends)[:: -1 if turn else 1] for ends, turn in stretches])


def _split_at_resets(log: Log) -> Log:
    begins = (np.diff(log.time) < -_RESET_SECONDS) | (np.diff(np.asarray(log.runs)) != 0)
    return Log(log.time, log.values, log.channels, log.labels, np.r_[0, np.cumsum(begins)])
