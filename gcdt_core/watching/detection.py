"""Fault detection: a plant's rows, through the sensor checks, the baseline and the alarm filter.

`exporting/runtime/fault_detection.c` mirrors this file.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Bools, Float32s, Floats, Int8s, Ints
from faultscout_base.jit.kernels import kernel
from faultscout_base.monitoring import alarms, outcomes, sensor_checks
from faultscout_base.monitoring.baseline import TableFindings, Tracker
from faultscout_base.monitoring.sensor_checks import SensorLimits, SensorMemory
from faultscout_base.monitoring.sensor_reports import Finding, take_findings
from gcdt_core.watching.watch import WARM_UP_ROWS, Watch, filtered_alarms

# The data quality of the sensors after a row, from best to worst.
GOOD = 0
UNCERTAIN = 1
"""A sensor is doubted, or there is some evidence for an alarm."""
UNCLEAR = 2
"""A sensor rests at zero or its limit unusually long; or there is much evidence for an alarm, or
some while a sensor is doubted."""
COLD = 3
"""The stream has only just begun, or come back from a gap or a failure."""
PARTLY_BAD = 4
BAD = 5
"""Every sensor has failed."""


class Detections(NamedTuple):
    """What `FaultDetection` makes of a block of rows."""

    times: Floats
    """(rows,) as given; or, for a watch with no clock, how many rows have gone by."""
    n_late: int
    is_new: Bools
    """(rows,) whether any sensor had a new value that was believed."""
    qualities: Int8s
    """(rows,) from GOOD to BAD."""
    held: Floats
    """(rows, variables) each sensor's latest value. NaN if it is not believed, or is no sensor."""
    is_alarm: Bools
    is_baseline_alarm: Bools
    """(rows,) whether the baseline alone is in alarm, as it would be with no labelled faults."""
    failures: dict[int, tuple[Finding, ...]]
    """The sensors to report, from each row at which that changes."""
    baseline: TableFindings
    """The baseline's view of the rows that are new."""
    fault_scores: Float32s
    """(new rows, classes)"""


class _StreamClock(NamedTuple):
    latest: Floats
    """(1,) the time of the latest row, or NaN."""
    steady: Ints
    """(1,) new rows since the last gap or failure, up to the watch's `recovery_rows`."""


class _Block(NamedTuple):
    """The rows that the kernel takes, and what it makes of them."""

    times: Floats
    graces: Floats
    """(rows,) the seconds that must have passed for the row to move the clock."""
    fresh: Floats
    """(rows, sensors) those that are not believed become NaN."""
    believed: Floats
    qualities: Int8s
    samples: Int8s
    """(rows,) outcomes for the alarm filter."""


class FaultDetection:
    """Follows the installed sensors of one run, in constant memory.

    `score_faults` takes (rows, variables) of held values, and gives each class's
    lead over health as a share of its limit.
    """

    def __init__(self, watch: Watch, score_faults: Callable[[Floats], Float32s]) -> None:
        self._watch, self._score_faults = watch, score_faults
        self._clock = _StreamClock(np.full(1, np.nan), np.zeros(1, np.int64))
        self._sensors = sensor_checks.empty_sensor_memory(watch.checks)
        self._tracker = Tracker(watch.baseline.model)
        self._filter = alarms.empty_filter_memory(watch.alarm, 2)
        self._baseline_filter = alarms.empty_filter_memory(watch.alarm, 2)

    @property
    def memory(self) -> list[np.ndarray]:
        """Every array that is kept between rows. Writing into them restores a saved one."""
        filters = *self._filter, *self._baseline_filter
        return [*self._clock, *self._sensors, *self._tracker.memory, *filters]

    def failures(self) -> tuple[Finding, ...]:
        """The sensors to report now."""
        return take_findings(self._watch.checks, self._sensors)

    def take(self, times: Floats, rows: Floats, has_arrived: Bools) -> Detections:
        """Take (rows, variables), with NaN where there is no value, and where readings arrived.

        A row with readings and no sensor's value is no sign that the sensors have fallen silent,
        unless they have been for as long as a reading lasts.
        """
        watch, sensors = self._watch, self._watch.sensors
        fresh, believed = rows.take(sensors, axis=1), np.empty((len(rows), len(sensors)))
        qualities, samples = np.empty((2, len(rows)), np.int8)
        is_empty = np.isnan(fresh).all(axis=1)
        is_aside = has_arrived.any(axis=1) & is_empty
        if not watch.step:
            times = np.nan_to_num(self._clock.latest) + np.cumsum(~is_aside)
        graces = np.where(is_aside, float(watch.lifetime), 0.0)
        whole = _Block(times, graces, fresh, believed, qualities, samples)
        failures, done = {}, 0
        while done < len(rows):
            block = _Block._make(part[done:] for part in whole)
            done += _screen_rows(
                watch.checks, watch.jumps, self._sensors, self._clock, block, watch.recovery_rows
            )
            if self._sensors.has_news[0]:
                failures[done - 1] = self.failures()
        is_new, held = samples >= outcomes.BLIND, np.full(rows.shape, np.nan)
        held[:, sensors] = believed
        new_rows = rows[is_new]
        new_rows[:, sensors] = fresh[is_new]
        findings = self._tracker.take(watch.baseline.inputs(new_rows), times=times[is_new])
        fault_scores = self._score_faults(held[is_new])
        scores = np.fmax(findings.scores, fault_scores.max(axis=1, initial=0))
        is_alarm, doubts = filtered_alarms(watch.alarm, self._filter, scores, samples)
        is_baseline_alarm, _ = filtered_alarms(
            watch.alarm, self._baseline_filter, findings.scores, samples
        )
        is_alarm |= is_baseline_alarm
        qualities = np.maximum(qualities, np.minimum(qualities + doubts, UNCLEAR))
        n_late = int(np.count_nonzero((samples == outcomes.DROPPED) & ~is_empty))
        return Detections(
            times,
            n_late,
            is_new,
            qualities,
            held,
            is_alarm,
            is_baseline_alarm,
            failures,
            findings,
            fault_scores,
        )


@kernel(allocates=False)
def _screen_rows(
    limits: SensorLimits,
    jumps: Float32s,
    memory: SensorMemory,
    clock: _StreamClock,
    block: _Block,
    recovery: int,
) -> int:
    """Check rows until there is news of a sensor, and return how many were checked.

    After a gap or a failure, no row can clear an alarm until `recovery` rows have gone by.
    """
    times, graces, fresh, believed, qualities, samples = block
    for row in range(len(times)):
        elapsed = _advance(limits, memory, clock, times[row], graces[row], fresh[row])
        for sensor in range(len(jumps)):
            believed[row, sensor] = memory.held[sensor]
        _, had_gap, _ = sensor_checks.check_sample(limits, memory, elapsed, fresh[row])
        _accept_noise_about_zero(limits, jumps, memory, believed[row])
        quality, is_new = _blank_bad_values(jumps, memory, fresh[row], believed[row])
        is_new = is_new and bool(elapsed > 0)
        steady = 0 if had_gap or quality >= PARTLY_BAD else clock.steady[0]
        clock.steady[0] = min(steady + is_new, recovery)
        qualities[row] = max(quality, COLD if clock.steady[0] < WARM_UP_ROWS else GOOD)
        is_complete = quality == GOOD and clock.steady[0] >= recovery
        outcome = outcomes.COMPLETE if is_complete else outcomes.PARTIAL
        samples[row] = outcome if is_new else outcomes.PENDING if elapsed else outcomes.DROPPED
        if memory.has_news[0]:
            return row + 1
    return len(times)


@kernel(inline=True, allocates=False)
def _advance(
    limits: SensorLimits,
    memory: SensorMemory,
    clock: _StreamClock,
    time: float,
    grace: float,
    values: Floats,
) -> np.float32:
    """Move the clock on, and return by how much. A row that is a little late brings nothing new.

    A step back beyond every sensor's patience is a clock that has been reset, and counts as a gap.
    """
    elapsed, is_reset = time - clock.latest[0], False
    for sensor in range(len(values)):
        is_reset |= not np.isnan(values[sensor])
    for sensor in range(len(values)):
        is_reset &= not elapsed >= -limits.patience[sensor]
    if is_reset:
        sensor_checks.forget_readings(memory)
        elapsed = 1.0
    elif not elapsed > grace:
        return np.float32(0)
    clock.latest[0] = time
    return np.float32(elapsed)


@kernel(inline=True, allocates=False)
def _accept_noise_about_zero(
    limits: SensorLimits, jumps: Float32s, memory: SensorMemory, before: Floats
) -> None:
    """Clear the wrong-scale strikes of a sensor that has fallen to noise about zero.

    A change of unit keeps the noise in proportion to the reading. A real loss of flow does not.
    """
    for sensor in range(len(jumps)):
        value, last = np.float32(memory.held[sensor]), np.float32(before[sensor])
        is_small = max(abs(value), abs(last)) < limits.floor[sensor]
        is_jumpy = abs(value - last) > jumps[sensor] * abs(value)
        if is_small and is_jumpy and memory.statuses[sensor] != sensor_checks.WRONG_SCALE:
            memory.strikes[sensor] = 0


@kernel(inline=True, allocates=False)
def _blank_bad_values(
    jumps: Float32s, memory: SensorMemory, fresh: Floats, believed: Floats
) -> tuple[int, bool]:
    """Blank what is not to be believed. Returns the quality, and whether any value is left.

    A sensor that jumps by more than its size passes near zero, and so earns a strike now and then
    in health. It is doubted only after three, which are too few rows to raise an alarm.
    """
    quality, n_failed, is_new = GOOD, 0, False
    for sensor in range(len(fresh)):
        status = memory.statuses[sensor]
        has_failed = status >= sensor_checks.SILENT
        is_doubted = status == sensor_checks.SUSPECT or memory.strikes[sensor] > 0
        if jumps[sensor] > 1 and memory.ages[sensor] == 0 and not memory.repeats[sensor]:
            is_doubted = memory.strikes[sensor] > 3 * sensor_checks.STRIKE
        believed[sensor] = np.nan if has_failed or is_doubted else memory.held[sensor]
        fresh[sensor] = believed[sensor] if memory.ages[sensor] == 0 else np.nan
        is_new |= not np.isnan(fresh[sensor])
        n_failed += has_failed
        is_resting = status == sensor_checks.RESTING
        quality = max(
            quality, PARTLY_BAD if has_failed else UNCLEAR if is_resting else int(is_doubted)
        )
    return BAD if n_failed == len(fresh) else quality, is_new
