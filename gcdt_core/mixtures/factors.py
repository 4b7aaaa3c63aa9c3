"""Covariances as a few factors and independent noise: loadings' loadings + diag(noise)."""

from typing import NamedTuple, Self

import numpy as np

from faultscout_base.arrays import Array, Bools, Floats, Ints

_MOST_SOLVED_AGAIN = 64  # variables


class Posterior(NamedTuple):
    """What rows with the same variables show of each component."""

    distances: Floats
    """(rows, components) squared Mahalanobis distances."""
    volumes: Floats
    """(components,) the log determinant of those variables' covariance."""
    roots: Floats
    """(components, factors, factors) the factors' covariance is root' root."""
    seen: Floats
    """(rows, components, factors) the factors' means are root' seen."""


class Conditioning(NamedTuple):
    """The part of a `Posterior` that depends on which variables are read, and not on the rows."""

    means: Floats
    noise: Floats
    roots: Floats
    projections: Floats
    """(components, factors, variables) from a row's deviation to `Posterior.seen`."""
    volumes: Floats

    def given(self, rows: Floats) -> Posterior:
        """Condition on complete rows."""
        means, noise, roots, projections, volumes = self
        n_components, rank, n_variables = projections.shape
        seen = rows @ projections.reshape(n_components * rank, n_variables).T
        seen = seen.reshape(len(rows), n_components, rank)
        seen -= np.einsum("kav,kv->ka", projections, means)
        plain = rows**2 @ (1 / noise).T - 2 * rows @ (means / noise).T + (means**2 / noise).sum(1)
        distances = np.maximum(plain - np.einsum("nka,nka->nk", seen, seen), 0)
        return Posterior(distances, volumes, roots, seen)


class Components(NamedTuple):
    """The tables of some factor analysers."""

    means: Array
    """(components, variables)"""
    loadings: Array
    """(components, factors, variables)"""
    noise: Array
    """(components, variables) variances."""

    @classmethod
    def factorise(cls, means: Floats, covariances: Floats, factors: int, rounds: int) -> Self:
        """Approach the maximum likelihood, by eigenvectors of the noise-scaled covariances."""
        rank = max(min(factors, means.shape[1] - 1), 1)
        variances = np.einsum("kii->ki", covariances)
        unexplained = 1 / np.einsum("kii->ki", np.linalg.inv(covariances))
        noise = np.minimum(1.2 * unexplained, variances)
        vectors = None
        for _ in range(rounds):
            spreads = np.sqrt(noise)[:, None, :]
            scaled = covariances / spreads / spreads.transpose(0, 2, 1)
            values, vectors = _leading_eigenvectors(scaled, vectors, 2 * rank)
            strengths = np.sqrt(np.maximum(values[:, -rank:, None] - 1, 0))
            loadings = strengths * vectors[:, :, -rank:].transpose(0, 2, 1) * spreads
            noise = np.maximum(variances - (loadings**2).sum(axis=1), unexplained / 4)
        return cls(means, loadings, noise)

    def of(self, variables: Ints | Bools | slice) -> Self:
        """The distribution of some variables alone."""
        return type(self)(*(np.ascontiguousarray(table[..., variables]) for table in self))

    def log_densities(self, rows: Floats) -> Floats:
        """(rows, components) Gaussian ones, but for a constant."""
        distances, volumes, _, _ = self.conditioning().given(rows)
        return -0.5 * (distances + volumes)

    def conditioning(self) -> Conditioning:
        """Woodbury's identity leaves only small matrices to invert."""
        means, loadings, noise = (table.astype(np.float64) for table in self)
        scaled = loadings / noise[:, None, :]
        precisions = np.eye(loadings.shape[1]) + scaled @ loadings.transpose(0, 2, 1)
        roots = np.linalg.inv(np.linalg.cholesky(precisions))
        volumes = np.log(noise).sum(axis=1) - 2 * np.log(np.einsum("kaa->ka", roots)).sum(axis=1)
        return Conditioning(means, noise, roots, roots @ scaled, volumes)


def _leading_eigenvectors(
    matrices: Floats, earlier: Floats | None, count: int
) -> tuple[Floats, Floats]:
    """At least `count` eigenvalues, rising, and their vectors.

    Those of large matrices are refined from the `earlier` vectors of like ones (Rayleigh-Ritz).
    """
    if earlier is None or matrices.shape[1] <= _MOST_SOLVED_AGAIN:
        return np.linalg.eigh(matrices)
    basis = np.linalg.qr(matrices @ earlier[:, :, -count:]).Q
    values, turns = np.linalg.eigh(basis.transpose(0, 2, 1) @ matrices @ basis)
    return values, basis @ turns
