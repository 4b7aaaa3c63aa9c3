"""The baseline's streaming kernel: one row in, a score out, in constant memory."""

from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Float32s, Floats
from faultscout_base.jit.kernels import kernel
from faultscout_base.monitoring.baseline.model import DYNAMICS, LEVELS, N_LAGS, Baseline
from faultscout_base.monitoring.baseline.residuals import (
    NAN,
    ONE,
    ZERO,
    Workspace,
    likeliest_gaussian,
)

MEMORY_ROWS = 32
"""The span of the running means, which are exponentially weighted (EWMA)."""
WEIGHT = np.float32(1 / MEMORY_ROWS)
HIGHEST_MEAN = np.float32(1.5)
"""A running mean stops at this many times its limit, so that an alarm ends soon after its fault."""
SETTLING_READINGS = np.float32(16)
"""A trend starts as the mean of this many readings."""
PACE_IN_ALARM = np.float32(0.125)
"""A trend slows to this share of its speed in an alarm, lest the fault be taken for drift."""
FARTHEST = np.float32(1e6)
"""Standard units. Readings are clipped here, so that no square overflows."""


class Memory(NamedTuple):
    """All that is kept between rows. A model file can hold it.

    Attributes
    ----------
    trends : ndarray of shape (variables,)
    counts : ndarray of shape (variables,)
        The readings so far, up to `SETTLING_READINGS`.
    lags : ndarray of shape (N_LAGS, variables)
        The latest levels.
    means : ndarray of shape (2, variables)
        Running means, as shares of their limits: of the levels' residuals, which shows a shift, and
        of the size of the innovations' residuals, which shows a rise in variance.
    time : ndarray of shape (1,)
        Of the latest row.
    """

    trends: Float32s
    counts: Float32s
    lags: Float32s
    means: Float32s
    time: Floats


def empty_memory(n_variables: int) -> Memory:
    return Memory(
        np.zeros(n_variables, np.float32),
        np.zeros(n_variables, np.float32),
        np.full((N_LAGS, n_variables), NAN),
        np.zeros((2, n_variables), np.float32),
        np.full(1, np.nan),
    )


@kernel(allocates=False)
def restart(memory: Memory) -> None:
    memory.trends[:] = ZERO
    memory.counts[:] = ZERO
    memory.lags[:] = NAN
    memory.means[:] = ZERO


@kernel(inline=True, allocates=False)
def take_row(
    baseline: Baseline, memory: Memory, work: Workspace, values: Floats, out: Float32s, time: float
) -> np.float32:
    """A row's score. `out` (2, variables) gets each strength, and each value less its expected."""
    if 0 < baseline.longest_step < abs(time - memory.time[0]):
        restart(memory)
    memory.time[0] = time
    for variable in range(len(values)):
        level = standard_level(baseline, memory, variable, values[variable])
        work.inputs[LEVELS, variable] = level
        work.inputs[DYNAMICS, variable] = _innovation(baseline, memory, variable, level)
    out[:] = NAN
    _update_view(baseline, memory, work, LEVELS, out)
    _update_view(baseline, memory, work, DYNAMICS, out)
    return _score(baseline, memory, out[0])


@kernel(inline=True, allocates=False)
def standard_level(baseline: Baseline, memory: Memory, variable: int, value: float) -> np.float32:
    """A reading in standard units, less its trend, which follows no faster than healthy drift."""
    if not np.isfinite(value) or baseline.gains[variable] == 0:
        return NAN
    level = np.float32(value - baseline.centres[variable]) * baseline.gains[variable]
    level = _clip(level, FARTHEST)
    if baseline.drifts[variable] == 0:
        return level
    move = level - memory.trends[variable]
    if memory.counts[variable] < SETTLING_READINGS:
        memory.counts[variable] += ONE
        move /= memory.counts[variable]
    else:
        pace = PACE_IN_ALARM if abs(memory.means[LEVELS, variable]) > ONE else ONE
        move = _clip(move, pace * baseline.drifts[variable])
    memory.trends[variable] = _clip(memory.trends[variable] + move, baseline.reaches[variable])
    return level - memory.trends[variable]


@kernel(inline=True, allocates=False)
def _innovation(baseline: Baseline, memory: Memory, variable: int, level: np.float32) -> np.float32:
    """What the two levels before this one fail to forecast. It then becomes the latest."""
    last, before = memory.lags[0, variable], memory.lags[1, variable]
    memory.lags[0, variable], memory.lags[1, variable] = level, last
    if baseline.lasting_limits[DYNAMICS, variable] == 0:
        return NAN
    weights = baseline.lag_weights
    return level - (weights[0, variable] * last + weights[1, variable] * before)


@kernel(inline=True, allocates=False)
def _update_view(
    baseline: Baseline, memory: Memory, work: Workspace, view: int, out: Float32s
) -> None:
    """Update one view's running means, and put it in `out` for the variables where it is worse.

    The loop works everything out and then chooses, which lets it run on vectors.
    """
    gaussian = likeliest_gaussian(baseline, work, view)
    for variable in range(out.shape[1]):
        pull, precision = work.pulls[gaussian, variable], work.diagonals[gaussian, variable]
        share = pull / np.sqrt(precision) / baseline.limits[view, variable]
        residual = pull / precision / baseline.gains[variable]
        limit, mean = baseline.lasting_limits[view, variable], memory.means[view, variable]
        widened = _widened(limit, precision / baseline.usual_precisions[gaussian, variable])
        latest = _clip(share if view == LEVELS else abs(share), ONE)
        latest /= widened if limit > 0 else ONE
        moved = _clip(mean + WEIGHT * (latest - mean), HIGHEST_MEAN)
        is_known = precision > 0
        memory.means[view, variable] = mean = moved if is_known & (limit > 0) else mean

        strength = _strength(abs(share), abs(mean))
        before, earlier = out[0, variable], out[1, variable]
        is_worse = (strength > before) | np.isnan(before)
        out[0, variable] = strength if is_worse else before
        # A level in alarm keeps its expected value: the dynamics soon get used to a shift.
        out[1, variable] = residual if is_worse & is_known & (not before > ONE) else earlier


@kernel(inline=True, allocates=False)
def _widened(limit: np.float32, usual_share: np.float32) -> np.float32:
    """The lasting limit of a residual of which only a share of the variance is the usual noise.

    The rest is what missing variables would have explained. It may change slowly and not average
    out, so it is held only to the limit of a single row, which is 1.
    """
    if usual_share >= ONE:
        return limit
    return np.sqrt(usual_share * limit * limit + (ONE - usual_share))


@kernel(inline=True, allocates=False)
def _strength(latest: np.float32, lasting: np.float32) -> np.float32:
    """Going missing clears no alarm. In one, the latest residual ranks means that have stopped."""
    if np.isnan(latest):
        return lasting if lasting > ONE else NAN
    return lasting + latest if lasting > ONE else max(latest, lasting)


@kernel(inline=True, allocates=False)
def _score(baseline: Baseline, memory: Memory, strengths: Float32s) -> np.float32:
    """The greatest strength, or that of many levels that have each shifted a little."""
    strongest, total = -ONE, ZERO
    for variable in range(len(strengths)):
        if strengths[variable] > strongest:
            strongest = strengths[variable]
        total += memory.means[LEVELS, variable] * memory.means[LEVELS, variable]
    return max(strongest, np.sqrt(total) / baseline.joint_limit) if strongest >= 0 else NAN


@kernel(inline=True, allocates=False)
def _clip(value: np.float32, bound: np.float32) -> np.float32:
    return min(max(value, -bound), bound)
