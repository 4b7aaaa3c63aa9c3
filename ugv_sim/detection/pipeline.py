"""The fitted stages that a sample passes through, and a whole log's passage through them."""

from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Array, Bools, Float32s, Int8s, Int32s, Ints
from faultscout_base.monitoring.alarms import AlarmFilter
from faultscout_base.monitoring.sensor_reports import Finding
from faultscout_base.threads import thread_map
from ugv_sim.detection.headings import require_unit_of_training
from ugv_sim.detection.runtime.layout import Layout
from ugv_sim.detection.runtime.novelty import DOUBT, Judge, Novelty
from ugv_sim.detection.runtime.windows import Windower
from ugv_sim.log import Log

_ROWS_AT_ONCE = 65_536


class Pipeline(NamedTuple):
    """All of a fitted detector that running it takes."""

    channels: tuple[str, ...]
    classes: Array
    layout: Layout
    logits_of: Callable[[Float32s], Float32s]
    """The network, in floats or through integers: from windows' features to their logits."""
    alarm: AlarmFilter
    novelty: Novelty | None

    def judge(self) -> Judge:
        """Fresh alarm filters, for one run."""
        return Judge(self.alarm, self.novelty, len(self.classes))


class Replay(NamedTuple):
    """What a detector made of a log, window by window and row by row."""

    rows: Ints
    """(windows,) the row that ends each."""
    logits: Float32s
    """(windows, classes) before the alarm filter."""
    outcomes: Int8s
    """(rows,) see `faultscout_base.monitoring.outcomes`."""
    verdicts: Int32s
    """(rows,) an index of the classes, or a state of `alarms`."""
    findings: tuple[tuple[Finding, int], ...] = ()
    """Each report of the sensor checks, with the number of rows for which it stood."""
    is_strange: Bools = np.zeros(0, np.bool_)
    """(windows,) whether novelty detection was then in doubt of health."""


def replay(pipeline: Pipeline, log: Log, n_jobs: int | None) -> Replay:
    layout, log = pipeline.layout, log.select(pipeline.channels)
    require_unit_of_training(layout, log.values)
    numbers = np.arange(len(log))
    outcomes, verdicts = np.empty(len(log), np.int8), np.empty(len(log), np.int32)

    def of_run(rows: slice | Ints) -> tuple[Ints, Float32s, Bools, list[tuple[Finding, int]]]:
        windower, judge = Windower(layout), pipeline.judge()
        ends, logits, is_strange, start = [], [], [], 0
        news: dict[int, tuple[Finding, ...]] = {}
        for block in np.array_split(numbers[rows], len(numbers[rows]) // _ROWS_AT_ONCE + 1):
            windows = windower.take(log.time[block], log.values[block])
            ends.append(block[windows.rows])
            logits.append(pipeline.logits_of(windows.features))
            outcomes[block] = windows.outcomes
            verdicts[block], sums, _ = judge.take(windows.outcomes, windows.features, logits[-1])
            is_strange.append(sums >= DOUBT)
            news |= {start + row: found for row, found in windows.findings.items()}
            start += len(block)
        lasted = zip(news.values(), np.diff([*news, start]).tolist(), strict=True)
        findings = [(finding, n_rows) for found, n_rows in lasted for finding in found]
        return np.concatenate(ends), np.concatenate(logits), np.concatenate(is_strange), findings

    *parts, findings = zip(*thread_map(of_run, log.run_rows, n_jobs), strict=True)
    ends, logits, is_strange = map(np.concatenate, parts)
    return Replay(ends, logits, outcomes, verdicts, tuple(chain(*findings)), is_strange)
