"""Inspections of recorded rows, step by step."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Array, Bools, Floats, Ints
from faultscout_base.checks import check_number
from gcdt_core.cart.tree import TIE, gini
from gcdt_core.inspection.belief_model import BeliefModel
from gcdt_core.inspection.inspection import Inspection
from gcdt_core.inspection.requests import StopLimits


class Trace(NamedTuple):
    """Inspections of many rows. One that stops early keeps its last answer at later steps.

    Attributes
    ----------
    probabilities : ndarray of shape (rows, steps + 1, classes)
        After 0, 1, ... measurements.
    variables : ndarray of shape (rows, steps)
        The column measured at each step, or -1.
    seconds : ndarray of shape (rows, steps + 1)
        The robot time spent by each step.
    unknown : ndarray of shape (rows, steps + 1)
        Whether the readings so far are an unknown condition.
    """

    probabilities: Floats
    variables: Ints
    seconds: Floats
    unknown: Bools

    @property
    def impurity(self) -> Floats:
        """(rows, steps + 1) the Gini impurity of `probabilities`."""
        return gini(self.probabilities)


def stopping_steps(confidences: Floats, variables: Ints, enough: float) -> tuple[Ints, Bools]:
    """(rows,) where each inspection of a trace stops at a confidence, and whether it reaches it."""
    check_number("confidence", enough, 0, 1)
    is_sure = confidences >= enough * (1 - TIE)
    reached = np.asarray(is_sure.any(axis=1))
    return np.where(reached, is_sure.argmax(axis=1), (variables >= 0).sum(axis=1)), reached


def readings_so_far(matrix: Array, variables: Ints) -> Ints:
    """(rows, steps + 1) how many of a trace's measurements have not failed, by each step."""
    is_read = ~np.isnan(np.take_along_axis(matrix, variables, axis=1)) & (variables >= 0)
    return np.pad(is_read.cumsum(axis=1), ((0, 0), (1, 0)))


def trace_row_by_row(model: BeliefModel, matrix: Array, steps: int) -> tuple[Floats, Ints, Bools]:
    """A trace's probabilities, variables and unknown flags, from one `Inspection` a row."""
    probabilities = np.empty((len(matrix), steps + 1, len(model.classes_)))
    variables = np.full((len(matrix), steps), -1)
    unknown = np.empty((len(matrix), steps + 1), np.bool_)
    for row, values in enumerate(matrix):
        for inspection in _replay(model, values.tolist(), steps):
            probabilities[row, inspection.steps :] = inspection.probabilities
            unknown[row, inspection.steps :] = inspection.unknown
            if request := inspection.request:
                variables[row, inspection.steps] = model.index(request.variable)
    return probabilities, variables, unknown


def _replay(model: BeliefModel, values: list[float], max_steps: int) -> Iterator[Inspection]:
    """The inspection of one recorded row, after each number of measurements."""
    readings = {index: values[index] for index in model.plan.monitored}
    inspection = Inspection(model, readings, StopLimits(max_steps=max_steps))
    yield inspection
    while (request := inspection.request) is not None:
        inspection.tell(request.variable, values[model.index(request.variable)])
        yield inspection
