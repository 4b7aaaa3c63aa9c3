"""`faultscout robot fit`, `evaluate`, `watch` and `sweep`: the commands for any robot's logs."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Context, Option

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
from faultscout.cli.sources import Publish, SourceAddress, source_of
from faultscout.console import let_ctrl_c_interrupt, progress, remark, say, say_json, say_table

if TYPE_CHECKING:
    from ugv_sim import Detector


class PresetName(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"
    PAPER_SIMULATION = "paper-simulation"


ModelFile = Annotated[Path, Argument(metavar="MODEL", help="A file from `robot fit`.")]
Logs = Annotated[
    list[Path], Argument(metavar="LOG...", help="CSV, Parquet, Excel or ROS bags; - for stdin.")
]
LabelRanges = Annotated[
    Path | None, Option(metavar="FILE", help="Labels as a table of start, end, label (and file).")
]
Run = Annotated[
    str | None, Option(metavar="COL", help="Which run a row is from.", show_default="found by name")
]
Rate = Annotated[float | None, Option(metavar="HZ", help="Rows a second, if there is no clock.")]
Channels = Annotated[
    str | None,
    Option(metavar="A,B,...", help="Columns, topics or patterns with *.", show_default="all"),
]
Pose = Annotated[
    str | None,
    Option(metavar="X,Y,HEADING", help='Or a heading alone, or "".', show_default="x,y,theta"),
]
Commands = Annotated[
    str | None,
    Option(
        metavar="A,B,...", help="One for each actuator.", show_default="u1..u4, or names with pwm"
    ),
]
Healthy = Annotated[
    str | None,
    Option(metavar="LABEL", help="The class with no fault.", show_default="normal or the like"),
]
Window = Annotated[
    float | None, Option(metavar="S", help="How far back a window reaches.", show_default="about 1")
]
Recipe = Annotated[
    PresetName, Option(help="Ours, or the vehicle paper's for hardware or simulation.")
]
Int8 = Annotated[bool, Option("--int8", help="As the export with --int8 would.")]


def fit(
    logs: Logs,
    out: Annotated[Path, Option(metavar="MODEL", help="The model file to write.")],
    label: Label = None,
    label_ranges: LabelRanges = None,
    unlisted: Unlisted = None,
    run: Run = None,
    time: Time = None,
    rate: Rate = None,
    channels: Channels = None,
    pose: Pose = None,
    commands: Commands = None,
    healthy: Healthy = None,
    window_seconds: Window = None,
    false_alarms_per_hour: Annotated[float, Option(help="Fewer means later alarms.")] = 1.0,
    preset: Recipe = PresetName.DEFAULT,
    hidden: Annotated[
        str | None, Option(metavar="N,N", help="The widths of the network's hidden layers.")
    ] = None,
    max_flash: MaxFlash = None,
    chip: Chip = None,
    int8: Annotated[
        bool, Option("--int8", help="Hold --max-flash and --chip to the int8 export.")
    ] = False,
    seed: Seed = 0,
) -> None:
    """Learn a detector from healthy logs, or from labelled ones. Each file is one or more runs."""
    from faultscout.files import check_outputs
    from faultscout.models.model_file import save
    from faultscout.robot import summary, training
    from faultscout.robot_logs.reading import Choice, Columns, read_training_log
    from ugv_sim import Detector

    check_outputs([out], [*logs, label_ranges])
    budget = flash_budget(max_flash, chip, int8)
    settings = Detector(
        preset=preset.value,
        window_seconds=window_seconds,
        false_alarms_per_hour=false_alarms_per_hour,
        hidden=_widths(hidden),
        seed=seed,
    )
    choice = Choice(*map(_names, (channels, pose, commands)))
    data = read_training_log(logs, Columns(label, run, time, rate, label_ranges, unlisted), choice)
    remark("\n".join(training.data_notes(data)))
    settings.set_params(healthy=healthy or data.healthy)
    with progress() as report:
        detector = training.fit(settings, data, budget, report)
    save(detector, out)
    say(f"Wrote {out}: {summary.describe(detector)}")
    for line in summary.validation_lines(detector):
        say(line)


def evaluate(
    model_file: ModelFile,
    logs: Logs,
    as_json: FiguresAsJson = False,
    report: Report = None,
    label: Label = None,
    label_ranges: LabelRanges = None,
    unlisted: Unlisted = None,
    run: Run = None,
    time: Time = None,
    rate: Rate = None,
    int8: Int8 = False,
) -> None:
    """Score a detector on logs that it has not seen: its windows, and its alarms."""
    from faultscout.files import check_outputs, write_text
    from faultscout.robot import summary
    from faultscout.robot_logs.reading import Columns, read_log

    check_outputs([report], [model_file, *logs, label_ranges])
    detector = load_detector(model_file)
    log, notes = read_log(detector, logs, Columns(label, run, time, rate, label_ranges, unlisted))
    replay = detector.replay(log, int8=int8)
    scores = detector.score_replay(log, replay)
    for note in [*notes, *summary.evaluation_notes(detector, scores)]:
        remark(note)
    if report:
        from faultscout.reports.page import render_page
        from faultscout.reports.robot import robot_sections

        title = f"{model_file.name} on {', '.join(path.name for path in logs[:3])}"
        write_text(report, render_page(title, robot_sections(detector, log, replay, scores)))
        remark(f"Wrote {report}")
    if as_json:
        say_json(summary.as_json(scores))
    else:
        say_table(("figure", "value"), summary.figure_rows(scores))


def watch(
    context: Context,
    model_file: ModelFile,
    source: SourceAddress = "-",
    publish: Publish = None,
    run: Run = None,
    time: Time = None,
    rate: Rate = None,
    int8: Int8 = False,
    timeout: Annotated[
        float, Option(min=0, metavar="S", help='Say "no_data" after this silence; 0 for never.')
    ] = 10.0,
) -> None:
    """Follow a log or a live stream, and print each change of state as a line of JSON."""
    from faultscout.robot import watching
    from faultscout.robot_logs.reading import Columns

    detector = load_detector(model_file)
    let_ctrl_c_interrupt()
    columns, samples = Columns(None, run, time, rate), source_of(context, source, publish)
    watching.watch(detector, samples, columns, int8, timeout, say_json, remark)


def sweep(
    logs: Logs,
    label: Label = None,
    out: Annotated[
        Path, Option(metavar="DIR", help="The folder for sweep.csv and sweep.png.")
    ] = Path("sweep"),
    hidden: Annotated[
        list[str] | None,
        Option(metavar="N,N", help="Hidden layers; repeat for several.", show_default="six sizes"),
    ] = None,
    label_ranges: LabelRanges = None,
    unlisted: Unlisted = None,
    run: Run = None,
    time: Time = None,
    rate: Rate = None,
    channels: Channels = None,
    pose: Pose = None,
    commands: Commands = None,
    healthy: Healthy = None,
    window_seconds: Window = None,
    preset: Recipe = PresetName.DEFAULT,
    seed: Seed = 0,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Fit on this Dask cluster.")
    ] = None,
) -> None:
    """Fit detectors of several sizes, and show accuracy against latency, flash and RAM."""
    from faultscout.executors import cluster_executor
    from faultscout.files import check_outputs
    from faultscout.reports.robot import write_sweep
    from faultscout.robot import sweep as sweeping
    from faultscout.robot.training import data_notes
    from faultscout.robot_logs.reading import Choice, Columns, read_training_log
    from ugv_sim import Detector

    check_outputs([out / "sweep.csv", out / "sweep.png"], [*logs, label_ranges])
    sizes = [_widths(text) or () for text in hidden] if hidden else sweeping.SIZES
    choice = Choice(*map(_names, (channels, pose, commands)))
    data = read_training_log(logs, Columns(label, run, time, rate, label_ranges, unlisted), choice)
    remark("\n".join(data_notes(data)))
    settings = Detector(
        preset=preset.value,
        window_seconds=window_seconds,
        healthy=healthy or data.healthy,
        pose=data.pose,
        commands=data.commands,
        seed=seed,
    )
    with cluster_executor(scheduler) as executor, progress() as report:
        rows = sweeping.sweep(settings, data.log, sizes, executor, report)
    say_table(*sweeping.overview(rows))
    remark(f"Wrote {' and '.join(map(str, write_sweep(out, rows)))}")


def load_detector(path: Path) -> "Detector":
    from faultscout.models.model_file import load_as
    from ugv_sim import Detector

    return load_as(path, Detector, "detector", "robot fit")


def _names(text: str | None) -> list[str] | None:
    return None if text is None else [name.strip() for name in text.split(",") if name.strip()]


def _widths(text: str | None) -> tuple[int, ...] | None:
    try:
        return None if text is None else tuple(map(int, _names(text) or ()))
    except ValueError:
        raise BadParameter(
            f"{text!r} is not a list such as 32,32.", param_hint="--hidden"
        ) from None
