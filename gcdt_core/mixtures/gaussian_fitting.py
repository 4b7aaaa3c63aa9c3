"""Fitting Gaussian mixtures by expectation-maximisation, each class on its own rows.

Every component's covariance is drawn towards one that all classes share, since a plant's noise
and its control loops are much the same whatever the fault.
"""

from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Array, Floats, Ints
from gcdt_core.mixtures.factors import Components
from gcdt_core.mixtures.gaps import LEAST_VARIANCE, Tier, completed, find_tiers, join_tiers
from gcdt_core.mixtures.gaussians import Gaussians, standardise
from gcdt_core.mixtures.narrow_tables import rounded
from gcdt_core.mixtures.rows import samples_by_class, softmax

MOST_VARIABLES = 256
ROWS_A_COMPONENT = 15
"""The rows that a class needs for each component, in the tier with the most variables."""
_LEAST_ROWS = 5.0
_ROWS_TO_SEED = 20  # of the first tier, for each component
_ROUNDS = 6
_BORROWED_ROWS = 6.0  # a component may have few rows of a tier, so it borrows some from its class


class GaussianSettings(NamedTuple):
    components: int = 1
    """At most this many for each class."""
    factors: int = 16
    shrinkage: float = 10.0
    """How many rows the shared covariance counts for."""
    degrees: float = 100.0
    """This and the next two are as in `Gaussians`."""
    tempering: float = 0.8
    contenders: int = 8
    loading_bytes: int = 1
    """2 is better where some variables almost determine others."""
    dropped: tuple[int, ...] = ()
    """Variables that the mixture does without."""


class _Sample(NamedTuple):
    """One class's rows of one tier."""

    rows: Ints
    """Their positions among all the class's rows. If it has none, `values` are of all classes."""
    values: Floats


class _Cluster(NamedTuple):
    size: float
    mean: Floats
    scatter: Floats


def fit_gaussians(
    matrix: Array, codes: Ints, priors: Floats, settings: GaussianSettings, seed: int
) -> Gaussians:
    """A mixture in which each class's components share that class's prior."""
    random = np.random.default_rng(seed)
    by_class = samples_by_class(matrix, codes, settings.dropped, random)
    centres, scales, floor = _scaling(np.concatenate(by_class))
    used = np.flatnonzero(scales) if scales.any() else np.zeros(1, np.int64)
    by_class = [standardise(rows[:, used], centres[used], scales[used]) for rows in by_class]
    if not scales.any():  # a stand-in for a variable, which leaves the priors alone to be learnt
        by_class = [np.zeros_like(rows) for rows in by_class]
    sizes, fitted = _expect_and_maximise(by_class, floor[used], settings, random)
    labels = np.repeat(np.arange(len(sizes), dtype=np.int32), [len(own) for own in sizes])
    shares = np.concatenate([own / own.sum() for own in sizes])
    columns = used.searchsorted(np.arange(len(scales))) % len(used)  # any will do if it is unused
    return Gaussians(
        labels,
        np.log(shares * priors[labels]).astype(np.float32),
        settings.tempering,
        centres,
        scales,
        *rounded(fitted, settings.loading_bytes).of(columns),
        settings.degrees,
        settings.contenders,
    )


def _expect_and_maximise(
    by_class: list[Floats], floor: Floats, settings: GaussianSettings, random: np.random.Generator
) -> tuple[list[Floats], Components]:
    """For each class, how many rows each of its components has; and all the components."""
    tiers = find_tiers(~np.isnan(np.concatenate(by_class)))
    samples = [_samples(by_class, tier, random) for tier in tiers]
    widest = samples[np.argmax([len(tier.own) for tier in tiers])]
    memberships = [
        _k_means(first, len(rows), min(settings.components, len(wide.rows) // ROWS_A_COMPONENT))
        for first, wide, rows in zip(samples[0], widest, by_class, strict=True)
    ]
    for remaining in reversed(range(_ROUNDS if settings.components > 1 else 1)):
        memberships = [_without_small(members) for members in memberships]
        sizes = [members.sum(axis=0) for members in memberships]
        moments = [
            _moments(own, memberships, floor[tier.variables], settings.shrinkage)
            for tier, own in zip(tiers, samples, strict=True)
        ]
        if not remaining:
            break
        logs = [
            np.tile(np.log(own), (len(rows), 1)) for own, rows in zip(sizes, by_class, strict=True)
        ]
        for tier, own, (means, covariances) in zip(tiers, samples, moments, strict=True):
            components = Components.factorise(means, covariances, settings.factors, rounds=1)
            _add_evidence(logs, own, components, len(tier.given))
        memberships = [softmax(own) for own in logs]
    return sizes, Components.factorise(*join_tiers(tiers, moments), settings.factors, rounds=6)


def _scaling(rows: Floats) -> tuple[Floats, Floats, Floats]:
    """Centres, scales and least variances. A gauge that reads in steps is no finer than those."""
    centres, scales = np.zeros(rows.shape[1]), np.zeros(rows.shape[1])
    floor = np.full(rows.shape[1], LEAST_VARIANCE)
    lows, highs = np.fmin.reduce(rows), np.fmax.reduce(rows)
    for variable in np.flatnonzero(lows < highs):
        size = max(-lows[variable], highs[variable])  # dividing by it first keeps squares finite
        values = rows[:, variable] / size
        values = values[~np.isnan(values)]
        spread, steps = values.std(), np.diff(np.sort(values))
        centres[variable], scales[variable] = size * values.mean(), size * spread
        floor[variable] += (steps[steps > 0].min(initial=spread) / spread) ** 2 / 12
    with np.errstate(over="ignore"):
        short = centres.astype(np.float32)  # as the C will hold them, if floats are fine enough
    return np.where(np.abs(short - centres) < scales / 10, short, centres), scales, floor


def _samples(by_class: list[Floats], tier: Tier, random: np.random.Generator) -> list[_Sample]:
    starts = np.cumsum([len(rows) for rows in by_class])[:-1]
    samples = [
        _Sample(np.flatnonzero(has), completed(rows[has][:, tier.variables], random))
        for rows, has in zip(by_class, np.split(tier.rows, starts), strict=True)
    ]
    if all(len(sample.rows) for sample in samples):
        return samples
    pooled = np.concatenate([sample.values for sample in samples])
    return [sample if len(sample.rows) else sample._replace(values=pooled) for sample in samples]


def _k_means(sample: _Sample, n_rows: int, count: int) -> Floats:
    """(n_rows, clusters) each row's shares. The rows are shuffled, so the first ones seed it."""
    rows, count = sample.values, min(count, len(sample.rows) // _ROWS_TO_SEED)
    if count <= 1:
        return np.ones((n_rows, 1))
    centres = rows[:count]
    for _ in range(10):
        nearest = ((centres**2).sum(axis=1) - 2 * rows @ centres.T).argmin(axis=1)
        members = (nearest[:, None] == np.unique(nearest)).astype(np.float64)
        centres = members.T @ rows / members.sum(axis=0)[:, None]
    shares = np.tile(members.mean(axis=0), (n_rows, 1))
    shares[sample.rows] = members
    return shares


def _without_small(members: Floats) -> Floats:
    sizes = members.sum(axis=0)
    return members[:, sizes >= min(_LEAST_ROWS, sizes.max())]


def _moments(
    samples: list[_Sample], memberships: list[Floats], floor: Floats, shrinkage: float
) -> tuple[Floats, Floats]:
    """Every component's mean and shrunk covariance in one tier."""
    clusters = [
        _cluster(sample.values, shares)
        for sample, members in zip(samples, memberships, strict=True)
        for shares in _shares(sample, members).T
    ]
    sizes, means, scatters = (np.array(column) for column in zip(*clusters, strict=True))
    shared = shrinkage * _shared_covariance(sizes, scatters, floor)
    return means, (scatters + shared) / (sizes[:, None, None] + shrinkage) + np.diag(floor)


def _shares(sample: _Sample, members: Floats) -> Floats:
    """(sample's values, the class's components) how much each row counts for each component."""
    n_rows, count = len(sample.rows), members.shape[1]
    if n_rows == len(members):
        return members
    if n_rows == 0:
        return np.ones((len(sample.values), count))
    borrowed = _BORROWED_ROWS * count / (n_rows + _BORROWED_ROWS * count)
    return (1 - borrowed) * members[sample.rows] + borrowed / count


def _cluster(rows: Floats, shares: Floats) -> _Cluster:
    near = shares > 0.01 * shares.max()
    rows, shares = rows[near], shares[near]
    mean = shares @ rows / shares.sum()
    deviations = (rows - mean) * np.sqrt(shares[:, None])
    return _Cluster(shares.sum(), mean, deviations.T @ deviations)


def _shared_covariance(sizes: Floats, scatters: Floats, floor: Floats) -> Floats:
    """Near the harmonic mean, which a few faults with wild swings cannot inflate."""
    weight = len(floor)
    shared: Array = scatters.sum(axis=0) / sizes.sum() + np.diag(floor)
    for _ in range(2):
        precisions = np.linalg.inv(scatters + weight * shared)
        shared = np.linalg.inv(np.tensordot(sizes * (sizes + weight), precisions, 1) / sizes.sum())
    return shared


def _add_evidence(
    logs: list[Floats], samples: list[_Sample], components: Components, n_given: int
) -> None:
    """Add to each class's (rows, components) the log density of a tier, given the earlier ones."""
    starts = np.cumsum([own.shape[1] for own in logs])[:-1]
    by_class = zip(*(np.split(table, starts) for table in components), strict=True)
    for own, (rows, values), tables in zip(logs, samples, by_class, strict=True):
        if len(rows):
            joint, given = Components(*tables), slice(n_given)
            own[rows] += joint.log_densities(values)
            own[rows] -= joint.of(given).log_densities(values[:, given]) if n_given else 0
