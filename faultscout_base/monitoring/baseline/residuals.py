"""How far each variable of a row is from what the others imply, whichever of them are missing.

For a Gaussian with precision matrix P and a row's deviation e from its mean, variable j lies
(P e)_j / P_jj from its expected value given the others, with variance 1 / P_jj. All is in
float32 steps that the exported C repeats.
"""

from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Bools, Float32s
from faultscout_base.jit.kernels import kernel
from faultscout_base.monitoring.baseline.model import DYNAMICS, LEVELS, Baseline

ZERO, ONE, NAN = np.float32(0), np.float32(1), np.float32(np.nan)


class Workspace(NamedTuple):
    """Room for one row's sums. Nothing in it need be saved."""

    inputs: Float32s
    """(2, variables) the levels and the innovations, with NaN for missing."""
    known: Bools
    """(2, variables) which inputs `precisions` and `costs` were last worked out for."""
    precisions: Float32s
    diagonals: Float32s
    """(Gaussians, variables) those of `precisions`, with NaN for a missing variable."""
    costs: Float32s
    pulls: Float32s
    """(Gaussians, variables) P e."""


def empty_workspace(baseline: Baseline) -> Workspace:
    views = 2, baseline.n_variables
    return Workspace(
        np.zeros(views, np.float32),
        np.ones(views, np.bool_),
        baseline.precisions.copy(),
        baseline.precisions.diagonal(axis1=1, axis2=2).copy(),
        baseline.costs.copy(),
        np.zeros_like(baseline.means),
    )


@kernel(inline=True, allocates=False)
def likeliest_gaussian(baseline: Baseline, work: Workspace, view: int) -> int:
    """The Gaussian of this view that fits its inputs best. It leaves their `pulls` in `work`."""
    n_modes = len(baseline.costs) - 1
    first, end = (0, n_modes) if view == LEVELS else (n_modes, n_modes + DYNAMICS)
    inputs, known, is_stale = work.inputs[view], work.known[view], False
    for variable in range(len(inputs)):
        is_known = not np.isnan(inputs[variable])
        is_stale |= is_known != known[variable]
        known[variable] = is_known
    best, least = first, np.float32(np.inf)
    for gaussian in range(first, end):
        precision = work.precisions[gaussian]
        if is_stale:
            change = marginalise(baseline.precisions[gaussian], known, precision)
            work.costs[gaussian] = baseline.costs[gaussian] + change
            for variable in range(len(inputs)):
                cell = precision[variable, variable]
                work.diagonals[gaussian, variable] = cell if known[variable] else NAN
        distance = _pull(precision, baseline.means[gaussian], inputs, work.pulls[gaussian])
        if work.costs[gaussian] + distance < least:
            best, least = gaussian, work.costs[gaussian] + distance
    return best


@kernel(allocates=False)
def marginalise(precision: Float32s, known: Bools, out: Float32s) -> np.float32:
    """The precision of the known variables alone, by Gaussian elimination of the others.

    Only the rows and columns of known variables in `out` mean anything. Returns the fall in the
    log determinant.
    """
    size, fall = len(known), ZERO
    for row in range(size):
        for column in range(size):
            out[row, column] = precision[row, column]
    for missing in range(size):
        if known[missing]:
            continue
        fall += np.log(out[missing, missing])
        reciprocal = ONE / out[missing, missing]
        for row in range(size):
            if known[row] or row > missing:
                link = out[missing, row]
                for column in range(size):
                    out[row, column] -= link * out[missing, column] * reciprocal
    return fall


@kernel(inline=True, allocates=False)
def _pull(precision: Float32s, mean: Float32s, inputs: Float32s, pulls: Float32s) -> np.float32:
    """Put P e in `pulls`, and return the squared Mahalanobis distance e'P e."""
    pulls[:] = ZERO
    for row in range(len(inputs)):
        deviation = inputs[row] - mean[row]
        if not np.isnan(deviation):
            for column in range(len(inputs)):
                pulls[column] += precision[row, column] * deviation
    distance = ZERO
    for row in range(len(inputs)):
        if not np.isnan(inputs[row]):
            distance += pulls[row] * (inputs[row] - mean[row])
    return distance
