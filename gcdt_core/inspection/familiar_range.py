"""The test for an unknown condition that every plant model makes, whatever its kind."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from faultscout_base.arrays import Array, Bools, Floats, Ints
from faultscout_base.checks import require

_MARGIN = 0.5  # of a class's range: about six standard deviations from its mean in all
_FEW_ROWS = 5.0  # few rows understate a class's range, so the margin grows by this over their count


@dataclass(frozen=True, eq=False)
class FamiliarRange:
    """The values of each variable that some class of the training data could plausibly give."""

    lowest: Floats
    """(variables,) a reading below this, or above `highest`, is an unknown condition."""
    highest: Floats
    needs_reading: bool = True
    """Whether it is also an unknown condition that every reading so far has failed."""

    @classmethod
    def learn(cls, matrix: Array, codes: Ints) -> Self:
        """From each class's own range, so that far apart classes do not widen the margin."""
        by_class = (matrix[codes == code] for code in range(codes.max() + 1))
        summaries = [
            (np.fmin.reduce(rows), np.fmax.reduce(rows), len(rows) - np.isnan(rows).sum(axis=0))
            for rows in by_class
        ]
        lows, highs, counts = np.array(summaries, np.float64).transpose(1, 0, 2)
        with np.errstate(over="ignore", invalid="ignore"):
            margins = _spreads(lows, highs) * (_MARGIN + _FEW_ROWS / np.maximum(counts, 1))
            lowest, highest = np.fmin.reduce(lows - margins), np.fmax.reduce(highs + margins)
        return cls(np.fmax(lowest, -np.inf), np.fmin(highest, np.inf))

    def is_beyond(self, values: Array, columns: Ints | slice = slice(None)) -> Bools:
        """Mark the values that lie outside the range of their `columns` (by default, all)."""
        return (values < self.lowest[columns]) | (values > self.highest[columns])

    def is_blind(self, readings: Mapping[int, float]) -> bool:
        """Whether readings were tried and all failed, which is no evidence of any class."""
        return self.needs_reading and bool(readings) and all(map(math.isnan, readings.values()))

    def excludes(self, readings: Mapping[int, float]) -> bool:
        """Whether one inspection's readings, by column, are an unknown condition."""
        return self.is_blind(readings) or any(
            value < self.lowest[column] or value > self.highest[column]
            for column, value in readings.items()
        )

    def excludes_along(self, matrix: Array, monitored: Bools, variables: Ints) -> Bools:
        """(rows, steps + 1) `excludes`, for rows of which `variables` are measured in turn."""
        sensors = np.flatnonzero(monitored)
        at_hand, measured = matrix[:, sensors], np.take_along_axis(matrix, variables, axis=1)

        def any_so_far(of_sensors: Bools, of_steps: Bools) -> Bools:
            marks = np.column_stack([of_sensors.any(axis=1), of_steps & (variables >= 0)])
            return np.logical_or.accumulate(marks, axis=1)

        was_read = any_so_far(~np.isnan(at_hand), ~np.isnan(measured))
        has_failed = any_so_far(np.isnan(at_hand), np.isnan(measured))
        is_odd = any_so_far(self.is_beyond(at_hand, sensors), self.is_beyond(measured, variables))
        return is_odd | (self.needs_reading & has_failed & ~was_read)

    def check(self) -> None:
        require(self.lowest.shape == self.highest.shape, "bad limits")
        require(np.all(self.lowest <= self.highest), "bad limits")


def _spreads(lows: Floats, highs: Floats) -> Floats:
    """(classes, variables) each class's range, and at least that of a typical class.

    Where no class varies it is the range of them all, and for a constant, its size or 1.
    """
    own, whole = highs - lows, np.fmax.reduce(highs) - np.fmin.reduce(lows)
    varies = own > 0
    ordered = np.sort(np.where(varies, own, np.inf), axis=0)
    typical = np.take_along_axis(ordered, (varies.sum(axis=0)[None] - 1) // 2, axis=0)[0]
    fallback = np.where(whole > 0, whole, np.fmax(np.fmax.reduce(np.abs(highs)), 1))
    return np.fmax(own, np.where(varies.any(axis=0), typical, fallback))
