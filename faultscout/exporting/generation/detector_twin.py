"""The rows that runtime/detector_replay.c takes, and what Python answers to them.

A row says whether it begins a run, and then has the seconds since the last row and the values.
"""

from collections.abc import Iterator
from os import PathLike
from typing import Any

import numpy as np

from faultscout.exporting.generation import networks
from faultscout.exporting.generation.program import EITHER, Answers, Warn
from faultscout_base.arrays import Array, Floats
from faultscout_base.checks import require
from nn_lite import quantise
from nn_lite.network import probabilities
from ugv_sim import Detector, Log
from ugv_sim.detection.fitting.survey import DRIVEN_SHARE
from ugv_sim.detection.runtime.layout import Layout
from ugv_sim.detection.runtime.novelty import Judge
from ugv_sim.detection.runtime.windows import Windower

_DISTINCT_SAMPLES = 32
_DOUBT = 1e-4
"""A float detector's verdict is left to rounding if this much on a logit would change it."""


def read_logs(model: Detector, source: Any, warn: Warn) -> Iterator[tuple[Log, float | None]]:
    """The detector's channels of a `Log` or a file, in parts that each lie within one run.

    With each comes the time of the sample before it, or None if it begins a run.
    """
    if isinstance(source, Log):
        yield from ((run, None) for run in source.select(model.channels_).split_runs())
        return
    require(isinstance(source, str | PathLike), "Check a detector on a Log, or on a log's path.")
    from faultscout.robot_logs.reading import Columns, run_names
    from faultscout.tables import SampleStream
    from faultscout.tables.parsing.clocks import runs_backwards

    columns = Columns().or_as_fitted(model)
    clock = None if columns.rate else columns.time or "time"
    stream = SampleStream(source, model.channels_, clock, run_names(model), warn)
    last_run, last_time = None, None
    for times, values, run in stream:
        if times is None:
            times = np.arange(stream.rows - len(values), stream.rows) / (columns.rate or 1)
        elif runs_backwards(times):  # as on a pipe, which the stream cannot turn round
            times, values = times[::-1], values[::-1]
        yield Log(times, values, tuple(model.channels_)), last_time if run == last_run else None
        last_run, last_time = run, times[-1]
    for note in stream.notes:
        warn(note)


def rows_of(run: Log, layout: Layout, time_before: float | None = None) -> Floats:
    """Of one run, or of a part of one that follows a sample at `time_before`."""
    has_time, seconds = np.isfinite(run.time), np.full(len(run), np.nan)
    times = run.time[has_time]
    seconds[has_time] = np.diff(times, prepend=times[:1] if time_before is None else time_before)
    # All long gaps mean the same, and the sum of short ones is exact in a double.
    seconds = seconds.clip(-4 * layout.window_seconds, 4 * layout.window_seconds)
    begins = (np.arange(len(run)) == 0) & (time_before is None)
    return np.column_stack([begins, seconds.astype(np.float32), run.values])


def vectors(layout: Layout) -> Floats:
    """Somewhat more than a window of a robot that drives to and fro, with a missing value.

    It goes through a few samples forwards and then backwards, so that a self-test stores few
    values. None repeats the one before or is unusually large, which the sensor checks would doubt.
    """
    n_rows = layout.ring_ticks + 6 * layout.hop_ticks + min(layout.window_ticks, 8)
    random, tick = np.random.default_rng(0), float(layout.tick)
    values = random.normal(size=(_DISTINCT_SAMPLES, layout.n_channels))
    centre, gain = layout.sensor_scaling
    wheels = layout.wheel_channels
    values[:, wheels] = DRIVEN_SHARE * layout.largest[wheels] * (8 + values[:, wheels])
    values[:, layout.sensors] = centre + values[:, layout.sensors] / np.where(gain > 0, gain, 1)
    within_range = np.sign(values) * random.uniform(0.5, 0.9, values.shape) * layout.largest
    values = np.where(np.abs(values) > layout.largest, within_range, values)
    if len(layout.pose):
        turns = 0.45 + np.cumsum(random.uniform(0.1, 0.2, len(values))) / n_rows
        stride = min(float(layout.top_speed), 1e3) / 20 * tick
        path = np.cumsum(stride * np.exp(2j * np.pi * (turns + 0.1)))
        for channel, signal in zip(
            layout.pose, (path.real, path.imag, turns / layout.turn[2]), strict=True
        ):
            values[:, channel] = signal
    values = np.pad(values, [(0, n_rows), (0, 0)], mode="reflect")[:n_rows]
    values[-2, -1] = np.nan
    names = tuple(map(str, range(layout.n_channels)))
    return rows_of(Log(tick * np.arange(n_rows, dtype=np.float64), values, names), layout)


def answer(model: Detector, int8: bool, rows: Floats) -> Answers:
    starts = np.flatnonzero(rows[1:, 0]) + 1
    runs = [_answer_run(model, int8, run) for run in np.split(rows, starts)]
    return Answers(*map(np.vstack, zip(*runs, strict=True)))


def _answer_run(model: Detector, int8: bool, rows: Floats) -> Answers:
    seconds = rows[:, 1]
    times = np.where(np.isnan(seconds), np.nan, np.nancumsum(seconds))
    features, ends, outcomes, findings = Windower(model.layout_).take(
        times, np.ascontiguousarray(rows[:, 2:])
    )
    if int8:
        quantised = quantise(model.network_)
        integers = quantised.logits(features)
        logits = integers.astype(np.float32) / np.float32(quantised.network.logit_scale)
    else:
        logits = model.network_.logits(features)

    def verdicts_of(logits: Array) -> Array:
        judge = Judge(model.alarm_, model.novelty_, len(model.classes_))
        return judge.take(outcomes, features, logits).of_samples

    def of_latest_window(values: Array, before_any: float) -> Array:
        padded = np.vstack([np.full(values.shape[1], before_any), values])
        return padded[np.searchsorted(ends, np.arange(len(rows)), "right")]

    verdicts = verdicts_of(logits)
    statuses = np.zeros(len(rows), np.int64)
    for (start, found), end in zip(findings.items(), [*findings, len(rows)][1:], strict=True):
        statuses[start:end] = sum((finding.channel + 1) * finding.status for finding in found)
    even = 1 / len(model.classes_)
    if int8:
        exact = np.column_stack([verdicts, statuses, of_latest_window(integers, 0)])
        return Answers(exact, of_latest_window(probabilities(logits), even))
    nudges = _DOUBT * np.eye(logits.shape[1], dtype=np.float32)
    others = [verdicts_of(logits + nudge) for nudge in (*nudges, *-nudges)]
    verdicts[np.any(others != verdicts, axis=0)] = EITHER
    shares = networks.float_answers(model.network_, features).approximate
    return Answers(np.column_stack([verdicts, statuses]), of_latest_window(shares, even))
