"""Learning a plant's watch from its training rows, within a budget of false trips."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from faultscout_base.arrays import Array, Bools, Float32s, Floats, Ints
from faultscout_base.monitoring import outcomes
from faultscout_base.monitoring.alarms import AlarmFilter, empty_filter_memory
from faultscout_base.monitoring.baseline import replay
from faultscout_base.monitoring.baseline.tracking import MEMORY_ROWS
from faultscout_base.monitoring.sensor_checks import (
    AT_ZERO,
    MOST_REPEATS,
    REPEAT_FACTOR,
    SensorLimits,
)
from faultscout_base.monitoring.sensor_limits import learn_sensor_limits
from faultscout_base.monitoring.sentinels import Sentinels
from faultscout_base.series import every_nth_block
from gcdt_core.watching.plant_baseline import PlantBaseline
from gcdt_core.watching.watch import FEWEST_ALARM_ROWS, QUIET, SECONDS_A_DAY, Watch, filtered_alarms

_MOST_ROWS, _ROWS_A_BLOCK = 40_000, 2_000
_SHARE_WITH_NO_CLOCK, _LARGEST_SHARE = 0.01, 0.1
_PATIENT_STEPS = 5
_COARSE_REPEATS = 128
"""The least usual repeats of a coarse sensor."""
_LEAST_LEAD, _LEAD_QUANTILE, _LEAD_MARGIN = 3.0, 0.99, 1.25
_LEAST_LEAD_WITH_NO_CLOCK = 1.0
"""Such a watch has no budget a day to keep, and no later rows to wait for."""
_LEAST_JUMP, _JUMP_QUANTILE, _JUMP_MARGIN = 0.25, 0.9, 3
_THRESHOLDS = (FEWEST_ALARM_ROWS, 8, 16, 32)
"""Rows of clear evidence that raise an alarm. The first that keeps to the budget is taken."""
_ANY_EVIDENCE = 1e-6
_LEAD_FACTORS = (1.0, 1.25, 1.5, 2.0, 3.0)

T = TypeVar("T")


class Record(NamedTuple):
    """Training rows, with each run together and in the order of time."""

    rows: Array
    codes: Ints
    runs: Ints
    times: Floats
    """Seconds, or with no clock the rows' numbers."""
    step: float
    """The usual seconds from row to row, or 0 with no clock."""

    def of_class(self, code: int) -> "Record":
        """The rows of one class; of a long record, blocks from all over it."""
        kept = np.flatnonzero(self.codes == code)
        stride = 1 + (len(kept) - 1) // _MOST_ROWS
        kept = kept[every_nth_block(len(kept), _ROWS_A_BLOCK, stride)]
        return Record(
            self.rows[kept], self.codes[kept], self.runs[kept], self.times[kept], self.step
        )


def learn_baseline(
    healthy: Record,
    variables: Sequence[int],
    categories: Mapping[int, Sequence[str]],
    monitored: Bools,
    trips_a_day: float,
) -> PlantBaseline:
    """The baseline of some variables. A false alarm is reckoned to last as long as its memory."""
    share = trips_a_day * healthy.step / SECONDS_A_DAY * MEMORY_ROWS
    return PlantBaseline.learn(
        healthy.rows,
        variables,
        categories,
        monitored,
        runs=healthy.runs,
        times=healthy.times,
        false_alarm_share=(
            min(max(share, 1e-9), _LARGEST_SHARE) if healthy.step else _SHARE_WITH_NO_CLOCK
        ),
    )


def learn_checks(
    record: Record, sensors: Ints, sentinels: Sentinels, categories: Mapping[int, Sequence[str]]
) -> SensorLimits:
    """The checks of these variables.

    A valve may stay shut for far longer in one season than in another. A word, a switch or a
    constant has no scale, and may stand for any time; the baseline checks it against the rest.
    A lively sensor that has never reached zero, and then stays there, is doubted at once.
    """
    values = record.rows[:, sensors].astype(np.float64)
    patience = np.array([_patience(record, ~np.isnan(column)) for column in values.T])
    own = replace(sentinels, lowest=sentinels.lowest[sensors], highest=sentinels.highest[sensors])
    checks = learn_sensor_limits(record.times, values, record.codes, own, patience)
    longer = np.where(checks.may_rest, REPEAT_FACTOR, 1) * checks.usual_repeats
    least = _COARSE_REPEATS * np.array([[_is_coarse(column)] for column in values.T])
    checks.usual_repeats[:] = longer.clip(least, MOST_REPEATS)
    is_off_zero = (np.fmin.reduce(values) > 0) | (np.fmax.reduce(values) < 0)
    is_lively = checks.usual_repeats[:, AT_ZERO] < _COARSE_REPEATS
    checks.usual_repeats[is_off_zero & is_lively, AT_ZERO] = 0
    is_state = np.isin(sensors, list(categories)) | _is_constant_or_switch(values)
    checks.floor[is_state], checks.usual_repeats[is_state] = 0, MOST_REPEATS
    checks.ceiling[is_state] = checks.impossible[is_state] = np.inf
    return checks


def learn_jumps(healthy: Record, sensors: Ints) -> Float32s:
    """(sensors,) the largest usual step between two readings, as a share of the reading."""
    jumps = []
    for column in healthy.rows[:, sensors].T:
        values = column[~np.isnan(column) & (column != 0)]
        shares = np.append(np.abs(np.diff(values) / values[1:]), 0)
        jumps.append(_JUMP_MARGIN * np.quantile(shares, _JUMP_QUANTILE))
    return np.clip(jumps, _LEAST_JUMP, 1e6).astype(np.float32)


def learn_lead_limits(healthy_leads: Sequence[Float32s], has_clock: bool) -> Float32s:
    """(classes,) from any number of (rows, classes) leads of healthy rows; the highest counts."""
    highs = [np.quantile(part, _LEAD_QUANTILE, axis=0) for part in healthy_leads if len(part)]
    least = _LEAST_LEAD if has_clock else _LEAST_LEAD_WITH_NO_CLOCK
    return np.maximum(_LEAD_MARGIN * np.max(highs, axis=0), least).astype(np.float32)


def tuned(watch: Watch, healthy: Record, fault_scores: Float32s, trips_a_day: float) -> Watch:
    """The watch with the quickest alarm filter that keeps the healthy record within the budget.

    The filter is chosen for the baseline alone, so that labelled faults cannot slow it. If they
    then break the budget, their own limits rise.
    """
    rows = np.full(healthy.rows.shape, np.nan)
    rows[:, watch.sensors] = healthy.rows[:, watch.sensors]
    inputs = watch.baseline.inputs(rows)
    scores = replay(watch.baseline.model, inputs, healthy.runs, healthy.times).scores
    days = len(scores) * (watch.step or 1) / SECONDS_A_DAY
    samples = np.full(len(scores), outcomes.COMPLETE, np.int8)

    def count_trips(alarm: AlarmFilter, factor: float = math.inf) -> int:
        both, memory = np.fmax(scores, fault_scores / factor), empty_filter_memory(alarm, 2)
        is_alarm, _ = filtered_alarms(alarm, memory, both, samples)
        return int(np.sum(np.diff(is_alarm.astype(np.int8), prepend=0) > 0))

    alarm, factor = alarm_filter(_ANY_EVIDENCE), 1.0
    if watch.step:
        budget = trips_a_day * days
        alarm = _first_within(budget, map(alarm_filter, _THRESHOLDS), count_trips)
        factor = _first_within(budget, _LEAD_FACTORS, partial(count_trips, alarm))
    return watch._replace(
        lead_limits=watch.lead_limits * np.float32(factor),
        alarm=alarm,
        healthy_days=days,
        false_trips=count_trips(alarm, factor),
    )


def _first_within(budget: float, choices: Iterable[T], count_trips: Callable[[T], int]) -> T:
    """The first choice that keeps to the budget, or else the first with the fewest trips."""
    counts = {}
    for choice in choices:
        counts[choice] = trips = count_trips(choice)
        if trips + 2 * math.sqrt(trips) <= budget:  # two standard errors of a count
            break
    return min(counts, key=counts.__getitem__)


def alarm_filter(threshold: float = _THRESHOLDS[0]) -> AlarmFilter:
    return AlarmFilter(QUIET, np.float32(0), np.float32(1), np.float32(threshold), vote=0)


def _is_constant_or_switch(values: Floats) -> Bools:
    """Which columns have only one value besides 0."""
    nonzero = np.where(values == 0, np.nan, values)
    return ~(np.fmin.reduce(nonzero) < np.fmax.reduce(nonzero))


def _is_coarse(column: Floats) -> bool:
    """Whether a sensor mostly repeats itself, and else mostly moves by its smallest step.

    Between two steps it flickers, and at one it may stand far longer than a short record shows.
    """
    steps = np.abs(np.diff(column[~np.isnan(column)]))
    moves = steps[steps > 0]
    return bool(0 < len(moves) < len(steps) / 2 and np.median(moves) < 1.5 * moves.min())


def _patience(record: Record, is_read: Bools) -> float:
    """Seconds for which a sensor's value stands in for missing ones."""
    waits = np.diff(record.times[is_read])[np.diff(record.runs[is_read]) == 0]
    long = np.quantile(waits, 0.9, method="lower") if len(waits) else 0
    return _PATIENT_STEPS * max(float(long), record.step or 1)
