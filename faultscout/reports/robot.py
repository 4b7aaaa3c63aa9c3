"""The report on a detector, and the picture of a size sweep."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from faultscout.console import duration
from faultscout.files import atomic_write
from faultscout.reports.confusion import confusion_blocks
from faultscout.reports.page import Block, Headline, HtmlTable, Plot, Section
from faultscout.reports.plots import COLORS, GREY, drawing, embed, png, short_label
from faultscout.robot.summary import describe, evaluation_notes, figure_rows
from faultscout.tables import write_table
from faultscout_base.arrays import Floats, Ints
from ugv_sim import Detector, Log, Scores
from ugv_sim.detection.pipeline import Replay
from ugv_sim.detection.scores import number_classes

_UNDECIDED = ("unknown condition", "cannot tell", "no data", "warming up")  # verdicts -4 to -1
_RUNS_SHOWN = 4
_MOST_NAMED_CLASSES = 16
_COSTS = {
    "parameters": "parameters",
    "median_latency_us": "median latency of the network here (µs)",
    "p99_latency_us": "p99 latency of the network here (µs)",
    "flash_bytes": "flash (bytes)",
    "ram_bytes": "RAM (bytes)",
    "instructions": "most instructions a call (emulated Cortex-M4F)",
}


def robot_sections(detector: Detector, log: Log, replay: Replay, scores: Scores) -> list[Section]:
    notes, table = evaluation_notes(detector, scores), figure_rows(scores)
    summary: list[Block] = [*notes, _headline(scores), describe(detector)]
    over_time: list[Block] = [runs_plot(detector, log, replay)]
    if scores.delays_s is not None and len(scores.delays_s):
        over_time.append(_delay_plot(scores))
    return [
        Section("Summary", [*summary, HtmlTable(("figure", "value"), table)]),
        Section(
            "Classes", confusion_blocks(scores.classes, scores.confusion, len(detector.classes_))
        ),
        Section("Over time", over_time),
    ]


def _headline(scores: Scores) -> Headline:
    """False alarms are a count in a stated time, since a short log says little about their rate."""
    figures = {}
    if scores.n_faults:
        caught = scores.n_faults - (scores.missed_faults or 0)
        figures["faults caught"] = f"{caught:,} of {scores.n_faults:,}"
    if scores.median_delay_s is not None:
        figures["median delay"] = duration(scores.median_delay_s)
    if scores.healthy_hours:
        healthy = duration(3_600 * scores.healthy_hours)
        figures[f"false alarms in {healthy} of health"] = f"{scores.false_alarms:,}"
    return Headline(figures | {"accuracy of single windows": f"{scores.accuracy:.1%}"})


def runs_plot(detector: Detector, log: Log, replay: Replay) -> Plot:
    """Runs spread over the log, each with its truth and the detector's verdict."""
    classes, codes = number_classes(
        detector.classes_, detector.alarm_.healthy, np.asarray(log.labels)
    )
    shown = np.unique(np.linspace(0, len(log.run_rows) - 1, _RUNS_SHOWN).astype(int))
    names = [*_UNDECIDED, *map(short_label, classes)]
    height = len(shown) * (0.7 + 0.15 * min(len(names), _MOST_NAMED_CLASSES)) + 0.4
    with drawing(len(shown), height=height) as (figure, panels):
        for run, axes in zip(shown, panels, strict=True):
            rows = log.run_rows[run]
            seconds = np.fmax.accumulate(log.time[rows]) - np.nanmin(log.time[rows], initial=np.inf)
            _draw_steps(axes, seconds, codes[rows], color=GREY, linewidth=5, label="truth")
            _draw_steps(axes, seconds, replay.verdicts[rows], color=COLORS[1], label="verdict")
            axes.set(title=f"run {run + 1} of {len(log.run_rows)}", ylim=(-4.5, len(classes) - 0.5))
            if len(classes) <= _MOST_NAMED_CLASSES:
                axes.set_yticks(range(-len(_UNDECIDED), len(classes)), names, size=8)
        panels[-1].set_xlabel("seconds into the run")
        figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
        return embed(figure, "The true condition, and the verdict after the alarm filter.")


def _draw_steps(axes: Axes, seconds: Floats, codes: Any, **style: Any) -> None:
    changes: Ints = np.r_[0, np.flatnonzero(np.diff(codes)) + 1, len(codes) - 1]
    axes.step(seconds[changes], codes[changes], where="post", **style)


def _delay_plot(scores: Scores) -> Plot:
    delays = np.sort(np.asarray(scores.delays_s))
    caught = 100 * np.arange(1, len(delays) + 1) / (scores.n_faults or 1)
    with drawing(height=2.6) as (figure, (axes,)):
        axes.step(np.r_[0, delays], np.r_[0, caught], where="post")
        axes.set(xlabel="seconds since the fault began", ylabel="faults found (%)", ylim=(0, 102))
        axes.set_xlim(left=0)
        return embed(figure, "How soon the right alarm comes.")


def write_sweep(folder: Path, rows: Sequence[dict[str, Any]]) -> list[Path]:
    table, picture = folder / "sweep.csv", folder / "sweep.png"
    write_table(table, {name: [row[name] for row in rows] for name in rows[0]})
    with atomic_write(picture) as file:
        file.write(sweep_picture(rows))
    return [table, picture]


def sweep_picture(rows: Sequence[Mapping[str, Any]]) -> bytes:
    """Accuracy against each cost that the rows have. A line joins the Pareto front."""
    costs = [cost for cost in _COSTS if rows[0].get(cost) is not None]
    with drawing(2, 3, width=12, height=6.6) as (figure, panels):
        for cost, axes in zip(costs, panels, strict=False):
            _draw_front(axes, rows, cost, "")
            if rows[0].get(f"{cost}_int8") is not None:
                _draw_front(axes, rows, cost, "_int8")
                axes.legend(loc="lower right")
            axes.set(xscale="log", xlabel=_COSTS[cost], ylabel="accuracy on held-out runs (%)")
            axes.set_ylim(top=min(axes.get_ylim()[1], 100.5))
            ticks = [float(f"{tick:.2g}") for tick in np.geomspace(*axes.get_xlim(), 9)[1::2]]
            axes.set_xticks(ticks, [f"{tick:,.10g}" for tick in ticks])
            axes.minorticks_off()
        for axes in panels[len(costs) :]:
            axes.remove()
        return png(figure)


def _draw_front(axes: Axes, rows: Sequence[Mapping[str, Any]], cost: str, suffix: str) -> None:
    rows = sorted(rows, key=lambda row: row[cost + suffix])
    x = np.array([row[cost + suffix] for row in rows])
    y = np.array([100 * row["accuracy" + suffix] for row in rows])
    color, on_front = COLORS[bool(suffix)], y >= np.maximum.accumulate(y)
    axes.plot(x[on_front], y[on_front], "o-", color=color, label=suffix[1:] or "float32")
    axes.plot(x[~on_front], y[~on_front], "o", color=color, markerfacecolor="white")
    for row, point in zip(rows if not suffix else (), zip(x, y, strict=True), strict=False):
        axes.annotate(row["hidden"], point, (3, -10), textcoords="offset points", size=7)
    axes.margins(x=0.15, y=0.1)
