"""The fitted watch: what a plant model knows of health on its installed sensors."""

from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Array, Bools, Float32s, Floats, Int8s, Ints
from faultscout_base.checks import require
from faultscout_base.jit.kernels import kernel
from faultscout_base.monitoring import outcomes
from faultscout_base.monitoring.alarms import AlarmFilter, FilterMemory, next_verdict
from faultscout_base.monitoring.baseline.tracking import MEMORY_ROWS
from faultscout_base.monitoring.sensor_checks import SensorLimits
from gcdt_core.watching.plant_baseline import PlantBaseline

QUIET, ALARM = 0, 1
"""The two classes of the alarm filter."""
FEWEST_ALARM_ROWS = 4
"""The threshold of the quickest filter, for a watch with a clock."""
WARM_UP_ROWS = 3
"""The baseline's dynamics need as many."""
SECONDS_A_DAY = 86_400
LEAST_PROBABILITY = 1e-4
_SHORTEST_LIFETIME = 3_600.0
STEEPNESS, _CLEARING_ROWS = np.float32(4), np.float32(16)


class Watch(NamedTuple):
    """Each row gets a score, of which more than 1 is evidence for an alarm.

    The score is the greater of the baseline's, which needs no faults to learn from, and that of
    the likeliest known fault, which is its *lead* (its log odds over health) over its limit.
    """

    sensors: Ints
    """The monitored variables that had values in training."""
    checks: SensorLimits
    """Of `sensors`."""
    jumps: Float32s
    """(sensors,) the largest usual step between two readings, as a share of the reading."""
    baseline: PlantBaseline
    lead_limits: Float32s
    """(classes,) the log odds over health that healthy rows stay under. Empty with no faults."""
    alarm: AlarmFilter
    lowest: Floats
    """(variables,) a reading below this, or above `highest`, is unlike any healthy one."""
    highest: Floats
    step: float
    """The usual seconds from row to row, or 0 if training had no clock."""
    healthy_days: float
    """How long the healthy record is."""
    false_trips: int
    """The alarms that the watch raises on that record."""
    is_exported: bool = True
    """Whether the exported C has the watch. It does not if the model had no flash to spare."""

    @property
    def lifetime(self) -> float:
        """The seconds for which a reading describes the plant; with no clock, the rows."""
        return max(_SHORTEST_LIFETIME, MEMORY_ROWS * self.step) if self.step else MEMORY_ROWS

    @property
    def recovery_rows(self) -> int:
        """After a gap or a sensor's failure, the baseline needs as many to see a fault again."""
        return MEMORY_ROWS if self.step else WARM_UP_ROWS

    def describe(self) -> str:
        """What the estimate of false alarms rests on, in a few sentences."""
        text = str(self.baseline.model.support)
        if not self.step:
            return f"{text} With no clock, the watch judges row by row, and counts no trips a day."
        hours, count = 24 * self.healthy_days, self.false_trips
        span = f"{hours:.3g} hours" if hours >= 2 else f"{60 * hours:.3g} minutes"
        span = f"{self.healthy_days:.1f} days" if hours >= 48 else span
        return (
            f"{text} Replayed over those {span}, the watch raises "
            f"{count or 'no'} false alarm{'s' * (count > 1)}."
        )

    def check(self) -> None:
        """Refuse fields that do not agree. Loading a model file calls this."""
        size = self.lowest.size
        require(self.lowest.shape == self.highest.shape == (size,), "bad limits of the watch")
        require(self.sensors.shape == self.jumps.shape == self.checks.patience.shape, "bad sensors")
        for columns in (self.sensors, self.baseline.variables):
            require(len(columns) and np.isin(columns, np.arange(size)).all(), "bad sensors")
        require(self.lead_limits.ndim == 1 and np.all(self.lead_limits > 0), "bad lead limits")
        require(self.alarm.healthy == QUIET and not self.alarm.vote, "bad alarm filter")
        require(0 <= self.step < np.inf and 0 < self.healthy_days < np.inf, "a bad clock")


def leads(probabilities: Array, healthy: int) -> Float32s:
    """(rows, classes) the log odds of each class over health."""
    logs = np.log(np.maximum(probabilities, LEAST_PROBABILITY))
    return (logs - logs[:, healthy, None]).astype(np.float32)


def least_margin(alarm: AlarmFilter) -> np.float32:
    """Evidence of health counts for less, so that a fault that comes and goes is one alarm."""
    return -min(alarm.threshold / _CLEARING_ROWS, alarm.cap) if alarm.threshold > 1 else -alarm.cap


def filtered_alarms(
    alarm: AlarmFilter, memory: FilterMemory, scores: Float32s, samples: Int8s
) -> tuple[Bools, Int8s]:
    """Whether the filter is in alarm after each sample, and its doubt of health before it.

    That is 1 with any evidence for an alarm, and 2 with enough for the quickest filter. Only the
    new samples have `scores`, of which each adds at most 1 towards the threshold.
    """
    return _filter(alarm, least_margin(alarm), memory, scores, samples)


@kernel
def _filter(
    alarm: AlarmFilter, least: np.float32, memory: FilterMemory, scores: Float32s, samples: Int8s
) -> tuple[Bools, Int8s]:
    is_alarm, doubts = np.empty(len(samples), np.bool_), np.empty_like(samples)
    logits, n_new = np.zeros(2, np.float32), 0
    for row, sample in enumerate(samples):
        if sample >= outcomes.BLIND:
            margin, n_new = STEEPNESS * (scores[n_new] - np.float32(1)), n_new + 1
            logits[ALARM] = 0 if np.isnan(margin) else min(max(margin, least), alarm.cap)
        evidence = memory.evidence[ALARM]
        doubts[row] = int(evidence > 0) + int(evidence >= FEWEST_ALARM_ROWS)
        is_alarm[row] = next_verdict(alarm, memory, logits, int(sample)) == ALARM
    return is_alarm, doubts
