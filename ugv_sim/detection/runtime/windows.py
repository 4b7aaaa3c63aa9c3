"""Windows of a stream or of a whole log. Batch is a loop over the streaming kernel."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Float32s, Floats, Int8s, Ints
from faultscout_base.checks import require
from faultscout_base.jit.kernels import bound, kernel
from faultscout_base.monitoring.sensor_reports import Finding, take_findings
from faultscout_base.threads import thread_map
from ugv_sim.detection.runtime.features import empty_spectrum, window_features
from ugv_sim.detection.runtime.layout import Layout
from ugv_sim.detection.runtime.sampling import PARKED, SamplingMemory, empty_memory, take_sample
from ugv_sim.log import Log

_FLOATS_AT_ONCE = 2**20


class Windows(NamedTuple):
    features: Float32s
    """(windows, features)"""
    rows: Ints
    """(windows,) the sample that ends each."""
    outcomes: Int8s
    """(samples,) see `faultscout_base.monitoring.outcomes`."""
    findings: dict[int, tuple[Finding, ...]]
    """What the sensor checks report, from each sample at which that changes."""


class Windower:
    """Turns the samples of one run into windows, however they are cut into blocks."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.memory = empty_memory(layout)
        self.spectrum = empty_spectrum(layout)

    def taker(
        self, time: Floats, values: Floats, outcome: Int8s, features: Float32s
    ) -> Callable[[], object]:
        """A call that takes the one sample in `time` and `values`, and writes the other two."""
        state, every_window = (self.layout, self.memory, self.spectrum), np.array([0, 1])
        return bound(_take, *state, time, values, outcome, every_window, features)

    def findings(self) -> tuple[Finding, ...] | None:
        """What the sensor checks report, if that has changed since the last call."""
        checks = self.memory.checks
        return take_findings(self.layout.checks, checks) if checks.has_news[0] else None

    def take(self, times: Floats, values: Floats, stride: int = 1, first: int = 0) -> Windows:
        """Of the windows that these samples end, every `stride`-th from the `first` on."""
        require(values.shape == (len(times), self.layout.n_channels), "wrong channels")
        n_features = self.layout.n_features
        block = max(_FLOATS_AT_ONCE // n_features, 1)
        outcomes = np.empty(len(times), np.int8)
        room = np.empty((min(block, len(times)), n_features), np.float32)
        schedule, parts, findings, start = np.array([first, stride]), [room[:0]], {}, 0
        while start < len(times):
            rows = slice(start, start + block)
            samples = times[rows], values[rows], outcomes[rows]
            taken, count = _take(self.layout, self.memory, self.spectrum, *samples, schedule, room)
            parts.append(room[:count].copy())
            start += taken
            if (found := self.findings()) is not None:
                findings[start - 1] = found
        ends = np.flatnonzero(outcomes >= PARKED)[first::stride]
        return Windows(np.concatenate(parts), ends, outcomes, findings)


def log_windows(layout: Layout, log: Log, stride: int = 1, n_jobs: int | None = 1) -> Windows:
    """The windows of each run, without findings. Each run starts one later in the `stride`."""
    numbers, outcomes = np.arange(len(log)), np.empty(len(log), np.int8)

    def of_run(run: int) -> tuple[Float32s, Ints]:
        rows = log.run_rows[run]
        found = Windower(layout).take(log.time[rows], log.values[rows], stride, run % stride)
        outcomes[rows] = found.outcomes
        return found.features, numbers[rows][found.rows]

    features, ends = zip(*thread_map(of_run, range(len(log.run_rows)), n_jobs), strict=True)
    return Windows(np.concatenate(features), np.concatenate(ends), outcomes, {})


@kernel(allocates=False)
def _take(
    layout: Layout,
    memory: SamplingMemory,
    spectrum: Float32s,
    times: Floats,
    values: Floats,
    outcomes: Int8s,
    schedule: Ints,
    out: Float32s,
) -> tuple[int, int]:
    """Take samples until the sensor checks have news. Return the samples and the windows taken.

    `schedule` holds the windows still to skip, and the stride.
    """
    count = 0
    for row in range(len(times)):
        outcomes[row] = take_sample(layout, memory, times[row], values[row])
        if outcomes[row] >= PARKED:
            if schedule[0] == 0:
                window_features(layout, memory, spectrum, out[count])
                count += 1
                schedule[0] = schedule[1]
            schedule[0] -= 1
        if memory.checks.has_news[0]:
            return row + 1, count
    return len(times), count
