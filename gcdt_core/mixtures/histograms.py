"""A mixture of components in which each variable has a histogram of its own (latent classes).

Variables are independent within a component, so a reading multiplies each component's weight by
one table entry, and a variable's expected impurity reduction is an exact sum over its bins.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from faultscout_base.arrays import Bools, Floats, Int16s, Int32s, Ints
from faultscout_base.checks import require
from faultscout_base.jit.kernels import kernel
from gcdt_core.mixtures.mixture import Mixture, State
from gcdt_core.mixtures.narrow_tables import BYTES_A_BIN

WHOLE = 2**15 - 1
"""The table entry for a probability of 1."""
_NEGLIGIBLE = 1e-14  # a component's weight


@dataclass(frozen=True, eq=False)
class Histograms(Mixture):
    first_bins: Int32s
    """(variables + 1,) where each variable's bins begin. One that is not used has a single bin."""
    tops: Floats
    """(bins,) a reading falls in the first bin whose top it does not exceed, or else the last."""
    shares: Int16s
    """(bins, components) the probability of each bin, out of WHOLE; at least 1."""

    @property
    def is_used(self) -> Bools:
        return np.diff(self.first_bins) > 1

    @property
    def table_bytes(self) -> int:
        return int(np.diff(self.first_bins)[self.is_used].sum()) * (len(self.labels) + BYTES_A_BIN)

    def without(self, variables: Sequence[int]) -> Self:
        """Each of those variables is left with one bin, which holds every reading."""
        sizes = np.diff(self.first_bins)
        is_dropped = np.isin(np.arange(len(sizes)), variables)
        is_kept = np.repeat(~is_dropped, sizes)
        is_kept[self.first_bins[1:] - 1] = True
        sizes[is_dropped] = 1
        shares = self.shares[is_kept]
        shares[np.repeat(is_dropped, sizes)] = WHOLE
        first_bins = np.append(0, sizes.cumsum()).astype(np.int32)
        return replace(self, first_bins=first_bins, tops=self.tops[is_kept], shares=shares)

    def _of(self, variables: Ints) -> Self:
        sizes = np.diff(self.first_bins)
        is_kept = np.repeat(np.isin(np.arange(len(sizes)), variables), sizes)
        first_bins = np.append(0, sizes[variables].cumsum()).astype(np.int32)
        return replace(
            self, first_bins=first_bins, tops=self.tops[is_kept], shares=self.shares[is_kept]
        )

    def blank(self, rows: int) -> State:
        return np.zeros((rows, len(self.labels))), np.zeros((rows, len(self.labels)))

    def observe(self, state: State, variables: Ints, values: Floats) -> None:
        _observe(
            self.first_bins, self.tops, self._terms, state, variables[:, None], values[:, None]
        )

    def observe_all(self, matrix: Floats) -> State:
        state, is_read = self.blank(len(matrix)), self.is_used & ~np.isnan(matrix)
        variables = np.where(is_read, np.arange(matrix.shape[1]), -1)
        _observe(self.first_bins, self.tops, self._terms, state, variables, matrix)
        return state

    def log_likelihoods(self, state: State, counts: Ints) -> Floats:
        return state[0]

    def rate(
        self, state: State, counts: Ints, weights: Floats, rows: Ints, reductions: Floats
    ) -> None:
        _rate(self.first_bins, self._chances, self.labels, weights, rows, reductions)

    def landmarks(self, state: State, weights: Floats, variable: int) -> Floats:
        cuts = self.tops[self.first_bins[variable] : self.first_bins[variable + 1] - 1]
        return np.append(cuts, np.nextafter(cuts[-1:], np.inf))

    def check(self) -> None:
        super().check()
        first_bins = self.first_bins.astype(np.int64)
        require(first_bins.ndim == 1 and len(first_bins) > 1 and first_bins[0] == 0, "bad bins")
        require(np.all(np.diff(first_bins) > 0), "a variable without a bin")
        require(self.tops.shape == (first_bins[-1],) and np.isfinite(self.tops).all(), "bad bins")
        require(self.shares.shape == (len(self.tops), len(self.labels)), "bad histograms")
        require(np.all(self.shares > 0), "an impossible bin")

    @cached_property
    def _chances(self) -> Floats:
        """(components, bins)"""
        return np.ascontiguousarray(self.shares.T / WHOLE)

    @cached_property
    def _terms(self) -> tuple[Floats, Floats]:
        """(bins, components) what a reading in each bin adds to the evidence and to the misfit."""
        chances, sizes = self.shares / WHOLE, np.diff(self.first_bins)
        return np.log(chances), 1 / (chances * np.repeat(sizes, sizes)[:, None])


@kernel
def _observe(
    first_bins: Int32s, tops: Floats, terms: State, state: State, variables: Ints, values: Floats
) -> None:
    """`variables` and `values` have a line of readings for each row."""
    (evidence, misfit), (logs, inverses) = state, terms
    for row in range(len(variables)):
        for reading, variable in enumerate(variables[row]):
            if variable < 0:
                continue
            found, value = first_bins[variable], values[row, reading]
            for below in range(first_bins[variable], first_bins[variable + 1] - 1):
                found += value > tops[np.uint64(below)]  # unsigned, so it is not tested for a wrap
            for component in range(evidence.shape[1]):
                evidence[row, component] += logs[found, component]
                misfit[row, component] += inverses[found, component]


@kernel(fastmath=True)
def _rate(
    first_bins: Int32s,
    chances: Floats,
    labels: Int32s,
    weights: Floats,
    rows: Ints,
    reductions: Floats,
) -> None:
    n_classes, n_bins = labels[-1] + 1, chances.shape[1]
    for row in rows:
        before, joint = np.zeros(n_classes), np.zeros((n_classes, n_bins))
        for component, weight in enumerate(weights[row]):
            if weight > _NEGLIGIBLE:
                label = labels[component]
                before[label] += weight
                for outcome in range(n_bins):
                    joint[label, outcome] += weight * chances[component, outcome]
        chance, moved = np.zeros(n_bins), np.zeros(n_bins)
        for label in range(n_classes):
            for outcome in range(n_bins):
                chance[outcome] += joint[label, outcome]
        for label in range(n_classes):
            for outcome in range(n_bins):
                moved[outcome] += (joint[label, outcome] - before[label] * chance[outcome]) ** 2
        for outcome in range(n_bins):
            moved[outcome] /= chance[outcome]
        for variable in range(reductions.shape[1]):
            reduction = 0.0
            for outcome in range(first_bins[variable], first_bins[variable + 1]):
                reduction += moved[np.uint64(outcome)]  # unsigned, so it is not tested for a wrap
            reductions[row, variable] = reduction
