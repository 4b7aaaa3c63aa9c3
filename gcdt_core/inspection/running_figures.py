"""Each followed variable's recent mean and recent variability, kept up one row at a time.

Variability is measured twice: the mean distance of a reading from the one before, which shows
noise, and from the recent mean, which shows slow swings too. The figures are plain means until
there are `SPAN` readings, and exponential ones from then on, so none grows with the history's age.
runtime/history.c mirrors this file.
"""

from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Array, Floats, Ints
from faultscout_base.checks import require
from faultscout_base.jit.kernels import kernel
from gcdt_core.inspection.timeline import Timeline

SPAN = 32
"""The number of readings over which the figures forget."""
WARM_UP = 8
"""With fewer readings of any followed variable, there is no history."""
FIGURES = (
    "the recent mean of {}",
    "the recent variability of {} between readings",
    "the recent variability of {} about its mean",
)
_MEAN, _STEP, _SWING, _LAST, _COUNT, _IDLE = range(6)


class Followed(NamedTuple):
    """The variables whose history is kept, and the pace in seconds at which they were recorded."""

    variables: Ints
    """(followed,) columns."""
    lowest: Floats
    """(followed,) a reading below this, or above `highest`, ends the history: it would linger."""
    highest: Floats
    early: float
    """A reading that comes sooner than this after the last is skipped, to thin a faster stream."""
    late: float
    """A later one lowers the count of readings, so that a slower stream never has a history."""
    gap: float
    """A longer silence ends the history."""

    @property
    def n_figures(self) -> int:
        return len(FIGURES) * len(self.variables)

    def empty_memory(self) -> Floats:
        """(6, followed) the state before any row."""
        return np.zeros((_IDLE + 1, len(self.variables)))

    def take(self, memory: Floats, rows: Array, steps: Floats) -> Floats:
        """Carry `memory` through rows, which each come `steps` seconds after the one before.

        A step of NaN begins afresh. Returns (rows, figures): after each row, the first of
        `FIGURES` for every variable, then the second and third; all NaN while there is no history.
        """
        readings = np.ascontiguousarray(rows[:, self.variables], np.float64)
        figures = np.empty((len(rows), self.n_figures))
        _take_rows(self, memory, readings, steps, figures)
        return figures

    def along(self, matrix: Array, timeline: Timeline) -> Floats:
        """The figures of a table's rows, each from itself and from earlier rows of its run."""
        figures = np.empty((len(matrix), self.n_figures))
        rows = matrix[timeline.order]
        figures[timeline.order] = self.take(self.empty_memory(), rows, timeline.steps)
        return figures

    def check(self) -> None:
        require(self.variables.ndim == 1 and len(self.variables) > 0, "no followed variables")
        require(self.lowest.shape == self.highest.shape == self.variables.shape, "bad limits")
        require(0 < self.early < self.late < self.gap < np.inf, "a bad pace")


@kernel(allocates=False)
def _take_rows(
    followed: Followed, memory: Floats, readings: Floats, steps: Floats, figures: Floats
) -> None:
    width = readings.shape[1]
    for row in range(len(readings)):
        is_warm = True
        for slot in range(width):
            _take_reading(followed, memory, slot, readings[row, slot], steps[row])
            is_warm &= memory[_COUNT, slot] >= WARM_UP
        for kind in range(_LAST):
            for slot in range(width):
                figures[row, kind * width + slot] = memory[kind, slot] if is_warm else np.nan


@kernel(inline=True, allocates=False)
def _take_reading(followed: Followed, memory: Floats, slot: int, value: float, step: float) -> None:
    idle, count = memory[_IDLE, slot] + step, memory[_COUNT, slot]
    is_wild = value < followed.lowest[slot] or value > followed.highest[slot]
    if is_wild or not (step >= 0 and idle <= followed.gap):
        idle = count = 0.0
    if not (is_wild or np.isnan(value)) and (count == 0 or idle >= followed.early):
        if count == 0:
            count, memory[_MEAN, slot] = 1.0, value
            memory[_STEP, slot] = memory[_SWING, slot] = 0.0
        elif idle > followed.late:
            count = max(count - 1, 1.0)
        else:
            change, swing = value - memory[_LAST, slot], value - memory[_MEAN, slot]
            count = min(count + 1, SPAN)
            memory[_MEAN, slot] += swing / count
            memory[_STEP, slot] += (abs(change) - memory[_STEP, slot]) / (count - 1)
            memory[_SWING, slot] += (abs(swing) - memory[_SWING, slot]) / (count - 1)
        idle, memory[_LAST, slot] = 0.0, value
    memory[_IDLE, slot], memory[_COUNT, slot] = idle, count
