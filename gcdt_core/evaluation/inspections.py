"""Inspections of recorded rows, and the figures that say how well they went."""

from typing import Any, NamedTuple

import numpy as np

from faultscout_base.arrays import Array, Bools, Floats, Ints
from faultscout_base.checks import number_labels, require
from faultscout_base.monitoring.events import UNKNOWN_CONDITION
from faultscout_base.progress import Progress, silent
from gcdt_core.cart.tree import likeliest
from gcdt_core.inspection.history import rows_of
from gcdt_core.inspection.priors import row_weights
from gcdt_core.inspection.trace import stopping_steps
from gcdt_core.plant_model import PlantModel

_BANDS = 10  # of confidence
_CELLS_AT_ONCE = 4_400_000  # rows x steps x classes, so that memory does not grow with that


class Evaluation(NamedTuple):
    """Each row's inspection after 0, 1, ... measurements. One that ends keeps its last answer."""

    labels: list[Any]
    """The model's classes, then any others that the rows have."""
    truth: Ints
    """(rows,) indices into `labels`."""
    diagnosed: Ints
    """(rows, steps + 1) the likeliest class."""
    confidence: Floats
    """(rows, steps + 1) its probability."""
    impurity: Floats
    """(rows, steps + 1) the Gini impurity of the probabilities."""
    seconds: Floats
    """(rows, steps + 1) the robot time spent so far."""
    variables: Ints
    """(rows, steps) the column measured at each step, or -1."""
    unknown: Bools
    """(rows, steps + 1) an unknown condition; `diagnosed` is then the nearest class."""

    @property
    def correct(self) -> Bools:
        """(rows, steps + 1) whether the likeliest class is the true one."""
        return self.diagnosed == self.truth[:, None]

    @property
    def accuracy(self) -> Floats:
        """(steps + 1,) the share of rows that are `correct`."""
        return self.correct.mean(axis=0)

    @property
    def measurements(self) -> Ints:
        """(rows,) how many each inspection took."""
        return (self.variables >= 0).sum(axis=1)

    def confusion(self) -> Ints:
        """(true, diagnosed) counts after the last step."""
        size = len(self.labels)
        pairs = self.truth * size + self.diagnosed[:, -1]
        return np.bincount(pairs, minlength=size * size).reshape(size, size)

    def requests(self, n_variables: int) -> Floats:
        """(steps, variables) the share of inspections that measure each variable at each step."""
        counts = [np.bincount(asked + 1, minlength=n_variables + 1) for asked in self.variables.T]
        return np.reshape(counts, (-1, n_variables + 1))[:, 1:] / len(self.truth)

    def over_time(self, by_step: Array, times: Floats) -> Floats:
        """(times,) the mean of a (rows, steps + 1) figure when the robot has had each time."""
        rows = np.arange(len(by_step))
        steps = ((self.seconds[:, 1:] <= time).sum(axis=1) for time in times)
        return np.array([by_step[rows, step].mean() for step in steps])

    def endings(self, confidence: float) -> "Endings":
        """Each inspection where it first has this confidence, or else after its last step."""
        step, confident = stopping_steps(self.confidence, self.variables, confidence)
        at = np.arange(len(step)), step
        return Endings(
            self.truth, self.diagnosed[at], self.unknown[at], confident, step, self.seconds[at]
        )


class Stop(NamedTuple):
    """What comes of stopping each inspection at a confidence, or else after its last step."""

    confidence: float
    reached: float
    """The share of inspections that reach the confidence in a known condition."""
    accuracy_when_reached: float
    accuracy: float
    """An unknown condition counts as wrong."""
    unknown: float
    measurements: float
    seconds: float


class Endings(NamedTuple):
    """Each row's inspection where it stops. Every field is (rows,), as in `Evaluation`."""

    truth: Ints
    diagnosed: Ints
    unknown: Bools
    confident: Bools
    """Whether it stopped because it was confident enough."""
    measurements: Ints
    seconds: Floats

    @property
    def correct(self) -> Bools:
        """An unknown condition counts as wrong."""
        return (self.diagnosed == self.truth) & ~self.unknown

    def summary(self, confidence: float) -> Stop:
        """The means, for inspections that were to stop at `confidence`."""
        reached = self.confident & ~self.unknown
        return Stop(
            confidence,
            reached=reached.mean(),
            accuracy_when_reached=self.correct[reached].mean() if reached.any() else np.nan,
            accuracy=self.correct.mean(),
            unknown=self.unknown.mean(),
            measurements=self.measurements.mean(),
            seconds=self.seconds.mean(),
        )


def evaluate(
    model: PlantModel,
    X: Any,
    y: Array,
    steps: int = 10,
    progress: Progress = silent,
    *,
    history: Any = None,
) -> Evaluation:
    """Replay an inspection of every labelled row, without stopping at any confidence.

    Parameters
    ----------
    model : PlantModel
        A fitted model.
    X : array-like or data frame of shape (rows, variables)
        Recorded rows with every variable.
    y : array-like of shape (rows,)
        Their true labels.
    steps : int, default 10
        The most measurements that an inspection takes.
    progress : callable, optional
        Called with a stage's name, the rows done and the rows in all.
    history : array of shape (rows, figures), optional
        From `model.recall`. By default, each row is diagnosed without its past.

    Returns
    -------
    Evaluation
        Each row's answer after every step. `stop_at` and `reliability` summarise it.
    """
    matrix, size = model._matrix(X), _rows_at_once(model, steps)
    require(len(matrix), "X has no rows.")
    blocks, history = [], model._as_history(history, len(matrix))
    for start in range(0, len(matrix), size):
        progress("inspecting rows", start, len(matrix))
        rows = slice(start, start + size)
        trace = model.trace(matrix[rows], steps, history=rows_of(history, rows))
        diagnosed, confidence = likeliest(trace.probabilities), trace.probabilities.max(axis=2)
        unknown = trace.unknown
        if UNKNOWN_CONDITION in (classes := model.classes_.tolist()):  # then that can be right
            diagnosed[unknown], unknown = classes.index(UNKNOWN_CONDITION), np.zeros_like(unknown)
        by_step = trace.impurity, trace.seconds, trace.variables, unknown
        blocks.append((diagnosed, confidence, *by_step))
    labels, truth = number_labels(model.classes_, y)
    return Evaluation(labels, truth, *map(np.concatenate, zip(*blocks, strict=True)))


def inspect_to_the_end(
    model: PlantModel,
    X: Any,
    evaluation: Evaluation,
    confidence: float,
    progress: Progress = silent,
    history: Floats | None = None,
) -> Endings:
    """Where each inspection ends with no limit on its steps, as a real one would.

    `evaluation` holds the model's inspections of `X`. Only those that it cut short are run again.
    """
    matrix, endings = model._matrix(X), evaluation.endings(confidence)
    steps, measurable = evaluation.variables.shape[1], int(np.sum(~model.monitored_))
    cut_short = np.flatnonzero(~endings.confident & (endings.measurements == steps))
    size = _rows_at_once(model, measurable)
    for start in range(0, len(cut_short) if steps < measurable else 0, size):
        progress("finishing long inspections", start, len(cut_short))
        rows = cut_short[start : start + size]
        labels = np.array(evaluation.labels)[evaluation.truth[rows]]
        past = rows_of(history, rows)
        longer = evaluate(model, matrix[rows], labels, measurable, history=past).endings(confidence)
        for field in Endings._fields[1:]:  # all but the truth
            getattr(endings, field)[rows] = getattr(longer, field)
    return endings


def _rows_at_once(model: PlantModel, steps: int) -> int:
    return max(_CELLS_AT_ONCE // (len(model.classes_) * (steps + 1)), 1)


def recall_by_class(evaluation: Evaluation) -> dict[str, float]:
    """For each class that has rows, the share that are diagnosed rightly after the last step."""
    cases = np.bincount(evaluation.truth)
    found = np.bincount(evaluation.truth, evaluation.correct[:, -1])
    return {str(evaluation.labels[i]): found[i] / cases[i] for i in np.flatnonzero(cases).tolist()}


def stop_at(evaluation: Evaluation, confidence: float) -> Stop:
    """Summarise the inspections as if each had stopped on reaching `confidence`, from 0 to 1."""
    return evaluation.endings(confidence).summary(confidence)


def reliability(
    evaluation: Evaluation, priors: Floats | None = None
) -> tuple[Floats, Floats, Ints]:
    """Mean confidence, accuracy and count of the answers in each band of confidence that has any.

    Every answer that an inspection gives on its way counts once, unless it is "unknown condition".
    A model's confidence is that of a plant whose classes occur as its `class_priors_` say. Given
    those as `priors`, rows are weighted to match; a class that the model lacks gets their median.
    """
    weights = np.ones(len(evaluation.truth))
    if priors is not None:
        priors = np.pad(priors, (0, len(evaluation.labels) - len(priors)), mode="median")
        weights = row_weights(evaluation.truth, priors)
    given = np.arange(evaluation.confidence.shape[1]) <= evaluation.measurements[:, None]
    given &= ~evaluation.unknown
    confidence, correct = evaluation.confidence[given], evaluation.correct[given]
    band = np.minimum(confidence * _BANDS, _BANDS - 1).astype(np.int64)
    weights, counts = weights[given.nonzero()[0]], np.bincount(band)
    used = counts > 0
    total, stated, right = (
        np.bincount(band, weights * values)[used] for values in (1, confidence, correct)
    )
    return stated / total, right / total, counts[used]
