"""What a mixture makes of the readings of many inspections at once, or of a single one."""

import numpy as np

from faultscout_base.arrays import Bools, Floats, Ints
from gcdt_core.mixtures.mixture import Mixture

LEAST_WORTH = 1e-4
"""A reading that is expected to lower the Gini impurity by no more than this is not asked for."""
_LEAST_LOG_WEIGHT = -80.0  # lower ones would be denormal, and slow, for no gain


class Beliefs:
    """One belief for each row."""

    def __init__(self, mixture: Mixture, rows: int) -> None:
        self._mixture, self._state = mixture, mixture.blank(rows)
        self._unread = np.repeat(mixture.is_used[None], rows, axis=0)
        self._rows, self._counts = np.arange(rows), np.zeros(rows, np.int64)
        self._weights: Floats | None = None

    def observe(self, variables: Ints, values: Floats) -> None:
        """A first reading for each row. NaN says that it failed."""
        counts: Bools = self._unread[self._rows, variables] & ~np.isnan(values)
        self._unread[self._rows, variables] = False
        self._mixture.observe(self._state, np.where(counts, variables, -1), values)
        self._counts += counts
        self._weights = None

    def keep(self, rows: Bools) -> None:
        """Drop the other rows."""
        self._state = tuple(array[rows] for array in self._state)
        self._unread, self._counts = self._unread[rows], self._counts[rows]
        self._rows, self._weights = np.arange(len(self._counts)), self.weights()[rows]

    def weights(self) -> Floats:
        """(rows, components) the posterior."""
        if self._weights is None:
            mixture = self._mixture
            logs = mixture.tempering * mixture.log_likelihoods(self._state, self._counts)
            logs += mixture.log_priors
            logs -= logs.max(axis=1, keepdims=True)
            weights = np.exp(np.maximum(logs, _LEAST_LOG_WEIGHT))
            self._weights = weights / weights.sum(axis=1, keepdims=True)
        return self._weights

    def probabilities(self) -> Floats:
        """(rows, classes)"""
        labels = self._mixture.labels
        return np.add.reduceat(self.weights(), labels.searchsorted(range(labels[-1] + 1)), axis=1)

    def worth(self, least: float = LEAST_WORTH) -> Floats:
        """(rows, variables) 0 for those that are read, or not worth reading."""
        worth = np.zeros(self._unread.shape)
        self._mixture.rate(self._state, self._counts, self.weights(), worth)
        return np.where(self._unread & (worth > least), worth, 0.0)

    def surprise(self) -> Floats:
        """(rows,) how far the misfit exceeds its mean, on a scale that suits any count."""
        misfit = (self.weights() * self._state[1]).sum(axis=1)
        return (misfit - self._counts) / np.sqrt(np.maximum(self._counts, 1))

    def landmarks(self, variable: int) -> Floats:
        return self._mixture.landmarks(self._state, self.weights()[0], variable)


class MixtureBelief:
    """A batch of one, so that inspections and batches cannot differ."""

    def __init__(self, mixture: Mixture, surprise_limit: float) -> None:
        self._batch, self._surprise_limit = Beliefs(mixture, 1), surprise_limit

    def observe(self, variable: int, value: float) -> None:
        self._batch.observe(np.array([variable]), np.array([value], np.float64))

    def probabilities(self) -> Floats:
        return self._batch.probabilities()[0]

    def ratings(self) -> dict[int, float]:
        return {
            index: worth for index, worth in enumerate(self._batch.worth()[0].tolist()) if worth
        }

    def is_unfamiliar(self) -> bool:
        return bool(self._batch.surprise()[0] > self._surprise_limit)

    def landmarks(self, variable: int) -> list[float]:
        return self._batch.landmarks(variable).tolist()
