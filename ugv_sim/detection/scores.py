"""How well a detector did on a labelled log: window by window, and as alarms."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from faultscout_base.arrays import Array, Bools, Floats, Ints
from faultscout_base.checks import InputError, number_labels, require
from faultscout_base.healthy import healthy_class
from faultscout_base.monitoring.alarms import NO_CLASS, NO_DATA
from faultscout_base.monitoring.event_scores import AlarmTally, in_alarm
from faultscout_base.monitoring.events import UNKNOWN_CONDITION
from faultscout_base.monitoring.outcomes import DROPPED, PENDING
from faultscout_base.monitoring.sensor_checks import SILENT, WRONG_SCALE
from faultscout_base.monitoring.sensor_reports import Finding, reason
from ugv_sim.detection.pipeline import Pipeline, Replay
from ugv_sim.detection.runtime.layout import Layout
from ugv_sim.detection.runtime.sampling import PARKED
from ugv_sim.log import Log

_MOST_ON_ANOTHER_SCALE = 0.25


@dataclass(frozen=True)
class Scores:
    """What `Detector.evaluate` found. Figures that cannot be had are None.

    Attributes
    ----------
    n_windows, n_parameters : int
    accuracy, balanced_accuracy : float
        From 0 to 1, of every window before the alarm filter, against the label of its last row.
        For a detector that learnt from health alone, a window in doubt counts as faulty.
    accuracy_driving, driving_share : float or None
        Of windows in which some command exceeds 5% of its largest in training.
    classes : list
        The detector's, then any that only the log has.
    confusion : array of shape (classes, classes)
        Windows by true class (rows) and predicted class (columns).
    dropped_samples : int
        Those that were late or repeated a time.
    n_faults, missed_faults : int or None
        A fault is a stretch of one label. It is missed if the verdict never names it or, where
        the detector has no name for it, if no alarm is raised.
    delays_s : array or None
        Seconds from the start of each fault that was caught to the alarm that names it.
    wrong_alarms, false_alarms : int or None
        Alarms that name another fault than the true one, and alarms raised in health.
    healthy_hours : float or None
    faulty_in_alarm_share, healthy_in_alarm_share : float or None
        Of the faulty rows and of the healthy ones, those in which any alarm stands.
    faulty_called_healthy_share : float or None
        Of the faulty rows in which the robot is not parked, those whose verdict is health.
    no_data_share : float
        Of the rows, those whose verdict is `no_data`.
    sensor_failures : dict of str to float
        Each way in which a channel failed, in words, with its share of the rows.
    trained_on_share : float
        Of the rows, about how many the detector was trained on.
    misfit : str or None
        The change of unit, sign or order that would make a badly scoring log fit.
    """

    n_windows: int
    n_parameters: int
    accuracy: float
    balanced_accuracy: float
    accuracy_driving: float | None
    driving_share: float | None
    classes: list[Any]
    confusion: Ints
    dropped_samples: int
    n_faults: int | None
    delays_s: Floats | None
    missed_faults: int | None
    wrong_alarms: int | None
    false_alarms: int | None
    healthy_hours: float | None
    faulty_in_alarm_share: float | None
    healthy_in_alarm_share: float | None
    faulty_called_healthy_share: float | None
    no_data_share: float
    sensor_failures: dict[str, float]
    trained_on_share: float = 0.0
    misfit: str | None = None

    @property
    def false_alarms_per_hour(self) -> float | None:
        """`false_alarms` over `healthy_hours`."""
        return (self.false_alarms or 0) / self.healthy_hours if self.healthy_hours else None

    @property
    def median_delay_s(self) -> float | None:
        """The median of `delays_s`."""
        return self._delay(0.5)

    @property
    def p95_delay_s(self) -> float | None:
        """The 95th percentile of `delays_s`."""
        return self._delay(0.95)

    def _delay(self, quantile: float) -> float | None:
        if self.delays_s is None or not len(self.delays_s):
            return None
        return round(float(np.quantile(self.delays_s, quantile)), 6)


def number_classes(known: Array, healthy: int, labels: Array) -> tuple[list[Any], Ints]:
    """The detector's classes and then the log's others, and each row's index among them.

    A log may have another usual word for health than the detector has, such as "ok".
    """
    classes, codes = number_labels(known, labels)
    other = healthy_class(classes[len(known) :])
    if other is None or healthy == NO_CLASS or healthy in codes:
        return classes, codes
    del classes[other := len(known) + other]
    return classes, np.where(codes == other, healthy, codes - (codes > other))


def score(
    pipeline: Pipeline, n_parameters: int, from_health_alone: bool, log: Log, replayed: Replay
) -> Scores:
    layout, healthy = pipeline.layout, pipeline.alarm.healthy
    if log.labels is None:
        raise InputError("Scores need a log with labels.")
    failures = _sensor_failures(pipeline, replayed)
    require(len(replayed.rows), "".join(f"{why}. " for why in failures) + no_windows_advice(layout))
    classes, codes = number_classes(pipeline.classes, healthy, log.labels)
    true, predicted = codes[replayed.rows], replayed.logits.argmax(axis=1)
    is_right = true == predicted
    if from_health_alone:
        classes = list(dict.fromkeys([*classes, UNKNOWN_CONDITION]))
        predicted[(predicted == healthy) & replayed.is_strange] = classes.index(UNKNOWN_CONDITION)
        is_right = np.where(true < len(pipeline.classes), true == predicted, predicted != healthy)
    driving = replayed.outcomes[replayed.rows] > PARKED
    has_commands = len(layout.commands) > 0
    alarms = AlarmTally(healthy, layout.window_seconds, len(pipeline.classes))
    for rows in log.run_rows:
        taken = replayed.outcomes[rows] != DROPPED
        alarms.add_run(log.time[rows][taken], codes[rows][taken], replayed.verdicts[rows][taken])
    counts = np.bincount(true * len(classes) + predicted, minlength=len(classes) ** 2)
    stands, is_healthy = in_alarm(replayed.verdicts, healthy), replayed.verdicts == healthy
    latest = np.where(replayed.outcomes == PENDING, 0, np.arange(len(log)))
    is_parked = replayed.outcomes[np.maximum.accumulate(latest)] == PARKED
    figures = alarms.figures() | {
        "faulty_in_alarm_share": _share(stands[codes != healthy]),
        "healthy_in_alarm_share": _share(stands[codes == healthy]),
        "faulty_called_healthy_share": _share(is_healthy[~is_parked & (codes != healthy)]),
    }
    return Scores(
        n_windows=len(true),
        n_parameters=n_parameters,
        accuracy=float(is_right.mean()),
        balanced_accuracy=balanced_accuracy(true, np.where(is_right, true, -1)),
        accuracy_driving=_share(is_right[driving]) if has_commands else None,
        driving_share=float(driving.mean()) if has_commands else None,
        classes=classes,
        confusion=counts.reshape(len(classes), -1),
        dropped_samples=int(np.sum(replayed.outcomes == DROPPED)),
        no_data_share=float(np.mean(replayed.verdicts == NO_DATA)),
        sensor_failures=failures,
        **dict.fromkeys(figures) if healthy == NO_CLASS else figures,
    )


def _share(marks: Bools) -> float | None:
    return float(marks.mean()) if len(marks) else None


def _sensor_failures(pipeline: Pipeline, replayed: Replay) -> dict[str, float]:
    """Each way in which a channel failed, with its share of the rows. Refuses another scale."""
    kinds: dict[tuple[int, int], list[tuple[Finding, int]]] = defaultdict(list)
    for finding, n_rows in replayed.findings:
        if finding.status >= SILENT:
            kinds[finding.channel, finding.status].append((finding, n_rows))
    shares = {}
    for spells in kinds.values():
        factors = Counter[float]()
        for finding, n_rows in spells:
            factors[finding.factor] += n_rows
        typical = spells[0][0]._replace(factor=factors.most_common(1)[0][0])
        shares[typical] = factors.total() / len(replayed.verdicts)
    limits, names = pipeline.layout.checks, pipeline.channels
    scaled = [finding for finding in sorted(shares) if finding.status == WRONG_SCALE]
    require(
        all(shares[finding] <= _MOST_ON_ANOTHER_SCALE for finding in scaled),
        f"The log does not fit the model: {reason(scaled, limits, names)}. Convert it.",
    )
    worst_first = sorted(shares, key=shares.__getitem__, reverse=True)
    return {reason([finding], limits, names): shares[finding] for finding in worst_first}


def balanced_accuracy(true: Ints, predicted: Ints) -> float:
    """The mean recall of the classes that occur."""
    totals = np.bincount(true)
    return float(np.mean(np.bincount(true, true == predicted)[totals > 0] / totals[totals > 0]))


def no_windows_advice(layout: Layout) -> str:
    return (
        f"The log has no whole window: that takes {layout.window_seconds:.3g} s with values for "
        f"every channel, at about {1 / layout.tick:.4g} Hz or faster. Check the time column, its "
        "unit and its order."
    )
