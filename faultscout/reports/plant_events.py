"""The plant report's scores by event, with each episode as a time line."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from faultscout.plant import replaying
from faultscout.plant.replaying import Replayed
from faultscout.reports.page import Block, Headline, HtmlTable
from faultscout.reports.plots import COLORS, GREY, drawing, embed, short_label
from faultscout_base.arrays import Floats, Ints
from gcdt_core.replay.runs import INSPECTING, UNDECIDED, UNKNOWN, Course

_LEGEND = {
    "healthy": "#cfe6dc",
    "no verdict": GREY,
    "robot out": COLORS[4],
    "the right fault": COLORS[0],
    "another fault": COLORS[1],
    "unknown condition": COLORS[3],
    "truly faulty": "#1f2933",
}
_HEALTHY, _NO_VERDICT, _OUT, _RIGHT, _WRONG, _UNKNOWN, _FAULTY = range(len(_LEGEND))
_IN_HEADLINE = ("faults caught", "median time to the trip", "false trips", "robot time a day")
_MOST_LINES = 100
_THINNEST = 1 / 300  # of the plot's width, so that a short trip still shows


class _Line(NamedTuple):
    """An episode, or the part of it in one run."""

    times: Floats
    truth: Ints
    course: Course


def event_blocks(replayed: Replayed, episodes: Ints, healthy: int | None) -> list[Block]:
    """`episodes` has the episode of each of the table's rows."""
    header, cells = replaying.event_table(replayed.figures)
    lines = list(_lines(replayed, episodes))
    shown = lines[:: 1 + (len(lines) - 1) // _MOST_LINES]
    return [
        replaying.describe_replay(replayed.figures),
        Headline({wording: value for wording, value, *_ in cells if wording in _IN_HEADLINE}),
        HtmlTable(header, cells),
        " ".join(replaying.describe_table(replayed.figures)),
        _plot(shown, len(lines), replayed.labels, healthy),
    ]


def _lines(replayed: Replayed, episodes: Ints) -> Iterator[_Line]:
    for run, course in zip(replayed.runs, replayed.courses, strict=True):
        starts = np.flatnonzero(np.diff(episodes[run.rows], prepend=-1))
        for start, end in pairwise([*starts.tolist(), len(run.rows)]):
            # Its last row lasts until the next episode's first.
            rows = np.minimum(np.arange(start, end + 1), end - 1)
            times = np.append(run.times[start:end], run.times[min(end, len(run.rows) - 1)])
            yield _Line(times, replayed.truth[run.rows[rows]], course)


def _plot(lines: list[_Line], n_lines: int, labels: list[Any], healthy: int | None) -> Block:
    longest = max(float(np.ptp(line.times)) for line in lines)
    unit, size = ("hours", 3_600) if longest > 7_200 else ("minutes", 60)
    bars = [
        (kind, start / size, max(end, start + _THINNEST * longest) / size, number)
        for number, line in enumerate(lines)
        for kind, start, end in _stretches(line, healthy)
    ]
    bars.sort(key=lambda bar: (bar[0] == _OUT, bar[0]))  # the last are drawn on top
    with drawing(height=1.2 + 0.2 * len(lines)) as (figure, (axes,)):
        colors = list(_LEGEND.values())
        boxes = [_box(*bar) for bar in bars]
        axes.add_collection(PolyCollection(boxes, facecolors=[colors[bar[0]] for bar in bars]))
        axes.set(xlim=(0, longest / size or 1), ylim=(len(lines) - 0.4, -0.6))
        axes.set_xlabel(f"{unit} into the episode")
        axes.set_yticks(range(len(lines)), [_name(line, labels, healthy) for line in lines], size=8)
        axes.grid(False, axis="y")
        drawn = sorted({bar[0] for bar in bars})
        names = [list(_LEGEND)[kind] for kind in drawn]
        patches = [Patch(color=colors[kind]) for kind in drawn]
        figure.legend(
            patches, names, loc="outside upper center", ncols=7, columnspacing=1, handlelength=1
        )
        some = f" These are {len(lines)} of {n_lines:,}." if len(lines) < n_lines else ""
        return embed(
            figure, f"What the watch said in each episode, underlined while a fault lasted.{some}"
        )


def _stretches(line: _Line, healthy: int | None) -> Iterator[tuple[int, float, float]]:
    """Each one's place in the legend, and its start and end in seconds into the episode."""
    first, last = line.times[[0, -1]]
    times = np.union1d(line.times, np.clip(line.course.times, first, last))
    truth = line.truth[line.times.searchsorted(times, "right") - 1]
    said = line.course.verdicts_at(times)
    tests = [said == verdict for verdict in (healthy, UNDECIDED, INSPECTING, UNKNOWN, truth)]
    verdicts = np.select(tests, [_HEALTHY, _NO_VERDICT, _OUT, _UNKNOWN, _RIGHT], _WRONG)
    for kinds in (verdicts, np.where(truth != healthy, _FAULTY, -1)):
        starts = np.flatnonzero(np.diff(kinds, prepend=-2))
        for start, end in pairwise([*starts.tolist(), len(times) - 1]):
            if kinds[start] >= 0:
                yield int(kinds[start]), times[start] - first, times[end] - first


def _box(kind: int, start: float, end: float, line: int) -> list[tuple[float, float]]:
    top, bottom = (line + 0.24, line + 0.34) if kind == _FAULTY else (line - 0.36, line + 0.2)
    return [(start, top), (end, top), (end, bottom), (start, bottom)]


def _name(line: _Line, labels: list[Any], healthy: int | None) -> str:
    faults = [code for code in dict.fromkeys(line.truth.tolist()) if code != healthy]
    return short_label(", ".join(str(labels[code]) for code in faults or line.truth[:1].tolist()))
