"""What a mixture makes of the readings of many inspections at once, or of a single one."""

from typing import Self

import numpy as np

from faultscout_base.arrays import Bools, Floats, Ints
from gcdt_core.mixtures.mixture import Mixture, State

LEAST_REDUCTION = 1e-4
"""A reading that is expected to lower the Gini impurity by no more than this is not asked for."""


def surprise_of(state: State, weights: Floats, counts: Ints) -> Floats:
    """(rows,) the misfit, standardised as a chi-squared statistic of that many readings."""
    misfit = np.einsum("nk,nk->n", weights, state[1])
    return (misfit - counts) / np.sqrt(np.maximum(counts, 1))


class Beliefs:
    """One belief for each row. `counts` has the readings that each has taken in."""

    def __init__(self, mixture: Mixture, state: State, counts: Ints) -> None:
        self._mixture, self._state, self.counts = mixture, state, counts
        self._unread = np.repeat(mixture.is_used[None], len(counts), axis=0)
        self._rows = np.arange(len(counts))
        self._weights: Floats | None = None

    @classmethod
    def blank(cls, mixture: Mixture) -> Self:
        """A single belief, with no readings yet."""
        return cls(mixture, mixture.blank(1), np.zeros(1, np.int64))

    def observe(self, variables: Ints, values: Floats) -> None:
        """A first reading for each row, or none where its variable is -1. NaN says it failed."""
        is_new: Bools = self._unread[self._rows, variables] & (variables >= 0)
        counts = is_new & ~np.isnan(values)
        self._unread[self._rows, variables] ^= is_new
        self._mixture.observe(self._state, np.where(counts, variables, -1), values)
        self.counts += counts
        self._weights = None

    def weights(self, leanings: Floats | None = None) -> Floats:
        """(rows, components) the posterior, if each class's were multiplied by its leaning."""
        if self._weights is None:
            self._weights = self._mixture.posterior(self._state, self.counts)
        if leanings is None:
            return self._weights
        leaning = self._weights * leanings[..., self._mixture.labels]
        return leaning / leaning.sum(axis=1, keepdims=True)

    def probabilities(self) -> Floats:
        """(rows, classes)"""
        return self._mixture.by_class(self.weights())

    def impurity_reductions(
        self,
        least: float = LEAST_REDUCTION,
        rows: Ints | None = None,
        leanings: Floats | None = None,
    ) -> Floats:
        """(rows, variables) the expected impurity reductions above `least`, of unread variables.

        If `rows` are given, the others are not rated, and get zeros. For `leanings`, see `Belief`.
        """
        reductions, rows = np.zeros(self._unread.shape), self._rows if rows is None else rows
        self._mixture.rate(self._state, self.counts, self.weights(leanings), rows, reductions)
        reductions *= self._unread & (reductions > least)
        return reductions

    def surprise(self) -> Floats:
        """(rows,)"""
        return surprise_of(self._state, self.weights(), self.counts)

    def landmarks(self, variable: int) -> Floats:
        return self._mixture.landmarks(self._state, self.weights()[0], variable)


class MixtureBelief:
    """The `Belief` of one inspection: `Beliefs` of one row, so batch and stream agree."""

    def __init__(self, mixture: Mixture, surprise_limits: Floats) -> None:
        self._batch, self._surprise_limits = Beliefs.blank(mixture), surprise_limits

    def observe(self, variable: int, value: float) -> None:
        self._batch.observe(np.array([variable]), np.array([value], np.float64))

    def probabilities(self) -> Floats:
        return self._batch.probabilities()[0]

    def ratings(self, leanings: Floats | None = None) -> dict[int, float]:
        reductions = self._batch.impurity_reductions(leanings=leanings)[0].tolist()
        return {index: reduction for index, reduction in enumerate(reductions) if reduction}

    def is_unfamiliar(self) -> bool:
        return bool(self._batch.surprise()[0] > self._surprise_limits[self._batch.counts[0]])

    def landmarks(self, variable: int) -> list[float]:
        return self._batch.landmarks(variable).tolist()
