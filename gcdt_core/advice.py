"""Questions about the plant that a fitted model can answer by inspecting recorded rows."""

from copy import copy
from typing import Any

import numpy as np

from faultscout_base.arrays import Array, Floats, Ints
from faultscout_base.checks import as_labels, check_number, number_labels, require
from faultscout_base.progress import Progress, silent
from faultscout_base.threads import thread_map
from gcdt_core.cart.tree import gini, likeliest
from gcdt_core.inspection.history import rows_of
from gcdt_core.inspection.trace import Trace, stopping_steps
from gcdt_core.plant_model import PlantModel

_MOST_SCREENED, _ROWS_SCREENED, _SHORTLIST = 100, 100, 8


def sensor_savings(
    model: PlantModel,
    X: Any,
    confidence: float = 0.95,
    max_steps: int = 10,
    max_rows: int = 300,
    *,
    history: Any = None,
    progress: Progress = silent,
) -> Floats:
    """Estimate the robot time that installing a sensor for each variable would save.

    The new sensor is taken to read as the robot does.

    Parameters
    ----------
    model : PlantModel
        A fitted model.
    X : array-like or data frame of shape (rows, variables)
        Recorded rows with every variable.
    confidence : float, default 0.95
        An inspection stops at this confidence.
    max_steps : int, default 10
        It also stops after this many measurements.
    max_rows : int, default 300
        The size of the random sample of `X` that is inspected.
    history : array of shape (rows, figures), optional
        From `model.recall`.
    progress : callable, optional
        Called with the name of a stage, the parts done and their total.

    Returns
    -------
    ndarray of shape (variables,)
        Seconds saved in an average inspection. It is 0 for a monitored variable, and for one
        outside the twelve that promise most.
    """
    check_number("confidence", confidence, 0, 1)
    matrix = model._finite_matrix(X)
    rows = _sample(len(matrix), max_rows)
    matrix, history = matrix[rows], rows_of(model._as_history(history, len(matrix)), rows)
    today = model.trace(matrix, max_steps, history=history)
    savings = np.zeros(model.n_features_in_)
    candidates = _promising(model, matrix, history, today, confidence)
    for done, variable in enumerate(candidates):
        progress("ranking sensors", done, len(candidates))
        equipped = model._monitoring(model.monitored_ | (np.arange(len(savings)) == variable))
        then = equipped.trace(matrix, max_steps, history=history)
        savings[variable] = _seconds(today, confidence) - _seconds(then, confidence)
    return savings


def _promising(
    model: PlantModel, matrix: Array, history: Floats | None, today: Trace, confidence: float
) -> list[int]:
    """The variables that take most robot time, and those that alone leave the least impurity."""
    is_spent = np.arange(today.variables.shape[1]) < _stops(today, confidence)[:, None]
    seconds = np.diff(today.seconds, axis=1)[is_spent]
    spent = np.bincount(today.variables[is_spent], seconds, model.n_features_in_)
    measurable = np.flatnonzero(~model.monitored_)
    by_time = measurable[np.argsort(-spent[measurable], kind="stable")][:_MOST_SCREENED].tolist()
    few = slice(_ROWS_SCREENED)

    def impurity(variable: int) -> float:
        probabilities = _probabilities_given(model, matrix[few], [variable], rows_of(history, few))
        return float(gini(probabilities).mean())

    return by_time[:_SHORTLIST] + sorted(by_time[_SHORTLIST:], key=impurity)[: _SHORTLIST // 2]


def fixed_round(
    model: PlantModel,
    X: Any,
    y: Any,
    steps: int = 10,
    max_rows: int = 1000,
    shortlist: int = 8,
    *,
    history: Any = None,
    progress: Progress = silent,
) -> list[int]:
    """Choose what to measure if every inspection had to take the same readings.

    Greedy forward selection: each is the variable that most lowers the model's Brier score, given
    those before it.

    Parameters
    ----------
    model : PlantModel
        A fitted model.
    X : array-like or data frame of shape (rows, variables)
        Recorded rows with every variable.
    y : array-like of shape (rows,)
        Their true labels.
    steps : int, default 10
        How many variables to choose.
    max_rows : int, default 1000
        The size of the random sample of `X` that is scored.
    shortlist : int, default 8
        After the first choice, only this many are tried again: those that last gained most.
    history : array of shape (rows, figures), optional
        From `model.recall`.
    progress : callable, optional
        Called with the name of a stage, the parts done and their total.

    Returns
    -------
    list of int
        Columns, the most useful first.
    """
    check_number("steps", steps, 0, whole=True)
    check_number("shortlist", shortlist, 1, whole=True)
    matrix = model._finite_matrix(X)
    rows = _sample(len(matrix), max_rows)
    history = rows_of(model._as_history(history, len(matrix)), rows)
    truth = _codes(model, y, len(matrix))[rows, None] == np.arange(len(model.classes_))
    matrix = matrix[rows]
    serial = copy(model).set_params(n_jobs=1)  # the threads go to the candidates

    def loss(variables: list[int]) -> float:
        errors = _probabilities_given(serial, matrix, variables, history) - truth
        return float((errors**2).sum(axis=1).mean())

    chosen: list[int] = []
    gains = dict.fromkeys(np.flatnonzero(~model.monitored_).tolist(), 0.0)
    while gains and len(chosen) < steps:
        progress("choosing a fixed round", len(chosen), steps)
        before = loss(chosen)
        ranked = sorted(gains, key=lambda variable: -gains[variable])
        tried = ranked[:shortlist] if chosen else ranked
        losses = thread_map(loss, [[*chosen, variable] for variable in tried], model.n_jobs)
        gains |= {variable: before - after for variable, after in zip(tried, losses, strict=True)}
        chosen.append(max(tried, key=gains.__getitem__))
        del gains[chosen[-1]]
    return chosen


def accuracy_of_round(
    model: PlantModel, X: Any, y: Any, variables: list[int], *, history: Any = None
) -> Floats:
    """Score a fixed round after each of its measurements.

    Parameters
    ----------
    model : PlantModel
        A fitted model.
    X : array-like or data frame of shape (rows, variables)
        Recorded rows with every variable.
    y : array-like of shape (rows,)
        Their true labels.
    variables : list of int
        The columns of the round, in order.
    history : array of shape (rows, figures), optional
        From `model.recall`.

    Returns
    -------
    ndarray of shape (len(variables) + 1,)
        The share of rows diagnosed rightly after 0, 1, ... measurements.
    """
    matrix, columns = model._finite_matrix(X), [model.index(variable) for variable in variables]
    codes = _codes(model, y, len(matrix))
    answers = (
        _probabilities_given(model, matrix, columns[:count], history)
        for count in range(len(columns) + 1)
    )
    return np.array([np.mean(likeliest(answer) == codes) for answer in answers])


def _codes(model: PlantModel, y: Any, n_rows: int) -> Ints:
    """Each row's index among the model's classes, or past them for a label that it lacks."""
    return number_labels(model.classes_, as_labels(y, n_rows))[1]


def _probabilities_given(
    model: PlantModel, matrix: Array, variables: list[int], history: Floats | None
) -> Floats:
    """Probabilities from the monitored variables and these alone."""
    known = model.monitored_.copy()
    known[variables] = True
    everything = model._monitoring(np.ones_like(known))
    return everything.predict_proba(np.where(known, matrix, np.nan), history=history)


def _stops(trace: Trace, confidence: float) -> Ints:
    return stopping_steps(trace.probabilities.max(axis=2), trace.variables, confidence)[0]


def _seconds(trace: Trace, confidence: float) -> float:
    steps = _stops(trace, confidence)
    return float(trace.seconds[np.arange(len(steps)), steps].mean())


def _sample(n_rows: int, max_rows: int) -> Array:
    check_number("max_rows", max_rows, 1, whole=True)
    require(n_rows > 0, "X has no rows.")
    return np.random.default_rng(0).permutation(n_rows)[:max_rows]
