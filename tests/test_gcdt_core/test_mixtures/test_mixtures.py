"""Both families of mixture against slow, obvious twins."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gcdt_core.mixtures import gaussian_ratings
from gcdt_core.mixtures.beliefs import Beliefs
from gcdt_core.mixtures.bins import choose_bins
from gcdt_core.mixtures.factors import Components
from gcdt_core.mixtures.gaussian_fitting import GaussianSettings, fit_gaussians
from gcdt_core.mixtures.histogram_fitting import HistogramSettings, fit_histograms
from gcdt_core.mixtures.histograms import WHOLE
from gcdt_core.mixtures.narrow_tables import NarrowTables, rounded
from gcdt_core.mixtures.rows import samples_by_class
from tests.test_gcdt_core.tables import tables


def observed(mixture, row, order):
    beliefs = Beliefs.blank(mixture)
    for variable in order:
        beliefs.observe(np.array([variable]), row[[variable]])
    return beliefs, [one for one in order if mixture.is_used[one] and not np.isnan(row[one])]


def posterior(mixture, logs):
    logs = mixture.log_priors + mixture.tempering * np.array(logs)
    weights = np.exp(logs - logs.max())
    return weights / weights.sum()


def covariance(mixture, component):
    loadings = mixture.loadings[component].astype(float)
    return loadings.T @ loadings + np.diag(mixture.noise[component])


def naive_gaussians(mixture, row, known):
    """Weights, and each component's conditional means and spreads, from whole covariances."""
    logs, centres, spreads = [], [], []
    for component, mean in enumerate(mixture.means):
        whole, degrees = covariance(mixture, component), mixture.degrees
        error = (row - mixture.centres)[known] / mixture.scales[known] - mean[known]
        inverse = np.linalg.inv(whole[np.ix_(known, known)])
        distance, gain = error @ inverse @ error, whole[:, known] @ inverse
        tail = (degrees + len(known)) * np.log1p(distance / degrees)
        logs.append((np.linalg.slogdet(inverse)[1] - tail) / 2)
        variances = np.diag(whole - gain @ whole[known]).clip(min=1e-30)
        centres.append(mean + gain @ error)
        spreads.append(np.sqrt(variances * (degrees + distance) / (degrees + len(known))))
    return posterior(mixture, logs), np.array(centres), np.array(spreads)


def moved(labels, before, after):
    change = np.bincount(labels, after / after.sum() - before / before.sum())
    return (change**2).sum()


@given(tables(max_rows=150, missing=True), st.sampled_from([1, 3]), st.integers(1, 4), st.data())
def test_gaussians_match_whole_covariances(table, components, factors, data):
    X, y = table
    mixture = fit_gaussians(
        X,
        y,
        np.bincount(y) / len(y),
        GaussianSettings(components, factors, degrees=8.0, contenders=24),
        0,
    )
    mixture.check()
    order = data.draw(st.lists(st.integers(0, X.shape[1] - 1), unique=True))
    beliefs, known = observed(mixture, X[0], order)
    weights, centres, spreads = naive_gaussians(mixture, X[0], known)
    np.testing.assert_allclose(beliefs.weights()[0], weights, atol=1e-7)

    near = weights >= weights.max() * gaussian_ratings.LEAST_CONTENDER
    labels, weights, centres, spreads = (
        x[near] for x in (mixture.labels, weights, centres, spreads)
    )
    for variable in set(np.flatnonzero(mixture.is_used)) - set(order):
        centre, spread, reduction = centres[:, variable], spreads[:, variable], 0
        for node in (-gaussian_ratings.NODE, 0, gaussian_ratings.NODE):
            for weight, reading in zip(weights, centre + node * spread, strict=True):
                after = weights / spread * (1 + ((reading - centre) / spread) ** 2 / 16) ** -8
                reduction += weight / 3 * moved(labels, weights, after)
        assert beliefs.impurity_reductions(least=0)[0, variable] == pytest.approx(
            reduction, abs=1e-4
        )


@given(tables(max_rows=150, missing=True), st.sampled_from([1, 4]), st.integers(1, 2), st.data())
def test_histograms_match_bayes_rule(table, components, runs, data):
    X, y = table
    mixture = fit_histograms(X, y, np.bincount(y) / len(y), HistogramSettings(components, runs), 0)
    mixture.check()
    order = data.draw(st.lists(st.integers(0, X.shape[1] - 1), unique=True))
    beliefs, known = observed(mixture, X[0], order)
    shares = np.split(mixture.shares / WHOLE, mixture.first_bins[1:-1])
    tops = np.split(mixture.tops, mixture.first_bins[1:-1])
    logs = np.zeros(len(mixture.labels))
    for variable in known:
        logs += np.log(shares[variable][np.sum(X[0, variable] > tops[variable][:-1])])
    weights = posterior(mixture, logs)
    np.testing.assert_allclose(beliefs.weights()[0], weights, atol=1e-9)
    for variable in set(range(X.shape[1])) - set(order):
        rounding = (len(shares[variable]) / WHOLE) ** 0.5 + 1e-3  # of each share's square root
        np.testing.assert_allclose(shares[variable].sum(axis=0), 1, atol=rounding)
        joints = weights * shares[variable]
        reduction = sum(joint.sum() * moved(mixture.labels, weights, joint) for joint in joints)
        assert beliefs.impurity_reductions(least=0)[0, variable] == pytest.approx(
            reduction, abs=1e-9
        )


@given(st.lists(st.sampled_from([1e-9, 0.01, 0.2, 0.5, 1.0]), min_size=1, max_size=80))
def test_the_heaviest_components_contend_and_ties_go_to_the_first(weights):
    weights, chosen = np.array(weights), np.empty(8, np.int64)
    heaviest = np.argsort(-weights, kind="stable")[:8]
    expected = heaviest[weights[heaviest] >= weights.max() * gaussian_ratings.LEAST_CONTENDER]
    assert chosen[: gaussian_ratings.pick_contenders(weights, chosen)].tolist() == sorted(expected)


@pytest.mark.parametrize("missing", [0, 0.5])
def test_a_covariance_is_recovered_even_from_a_column_that_is_often_missing(missing):
    random = np.random.default_rng(0)
    X = random.normal(size=(4000, 1)) * [1, 2, -1] + 0.5 * random.normal(size=(4000, 3))
    truth = np.cov(X.T)
    X[random.random(4000) < missing, 1] = np.nan
    mixture = fit_gaussians(X, np.zeros(4000, int), np.ones(1), GaussianSettings(), 0)
    fitted = covariance(mixture, 0) * np.outer(mixture.scales, mixture.scales)
    np.testing.assert_allclose(fitted, truth, rtol=0.06)


FITS = [(fit_gaussians, GaussianSettings(3, 2)), (fit_histograms, HistogramSettings(4))]


@given(tables(max_rows=150, missing=True), st.sampled_from(FITS), st.data())
def test_weighing_a_row_at_once_and_dropping_variables_equal_single_readings(table, family, data):
    (X, y), (fit, settings) = table, family
    mixture = fit(X, y, np.bincount(y) / len(y), settings, 0)
    dropped = data.draw(st.lists(st.integers(0, X.shape[1] - 1), unique=True))
    smaller, rows = mixture.without(dropped), X[:4].astype(float)
    smaller.check()
    counts = smaller.count(rows)
    for row, weights in zip(rows, smaller.posterior(smaller.weigh(rows), counts), strict=True):
        beliefs, _ = observed(mixture, row, sorted(set(range(X.shape[1])) - set(dropped)))
        np.testing.assert_allclose(weights, beliefs.weights()[0], atol=1e-5)


@given(st.integers(0, 1000), st.floats(-3, 2), st.sampled_from([1, 2]))
def test_rounded_tables_are_near_and_are_held_exactly_by_their_codes(seed, exponent, width):
    random, size = np.random.default_rng(seed), 10**exponent
    means, loadings = random.normal(size=(3, 5)), size * random.normal(size=(3, 4, 5))
    narrow = rounded(Components(means, loadings, np.full((3, 5), size**2)), width)
    for table, again in zip(narrow, NarrowTables.nearest(narrow, width).widened(), strict=True):
        np.testing.assert_array_equal(table, again)
    np.testing.assert_allclose(narrow.means, means, atol=2e-4)
    np.testing.assert_allclose(narrow.loadings, loadings, atol=0.04 * size)
    np.testing.assert_allclose(narrow.noise, size**2, rtol=0.15)


def sensors_and_gauges(rows):
    random = np.random.default_rng(0)
    return random.normal(size=(rows, 1)) * [1, 1, 2, -1] + 0.5 * random.normal(size=(rows, 4))


@pytest.mark.parametrize("gauge_rows", [(0, 0), (0, 7)], ids=["together", "staggered"])
def test_rare_rounds_keep_their_correlation_with_the_sensors(gauge_rows):
    X = sensors_and_gauges(30_000)
    truth = np.cov(X.T)
    for column, first in enumerate(gauge_rows, start=2):
        X[np.arange(len(X)) % 60 != first, column] = np.nan
    mixture = fit_gaussians(X, np.zeros(len(X), int), np.ones(1), GaussianSettings(), 0)
    fitted = covariance(mixture, 0) * np.outer(mixture.scales, mixture.scales)
    np.testing.assert_allclose(fitted[:2], truth[:2], rtol=0.08)
    np.testing.assert_allclose(np.diag(fitted), np.diag(truth), rtol=0.08)


def test_a_gauge_that_one_class_never_had_read_is_no_evidence():
    X, y = sensors_and_gauges(12_000), np.arange(12_000) % 2
    X[(y == 1) | (np.arange(len(X)) % 20 != 0), 2:] = np.nan
    mixture = fit_gaussians(X, y, np.full(2, 0.5), GaussianSettings(), 0)
    for row in X[:100:20]:
        assert observed(mixture, row, range(4))[0].probabilities()[0, 0] == pytest.approx(
            0.5, abs=0.1
        )


def test_the_sample_of_a_large_table_keeps_its_rounds():
    X = np.zeros((120_000, 2))
    X[np.arange(len(X)) % 60 != 0, 1] = np.nan
    (sample,) = samples_by_class(X, np.zeros(len(X), int), (), np.random.default_rng(0))
    assert len(sample) < len(X)
    assert np.sum(~np.isnan(sample[:, 1])) == 2000


def test_histograms_of_a_wide_table_keep_the_variables_that_tell():
    X, y = np.random.default_rng(0).normal(size=(200, 400)), np.arange(200) % 2
    X[:, 390:] += 2 * y[:, None]
    is_used = fit_histograms(X, y, np.bincount(y) / len(y), HistogramSettings(), 0).is_used
    assert is_used[390:].all()
    assert is_used.sum() == 128


@given(tables(missing=True), st.sampled_from([2, 8]))
def test_each_value_falls_in_the_first_bin_that_holds_it_and_no_cut_is_idle(table, count):
    X, y = table
    bins, _ = choose_bins([X[y == label] for label in np.unique(y)], count)
    hits = bins.one_hot(X)
    np.testing.assert_array_equal(bins.counts(X), hits.sum(axis=0))
    for column, start, stop in zip(X.T, bins.first_bins[:-1], bins.first_bins[1:], strict=True):
        found = np.where(np.isnan(column), -1, bins.tops[start : stop - 1].searchsorted(column))
        np.testing.assert_array_equal(hits[:, start:stop], found[:, None] == range(stop - start))
        assert stop - start == 1 or hits[:, start:stop].any(axis=0).all()
