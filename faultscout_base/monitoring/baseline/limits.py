"""Alarm limits, from the residuals of healthy rows that the fit had not seen.

The record is cross-validated in consecutive blocks, here called stretches.
There are five tests: each view's residuals in one row (Shewhart), their running means (EWMA),
and the joint shift of all levels. Each gets a fifth of the false alarms allowed. Within a test,
every variable has its own scale, and one factor for all of them is read from the tail of the worst.
"""

import math
from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Bools, Float32s, Floats, Ints
from faultscout_base.jit.kernels import kernel
from faultscout_base.monitoring.baseline.model import DYNAMICS, LEVELS, Support
from faultscout_base.monitoring.baseline.tracking import MEMORY_ROWS, WEIGHT

_N_TESTS = 5
_FEW_READINGS = 8
"""A variable with only this many readings has its limit doubled, as Student's t would have it."""
_WANDER = 10
"""A level with only this many independent residuals has not shown how far it wanders, and has its
lasting limit doubled."""
_UNLIKE = 1.3
"""A stretch is unlike the rest if its levels have shifted this many times as far as the median
stretch's, and as `_USUAL_SHIFT` standard deviations."""
_USUAL_SHIFT = 2.0
_SPREADS = 3.0
"""A running mean's scale lies this many of its standard deviations above its average."""
# In standard deviations: a smaller departure is no fault, however steady the record was.
_LEAST_LIMIT = 4.0
_LEAST_SHIFT = 1.4
_LEAST_SIZE = 1.1
_LEAST_JOINT = 1.3
"""In lasting limits."""


class Limits(NamedTuple):
    """See `Baseline`."""

    limits: Float32s
    lasting_limits: Float32s
    joint_limit: np.float32
    support: Support


def set_limits(
    residuals: Float32s, others: Float32s, stretches: Ints, starts: Bools, share: float
) -> Limits:
    """Limits that about `share` of healthy rows pass.

    `residuals` (2, rows, variables) are the held-out ones of the monitored variables in each view,
    with NaN for missing. One row's limits must also hold `others`, which have other gaps.
    """
    is_unlike = _unlike_stretches(residuals[LEVELS], stretches)
    kept = ~is_unlike[stretches]
    starts = (starts | np.roll(~kept, 1))[kept]
    residuals, share = residuals[:, kept], share / _N_TESTS
    margin = _margin(len(starts))

    limits = np.array([_row_limits(view, share) for view in residuals])
    limits = margin * np.maximum(limits, [_row_limits(view[kept], share) for view in others])
    clipped = residuals.clip(-limits[:, None], limits[:, None])
    shifts = np.abs(_running_means(clipped[LEVELS], starts))
    sizes = _running_means(np.abs(clipped[DYNAMICS]), starts)
    lasting = margin * np.array(
        [_lasting_limits(shifts, _LEAST_SHIFT, share), _lasting_limits(sizes, _LEAST_SIZE, share)]
    )
    lasting[LEVELS] *= 1 + _WANDER * _correlation_rows(clipped[LEVELS], starts) / len(starts)
    joint = np.linalg.norm(shifts / lasting[LEVELS], axis=1)
    joint_limit = max(margin * _upper_quantile(joint, share), _LEAST_JOINT)

    is_past = (np.abs(residuals) > limits[:, None]) | ([shifts, sizes] > lasting[:, None])
    found = float(np.mean(is_past.any(axis=(0, 2)) | (joint > joint_limit)))
    smallest = min(1.0, MEMORY_ROWS / len(starts))
    support = Support(len(stretches), len(is_unlike), int(is_unlike.sum()), found, smallest)
    lasting = np.where(np.isnan(residuals).all(axis=1), 0, lasting / limits)
    return Limits(limits.astype("f4"), lasting.astype("f4"), np.float32(joint_limit), support)


def _margin(n_rows: int) -> float:
    """A short record has shown little of health, so its limits are widened: by 16% at 500 rows."""
    shortness = MEMORY_ROWS / n_rows
    return 1 + 0.6 * math.sqrt(shortness) + 3 * shortness**2


def _unlike_stretches(residuals: Float32s, stretches: Ints) -> Bools:
    """Those in a condition that no other has. Limits wide enough for them would find nothing."""
    shifts = _running_means(residuals.astype(np.float64), np.diff(stretches, prepend=-1) > 0)
    sizes = np.sqrt(np.bincount(stretches, np.sum(shifts**2, axis=1)) / np.bincount(stretches))
    return sizes > _UNLIKE * max(np.median(sizes), _USUAL_SHIFT)


def _row_limits(residuals: Float32s, share: float) -> Floats:
    counts = np.sum(~np.isnan(residuals), axis=0)
    shares = (counts > 0) / counts.clip(min=1)
    scales = np.sqrt(np.nansum(residuals**2, axis=0) * shares).clip(min=1) * (
        1 + _FEW_READINGS * shares
    )
    worst = np.fmax.reduce(np.abs(residuals) / scales, axis=1, initial=0)
    return scales * max(_upper_quantile(worst, share), _LEAST_LIMIT)


def _lasting_limits(means: Floats, least: float, share: float) -> Floats:
    scales = (means.mean(axis=0) + _SPREADS * means.std(axis=0)).clip(min=least)
    return scales * max(_upper_quantile((means / scales).max(axis=1), share), 1)


def _correlation_rows(residuals: Floats, starts: Bools) -> Floats:
    """How many neighbouring rows are worth one independent residual.

    A first-order model misses an offset that lasts a whole run, which the runs' totals show.
    """
    known = np.nan_to_num(residuals)
    squares = np.sum(known**2, axis=0) + 1
    correlations = np.sum(known[1:] * known[:-1], axis=0) / squares
    by_runs = np.sum(np.add.reduceat(known, np.flatnonzero(starts)) ** 2, axis=0) / squares
    first_order = (1 + correlations) / (1 - correlations)
    return np.maximum(first_order, by_runs).clip(max=len(known) / _WANDER)


def _upper_quantile(scores: Floats, share: float) -> float:
    """What `share` of scores exceed. Past the record's reach, the tail is taken as exponential."""
    reach = min(max(share, 1 / len(scores)), 0.1)
    nearer, furthest = np.quantile(scores, [1 - 10 * reach, 1 - reach])
    return float(furthest + (furthest - nearer) * math.log10(reach / share))


@kernel
def _running_means(values: Floats, starts: Bools) -> Floats:
    means, latest = np.empty_like(values), np.zeros(values.shape[1])
    for row in range(len(values)):
        for variable in range(len(latest)):
            if starts[row]:
                latest[variable] = 0
            if not np.isnan(values[row, variable]):
                latest[variable] += WEIGHT * (values[row, variable] - latest[variable])
            means[row, variable] = latest[variable]
    return means
