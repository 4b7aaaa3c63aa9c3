"""`plant simulate`, `fit` and `evaluate`: from recorded rows to a model that can be trusted."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from faultscout.cli.options import (
    Chip,
    FiguresAsJson,
    Label,
    MaxFlash,
    Report,
    Seed,
    Time,
    Unlisted,
    flash_budget,
)
from faultscout.cli.plant.options import (
    DEFAULT_CONFIDENCE,
    Confidence,
    ModelFile,
    load_plant_model,
)
from faultscout.console import progress, remark, say, say_json


class ModelKind(StrEnum):
    AUTO = "auto"
    MDT = "mdt"
    LDT = "ldt"
    ADT = "adt"


Tables = Annotated[
    list[Path], Argument(metavar="TABLE...", help="CSV, Parquet or Excel; - for stdin.")
]
LabelRanges = Annotated[
    Path | None,
    Option(metavar="FILE", help="In place of --label: a table of start, end and label."),
]
Healthy = Annotated[
    str | None,
    Option(metavar="LABEL", help="The class that is no fault.", show_default="normal, ok, ..."),
]
Episode = Annotated[
    str | None,
    Option(metavar="COL", help="Rows that belong together.", show_default="found by name"),
]


def simulate(
    out: Annotated[Path, Option(metavar="DIR", help="The folder to write.")],
    seed: Seed = 0,
    every: Annotated[int, Option(min=1, metavar="S", help="Keep a row every S seconds.")] = 1,
    plant_units: Annotated[
        bool, Option("--plant-units", help="Write °C, kPa and m³/s, not scaled values.")
    ] = False,
) -> None:
    """Write simulated data of a cooling-water plant with leaks."""
    from faultscout.plant.simulation import write_case_study

    say("\n".join(write_case_study(out, seed, every, plant_units)))


def fit(
    tables: Tables,
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    label: Label = None,
    label_ranges: LabelRanges = None,
    unlisted: Unlisted = None,
    healthy: Healthy = None,
    miss_cost: Annotated[
        list[str] | None,
        Option(metavar="LABEL=X", help="Missing this class costs X times the usual. Repeatable."),
    ] = None,
    false_trips_per_day: Annotated[
        float,
        Option(min=1e-6, metavar="R", help="How often the watch may alarm on a healthy plant."),
    ] = 0.1,
    variables: Annotated[
        Path | None, Option(metavar="FILE", help="Each input's role, unit, time and place.")
    ] = None,
    monitored: Annotated[
        str | None,
        Option(
            metavar="A,B,...",
            help="The installed sensors; other readings are measurable.",
            show_default="all",
        ),
    ] = None,
    episode: Episode = None,
    time: Time = None,
    model: Annotated[
        ModelKind, Option(help="auto tries each family on held-out episodes.")
    ] = ModelKind.AUTO,
    travel: Annotated[
        Path | None, Option(metavar="FILE", help="Seconds between places, in place of x and y.")
    ] = None,
    speed: Annotated[
        float, Option(metavar="V", help="The robot's speed, in units of x and y a second.")
    ] = 1.0,
    max_flash: MaxFlash = None,
    chip: Chip = None,
    seed: Seed = 0,
) -> None:
    """Learn a model from recorded rows. With no labels, every row is taken as healthy."""
    from faultscout.files import check_outputs
    from faultscout.models.model_file import save
    from faultscout.plant import readings, summary, training
    from faultscout.plant.labelling import Labelling

    check_outputs([out], [*tables, label_ranges, variables, travel])
    budget = flash_budget(max_flash, chip)
    inputs = training.describe_inputs(variables, monitored, travel, speed)
    labelling = Labelling(label, label_ranges, unlisted, episode, time, healthy or "normal")
    data = training.prepare(tables, labelling, inputs)
    settings, note = training.class_settings(data, healthy, unlisted, miss_cost or [])
    settings["false_trips_per_day"] = false_trips_per_day
    remark("\n".join([*data.notes, note]))
    with progress() as report:
        fitted = training.fit(data, model, budget, report, seed=seed, **settings)
    for note in readings.sentinel_notes(fitted.sentinels_.counts, fitted.variable_names):
        remark(note)
    save(fitted, out)
    say(f"Wrote {out}: {summary.describe(fitted)}")
    say(summary.describe_watch(fitted))


def evaluate(
    model_file: ModelFile,
    tables: Tables,
    as_json: FiguresAsJson = False,
    report: Report = None,
    confidence: Confidence = DEFAULT_CONFIDENCE,
    label: Label = None,
    label_ranges: LabelRanges = None,
    unlisted: Unlisted = None,
    healthy: Healthy = None,
    episode: Episode = None,
    time: Time = None,
) -> None:
    """Count the faults found and the false alarms on labelled rows.

    With a clock, it also replays the watch and its robot, and scores them by event. The label,
    episode and time columns are by default those of the training table. --healthy is for a model
    that learnt from healthy rows alone.
    """
    from faultscout.files import check_outputs, write_text
    from faultscout.plant import readings, summary
    from faultscout.plant.labelling import Labelling

    check_outputs([report], [model_file, *tables, label_ranges])
    model = load_plant_model(model_file)
    rows = readings.read_test_rows(
        model, tables, Labelling(label, label_ranges, unlisted, episode, time), healthy
    )
    with progress() as show:
        assessment = summary.assess(model, rows, confidence, show)
    for warning in summary.trained_on_warnings(assessment.figures):
        remark(warning)
    if report:
        from faultscout.reports.page import render_page
        from faultscout.reports.plant import plant_sections

        with progress() as show:
            sections = plant_sections(model, rows, assessment, show)
        title = f"{model_file.name} on {', '.join(table.name for table in tables)}"
        write_text(report, render_page(title, sections))
        remark(f"Wrote {report}.")
    (say_json if as_json else summary.print_summary)(assessment.figures)
