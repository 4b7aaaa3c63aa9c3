"""A detector and its scores, in words and as JSON."""

from dataclasses import asdict
from typing import Any

from faultscout.tables.parsing.names import quote_all
from faultscout_base.monitoring.events import UNKNOWN_CONDITION
from ugv_sim import Detector, Scores

_MINUTES_FOR_A_RATE = 10
_LINGERING_SHARE = 0.05


def describe(detector: Detector) -> str:
    layout = detector.layout_
    what = (
        "A detector of health alone"
        if detector.validation_.from_health_alone
        else f"A detector of {len(detector.classes_)} classes"
    )
    return (
        f"{what}, from {layout.window_seconds:.3g} s windows of "
        f"{len(detector.channels_)} channels at {1 / layout.tick:.4g} Hz, "
        f"with {detector.n_parameters:,} parameters."
    )


def validation_lines(detector: Detector) -> list[str]:
    """What cross-validation found, and what to do if the alarms will be of little use."""
    found, lines = detector.validation_, []
    if len(detector.classes_) == 1 and not found.from_health_alone:
        return ["With one class it can never tell anything. Record faults too."]
    counts = zip(detector.channels_, found.false_readings, strict=False)
    if spoilt := [f"{count:,} of {name!r}" for name, count in counts if count]:
        lines.append(f"Took sentinels and lone spikes as missing: {', '.join(spoilt)}.")
    if found.unused_share > 0.25:
        lines.append(
            f"{found.unused_share:.0%} of the rows were of no use: they repeat a time, or lie too "
            "near a gap or a run's start. Check the clock, or try a shorter --window-seconds."
        )
    if found.mirror_images:
        lines.append("The robot is symmetric, so the logs were also learnt in mirror image.")
    if found.from_health_alone:
        return lines + _health_lines(detector)
    if not (found.by_whole_runs or detector.alarm_.vote):
        return [*lines, "One run cannot show how it does on others. Record three of each class."]
    if found.accuracy is not None:
        lines.append(
            f"On held-out runs, {found.accuracy:.1%} of windows are right "
            f"({found.balanced_accuracy:.1%} balanced)."
        )
    if detector.alarm_.healthy < 0:
        lines.append("No class is healthy, so there are no alarms. --healthy LABEL names one.")
    elif found.missed_share is not None:
        delay = f", after a median of {found.median_delay_s:.2f} s" if found.median_delay_s else ""
        lines.append(f"It catches {1 - found.missed_share:.0%} of their faults{delay}.")
        lines.append(_false_alarm_claim(found.healthy_minutes, detector.false_alarms_per_hour))
        if found.missed_share > 0.2:
            lines.append("To catch more, record more runs or raise --false-alarms-per-hour.")
    elif not detector.alarm_.vote:
        lines.append("Too few runs to check the alarms. Record three or more of each class.")
    if detector.alarm_.healthy >= 0 and not detector.alarm_.vote and not detector.novelty_:
        lines.append("Too little of the log is healthy to tell other faults from health.")
    return lines


def _health_lines(detector: Detector) -> list[str]:
    """What a detector that has seen no fault can say, and how far to trust it."""
    found, commands = detector.validation_, detector.classes_[1:].tolist()
    lines = [f"Whatever is unlike these logs raises the alarm {UNKNOWN_CONDITION!r}."]
    if commands:
        lines.append(f"A failed actuator is named by its command: {quote_all(commands)}.")
    else:
        lines.append("To have a failed actuator named, give --commands.")
    lines.append(_false_alarm_claim(found.healthy_minutes, detector.false_alarms_per_hour))
    if found.lacks:
        lines.append(
            "The logs are too uniform to trust, so expect false alarms in other conditions. "
            f"Record next: {'; '.join(found.lacks)}."
        )
    return lines


def _false_alarm_claim(minutes: float, rate: float) -> str:
    """By the rule of three, no alarm in T hours puts the rate under 3 / T, with 95% confidence."""
    shown = 3 * 60 / minutes
    if shown <= rate:
        return f"False alarms are tuned to {rate:g} an hour, on {minutes:,.0f} healthy minutes."
    return (
        f"{minutes:.3g} healthy minutes are too few to confirm the rate of false alarms: even "
        f"{float(f'{shown:.2g}'):g} an hour could go unseen. To confirm {rate:g} an hour, record "
        f"{3 / rate:.3g} healthy hours."
    )


def evaluation_notes(detector: Detector, scores: Scores) -> list[str]:
    """What a reader must know before trusting the figures."""
    notes = [scores.misfit] if scores.misfit else []
    if scores.trained_on_share > 0.01:
        notes.append(
            f"The detector was trained on {scores.trained_on_share:.0%} of these rows, so the "
            "figures flatter it. Evaluate on other runs."
        )
    if unseen := [c for c in scores.classes[len(detector.classes_) :] if c != UNKNOWN_CONDITION]:
        as_windows = (
            "" if detector.validation_.from_health_alone else "Their windows count as wrong. "
        )
        notes.append(
            f"The detector has never seen {quote_all(unseen)}. {as_windows}"
            "Any alarm counts as finding such a fault."
        )
    if not scores.false_alarms and (scores.healthy_in_alarm_share or 0) > _LINGERING_SHARE:
        notes.append(
            "The healthy rows in alarm all follow a fault: an alarm stands until the robot is "
            "seen to drive as usual again."
        )
    failures = [item for item in scores.sensor_failures.items() if item[1] >= 0.001]
    return notes + [f"No data in {share:.1%} of the rows: {why}." for why, share in failures[:5]]


def as_json(scores: Scores) -> dict[str, Any]:
    figures = asdict(scores)
    del figures["delays_s"]
    derived = ("median_delay_s", "p95_delay_s", "false_alarms_per_hour")
    return figures | {name: getattr(scores, name) for name in derived}


def figure_rows(scores: Scores) -> list[tuple[str, str]]:
    """The figures that exist, named and formatted: those of alarms, and then those of windows."""
    minutes = None if scores.healthy_hours is None else 60 * scores.healthy_hours
    is_long = (minutes or 0) >= _MINUTES_FOR_A_RATE
    rows = [
        ("faults", scores.n_faults, "{:,}"),
        ("missed faults", scores.missed_faults, "{:,}"),
        ("alarms that name the wrong fault", scores.wrong_alarms, "{:,}"),
        ("median delay", scores.median_delay_s, "{:.2f} s"),
        ("95th percentile delay", scores.p95_delay_s, "{:.2f} s"),
        ("faulty rows in alarm", scores.faulty_in_alarm_share, "{:.1%}"),
        ("faulty driving called healthy", scores.faulty_called_healthy_share, "{:.1%}"),
        ("healthy rows in alarm", scores.healthy_in_alarm_share, "{:.1%}"),
        ("false alarms", scores.false_alarms, "{:,}"),
        ("healthy time", minutes, "{:,.1f} min"),
        ("false alarms an hour", scores.false_alarms_per_hour if is_long else None, "{:.2f}"),
        ("windows", scores.n_windows, "{:,}"),
        ("accuracy", scores.accuracy, "{:.1%}"),
        ("balanced accuracy", scores.balanced_accuracy, "{:.1%}"),
        ("accuracy while driving", scores.accuracy_driving, "{:.1%}"),
        ("share of windows driving", scores.driving_share, "{:.1%}"),
        ("share of rows with no data", scores.no_data_share, "{:.1%}"),
        ("dropped samples", scores.dropped_samples, "{:,}"),
        ("parameters", scores.n_parameters, "{:,}"),
    ]
    return [(name, form.format(value)) for name, value, form in rows if value is not None]
