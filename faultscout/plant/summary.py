"""The figures of `plant evaluate`, and their tables and sentences for a terminal or a report."""

import math
from typing import Any, NamedTuple

import numpy as np

from faultscout.console import say, say_table
from faultscout.plant import replaying
from faultscout.plant.readings import TestRows, knows_only_health
from faultscout_base.arrays import Ints
from faultscout_base.monitoring.events import UNKNOWN_CONDITION
from faultscout_base.progress import Progress
from gcdt_core import AutoModel, PlantModel
from gcdt_core.evaluation import outcomes
from gcdt_core.evaluation.inspections import (
    Endings,
    Evaluation,
    evaluate,
    inspect_to_the_end,
    recall_by_class,
    reliability,
)
from gcdt_core.evaluation.intervals import Estimate

Figures = dict[str, Any]
TextTable = tuple[list[str], list[list[str]]]

_OUTCOMES = {
    "faults_found": ("faults found", "{:.1%}"),
    "healthy_called_faulty": ("healthy rows called faulty", "{:.1%}"),
    "faults_named": ("faults named rightly", "{:.1%}"),
    "accuracy": ("rows diagnosed rightly", "{:.1%}"),
    "measurements": ("measurements", "{:.1f}"),
    "seconds": ("robot time", "{:,.1f} s"),
}
"""The wording and the format of each figure at the stop, in the order that a manager asks."""
_NOTABLE_OVERLAP = 0.05  # a few night-time rows may be the same on different days
_ENOUGH_HEALTHY_ROWS = 200
_VARIABLES_SHOWN = 10
_WIDEST_CONFUSION = 24  # classes


class Assessment(NamedTuple):
    """All that `plant evaluate` finds."""

    evaluation: Evaluation
    """Each row's answers."""
    figures: Figures
    """As `--json` prints them."""
    replayed: replaying.Replayed | None


def assess(model: PlantModel, rows: TestRows, confidence: float, progress: Progress) -> Assessment:
    """Inspect each row and, if there is a clock, replay the whole loop."""
    evaluation = evaluate(model, rows.values, rows.labels, progress=progress, history=rows.history)
    endings = inspect_to_the_end(model, rows.values, evaluation, confidence, progress, rows.history)
    figures = _summarise(model, evaluation, endings, rows.episodes, confidence)
    replayed = replaying.replay(model, rows, confidence, progress)
    figures["trained_on"] = model.share_trained_on(rows.values)
    figures["events"] = replayed.figures if replayed else None
    return Assessment(evaluation, figures, replayed)


def _summarise(
    model: PlantModel, evaluation: Evaluation, endings: Endings, episodes: Ints, confidence: float
) -> Figures:
    labels, truth, healthy = evaluation.labels, evaluation.truth, model.healthy_code
    baseline = int(np.bincount(truth).argmax()) if healthy is None else healthy
    by_class = outcomes.recall_at_stop(endings, episodes)
    bands = reliability(evaluation, priors=model.class_priors_)
    asked = evaluation.requests(model.n_features_in_).sum(axis=0)
    return {
        "rows": len(truth),
        "episodes": len(np.unique(episodes)),
        "healthy": None if healthy is None else labels[healthy],
        "knows_faults": not knows_only_health(model),
        "outcome": _outcome(endings, episodes, healthy),
        "baseline": {
            "label": labels[baseline],
            **_outcome(outcomes.always_saying(baseline, truth), episodes, healthy),
        },
        "outcome_by_class": {str(labels[i]): each._asdict() for i, each in by_class.items()},
        "stop": endings.summary(confidence)._asdict(),
        "recall_at_stop": {str(labels[i]): each.value for i, each in by_class.items()},
        "accuracy": evaluation.accuracy,
        "impurity": evaluation.impurity.mean(axis=0),
        "seconds": evaluation.seconds.mean(axis=0),
        "unknown": evaluation.unknown.mean(axis=0),
        "classes": labels,
        "recall": recall_by_class(evaluation),
        "confusion": evaluation.confusion(),
        "mean_measurements": evaluation.measurements.mean(),
        "measurements_used": {
            model.variable_names[column]: asked[column]
            for column in np.argsort(-asked, kind="stable").tolist()
            if asked[column]
        },
        "reliability": dict(zip(("confidence", "accuracy", "answers"), bands, strict=True)),
    }


def _outcome(endings: Endings, episodes: Ints, healthy: int | None) -> Figures:
    estimates = outcomes.outcome(endings, episodes, healthy)._asdict()
    return {name: each._asdict() for name, each in estimates.items()}


def print_summary(figures: Figures) -> None:
    if by_event := figures["events"]:
        say(replaying.describe_replay(by_event) + "\n")
        say_table(*replaying.event_table(by_event))
        say("\n".join(["", *replaying.describe_table(by_event), ""]))
    say(describe_test(figures) + "\n")
    say_table(*outcome_table(figures))
    say("\n".join(["", *describe_outcome(figures), ""]))
    say_table(*class_table(figures))
    if figures["measurements_used"]:
        say("\nMeasuring on, whatever the confidence:\n")
        say_table(*step_table(figures))
    if len(figures["classes"]) <= _WIDEST_CONFUSION:
        say()
        say_table(*_confusion_table(figures))
    if used := list(figures["measurements_used"].items()):
        say()
        shares = [(name, f"{share:.1%}") for name, share in used[:_VARIABLES_SHOWN]]
        say_table(("most measured", "share of rows"), shares)


def trained_on_warnings(figures: Figures) -> list[str]:
    if figures["trained_on"] < _NOTABLE_OVERLAP:
        return []
    return [
        f"The model was trained on {figures['trained_on']:.0%} of these rows, or on exact copies, "
        "so the figures flatter it. Evaluate it on episodes that it has not seen."
    ]


def describe_test(figures: Figures) -> str:
    episodes = f"{figures['episodes']:,} episode{'' if figures['episodes'] == 1 else 's'}"
    return (
        f"Inspections of {figures['rows']:,} rows in {episodes}, each stopping at "
        f"{100 * figures['stop']['confidence']:.4g}% confidence:"
    )


def outcome_table(figures: Figures) -> TextTable:
    baseline = figures["baseline"]
    header = ["", "this model", "95% interval", "episodes", f"always {str(baseline['label'])!r}"]
    hidden = [] if figures["knows_faults"] else ["faults_named"]
    hidden += [] if figures["measurements_used"] else ["measurements", "seconds"]
    return header, [
        [wording, *_cells(estimate, form), form.format(baseline[name]["value"])]
        for name, (wording, form) in _OUTCOMES.items()
        if name not in hidden and (estimate := figures["outcome"][name])["rows"]
    ]


def class_table(figures: Figures) -> TextTable:
    """Each class at the stop, beside what measuring on would find."""
    on = f"after {len(figures['accuracy']) - 1} measurements"
    shown = None if figures["measurements_used"] else -1
    return ["true class", "named rightly", "95% interval", "episodes", on][:shown], [
        [label, *_cells(estimate, "{:.1%}"), f"{figures['recall'][label]:.1%}"][:shown]
        for label, estimate in figures["outcome_by_class"].items()
    ]


def _cells(estimate: Figures, form: str) -> tuple[str, str, str]:
    """An `Estimate`'s value, its interval and its number of episodes, as text."""
    value, low, high, _, episodes = Estimate(**estimate)
    return form.format(value), f"{form.format(low)} to {form.format(high)}", f"{episodes:,}"


def describe_outcome(figures: Figures) -> list[str]:
    """How to read `outcome_table`, and whether the stated confidence holds."""
    stop, healthy = figures["stop"], figures["healthy"]
    lines = [
        f"A row counts as faulty, or as called faulty, when it is anything but {str(healthy)!r}."
        if healthy is not None
        else "No class is known to be healthy, so faults found cannot be counted. "
        "If one is, name it with `plant fit --healthy`."
    ]
    if stop["unknown"]:
        lines.append(
            f"{stop['unknown']:.1%} of rows end as an {UNKNOWN_CONDITION}: an alarm, but never "
            "a right diagnosis."
        )
    if math.isnan(stop["accuracy_when_reached"]):
        return [*lines, "No inspection gets that confident."]
    return [
        *lines,
        f"{stop['reached']:.1%} of inspections get that confident, "
        f"and {stop['accuracy_when_reached']:.1%} of those are right.",
    ]


def step_table(figures: Figures) -> TextTable:
    steps = zip(figures["accuracy"], figures["impurity"], figures["seconds"], strict=True)
    return ["measurements", "accuracy", "impurity", "robot time"], [
        [str(step), f"{accuracy:.1%}", f"{impurity:.3f}", f"{seconds:,.1f} s"]
        for step, (accuracy, impurity, seconds) in enumerate(steps)
    ]


def describe(model: PlantModel) -> str:
    monitored = int(model.monitored_.sum())
    kind = f"{type(model).__name__} for {len(model.classes_)} classes"
    text = (
        f"{'A model of health' if knows_only_health(model) else kind}, from {monitored} monitored "
        f"and {model.n_features_in_ - monitored} measurable variables."
    )
    return f"{text}\n{model.choice}" if isinstance(model, AutoModel) else text


def describe_watch(model: PlantModel) -> str:
    """What the watch's false alarms rest on, or why there is no watch."""
    if model.watch_ is None:
        return f"It cannot be used with `plant watch`: {model.why_no_watch}."
    watch, budget = model.watch_, model.false_trips_per_day
    lines = [watch.describe()]
    if watch.baseline.model.support.n_rows < _ENOUGH_HEALTHY_ROWS:
        lines.append("Expect false alarms from so few rows: record several hundred, and fit again.")
    elif watch.step and watch.false_trips > budget * watch.healthy_days:
        lines.append(
            f"That is over the budget of {budget:g} a day. Look for faults among the healthy rows: "
            "`plant watch` on the training table shows when."
        )
    elif watch.step and budget * watch.healthy_days < 1:
        lines.append(
            f"To confirm the budget of {budget:g} a day, record at least {1 / budget:.3g} healthy "
            f"day{'s' * (budget != 1)}, over all the loads and modes that the plant runs in, and "
            "fit again."
        )
    if not watch.is_exported:
        lines.append(
            "The exported C can inspect but not watch: within this flash, the watch would cost too "
            "much accuracy. Fit with a larger --max-flash, or export with --watch to exceed it."
        )
    return "\n".join(lines)


def _confusion_table(figures: Figures) -> TextTable:
    """Counts after the last step. The columns are numbered, to keep them narrow."""
    numbers = [f"#{index + 1}" for index in range(len(figures["classes"]))]
    return ["true class", "taken for #1", *numbers[1:]], [
        [f"{number} {label}", *map(str, counts)]
        for number, label, counts in zip(
            numbers, figures["classes"], figures["confusion"], strict=True
        )
        if any(counts)
    ]
