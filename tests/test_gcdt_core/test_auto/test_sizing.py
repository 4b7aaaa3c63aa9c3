"""Whichever kind wins, the default fits a small chip, and a limit spares the watch if it can."""

import numpy as np
import pytest

from faultscout.exporting import footprint
from faultscout.exporting.budget import FlashBudget
from gcdt_core import AutoModel
from gcdt_core.auto import sizing
from gcdt_core.auto.search import FAMILIES
from gcdt_core.auto.trials import Trials
from gcdt_core.mixtures.histogram_fitting import HistogramSettings


def plant(n_columns, rows=600):
    """Three of the columns tell eight classes apart."""
    random, y = np.random.default_rng(0), np.arange(rows) % 8
    X = random.normal(size=(rows, n_columns))
    X[:, [1, 3, 5]] += 8 * (y[:, None] >> np.arange(3) & 1)
    return X, np.where(y, y.astype(str), "normal")


def test_histograms_pool_as_many_runs_as_a_small_chip_holds():
    model = AutoModel([0], n_jobs=1)
    model._forget()  # as a fit begins
    trials = Trials(model, model._prepare(*plant(40), None, None), bool)
    recipe = HistogramSettings(components=4)
    recipe = recipe._replace(runs=sizing.affordable_runs(trials, recipe))
    dropped = sizing.dropped_by_default(trials, recipe, list(range(1, 40)))
    chosen = trials.build(recipe._replace(dropped=tuple(dropped)))
    assert recipe.runs > 1
    assert 32_000 < footprint(chosen).flash_bytes < 56_000


@pytest.mark.parametrize("family", FAMILIES)
def test_a_large_winner_shrinks_only_if_that_costs_next_to_nothing(family, monkeypatch):
    model, (X, y) = AutoModel(families=[family], n_jobs=1), plant(12)
    monkeypatch.setattr(sizing, "_MOST_TABLE_BYTES", 60)
    assert model.fit(X, y).score(X, y) > 0.9
    assert not sizing.has_default_size(model.chosen_)
    if family == "gaussians":
        monkeypatch.setattr(sizing, "_MOST_TABLE_BYTES", 300)
        assert model.fit(X, y).score(X, y) > 0.99
        assert sizing.has_default_size(model.chosen_)


def test_a_limit_costs_idle_gauges_before_the_watch():
    model, (X, y) = AutoModel([0], families=["gaussians"], n_jobs=1), plant(20)
    budget = FlashBudget(footprint(model.fit(X, y)).flash_bytes - 300)
    assert model.fit(X, y, fits=budget.fits).watch_.is_exported
    assert budget.fits(model)
    assert model.score(X, y) > 0.99


@pytest.mark.parametrize("family", ["gaussians", "histograms"])
def test_a_wide_table_keeps_few_gauges_and_among_them_those_that_tell(family):
    X, y = plant(110, rows=160)
    model = AutoModel([0], families=[family], n_jobs=1).fit(X[:, ::-1], y)
    is_used = model.chosen_.mixture_.is_used[::-1]
    assert is_used[[1, 3, 5]].all()
    assert is_used.sum() <= 1 + 48
