"""A mixture of factor analysers with heavy tails, conditioned on one reading at a time.

In a component, standardised variables are x = mean + loadings' z + e, where a few factors
z ~ N(0, I) carry all correlation and the noise e is independent. A reading is a rank-one update of
z's distribution, kept as a square root (Potter's form) so that float32 can do it too.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from faultscout_base.arrays import Bools, Float32s, Floats, Ints
from faultscout_base.checks import require
from faultscout_base.jit.kernels import kernel
from gcdt_core.mixtures import gaussian_ratings
from gcdt_core.mixtures.factors import Components, Conditioning, Posterior
from gcdt_core.mixtures.mixture import Mixture, State
from gcdt_core.mixtures.narrow_tables import BYTES_AN_ENTRY, narrowest

FARTHEST = 1e4
"""Standardised readings are clipped to this, so that their squares stay finite."""
MOST_CONTENDERS = 24


@dataclass(frozen=True, eq=False)
class Gaussians(Mixture):
    centres: Floats
    """(variables,)"""
    scales: Floats
    """(variables,) 0 for one that is not used."""
    means: Float32s
    """(components, variables)"""
    loadings: Float32s
    """(components, factors, variables)"""
    noise: Float32s
    """(components, variables) variances."""
    degrees: float
    """Of freedom, of each component's Student distribution: the fewer, the heavier its tails."""
    contenders: int
    """How many of the heaviest components rate the variables."""

    @property
    def is_used(self) -> Bools:
        return self.scales > 0

    @property
    def components(self) -> Components:
        return Components(self.means, self.loadings, self.noise)

    @property
    def table_bytes(self) -> int:
        used = self.components.of(self.is_used)
        return used.means.size * BYTES_AN_ENTRY + (narrowest(used) or used).loadings.nbytes

    def without(self, variables: Sequence[int]) -> Self:
        is_dropped = np.isin(np.arange(len(self.scales)), variables)
        return replace(self, scales=np.where(is_dropped, 0.0, self.scales))

    def _of(self, variables: Ints) -> Self:
        tables = self.components.of(variables)._asdict()
        return replace(
            self, centres=self.centres[variables], scales=self.scales[variables], **tables
        )

    def blank(self, rows: int) -> State:
        """Evidence and misfit, then the factors' means and the square root of their covariance.

        Components are the last axis of each, so that the processor steps several at once.
        """
        count, rank = self.loadings.shape[:2]
        roots = np.zeros((rows, rank, rank, count))
        roots[:, range(rank), range(rank)] = 1
        return *np.zeros((2, rows, count)), np.zeros((rows, rank, count)), roots

    def observe(self, state: State, variables: Ints, values: Floats) -> None:
        standard = standardise(values, self.centres[variables], self.scales[variables])
        _observe(self._by_variable, state, variables, standard)

    def observe_all(self, matrix: Floats) -> State:
        is_whole, (distances, volumes, roots, seen) = self._given_whole_rows(matrix)
        if not is_whole.all():
            return super().observe_all(matrix)
        factors = (seen.transpose(1, 0, 2) @ roots).transpose(1, 2, 0).copy()
        roots = np.repeat(roots.transpose(1, 2, 0).copy()[None], len(matrix), axis=0)
        return np.tile(-0.5 * volumes, (len(matrix), 1)), distances, factors, roots

    def weigh(self, matrix: Floats) -> State:
        is_whole, (distances, volumes, _, _) = self._given_whole_rows(matrix)
        evidence, misfit = np.empty((2, len(matrix), len(self.labels)))
        evidence[is_whole], misfit[is_whole] = -0.5 * volumes, distances
        evidence[~is_whole], misfit[~is_whole] = super().weigh(matrix[~is_whole])
        return evidence, misfit

    def log_likelihoods(self, state: State, counts: Ints) -> Floats:
        evidence, misfit = state[:2]
        return evidence - (self.degrees + counts[:, None]) / 2 * np.log1p(misfit / self.degrees)

    def rate(
        self, state: State, counts: Ints, weights: Floats, rows: Ints, reductions: Floats
    ) -> None:
        _, misfit, factors, roots = state
        widenings = (self.degrees + misfit) / (self.degrees + counts[:, None])
        gaussian_ratings.rate(
            self._for_rating, factors, roots, widenings, weights, rows, reductions
        )

    def landmarks(self, state: State, weights: Floats, variable: int) -> Floats:
        factors, roots = state[2][0].T, state[3][0]
        loadings = self.loadings[:, :, variable]
        means = self.means[:, variable] + (factors * loadings).sum(axis=1)
        shared = np.einsum("abk,kb->ka", roots, loadings)
        spreads = np.sqrt(self.noise[:, variable] + (shared**2).sum(axis=1))
        nodes = means[:, None] + spreads[:, None] * np.linspace(-2, 2, 17)
        masses = weights[:, None] * np.exp(-(np.linspace(-2, 2, 17) ** 2) / 2)
        order = np.argsort(nodes, axis=None)
        shares = masses.ravel()[order].cumsum() / masses.sum()
        quantiles = nodes.ravel()[order][shares.searchsorted(np.linspace(0.02, 0.98, 25))]
        return self.centres[variable] + self.scales[variable] * np.unique(quantiles)

    def check(self) -> None:
        super().check()
        shape = (len(self.labels), *self.centres.shape)
        require(self.centres.ndim == 1 and self.centres.shape == self.scales.shape, "bad scales")
        require(np.isfinite([self.centres, self.scales]).all(), "bad scales")
        require(self.means.shape == self.noise.shape == shape, "bad components")
        require(self.loadings.ndim == 3 and self.loadings.shape[::2] == shape, "bad loadings")
        require(1 <= self.loadings.shape[1] <= 64, "bad number of factors")
        require(all(np.all(np.abs(table) < 1e10) for table in self.components), "bad components")
        require(np.all(self.noise > 1e-12), "a variance that is too small")
        require(1 <= self.degrees <= 1e6, "bad degrees of freedom")
        require(2 <= self.contenders <= MOST_CONTENDERS, "bad number of contenders")

    def _given_whole_rows(self, matrix: Floats) -> tuple[Bools, Posterior]:
        """Rows that have every variable that any row has share one set of matrix products."""
        gaps = np.isnan(matrix)
        read = self.is_used & ~gaps.all(axis=0)
        is_whole = gaps[:, read].sum(axis=1) == 0
        standard = standardise(matrix[is_whole][:, read], self.centres[read], self.scales[read])
        if (conditioning := self._latest.get(read.tobytes())) is None:
            self._latest.clear()
            conditioning = self._latest[read.tobytes()] = self.components.of(read).conditioning()
        return is_whole, conditioning.given(standard)

    @cached_property
    def _latest(self) -> dict[bytes, Conditioning]:
        """For the variables that were last read, which in a stream are the same in every row."""
        return {}

    @cached_property
    def _by_variable(self) -> tuple[Floats, ...]:
        return tuple(np.ascontiguousarray(table.T, np.float64) for table in self.components)

    @cached_property
    def _for_rating(self) -> gaussian_ratings.RatingTables:
        used = gaussian_ratings.in_whole_vectors(np.flatnonzero(self.is_used))
        tables = self.components.of(used)
        return gaussian_ratings.RatingTables(used, self.labels, *tables, self.contenders)


def most_instructions(components: int, factors: int, gauges: int, contenders: int) -> int:
    """About what one reading costs the C at most on a Cortex-M4F, with its choice of the next."""
    forecast = 5 * factors**2 + 25 * factors + 70
    update = forecast + 11 * factors**2 + 400
    return components * update + gauges * contenders * (forecast + 100 + 90 * contenders)


def standardise(values: Floats, centres: Floats, scales: Floats) -> Floats:
    with np.errstate(all="ignore"):
        return np.minimum(np.maximum((values - centres) / scales, -FARTHEST), FARTHEST)


@kernel(fastmath=True)
def _observe(tables: State, state: State, variables: Ints, values: Floats) -> None:
    """In every loop, k is a component, and a and b are factors."""
    means, loadings, noise = tables
    evidence, misfit, factors, roots = state
    rank, count = loadings.shape[1:]
    seen, gain = np.empty((rank, count)), np.empty((rank, count))
    error, variance, shrink = np.empty(count), np.empty(count), np.empty(count)
    for row, variable in enumerate(variables):
        if variable < 0:
            continue
        for k in range(count):
            error[k], variance[k] = values[row] - means[variable, k], noise[variable, k]
        seen[:], gain[:] = 0.0, 0.0
        for a in range(rank):
            for b in range(rank):
                for k in range(count):
                    seen[a, k] += roots[row, a, b, k] * loadings[variable, b, k]
            for b in range(rank):
                for k in range(count):
                    gain[b, k] += roots[row, a, b, k] * seen[a, k]
            for k in range(count):
                error[k] -= loadings[variable, a, k] * factors[row, a, k]
                variance[k] += seen[a, k] * seen[a, k]
        for k in range(count):
            shrink[k] = 1.0 / (variance[k] + np.sqrt(variance[k] * noise[variable, k]))
            evidence[row, k] -= 0.5 * np.log(variance[k])
            misfit[row, k] += error[k] * error[k] / variance[k]
            error[k] /= variance[k]
        for a in range(rank):
            for k in range(count):
                factors[row, a, k] += gain[a, k] * error[k]
                seen[a, k] *= shrink[k]
            for b in range(rank):
                for k in range(count):
                    roots[row, a, b, k] -= seen[a, k] * gain[b, k]
