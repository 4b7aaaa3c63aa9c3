"""Following a stream with a baseline. A table is a loop over the same kernel."""

from typing import Any, NamedTuple

import numpy as np

from faultscout_base.arrays import Bools, Float32s, Floats
from faultscout_base.jit.kernels import kernel
from faultscout_base.monitoring.baseline.findings import Findings
from faultscout_base.monitoring.baseline.model import Baseline
from faultscout_base.monitoring.baseline.residuals import Workspace, empty_workspace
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


class Tracker:
    """Judges the rows of one stream as they come, in constant memory.

    Parameters
    ----------
    baseline : Baseline

    Attributes
    ----------
    memory : Memory
        Updated in place by each row.
    """

    def __init__(self, baseline: Baseline) -> None:
        self.baseline, self.memory = baseline, empty_memory(baseline.n_variables)
        self._work = empty_workspace(baseline)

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
        count, size = rows.shape
        times, starts = as_times(times, count), run_starts(runs, count)
        starts[:1] = False
        scores, out = np.empty(count, np.float32), np.empty((count, 2, size), np.float32)
        _take_rows(self.baseline, self.memory, self._work, _Block(rows, times, starts, scores, out))
        return TableFindings(scores, out[:, 0], rows, out[:, 1])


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


@kernel(allocates=False)
def _take_rows(baseline: Baseline, memory: Memory, work: Workspace, block: _Block) -> None:
    rows, times, starts, scores, out = block
    for row in range(len(rows)):
        if starts[row]:
            restart(memory)
        scores[row] = take_row(baseline, memory, work, rows[row], out[row], times[row])
