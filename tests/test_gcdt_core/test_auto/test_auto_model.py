from copy import copy
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import faultscout
from faultscout_base.checks import InputError
from faultscout_base.progress import silent
from gcdt_core import AutoModel, MixedTree, Site, advice
from gcdt_core.auto.calibration import Calibration
from gcdt_core.auto.search import FAMILIES, Search
from gcdt_core.auto.trials import Trial, Trials
from gcdt_core.mixtures.gaussian_fitting import GaussianSettings
from gcdt_core.mixtures.gaussians import Gaussians
from gcdt_core.mixtures.histograms import Histograms
from tests.test_gcdt_core.tables import tables

SITE = Site.from_coordinates([None, "a", "a", "b", "b", None], {"a": (3, 0), "b": (0, 9)})


def process(rows, seed):
    """Three faults that each shift one gauge, under a load that moves all six."""
    random = np.random.default_rng(seed)
    y = random.integers(0, 4, rows)
    X = 2 * random.normal(size=(rows, 1)) + 0.4 * random.normal(size=(rows, 6))
    return X + 2 * (np.arange(6) == y[:, None]) * (y[:, None] > 0), y


@cache
def fitted(family):
    return AutoModel([0], SITE, families=[family], n_jobs=1).fit(*process(1500, 0))


def mean_accuracy(model, X, y):
    return (model.trace(X).probabilities[:, 1:].argmax(axis=2) == y[:, None]).mean()


@pytest.mark.parametrize("family", FAMILIES)
def test_batch_inspection_and_reloaded_model_agree(family, tmp_path):
    model, (X, _) = fitted(family), process(40, 1)
    X[np.random.default_rng(0).random(X.shape) < 0.2] = np.nan
    X[:5] *= 30
    faultscout.save(model, tmp_path / "model.npz")
    reloaded = faultscout.load(tmp_path / "model.npz")
    trace = model.trace(X, 5)
    assert 0 < trace.unknown[:, -1].sum() < 10
    for row, values in enumerate(X):
        inspection = reloaded.start({0: values[0]})
        for step in range(6):
            np.testing.assert_allclose(inspection.probabilities, trace.probabilities[row, step])
            assert inspection.unknown == trace.unknown[row, step]
            assert inspection.seconds == pytest.approx(trace.seconds[row, step])
            if request := inspection.request:
                assert request.variable == trace.variables[row, step]
                inspection.tell(request.variable, values[request.variable])
        assert inspection.diagnosis == model.predict([values], max_steps=5)[0]
    assert reloaded.explain() == model.explain()


def test_it_beats_a_tree_on_correlated_gauges_and_says_what_it_chose():
    model = AutoModel([0]).fit(*process(1000, 0))
    assert isinstance(model.chosen_.mixture_, Gaussians)
    assert model.choice.startswith("Chose the Gaussian mixture")
    test, tree = process(1000, 1), MixedTree([0]).fit(*process(1000, 0))
    assert mean_accuracy(model, *test) > mean_accuracy(tree, *test) + 0.1
    assert any("measure x2" in line for line in model.explain())


def test_it_keeps_up_with_a_tree_on_skewed_columns_and_mute_sensors():
    random = np.random.default_rng(0)
    X = random.lognormal(0, 3, (3000, 6)) * (random.random((3000, 6)) < 0.5)
    X[:, 4], X[:, 5] = 23.7, X[:, 5] > 0
    y = ((X[:, 1] > 1) | ((X[:, 2] > 0.2) & (X[:, 5] > 0))).astype(int)
    auto, tree = (kind([0]).fit(X[:1000], y[:1000]) for kind in (AutoModel, MixedTree))
    assert mean_accuracy(auto, X[1000:], y[1000:]) > mean_accuracy(tree, X[1000:], y[1000:]) - 0.01


@pytest.mark.parametrize("family", FAMILIES)
def test_confidence_matches_accuracy_on_new_rows(family):
    X, y = process(3000, 1)
    probabilities = fitted(family).predict_proba(X)
    right = probabilities.argmax(axis=1) == y
    assert right.mean() == pytest.approx(probabilities.max(axis=1).mean(), abs=0.05)


def test_calibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    truth = random.dirichlet([1, 1, 1], 20_000)
    codes = (random.random((20_000, 1)) > truth.cumsum(axis=1)).sum(axis=1)
    boastful, counts = truth ** (1 / 0.6), np.zeros(20_000, int)
    boastful /= boastful.sum(axis=1, keepdims=True)
    calibration = Calibration.fit(boastful, counts, codes, np.ones(20_000), capped=False)
    np.testing.assert_allclose(calibration.apply(boastful, counts), truth, atol=0.02)


def test_confidence_among_hundreds_of_classes_rises_once_the_readings_decide():
    random = np.random.default_rng(0)
    y = random.integers(0, 300, 3300)
    X = np.column_stack([y % 10, y // 10 % 10, y // 100]) + random.normal(0, 0.1, (3300, 3))
    model = AutoModel([0], families=["gaussians"]).fit(X[:3000], y[:3000])
    assert model.score(X[3000:], y[3000:]) == 1
    assert np.mean(model.predict_proba(X[3000:]).max(axis=1) > 0.95) > 0.95


def test_glitches_in_training_spoil_neither_the_fit_nor_the_known_range():
    X, y = process(1500, 0)
    X[5, 1], X[9, 2] = 1e30, -9999
    model, test = AutoModel([0], SITE, families=["gaussians"]).fit(X, y), process(1000, 1)
    assert model.score(*test) == pytest.approx(fitted("gaussians").score(*test), abs=0.01)
    assert model.familiar_.is_beyond(X).sum() == model.sentinels_.counts.sum() == 2
    assert X[9, 2] == -9999


def test_histograms_find_a_rare_class_and_do_not_call_it_unknown():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(6000, 4)), (random.random(6000) < 0.02).astype(int)
    X[:, 2] += 8 * y
    model = AutoModel([0], families=["histograms"]).fit(X[:3000], y[:3000])
    probabilities, unknown = model.conclude(X[3000:][y[3000:] == 1])
    assert probabilities[:, 1].min() > 0.9
    assert unknown.mean() < 0.1


def test_the_choice_goes_to_the_model_that_finds_the_rare_fault():
    row = np.arange(1000)
    y, model = (row >= 990).astype(np.int64), AutoModel()
    trials = Trials(model, model._prepare(np.zeros((1000, 1)), y, row, row % 2 == 0), bool)
    right = {"MDT": y == 0, "LDT": row >= 100, "ADT": row >= 600}
    trials.run = lambda name, _: Trial(name, trials._weights, right[name][trials.rows], *[None] * 3)
    ranked = Search(trials, silent).finalists(["trees"])
    assert [trial.recipe for trial in ranked] == ["LDT", "MDT", "ADT"]
    assert right["LDT"].mean() < right["MDT"].mean()


def test_a_trial_shares_fits_and_is_dropped_early_only_if_far_behind():
    model = AutoModel([0])
    model._forget()  # as a fit begins
    training = model._prepare(*process(600, 0), None, None)
    used, fresh = (Trials(model, training, bool) for _ in range(2))
    best, changed = used.run(GaussianSettings()), GaussianSettings(degrees=8.0, tempering=0.6)
    np.testing.assert_array_equal(
        used.run(changed, best).probabilities, fresh.run(changed).probabilities
    )
    assert not np.allclose(fresh.run(changed).probabilities, best.probabilities)
    assert used.run("MDT").score < best.score - 0.1
    given_up = used.run("MDT", best)
    assert len(given_up.scores) < len(best.scores) / 2
    assert used.finished(given_up).score == used.run("MDT").score


def test_a_huge_table_gets_fewer_splits(monkeypatch):
    model = AutoModel([0])
    training = model._prepare(*process(600, 0), None, None)
    usual = len(Trials(model, training, bool).rows)
    monkeypatch.setattr("gcdt_core.auto.trials._CELLS_SPLIT", 100)
    assert len(Trials(model, training, bool).rows) == pytest.approx(usual / 5, rel=0.2)


def test_readings_that_are_each_in_range_but_disagree_are_an_unknown_condition():
    model, (X, _) = fitted("gaussians"), process(3000, 1)
    assert 0.003 < model.trace(X).unknown.any(axis=1).mean() < 2.5 * model.false_flag_rate
    inspection = model.start({0: 3.0, 4: -3.0, 5: 3.0})
    assert inspection.unknown
    assert "x4 = -3" in inspection.explain()


@pytest.mark.parametrize("family", FAMILIES)
def test_hard_case_missing_values_leave_the_prior_and_an_unknown_condition(family):
    probabilities, unknown = fitted(family).conclude(np.full((1, 6), np.nan))
    np.testing.assert_allclose(probabilities, 0.25, atol=0.05)
    assert unknown.all()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize(("offset", "scale"), [(0, 1e-12), (1.7e9, 60), (0, 1e307)])
def test_hard_case_constant_channels_beside_tiny_or_huge_values(family, offset, scale):
    y = np.arange(200) % 2
    useful = offset + scale * (y + np.random.default_rng(0).normal(0, 0.05, 200))
    X = np.column_stack([np.full(200, 23.7), useful])
    model = AutoModel([0], families=[family]).fit(X, y)
    assert model.score(X, y) == 1
    np.testing.assert_array_equal(
        model.predict_proba(X + np.array([0.1, 0])), model.predict_proba(X)
    )


@settings(max_examples=15)
@given(tables(missing=True), st.booleans())
def test_hard_case_degenerate_data(table, monitor_first):
    X, y = table
    model = AutoModel([0] if monitor_first else []).fit(X, y)
    model.check()
    model.chosen_.check()
    trace = model.trace(X)
    np.testing.assert_allclose(trace.probabilities.sum(axis=2), 1)
    assert y.max() > 0 or np.all(trace.variables == -1)
    assert model.explain()
    assert model.trace(X[:0]).variables.shape == (0, 10)


def test_hard_case_threads_do_not_change_the_model():
    X, y = process(1500, 0)
    threaded = AutoModel([0], SITE, families=["gaussians"], n_jobs=3).fit(X, y)
    np.testing.assert_array_equal(threaded.predict_proba(X), fitted("gaussians").predict_proba(X))


def test_only_models_that_fit_compete():
    def is_small(model):
        mixture = getattr(model.chosen_, "mixture_", None)
        if mixture is None:
            return len(model.chosen_.tree_) <= 5
        return isinstance(mixture, Gaussians) and mixture.loadings.size <= 4 * 6

    model = AutoModel([0]).fit(*process(600, 0), fits=is_small)
    assert model.chosen_.mixture_.loadings.shape == (4, 1, 6)
    assert len(model.fit(*process(600, 0), fits=lambda model: False).chosen_.tree_) == 1


def test_a_failed_fit_keeps_the_earlier_one():
    model = copy(fitted("trees"))
    with pytest.raises(InputError, match="families"):
        model.set_params(families="forests").fit(*process(50, 0))
    assert model.chosen_ is fitted("trees").chosen_


@pytest.mark.parametrize(
    ("family", "field", "damage"),
    [
        ("gaussians", "labels", lambda labels: labels + 1),
        ("gaussians", "labels", lambda labels: labels[::-1]),
        ("gaussians", "loadings", lambda loadings: loadings[:, :, 1:]),
        ("gaussians", "noise", np.zeros_like),
        ("gaussians", "means", lambda means: means * np.nan),
        ("histograms", "first_bins", lambda firsts: firsts * 2),
        ("histograms", "first_bins", lambda firsts: firsts[[0, -1]]),
        ("histograms", "shares", lambda shares: shares[:, 1:]),
        ("histograms", "shares", np.zeros_like),
    ],
)
def test_hard_case_damaged_model_files(family, field, damage, tmp_path):
    model = fitted(family)._with(chosen_=copy(fitted(family).chosen_))
    mixture = model.chosen_.mixture_
    assert isinstance(mixture, Gaussians if family == "gaussians" else Histograms)
    model.chosen_.mixture_ = replace(mixture, **{field: damage(getattr(mixture, field))})
    with pytest.raises(InputError):  # saving runs the checks of loading
        faultscout.save(model, tmp_path / "model.npz")


def test_the_far_gauge_that_decides_is_the_one_to_install():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(600, 6)), random.integers(0, 2, 600)
    X[:, 3] += 8 * y
    model = AutoModel([0], SITE, families=["gaussians"]).fit(X, y)
    savings = advice.sensor_savings(model, X)
    assert (savings.argmax(), savings[0]) == (3, 0)
    assert savings[3] == pytest.approx(10, abs=0.5)
    assert advice.fixed_round(model, X, y, steps=2)[0] == 3
    chance, useless, decided = advice.accuracy_of_round(model, X, y, [1, 3])
    assert max(chance, useless) < 0.6 < 0.99 < decided
    as_text = y.astype(str)  # as a test file has them, if one of its labels is a word
    assert advice.accuracy_of_round(model, X, as_text, [1, 3])[-1] == decided


def test_a_callers_validation_rows_are_the_only_split_even_if_they_are_the_default_ones():
    model, (X, y) = AutoModel(), process(200, 0)
    held_out = model._prepare(X, y, None, None).held_out
    trials = Trials(model, model._prepare(X, y, None, held_out), bool)
    assert sorted(trials.rows) == np.flatnonzero(held_out).tolist()
