"""`plant evaluate` on a table with a clock: the whole loop beside fixed rounds, scored by event."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from faultscout.console import duration, remark
from faultscout.plant.readings import TestRows, knows_only_health
from faultscout_base.arrays import Ints
from faultscout_base.checks import number_labels
from faultscout_base.progress import Progress
from gcdt_core import PlantModel
from gcdt_core.inspection.timeline import Timeline
from gcdt_core.replay.loop import replay_watch
from gcdt_core.replay.rounds import replay_rounds, rounds_like
from gcdt_core.replay.runs import Course, Run, runs_of
from gcdt_core.replay.scores import score

Figures = dict[str, Any]

_NOTABLY_EMPTY = 0.2


class Replayed(NamedTuple):
    """The watch's course in each run, and the `events` of `plant evaluate --json`."""

    runs: list[Run]
    courses: list[Course]
    labels: list[Any]
    truth: Ints
    """Each of the table's rows' true class, as an index into `labels`."""
    figures: Figures


def replay(
    model: PlantModel, rows: TestRows, confidence: float, progress: Progress
) -> Replayed | None:
    """None if the table has no clock, or the model cannot watch it."""
    timeline, healthy = Timeline.of(len(rows.values), *rows.clock), model.healthy_code
    if not timeline.has_clock:
        return None
    if model.watch_ is None or healthy is None:
        remark(f"There are no scores by event, as this model cannot watch: {model.why_no_watch}.")
        return None
    runs, matrix = runs_of(timeline), model.sentinels_.blank(rows.values)
    labels, truth = number_labels(model.classes_, rows.conditions)
    courses: list[Course] = []
    for run in runs:
        progress("replaying the watch", len(courses), len(runs))
        courses.append(replay_watch(model, matrix, run, confidence))
    is_empty = np.isnan(matrix[:, ~model.monitored_])
    if any(course.readings for course in courses) and is_empty.mean() > _NOTABLY_EMPTY:
        remark(
            f"{is_empty.mean():.0%} of the measurable cells are empty. The replayed robot cannot "
            "read those, so a real one would name faults better than these scores say."
        )
    figures: Figures = {
        "seconds": sum(run.seconds for run in runs),
        "healthy_seconds": sum(
            np.diff(run.times) @ (truth[run.rows[:-1]] == healthy) for run in runs
        ),
        "knows_faults": not knows_only_health(model),
        "watch": score(runs, courses, truth, healthy)._asdict(),
        "rounds": None,
    }
    if rounds := rounds_like(model, runs, courses):
        fixed = replay_rounds(model, matrix, rows.history, runs, rounds, confidence)
        figures["rounds"] = score(runs, fixed, truth, healthy)._asdict() | {
            "variables": [model.variable_names[column] for column in rounds.variables],
            "interval": rounds.interval,
        }
    return Replayed(runs, courses, labels, truth, figures)


_LINES: dict[str, tuple[str, Callable[[float], str] | None]] = {
    "caught": ("faults caught", None),
    "named": ("faults named rightly", None),
    "seconds_to_trip": ("median time to the trip", duration),
    "seconds_to_diagnosis": ("median time to the right diagnosis", duration),
    "false_trips": ("false trips", "{:,}".format),
    "false_trips_a_day": ("false trips a day", "{:,.2f}".format),
    "robot_seconds_a_day": ("robot time a day", duration),
    "faulty_rows_in_alarm": ("faulty rows in alarm", "{:.1%}".format),
    "healthy_rows_in_alarm": ("healthy rows in alarm", "{:.1%}".format),
}
"""Each score's wording and format. One with no format is a count of the faults."""
_OF_HEALTH = ("false_trips", "false_trips_a_day", "robot_seconds_a_day", "healthy_rows_in_alarm")


def describe_replay(figures: Figures) -> str:
    span = f"{duration(figures['seconds'])} ({duration(figures['healthy_seconds'])} healthy)"
    robot = ", with a robot that reads only what it is asked for"
    return f"The watch over {span}{robot if figures['watch']['robot_seconds_a_day'] else ''}:"


def event_table(figures: Figures) -> tuple[list[str], list[list[str]]]:
    ways = {"the watch": figures["watch"], "fixed rounds": figures["rounds"]}
    columns = {name: scores for name, scores in ways.items() if scores}
    hidden = [] if figures["knows_faults"] else ["named", "seconds_to_diagnosis"]
    if not figures["watch"]["faults"]:
        hidden = [key for key in _LINES if key not in _OF_HEALTH]
    hidden += [] if figures["watch"]["robot_seconds_a_day"] else ["robot_seconds_a_day"]
    return ["", *columns], [
        [wording, *(_cell(scores, key, form) for scores in columns.values())]
        for key, (wording, form) in _LINES.items()
        if key not in hidden
    ]


def describe_table(figures: Figures) -> list[str]:
    """How to read `event_table`."""
    times = "Each time counts from the start of a fault, among the faults that got so far."
    if not (rounds := figures["rounds"]):
        return [times] if figures["watch"]["faults"] else ["There is no fault in these rows."]
    count = len(rounds["variables"])
    return [
        times,
        f"The rounds take the same robot time: every {duration(rounds['interval'])}, the {count} "
        f"variable{'s' * (count != 1)} that the watch asked for most. For them, a trip is a round "
        "that finds a fault.",
    ]


def _cell(scores: Figures, key: str, form: Callable[[float], str] | None) -> str:
    if form is None:
        return f"{scores[key]:,} of {scores['faults']:,}"
    return "–" if math.isnan(scores[key]) else form(scores[key])
