"""What both families of mixture have in common."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from faultscout_base.arrays import Array, Float32s, Floats, Int32s, Ints
from faultscout_base.checks import require
from faultscout_base.threads import slices
from gcdt_core.mixtures.rows import softmax

_LEAST_LOG_WEIGHT = -80.0  # lower ones would be denormal, and slow, for no gain
_BYTES_AT_ONCE = 2**23
ROWS_AT_ONCE = 256
"""The most inspections that one thread steps together."""

State = tuple[Any, ...]
"""Arrays with a row for each inspection. The first two are (rows, components):

- evidence: the logarithm of how likely the component makes the readings, or a term of it
- misfit: grows by 1 a reading on average, if the component is the true one
"""


@dataclass(frozen=True, eq=False)
class Mixture:
    """Components that each belong to one class. Its methods step many inspections at once."""

    labels: Int32s
    """(components,) each one's class, in rising order."""
    log_priors: Float32s
    """(components,)"""
    tempering: float
    """The power to which likelihoods are raised: below 1, no reading is fully trusted."""

    def __post_init__(self) -> None:
        for value in vars(self).values():
            if isinstance(value, np.ndarray):
                value.flags.writeable = False

    @property
    def is_used(self) -> Array:
        """(variables,) False for those that were dropped, or never varied in training."""
        raise NotImplementedError

    @property
    def table_bytes(self) -> int:
        """What the used variables' narrow tables take on a chip."""
        raise NotImplementedError

    @cached_property
    def rows_at_once(self) -> int:
        """How many inspections to step together, so that their states stay in the cache."""
        row_bytes = sum(array.nbytes for array in self.blank(1))
        return min(max(_BYTES_AT_ONCE // row_bytes, 1), ROWS_AT_ONCE)

    def without(self, variables: Sequence[int]) -> Self:
        """The distribution of the other variables."""
        raise NotImplementedError

    @cached_property
    def columns(self) -> Ints:
        """The used variables, or the first one if there are none."""
        return np.flatnonzero(self.is_used) if self.is_used.any() else np.zeros(1, np.int64)

    @cached_property
    def narrowed(self) -> Self:
        """The mixture of a table that has only the `columns`."""
        return self._of(self.columns)

    def _of(self, variables: Ints) -> Self:
        raise NotImplementedError

    def blank(self, rows: int) -> State:
        raise NotImplementedError

    def observe(self, state: State, variables: Ints, values: Floats) -> None:
        """Give each row a reading of a used variable, or none where its variable is -1."""
        raise NotImplementedError

    def observe_all(self, matrix: Floats) -> State:
        """The state after all of each row's readings. NaN is none."""
        state, is_read = self.blank(len(matrix)), self.is_used & ~np.isnan(matrix)
        for variable in np.flatnonzero(is_read.any(axis=0)):
            values = matrix[:, variable].copy()
            self.observe(state, np.where(is_read[:, variable], variable, -1), values)
        return state

    def weigh(self, matrix: Floats) -> State:
        """The evidence and the misfit of `observe_all`, in little memory for any number of rows."""
        evidence, misfit = np.empty((2, len(matrix), len(self.labels)))
        for rows in slices(len(matrix), math.ceil(len(matrix) / self.rows_at_once)):
            evidence[rows], misfit[rows] = self.observe_all(matrix[rows])[:2]
        return evidence, misfit

    def count(self, matrix: Array) -> Ints:
        """(rows,) how many of each row's readings are used."""
        return (self.is_used & ~np.isnan(matrix)).sum(axis=1)

    def log_likelihoods(self, state: State, counts: Ints) -> Floats:
        """(rows, components) after `counts` readings, but for a constant in each row."""
        raise NotImplementedError

    def rate(
        self, state: State, counts: Ints, weights: Floats, rows: Ints, reductions: Floats
    ) -> None:
        """Fill in these rows' expected impurity reductions, E[sum of (p'(c) - p(c))^2]."""
        raise NotImplementedError

    def landmarks(self, state: State, weights: Floats, variable: int) -> Floats:
        """Values that span what the first row's reading of the variable is likely to be."""
        raise NotImplementedError

    def posterior(self, state: State, counts: Ints) -> Floats:
        """(rows, components) their weights after `counts` readings."""
        logs = self.tempering * self.log_likelihoods(state, counts) + self.log_priors
        return softmax(logs, _LEAST_LOG_WEIGHT)

    def by_class(self, weights: Floats) -> Floats:
        """(rows, classes) the sums of the components' weights."""
        return np.add.reduceat(weights, self._first_components[:-1], axis=1)

    @cached_property
    def _first_components(self) -> Ints:
        """(classes + 1,) where each class's components begin."""
        return self.labels.searchsorted(np.arange(self.labels[-1] + 2))

    def check_shape(self, n_variables: int, n_classes: int) -> None:
        require(self.is_used.shape == (n_variables,), "a mixture of the wrong size")
        require(
            np.array_equal(np.unique(self.labels), np.arange(n_classes)),
            "a class without a component, or a component without a class",
        )

    def check(self) -> None:
        require(self.labels.ndim == 1 and self.labels.shape == self.log_priors.shape, "bad priors")
        require(np.all(self.labels[:-1] <= self.labels[1:]), "components out of order")
        require(np.all(np.abs(self.log_priors) < 100), "bad priors")
        require(0 < self.tempering <= 1, "bad tempering")
