"""Following a stream with a baseline. A table is a loop over the same kernel."""

import math
from collections.abc import Callable
from copy import deepcopy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from faultscout_base.arrays import Bools, Float32s, Floats
from faultscout_base.checks import require
from faultscout_base.jit.kernels import bound, kernel
from faultscout_base.monitoring.baseline.findings import Findings
from faultscout_base.monitoring.baseline.model import Baseline
from faultscout_base.monitoring.baseline.residuals import NAN, Workspace, empty_workspace
from faultscout_base.monitoring.baseline.rows import as_rows, as_times, run_starts
from faultscout_base.monitoring.baseline.tracking import Memory, empty_memory, restart, take_row


class TableFindings(NamedTuple):
    """What a baseline makes of each row of a table. `Findings` describes the fields.

    Attributes
    ----------
    scores : ndarray of shape (rows,)
    strengths : ndarray of shape (rows, variables)
    values : ndarray of shape (rows, variables)
    residuals : ndarray of shape (rows, variables)
        The values less the expected values.
    """

    scores: Float32s
    strengths: Float32s
    values: Floats
    residuals: Float32s

    def findings(self, row: int) -> Findings:
        """What the baseline made of one row.

        Parameters
        ----------
        row : int

        Returns
        -------
        Findings
        """
        values, strengths = self.values[row].copy(), self.strengths[row].astype(np.float64)
        return Findings(float(self.scores[row]), strengths, values, values - self.residuals[row])


class _Block(NamedTuple):
    """The rows that the kernel takes, and room for what it makes of them."""

    rows: Floats
    times: Floats
    starts: Bools
    scores: Float32s
    out: Float32s

    @classmethod
    def of(cls, rows: Floats, times: Floats, starts: Bools) -> "_Block":
        out = np.empty((len(rows), 2, rows.shape[1]), np.float32)
        return cls(rows, times, starts, np.empty(len(rows), np.float32), out)

    def table(self) -> TableFindings:
        return TableFindings(self.scores, self.out[:, 0], self.rows, self.out[:, 1])


class Tracker:
    """Judges the rows of one stream as they come, in constant memory.

    Parameters
    ----------
    baseline : Baseline
    memory : Memory, optional
        The `memory` of an earlier tracker, to carry on from. It is copied.

    Attributes
    ----------
    memory : Memory
        Updated in place by each row.
    """

    def __init__(self, baseline: Baseline, memory: Memory | None = None) -> None:
        size = baseline.n_variables
        self.baseline, self.memory = baseline, empty_memory(size)
        if memory is not None:
            fits = _shapes(memory) == _shapes(self.memory)
            require(fits, "The saved state belongs to another model.")
            self.memory = deepcopy(memory)
        self._work = empty_workspace(baseline)
        self._latest = _Block.of(
            np.full((1, size), np.nan), np.full(1, np.nan), np.zeros(1, np.bool_)
        )
        self._latest.scores[:] = self._latest.out[:] = NAN

    def step(self, values: Any, time: float = math.nan) -> float:
        """Take one row.

        Parameters
        ----------
        values : array of shape (variables,)
            NaN is a missing value.
        time : float, optional
            In seconds.

        Returns
        -------
        float
            Its score. Above 1 is an alarm.
        """
        latest = self._latest
        require(len(values) == latest.rows.size, "The row has the wrong number of values.")
        latest.rows[0], latest.times[0] = values, time
        self._take_latest()
        return latest.scores.item()

    @cached_property
    def _take_latest(self) -> Callable[[], None]:
        return bound(_take_rows, self.baseline, self.memory, self._work, self._latest)

    @property
    def findings(self) -> Findings:
        """What lies behind the score of the latest `step`."""
        return self._latest.table().findings(0)

    def take(self, values: Any, runs: Any = None, times: Any = None) -> TableFindings:
        """Take a block of rows, restarting wherever `runs` changes within it.

        Parameters
        ----------
        values : array of shape (rows, variables)
            NaN is a missing value.
        runs : array of shape (rows,), optional
            Each row's run.
        times : array of shape (rows,), optional
            In seconds.

        Returns
        -------
        TableFindings
        """
        rows = as_rows(values, self.baseline.n_variables)
        block = _Block.of(rows, as_times(times, len(rows)), run_starts(runs, len(rows)))
        block.starts[:1] = False
        _take_rows(self.baseline, self.memory, self._work, block)
        return block.table()


def replay(baseline: Baseline, values: Any, runs: Any = None, times: Any = None) -> TableFindings:
    """Judge a table as a fresh `Tracker` would judge each run.

    Parameters
    ----------
    baseline : Baseline
    values : array of shape (rows, variables)
        NaN is a missing value.
    runs : array of shape (rows,), optional
        Each row's run.
    times : array of shape (rows,), optional
        In seconds.

    Returns
    -------
    TableFindings
    """
    return Tracker(baseline).take(values, runs, times)


def _shapes(memory: Any) -> list[tuple[int, ...]]:
    return [array.shape for array in memory]


@kernel(allocates=False)
def _take_rows(baseline: Baseline, memory: Memory, work: Workspace, block: _Block) -> None:
    rows, times, starts, scores, out = block
    for row in range(len(rows)):
        if starts[row]:
            restart(memory)
        scores[row] = take_row(baseline, memory, work, rows[row], out[row], times[row])
