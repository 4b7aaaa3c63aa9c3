"""Operating modes: Gaussians fitted to rows with gaps, and how many of them a record has."""

from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Array, Floats, Ints

_SHRINKAGE = 0.3
"""Each variance grows by this share, times the number of variables over that of rows."""
_MOST_ROWS, _MOST_INPUTS = 4_000, 48
"""More would add time, and little else, to a search for modes or to a regression."""
_FEWEST_ROWS = 10
_ROWS_A_VARIABLE, _ROWS_A_MODE = 2, 80
"""A record needs as many rows for each mode. With fewer, the modes are mere stretches of time."""
_SETTLING_ROUNDS = 4
_LEAST_GAIN = 0.5
"""Of -2 log likelihood a row, for another mode to be worth having."""


class Gaussian(NamedTuple):
    mean: Floats
    precision: Floats
    cost: float
    """-2 log(weight) - log det(precision)"""

    def costs(self, rows: Floats) -> Floats:
        """-2 log likelihood of complete rows, but for a constant."""
        deviations = rows - self.mean
        return np.einsum("ij,ij->i", deviations @ self.precision, deviations) + self.cost


def fit_gaussian(rows: Floats, floors: Floats, weight: float = 1.0) -> Gaussian:
    """Fit standardised rows with NaN gaps. `floors` (variables,) is added to the variances.

    The complete variables give their covariance directly, shrunk as the rows are few. The others
    join one by one, the most often read first, each by a regression on those before it over the
    rows that have it. Where rounds add readings to complete rows, that is Anderson's factored
    likelihood, and rows without a round can only help.
    """
    counts = np.full(rows.shape[1], len(rows))
    if (is_gap := np.isnan(rows)).any():
        rows, counts = rows[~is_gap.all(axis=1)], counts - is_gap.sum(axis=0)
    order = np.argsort(-counts, kind="stable")
    filled, floors, size = rows[:, order], floors[order], len(order)
    whole = int(np.sum(counts == max(len(rows), 1)))
    mean, covariance = np.zeros(size), np.zeros((size, size))
    if whole:
        mean[:whole] = filled[:, :whole].mean(axis=0)
        filled[:, :whole] -= mean[:whole]
        sample = filled[:, :whole].T @ filled[:, :whole] / len(rows)
        ridge = sample.diagonal() * _SHRINKAGE * whole / len(rows) + floors[:whole]
        covariance[:whole, :whole] = sample + np.diag(ridge)
    for new in range(whole, size):
        earlier, column, known = filled[:, :new], filled[:, new], covariance[:new, :new]
        is_read = ~np.isnan(column)
        read = _thinned(np.flatnonzero(is_read))
        mean[new], slopes, noise = _regress(earlier[read], column[read], known.diagonal())
        filled[:, new] = np.where(is_read, column - mean[new], earlier @ slopes)
        covariance[new, :new] = covariance[:new, new] = known @ slopes
        covariance[new, new] = slopes @ known @ slopes + noise + floors[new]
    back = np.argsort(order)
    precision = np.linalg.inv(covariance[np.ix_(back, back)])
    cost = np.linalg.slogdet(covariance)[1] - 2 * np.log(weight)
    return Gaussian(mean[back], (precision + precision.T) / 2, float(cost))


def _regress(inputs: Floats, target: Floats, variances: Floats) -> tuple[float, Floats, float]:
    """Ridge regression: the intercept, the slopes, and the variance of a new row's error."""
    if len(target) < 2:
        return 0.0, np.zeros(len(variances)), 1.0
    links = np.abs((target - target.mean()) @ inputs) / np.sqrt(variances)
    used = np.argsort(-links, kind="stable")[:_MOST_INPUTS]
    design = np.column_stack([np.ones(len(target)), inputs[:, used]])
    ridge = np.diag(np.r_[0, variances[used] * _SHRINKAGE * len(variances)])
    solver = np.linalg.inv(design.T @ design + ridge) @ design.T
    weights, leverages = solver @ target, np.einsum("ij,ji->i", design, solver)
    left_out_errors = (target - design @ weights) / (1 - leverages)
    slopes = np.zeros(len(variances))
    slopes[used] = weights[1:]
    return weights[0], slopes, float(np.mean(left_out_errors**2))


def fit_modes(rows: Floats, modes: Ints, floors: Floats) -> list[Gaussian]:
    """A Gaussian for each mode that has enough of these rows."""
    counts = np.bincount(modes)
    kept = np.flatnonzero(counts >= min(_FEWEST_ROWS, counts.max()))
    return [fit_gaussian(rows[modes == mode], floors, counts[mode] / len(rows)) for mode in kept]


def find_modes(rows: Floats, stretches: Ints, floors: Floats, at_most: int) -> Ints:
    """Each complete row's mode. Modes are split while that predicts held-out stretches better."""
    sample, stretches = _thinned(rows), _thinned(stretches)
    best = modes = np.zeros(len(sample), np.int64)
    least = _held_out_cost(sample, modes, stretches, floors)
    for _ in range(1, min(at_most, len(rows) // (_ROWS_A_VARIABLE * rows.shape[1] + _ROWS_A_MODE))):
        modes = _split_widest(sample, modes)
        for _ in range(_SETTLING_ROUNDS):
            modes = _costs(fit_modes(sample, modes, floors), sample).argmin(axis=0)
        if (cost := _held_out_cost(sample, modes, stretches, floors)) < least - _LEAST_GAIN:
            best, least = modes, cost
    return _costs(fit_modes(sample, best, floors), rows).argmin(axis=0)


def _split_widest(rows: Floats, modes: Ints) -> Ints:
    """Cut the mode with the most scatter in two, across its principal axis."""
    members = [np.flatnonzero(modes == mode) for mode in np.unique(modes)]
    widest = max(members, key=lambda chosen: len(chosen) * rows[chosen].var(axis=0).sum())
    deviations = rows[widest] - rows[widest].mean(axis=0)
    axis = np.linalg.eigh(deviations.T @ deviations)[1][:, -1]
    split = modes.copy()
    split[widest[deviations @ axis > 0]] = modes.max() + 1
    return split


def _held_out_cost(rows: Floats, modes: Ints, stretches: Ints, floors: Floats) -> float:
    """The median, since rows in a mode that the other half lacks would swamp a mean.

    A duty cycle may keep step with one way of halving the stretches, so the better of two counts.
    """
    medians = []
    for is_odd in (stretches % 2 == 1, (stretches + 1) // 2 % 2 == 1):
        halves = [
            _costs(fit_modes(rows[~held], modes[~held], floors), rows[held]).min(axis=0)
            for held in (is_odd, ~is_odd)
        ]
        medians.append(np.median(np.concatenate(halves)))
    return float(min(medians))


def _costs(gaussians: list[Gaussian], rows: Floats) -> Floats:
    return np.array([gaussian.costs(rows) for gaussian in gaussians])


def _thinned(rows: Array) -> Array:
    return rows[:: len(rows) // _MOST_ROWS + 1]
