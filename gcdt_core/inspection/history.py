"""What the installed sensors' recent past says about each class.

It is a second opinion, a logistic regression on the running figures, that is weighed with the
model's own at every step. Without a history the model's own answer stands exactly.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Array, Float32s, Floats, Ints
from faultscout_base.checks import require
from gcdt_core.inspection.belief import Belief
from gcdt_core.inspection.running_figures import FIGURES, Followed

FARTHEST = 16.0
"""Standardised figures level off towards this."""
DOUBT = 1e-3
"""Added to each class's chance by the history, so that readings can overrule it: a fault may have
begun only now."""


class FigureScaling(NamedTuple):
    """How running figures become the regression's inputs."""

    floors: Floats
    """(variabilities,) added to each before its logarithm is taken."""
    centres: Floats
    """(figures,)"""
    scales: Floats
    """(figures,)"""

    def apply(self, figures: Floats) -> Floats:
        """(rows, figures + 1) the inputs, and then a 1 for the intercept."""
        scores = (self.with_logarithms(figures, self.floors) - self.centres) / self.scales
        return np.column_stack([scores / (1 + np.abs(scores) / FARTHEST), np.ones(len(scores))])

    @staticmethod
    def with_logarithms(figures: Floats, floors: Floats) -> Floats:
        means, variabilities = np.hsplit(figures, [figures.shape[1] - len(floors)])
        return np.hstack([means, np.log(variabilities + floors)])


@dataclass(frozen=True, eq=False)
class History:
    """The part of a plant model that diagnoses from running figures of the monitored variables.

    Attributes
    ----------
    followed : Followed
        The variables. A row of figures holds their recent means, then their variabilities.
    scaling : FigureScaling
    weights : ndarray of shape (classes, figures + 1)
        Of the regression, which takes all classes to be equally common.
    own_power, power : float
        With a history, a class's probability is in proportion to the model's own to the first of
        these powers, times the regression's to the second.
    typical : ndarray of shape (classes, figures)
        Each class's median figures, in the plant's units.
    gain : float
        What it added to the accuracy on held-out episodes, from 0 to 1.
    """

    followed: Followed
    scaling: FigureScaling
    weights: Float32s
    own_power: float
    power: float
    typical: Floats
    gain: float

    def evidence(self, figures: Floats) -> Floats:
        """(rows, classes) the logarithm of each class's chance by the history, or NaN for none."""
        return evidence_of(self.scaling.apply(figures) @ self.weights.T)

    def weigh(self, probabilities: Floats, evidence: Floats) -> Floats:
        """Join a model's own probabilities with the `evidence`. The last axis is the classes."""
        return weigh(probabilities, evidence, self.own_power, self.power)

    @property
    def leaning_power(self) -> float:
        """In choosing a request the history counts half, so that readings test its opinion too."""
        return self.power / self.own_power / 2

    def leanings(self, evidence: Floats) -> Floats:
        """The `evidence` as factors on the model's own probabilities, for choosing a request."""
        return np.exp(self.leaning_power * np.nan_to_num(evidence))

    def figure(self, index: int) -> tuple[str, int]:
        """What a figure is called, with {} for its variable's name, and that variable's column."""
        kind, slot = divmod(index, len(self.followed.variables))
        return FIGURES[kind], int(self.followed.variables[slot])

    def check(self) -> None:
        floors, centres, scales = self.scaling
        n_figures, n_classes = self.followed.n_figures, len(self.weights)
        require(floors.shape == (n_figures - len(self.followed.variables),), "bad floors")
        require(centres.shape == scales.shape == (n_figures,), "bad scales")
        require(np.isfinite(centres).all() and np.all(np.append(floors, scales) > 0), "bad scales")
        require(self.weights.shape == (n_classes, n_figures + 1), "bad weights")
        require(np.all(np.abs(self.weights) < 1e6), "bad weights")
        require(self.typical.shape == (n_classes, n_figures), "bad typical figures")
        require(0 < self.own_power < 10 and 0 < self.power < 10, "bad powers")


def rows_of(history: Floats | None, rows: Ints | slice) -> Floats | None:
    """Some rows of a table's running figures, if it has any."""
    return None if history is None else history[rows]


def evidence_of(scores: Array) -> Floats:
    """`History.evidence`, from the regression's scores."""
    return np.log(_softmax(scores) + DOUBT)


def weigh(probabilities: Floats, evidence: Floats, own_power: float, power: float) -> Floats:
    """`History.weigh`, with any powers."""
    with np.errstate(divide="ignore"):
        joined = _softmax(own_power * np.log(probabilities) + power * evidence)
    return np.where(np.isnan(evidence), probabilities, joined)


def _softmax(logs: Array) -> Array:
    weights = np.exp(logs - logs.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


class BeliefWithHistory:
    """Another `Belief`, with its probabilities weighed by one row of running figures."""

    def __init__(self, belief: Belief, history: History, figures: Floats) -> None:
        self._belief, self._history = belief, history
        self._evidence = history.evidence(figures[None])[0]

    def observe(self, variable: int, value: float) -> None:
        self._belief.observe(variable, value)

    def probabilities(self) -> Floats:
        return self._history.weigh(self._belief.probabilities(), self._evidence)

    def ratings(self, leanings: Floats | None = None) -> Mapping[int, float]:
        return self._belief.ratings(self._history.leanings(self._evidence))

    def is_unfamiliar(self) -> bool:
        return self._belief.is_unfamiliar()

    def landmarks(self, variable: int) -> Sequence[float]:
        return self._belief.landmarks(variable)
