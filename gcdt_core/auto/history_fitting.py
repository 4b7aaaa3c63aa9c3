"""Trying the monitored variables' history on top of the model that the search chose."""

from itertools import product

import numpy as np

from faultscout_base.arrays import Array, Bools, Floats, Ints
from gcdt_core.auto.calibration import LEAST_CHANCE
from gcdt_core.auto.trials import Trial, Trials
from gcdt_core.inspection.history import FigureScaling, History, evidence_of, weigh
from gcdt_core.inspection.running_figures import FIGURES, SPAN, WARM_UP, Followed
from gcdt_core.inspection.timeline import Timeline
from gcdt_core.mixtures.rows import softmax
from gcdt_core.plant_model import PlantModel

_MOST_FOLLOWED = 256
_LEAST_COVERAGE = 0.9  # of the rows of the variable that is read most
_LEAST_GAIN = 0.01
_ROWS_FITTED, _LEAST_ROWS_A_CLASS = 4_000, 20
_RIDGE, _ROUNDS, _SETTLED = 3e-3, 50, 1e-5
_OWN_POWERS, _POWERS = (0.4, 0.6, 0.8, 1.0), (0.2, 0.4, 0.6, 0.8, 1.0, 1.3)
_CELLS_WEIGHED = 200_000


def fit_history(trials: Trials, winner: Trial, probabilities: Floats) -> History | None:
    """The plant's `History`, if it clearly improves the winner's inspections of held-out rows.

    `probabilities` are the winner's, calibrated.
    """
    plant, matrix, codes = trials.plant, trials.training.matrix, trials.training.codes
    timeline = trials.training.timeline
    if timeline is None or not (followed := _choose_followed(plant, matrix, timeline)):
        return None
    figures = _figures_of_like_age(followed, matrix, codes, timeline)
    has_history = ~np.isnan(figures[:, 0])
    if not has_history[trials.rows].any():
        return None
    random, n_classes = np.random.default_rng(plant.seed), len(plant.classes_)
    sample = figures[_balanced(has_history, codes, n_classes, random)]
    scaling = _scaling(sample)

    evidence = np.full((len(trials.rows), n_classes), np.nan)
    for held_out in trials.splits:
        usable = has_history & ~_overlapping(held_out, codes, timeline)
        if usable.any():
            weights = _regress(scaling, figures[_balanced(usable, codes, n_classes, random)])
            own = held_out[trials.rows]
            evidence[own] = evidence_of(scaling.apply(figures[trials.rows[own]]) @ weights.T)

    truth = codes[trials.rows]
    powers = _powers(probabilities, evidence, truth, winner.weights)
    before, after = (
        _score(each, truth)
        for each in (probabilities, weigh(probabilities, evidence[:, None], *powers))
    )
    gain = float(np.average(after - before, weights=winner.weights))
    if gain < _LEAST_GAIN or not trials.leads(after, before, 1):
        return None
    weights, typical = _regress(scaling, sample), np.median(sample, axis=1)
    return History(followed, scaling, weights, *powers, typical, gain)


def _choose_followed(plant: PlantModel, matrix: Array, timeline: Timeline) -> Followed | None:
    """The monitored numbers that vary and are read steadily, and the pace of their readings."""
    columns = [column for column in plant.plan.monitored if not plant.words(column)]
    if not (timeline.has_clock and 0 < len(columns) <= _MOST_FOLLOWED):
        return None
    readings = matrix[:, columns]
    is_read = ~np.isnan(readings)
    counts = is_read.sum(axis=0) * (np.fmax.reduce(readings) > np.fmin.reduce(readings))
    is_kept = counts >= max(_LEAST_COVERAGE * counts.max(), WARM_UP)
    rows = timeline.order[is_read[timeline.order][:, is_kept].any(axis=1)]
    steps = np.diff(timeline.times[rows])[np.diff(timeline.runs[rows]) == 0]
    if not np.any(steps > 0):
        return None
    short, long = np.quantile(steps[steps > 0], [0.1, 0.9]).tolist()
    variables = np.array(columns, np.int64)[is_kept]
    limits = plant.familiar_.lowest[variables], plant.familiar_.highest[variables]
    return Followed(variables, *limits, early=0.7 * short, late=1.5 * long, gap=8.5 * long)


def _figures_of_like_age(
    followed: Followed, matrix: Array, codes: Ints, timeline: Timeline
) -> Floats:
    """Running figures, with every run cut short if the histories of some class are mostly young.

    Young figures are noisier, which would otherwise give that class away.
    """
    figures = followed.along(matrix, timeline)
    positions = np.argsort(timeline.order)
    cold = np.sort(positions[np.isnan(figures[:, 0])])
    ages = positions - cold[cold.searchsorted(positions, "right") - 1]
    medians = [np.median(ages[(codes == code) & (ages > 0)]) for code in np.unique(codes[ages > 0])]
    if (youngest := min(medians, default=SPAN)) >= SPAN / 2:
        return figures
    pieces = positions // int(WARM_UP + 2 * youngest)
    return followed.along(matrix, timeline._replace(runs=timeline.runs + pieces))


def _balanced(usable: Bools, codes: Ints, n_classes: int, random: np.random.Generator) -> Ints:
    """(classes, some) usable rows, as many of each class.

    So a class gains nothing from having long runs. One whose runs are all too short for a history
    borrows the rows of every class, so that it is not ruled out by there being a history at all.
    """
    size = max(_ROWS_FITTED // n_classes, _LEAST_ROWS_A_CLASS)
    rows = np.flatnonzero(usable)
    own = [rows[codes[rows] == code] for code in range(n_classes)]
    drawn = [np.resize(random.permutation(each), size) for each in own if len(each)]
    pool, remaining = np.concatenate(drawn), iter(drawn)
    return np.array([next(remaining) if len(each) else random.choice(pool, size) for each in own])


def _overlapping(held_out: Bools, codes: Ints, timeline: Timeline) -> Bools:
    """The held-out rows, and those of the same class and run whose history they share."""
    positions = np.argsort(timeline.order) + SPAN * timeline.runs
    positions += codes * (positions.max() + 2 * SPAN)
    held = np.sort(positions[held_out])
    return held.searchsorted(positions + SPAN, "right") > held.searchsorted(positions - SPAN)


def _scaling(sample: Floats) -> FigureScaling:
    """From (classes, rows, figures). The unit of each figure is its spread in a typical class."""
    rows = sample.reshape(-1, sample.shape[2])
    floors = rows[:, rows.shape[1] // len(FIGURES) :].mean(axis=0) / 100
    floors[floors == 0] = 1.0
    values = FigureScaling.with_logarithms(rows, floors)
    spreads = np.median(values.reshape(sample.shape).std(axis=1), axis=0)
    scales = np.maximum(spreads, values.std(axis=0) / 100)
    return FigureScaling(
        floors, np.median(values, axis=0), np.where(np.ptp(values, axis=0), scales, 1.0)
    )


def _regress(scaling: FigureScaling, sample: Floats) -> Array:
    """(classes, figures + 1) the weights of a multinomial logistic regression with a ridge.

    They are found by preconditioned conjugate gradients, with a Newton step along each direction.
    """
    n_classes, size, n_figures = sample.shape
    inputs = scaling.apply(sample.reshape(-1, n_figures))
    moments = inputs.T @ inputs / len(inputs) / n_classes + _RIDGE * np.eye(n_figures + 1)
    inverse, inputs = np.linalg.inv(moments).astype(np.float32), inputs.astype(np.float32)
    wanted = inputs.reshape(n_classes, size, -1).sum(axis=1)
    weights = direction = last_descent = np.zeros_like(wanted)
    last_fall = np.inf
    for _ in range(_ROUNDS):
        chances = softmax(inputs @ weights.T)
        slope = (chances.T @ inputs - wanted) / len(inputs) + _RIDGE * weights
        descent = -slope @ inverse
        if (fall := -np.vdot(slope, descent)) < _SETTLED:
            break
        direction = descent + max(np.vdot(slope, last_descent - descent) / last_fall, 0) * direction
        moves = inputs @ direction.T
        spread = np.vdot(chances, moves**2) - np.square(np.einsum("rc,rc->r", chances, moves)).sum()
        curvature = spread / len(inputs) + _RIDGE * np.vdot(direction, direction)
        weights = weights - np.vdot(slope, direction) / curvature * direction
        last_descent, last_fall = descent, fall
    return weights


def _powers(
    probabilities: Floats, evidence: Floats, truth: Ints, weights: Floats
) -> tuple[float, float]:
    """Those that give the true classes the best log likelihood, over all steps."""
    rows = slice(None, None, 1 + probabilities.size // _CELLS_WEIGHED)

    def likelihood(powers: tuple[float, float]) -> float:
        joined = weigh(probabilities[rows], evidence[rows, None], *powers)
        chances = np.take_along_axis(joined, truth[rows, None, None], axis=2)[..., 0]
        return float(weights[rows] @ np.log(chances + LEAST_CHANCE) @ _step_weights(chances))

    return max(product(_OWN_POWERS, _POWERS), key=likelihood)


def _score(probabilities: Floats, truth: Ints) -> Floats:
    """(rows,) the share of its steps at which each inspection is right."""
    right = probabilities.argmax(axis=2) == truth[:, None]
    return right @ _step_weights(right)


def _step_weights(by_step: Array) -> Floats:
    """Early answers count most: many inspections stop there, and a watch sees no others."""
    weights = 1 / np.arange(1, by_step.shape[1] + 1)
    return weights / weights.sum()
