"""What each variable's healthy readings say of it: its scale, resolution, drift and memory."""

from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Bools, Floats
from faultscout_base.monitoring.baseline.model import N_LAGS
from faultscout_base.series import filled_forward

FEWEST_READINGS = 5
_LEAST_VARIANCE = 0.003
"""In standard units. No relation between variables is trusted to hold more closely."""
_TWO_LEVELS, _FINEST_SHARE = 0.02, 0.1
"""That shrinks, down to a tenth, for a variable with under 2% of its variance within two levels.
Its spread is then the step from off to on, and says little of how closely it holds."""
_GLITCH_RANGES = 3
_FLOAT32_RANGE, _FLOAT32_DIGITS = 1e30, 1e5

_BLOCKS = 12
_SMOOTHNESS = 2.0
"""The most that von Neumann's ratio of a drifting variable's block means can be, as for noise."""
_ABOVE_NOISE = 4
"""Those means vary at least this many times as much as noise would make them."""
_UNEXPLAINED = 0.1
"""The steady variables leave at least this share of a drifting one's variance."""
_SHORT_BLOCKS, _IN_STEP = 48, 0.8
"""Two variables move in step if the second differences of so many means are so correlated."""
_SELDOM = 0.1
"""A set point changes in under this share of rows, and then by over a standard deviation."""
_HEADROOM = 10
"""A trend may move this many times as fast as the record's did."""
_TREND_LAG_ROWS = 14
"""A reading may run ahead of its trend by about as far as that moves in this many rows."""
_WANDER, _MORE_RECORDS = 12, 2
"""A trend may wander this many of its own standard deviations, and go on for this many records."""


class VariableStatistics(NamedTuple):
    """Each is (variables,). See `Baseline` for the first four."""

    centres: Floats
    gains: Floats
    drifts: Floats
    reaches: Floats
    floors: Floats
    """The least variance of a residual, in standard units."""


def without_glitches(column: Floats) -> Floats:
    """NaN for infinities, and for the odd reading that lies several ranges beyond all the rest."""
    is_read = np.abs(column) < _FLOAT32_RANGE
    if is_read.any():
        low, high = np.quantile(column[is_read], [0.005, 0.995], method="nearest")
        if high > low:
            room = _GLITCH_RANGES * (high - low)
            is_read &= (low - room <= column) & (column <= high + room)
    return np.where(is_read, column, np.nan)


def variable_statistics(rows: Floats, starts: Bools) -> VariableStatistics:
    """What differs between the runs that `starts` marks is not drift, so drift is learnt from the
    longest run, and only if that is most of the record."""
    centres, gains, resolutions = np.array([_scale(column) for column in rows.T]).T
    longest = max(np.split(rows, np.flatnonzero(starts)), key=len)
    # Centres that a float32 can hold, where that is near enough, spare a board the use of doubles.
    short = centres.astype(np.float32)
    centres = np.where(np.abs(centres) * gains < _FLOAT32_DIGITS, short, centres)
    drifts, reaches = np.zeros((2, len(gains)))
    if len(longest) >= max(len(rows) / 2, _BLOCKS):
        drifts, reaches = _drifts((longest - centres) * gains)
    rounding = (gains * resolutions) ** 2 / 12
    within = np.array([_variance_within_levels(column) for column in ((rows - centres) * gains).T])
    least = _LEAST_VARIANCE * np.clip(within / _TWO_LEVELS, _FINEST_SHARE, 1)
    floors = least + rounding + (_TREND_LAG_ROWS * drifts) ** 2
    return VariableStatistics(centres, gains, drifts, reaches, floors)


def _scale(column: Floats) -> tuple[float, float, float]:
    """A variable's centre, its gain, and the step to which it is rounded. On or off is exact."""
    readings = column[~np.isnan(column)]
    if len(readings) < FEWEST_READINGS:
        return 0, 0, 0
    centre, spread = readings.mean(), readings.std()
    size = abs(centre) if abs(centre) > 1 / _FLOAT32_RANGE else 1
    if spread < max(1e-12 * abs(centre), 1 / _FLOAT32_RANGE):  # a constant has only its size
        return centre, 10 / size, 0
    values = np.unique(readings)
    is_switch = len(values) == 2 and 0 in values
    return centre, 1 / spread, 0 if is_switch else np.diff(values).min()


def _variance_within_levels(column: Floats) -> float:
    """What is left of a standardised variable's variance once it is split into high and low."""
    high, low = column[column > 0], column[column <= 0]
    if not (len(high) and len(low)):
        return 1.0
    return (len(high) * high.var() + len(low) * low.var()) / (len(high) + len(low))


def _drifts(levels: Floats) -> Floats:
    """(2, variables) how fast and how far a trend may move; 0 if the record shows it settled.

    A drifting variable's means over long blocks lie on a smooth curve. Their median change is its
    speed. A variable does not drift if it follows those that do not, or the way the plant is run.
    """
    filled = filled_forward(levels) * (np.isnan(levels).mean(axis=0) < 0.5)
    means = _block_means(filled, _BLOCKS)
    changes, block_rows = np.diff(means, axis=0), len(levels) / _BLOCKS
    speeds = np.median(np.abs(changes), axis=0) / block_rows
    # Correlated noise, as of overlapping windows, averages out more slowly. Shorter blocks show it.
    short_means = _block_means(filled, min(_SHORT_BLOCKS, len(filled)))
    short_noise = np.mean(np.diff(short_means, axis=0) ** 2, axis=0) / 2
    noise = np.maximum(short_noise * _BLOCKS / len(short_means), 1 / block_rows)
    drifts = (
        (np.mean(changes**2, axis=0) < _SMOOTHNESS * means.var(axis=0))
        & (means.var(axis=0) > _ABOVE_NOISE * noise)
        & (speeds > 0)
    )
    if drifts.any():
        drifts &= ~_is_operated(filled, short_means)
        steady, moving = filled[:, ~drifts], filled[:, drifts]
        errors = moving - steady @ np.linalg.lstsq(steady, moving)[0]
        drifts[drifts] = errors.var(axis=0) > _UNEXPLAINED
    reaches = _WANDER * means.std(axis=0) + _MORE_RECORDS * np.abs(means[-1] - means[0])
    return np.where(drifts, [_HEADROOM * speeds, reaches], 0)


def _is_operated(levels: Floats, short_means: Floats) -> Bools:
    """Set points, and variables that turn in step with another, as they do from load to load.

    Two temperatures that merely warm up together do not, since a smooth curve has no sharp turns.
    """
    steps = np.abs(np.diff(levels, axis=0))
    is_set_point = (np.mean(steps > 0, axis=0) < _SELDOM) & (steps.max(axis=0) > 1)
    turns = np.diff(short_means, 2, axis=0)
    turns /= np.linalg.norm(turns, axis=0).clip(min=1e-9)
    correlations = np.abs(turns.T @ turns) - np.eye(turns.shape[1])
    return is_set_point | (correlations.max(axis=0) > _IN_STEP)


def _block_means(rows: Floats, n_blocks: int) -> Floats:
    """(blocks, columns) the means of consecutive blocks of nearly equal length."""
    return np.array([block.mean(axis=0) for block in np.array_split(rows, n_blocks)])


def autoregress(levels: Floats, starts: Bools) -> tuple[Floats, Floats]:
    """The weights (N_LAGS, variables) of each variable on its own past, and the innovations."""
    lags = [levels]
    for _ in range(N_LAGS):
        lags.append(np.where(starts[:, None], np.nan, np.roll(lags[-1], 1, axis=0)))
    series = np.stack([lag.T for lag in lags], axis=1)
    usable = np.where(np.isnan(series).any(axis=1, keepdims=True), 0, series)
    products = usable @ usable.mT
    weights = np.linalg.solve(products[:, 1:, 1:] + np.eye(N_LAGS), products[:, 1:, :1])
    return weights[..., 0].T.copy(), levels - (weights.mT @ series[:, 1:])[:, 0].T
