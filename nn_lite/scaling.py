"""Standardised inputs: each column centred and brought to unit spread."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Array, Float32s, Floats
from faultscout_base.checks import InputError, require
from faultscout_base.jit.kernels import kernel

LIMIT = np.float32(1e4)
"""Standardised values saturate here, so that no reading can overflow a layer."""


class Scaling(NamedTuple):
    """z = float32(x - centre) * gain. A constant column has a gain of 0, and is ignored."""

    centre: Floats
    """Exact in float32, unless the column's offset is too large for float32 readings."""
    gain: Float32s

    def apply(self, matrix: Array) -> Float32s:
        self.check_columns(matrix)
        scaled = np.empty(matrix.shape, np.float32)
        _standardise_rows(np.ascontiguousarray(matrix), self, scaled)
        return scaled

    def check_columns(self, matrix: Array) -> None:
        require(
            matrix.shape[1:] == self.gain.shape,
            f"X must have rows of {len(self.gain)} values, but its shape is {matrix.shape}.",
        )

    def check(self) -> None:
        require(self.centre.ndim == 1 and self.centre.shape == self.gain.shape, "bad scaling")
        require(np.isfinite(self.centre).all() and np.isfinite(self.gain).all(), "bad scaling")


def fit_scaling(matrix: Array, names: Sequence[str], weights: Floats | None = None) -> Scaling:
    """Each column's weighted mean and 1 over its standard deviation. `names` are for errors."""
    weights = np.ones(len(matrix)) if weights is None else weights
    mean, spread = _moments(np.ascontiguousarray(matrix), weights)
    varies = ~(spread <= 4 * np.spacing(np.abs(mean)))
    out_of_reach = varies & ~((spread > 1e-30) & (spread < 1e30))
    if out_of_reach.any():
        column = int(out_of_reach.argmax())
        raise InputError(
            f"Column {names[column]!r} varies by more than 1e30 or less than 1e-30, which a "
            "float32 network cannot follow. Give it in another unit."
        )
    mean = np.where(varies, mean, 0.0)
    fits_float32 = np.abs(mean) < 1e4 * spread
    mean[fits_float32] = mean[fits_float32].astype(np.float32)
    return Scaling(mean, (varies / np.where(varies, spread, 1.0)).astype(np.float32))


@kernel(inline=True)
def standardise(row: Array, scaling: Scaling, out: Float32s) -> None:
    """A missing value becomes 0, the training mean."""
    centre, gain = scaling
    for column in range(len(centre)):
        value = np.float32(row[column] - centre[column]) * gain[column]
        value = value if value == value else np.float32(0)
        value = value if value < LIMIT else LIMIT
        out[column] = value if value > -LIMIT else -LIMIT


@kernel(allocates=False)
def _standardise_rows(matrix: Array, scaling: Scaling, out: Float32s) -> None:
    for row in range(len(matrix)):
        standardise(matrix[row], scaling, out[row])


@kernel
def _moments(matrix: Array, weights: Floats) -> tuple[Floats, Floats]:
    """Each column's weighted mean and spread, NaN aside, summed from its first value."""
    n_columns = matrix.shape[1]
    origin = np.full(n_columns, np.nan)
    counts, sums, squares = np.zeros(n_columns), np.zeros(n_columns), np.zeros(n_columns)
    for row in range(len(matrix)):
        for column in range(n_columns):
            value = np.float64(matrix[row, column])
            origin[column] = origin[column] if origin[column] == origin[column] else value
            step = value - origin[column] if value == value else 0.0
            counts[column] += weights[row] * (value == value)
            sums[column] += weights[row] * step
            squares[column] += weights[row] * step * step
    mean, spread = np.zeros(n_columns), np.zeros(n_columns)
    for column in range(n_columns):
        if counts[column]:
            shift = sums[column] / counts[column]
            mean[column] = origin[column] + shift
            spread[column] = np.sqrt(abs(squares[column] / counts[column] - shift * shift))
    return mean, spread
