"""Fitting a baseline to healthy rows."""

from typing import Any

import numpy as np

from faultscout_base.arrays import Bools, Float32s, Floats, Ints
from faultscout_base.checks import check_number, require
from faultscout_base.jit.kernels import kernel
from faultscout_base.monitoring.baseline.limits import set_limits
from faultscout_base.monitoring.baseline.model import (
    DYNAMICS,
    LEVELS,
    MAX_MODES,
    MAX_VARIABLES,
    N_LAGS,
    Baseline,
    Support,
)
from faultscout_base.monitoring.baseline.modes import find_modes, fit_gaussian, fit_modes
from faultscout_base.monitoring.baseline.residuals import (
    Workspace,
    empty_workspace,
    likeliest_gaussian,
    marginalise,
)
from faultscout_base.monitoring.baseline.rows import as_rows, as_times, run_starts
from faultscout_base.monitoring.baseline.tracking import (
    Memory,
    empty_memory,
    restart,
    standard_level,
)
from faultscout_base.monitoring.baseline.variables import (
    FEWEST_READINGS,
    VariableStatistics,
    autoregress,
    variable_statistics,
    without_glitches,
)
from faultscout_base.series import filled_forward

FEWEST_ROWS = 20
_N_STRETCHES = 10
_GAP_STEPS = 5


def fit_baseline(
    values: Any,
    runs: Any = None,
    times: Any = None,
    *,
    monitored: Any = None,
    false_alarm_share: float = 0.01,
    max_modes: int = MAX_MODES,
) -> Baseline:
    """Learn how healthy rows look, and set alarm limits on held-out stretches of them.

    Parameters
    ----------
    values : array of shape (rows, variables)
        At least 20 healthy rows in the order of time, with NaN for missing values.
    runs : array of shape (rows,), optional
        Each row's run. A new run begins wherever this changes.
    times : array of shape (rows,), optional
        Seconds. A wait of over five usual steps begins a new run, here and on line.
    monitored : boolean array of shape (variables,), optional
        The variables that a stream will have in most rows; by default those that these rows
        mostly have. They are followed over time. The others are judged a reading at a time.
    false_alarm_share : float, default 0.01
        The share of healthy rows that may be in alarm.
    max_modes : int, default 6
        Each operating mode costs a board (variables + 1)² floats.

    Returns
    -------
    Baseline

    Examples
    --------
    >>> from faultscout_base.monitoring.baseline import Tracker
    >>> random = np.random.default_rng(0)
    >>> load = random.uniform(0, 10, (500, 1))
    >>> tracker = Tracker(fit_baseline(load * [1, 2, 3] + random.normal(0, 0.1, (500, 3))))
    >>> found = tracker.take([[5, 10, 15], [5, 18, 15]])
    >>> (found.scores > 1).tolist()
    [False, True]
    >>> suspect = found.findings(1).suspects()[0]
    >>> suspect.variable, suspect.value, round(suspect.expected)
    (1, 18.0, 10)
    """
    check_number("false_alarm_share", false_alarm_share, 1e-9, 0.5)
    check_number("max_modes", max_modes, 1, MAX_MODES, whole=True)
    rows = as_rows(values)
    require(
        rows.shape[1] <= MAX_VARIABLES,
        f"A healthy baseline takes at most {MAX_VARIABLES:,} variables, not {rows.shape[1]:,}.",
    )
    firsts, clock = run_starts(runs, len(rows)), as_times(times, len(rows))
    steps = np.abs(np.diff(clock, prepend=np.nan))
    usual_step = _usual_step(steps[~firsts])
    is_gap = (steps > _GAP_STEPS * usual_step) & (usual_step > 0)
    starts = firsts | is_gap
    # Drift goes on through a short gap. One that outlasts the record leads to another season.
    firsts |= is_gap & (steps > len(rows) * usual_step)
    rows = np.column_stack([without_glitches(column) for column in rows.T])
    n_read = int(np.sum(~np.isnan(rows).all(axis=1)))
    require(
        n_read >= FEWEST_ROWS,
        f"A healthy baseline needs at least {FEWEST_ROWS} healthy rows with readings, and there "
        f"are {n_read}. Record more.",
    )
    statistics = variable_statistics(rows, firsts)
    require(
        statistics.gains.any(), f"No variable has {FEWEST_READINGS} healthy readings. Record more."
    )
    baseline = _scaling_only(statistics, _GAP_STEPS * usual_step)

    levels = _standard_levels(baseline, empty_memory(rows.shape[1]), rows, starts)
    is_monitored = _monitored(monitored, levels)
    followed = np.where(is_monitored, levels, np.nan)
    lag_weights, innovations = autoregress(followed, starts)
    stretches = _cut_stretches(starts)
    complete = filled_forward(levels[:, is_monitored])
    modes = find_modes(complete, stretches, statistics.floors[is_monitored], max_modes)

    def fitted_to(chosen: Bools) -> Baseline:
        gaussians = fit_modes(levels[chosen], modes[chosen], statistics.floors)
        gaussians.append(fit_gaussian(innovations[chosen], statistics.floors))
        means, precisions, costs = (np.array(f, np.float32) for f in zip(*gaussians, strict=True))
        return baseline._replace(means=means, precisions=precisions, costs=costs)

    # A stream may bring more variables than the monitored ones, or lose some. The limits must hold
    # for levels with every reading, and for innovations with none to explain their jumps.
    residuals, others = np.empty((2, 2, *rows.shape), np.float32)
    others[DYNAMICS] = innovations / np.sqrt(
        np.nan_to_num(innovations).var(axis=0) + statistics.floors
    )
    for stretch in range(stretches.max() + 1):
        held = stretches == stretch
        rest = fitted_to(~held)
        work = empty_workspace(rest)
        residuals[LEVELS, held] = _residuals(rest, work, LEVELS, followed[held])
        residuals[DYNAMICS, held] = _residuals(rest, work, DYNAMICS, innovations[held])
        others[LEVELS, held] = _residuals(rest, work, LEVELS, levels[held])
    limits = set_limits(residuals, others, stretches, starts, false_alarm_share)
    baseline = fitted_to(np.ones(len(rows), np.bool_))
    baseline = baseline._replace(lag_weights=lag_weights.astype(np.float32), **limits._asdict())
    return baseline._replace(usual_precisions=_usual_precisions(baseline))


def _usual_step(steps: Floats) -> float:
    """The seconds within which most rows follow the one before; 0 with no clock."""
    usable = steps[(steps > 0) & np.isfinite(steps)]
    return float(np.quantile(usable, 0.9, method="lower")) if len(usable) else 0.0


def _scaling_only(statistics: VariableStatistics, longest_step: float) -> Baseline:
    """A baseline that can standardise rows, and as yet no more."""
    none = np.zeros((N_LAGS, 0), np.float32)
    return Baseline(
        centres=statistics.centres.copy(),
        gains=statistics.gains.astype(np.float32),
        drifts=statistics.drifts.astype(np.float32),
        reaches=statistics.reaches.astype(np.float32),
        lag_weights=none,
        longest_step=longest_step,
        means=none,
        precisions=none[None],
        costs=none[0],
        usual_precisions=none,
        limits=none,
        lasting_limits=none,
        joint_limit=np.float32(1),
        support=Support(0, 0, 0, 0.0, 0.0),
    )


def _monitored(given: Any, levels: Floats) -> Bools:
    counts = np.sum(~np.isnan(levels), axis=0)
    mask = np.asarray(2 * counts >= counts.max() if given is None else given)
    require(
        mask.shape == counts.shape and mask.dtype == np.bool_,
        "monitored must be True or False for each variable.",
    )
    mask = mask & (counts > 0)
    return mask if mask.any() else _monitored(None, levels)


def _cut_stretches(starts: Bools) -> Ints:
    """Each row's stretch. Cuts move to a nearby start of a run, since runs differ among them."""
    length, firsts = len(starts) / _N_STRETCHES, np.flatnonzero(starts)
    cuts = np.round(np.arange(1, _N_STRETCHES) * length).astype(np.int64)
    nearest = firsts[np.abs(firsts[:, None] - cuts).argmin(axis=0)]
    cuts = np.where(np.abs(nearest - cuts) < length * 0.75, nearest, cuts)
    return np.unique(cuts).searchsorted(np.arange(len(starts)), side="right")


def _usual_precisions(baseline: Baseline) -> Float32s:
    usual, room = np.ones_like(baseline.means), np.empty_like(baseline.precisions[0])
    for gaussian, precision in enumerate(baseline.precisions):
        known = baseline.lasting_limits[LEVELS if gaussian < baseline.n_modes else DYNAMICS] > 0
        marginalise(precision, known, room)
        usual[gaussian, known] = room.diagonal()[known]
    return usual


@kernel
def _standard_levels(baseline: Baseline, memory: Memory, rows: Floats, starts: Bools) -> Floats:
    levels = np.empty_like(rows)
    for row in range(len(rows)):
        if starts[row]:
            restart(memory)
        for variable in range(rows.shape[1]):
            levels[row, variable] = standard_level(baseline, memory, variable, rows[row, variable])
    return levels


@kernel
def _residuals(baseline: Baseline, work: Workspace, view: int, inputs: Floats) -> Float32s:
    residuals = np.empty(inputs.shape, np.float32)
    for row in range(len(inputs)):
        for variable in range(inputs.shape[1]):
            work.inputs[view, variable] = inputs[row, variable]
        gaussian = likeliest_gaussian(baseline, work, view)
        for variable in range(inputs.shape[1]):
            precision = work.diagonals[gaussian, variable]
            residuals[row, variable] = work.pulls[gaussian, variable] / np.sqrt(precision)
    return residuals
