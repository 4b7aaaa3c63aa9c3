from importlib.resources import files

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import faultscout
from faultscout.exporting import footprint
from faultscout.exporting.budget import FlashBudget
from faultscout.exporting.generation.kinds import program_for
from gcdt_core import AutoModel
from gcdt_core.auto.search import FAMILIES
from tests.test_faultscout.test_exporting.building import (
    assert_agrees,
    compiled_examples,
    run_main,
    with_gaps,
)
from tests.test_faultscout.test_models.test_saved_models import FOLDER
from tests.test_gcdt_core.tables import tables


@pytest.mark.parametrize("family", FAMILIES)
def test_requests_travel_confidence_and_the_unknown_flag_agree(auto, table, family):
    X = table[0].to_numpy()
    rows = np.vstack([X, with_gaps(X), 3 * X, 1e30 * X[:9], np.full(8, np.nan)])
    trace = auto[family].trace(rows)
    assert 0 < trace.unknown.mean() < 0.5
    assert len(np.unique(trace.seconds[:, -1])) > 1
    assert assert_agrees(auto[family], rows).rows_on_a_boundary <= 5


@compiled_examples
@given(tables(120, min_rows=60, min_columns=2, missing=True), st.sampled_from(FAMILIES[1:]))
def test_a_mixture_agrees_with_python(table, family):
    X, y = table
    model = AutoModel([0], families=[family]).fit(X, y)
    assert_agrees(model, np.vstack([X, with_gaps(X)]))


@pytest.mark.parametrize(("family", "n_monitored"), [("gaussians", 30), ("histograms", 1)])
def test_a_budget_costs_the_variables_that_tell_nothing_and_the_c_agrees(family, n_monitored):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(400, 30)), np.arange(400) % 8
    X[:, [7, 15, 29]] += 5 * (y[:, None] >> np.arange(3) & 1)
    model = AutoModel(range(n_monitored), families=[family])
    besides_tables = footprint(model.fit(X, y)).flash_bytes - model.chosen_.mixture_.table_bytes
    budget = FlashBudget(besides_tables + 300)
    is_used = model.fit(X, y, fits=budget.fits).chosen_.mixture_.is_used
    assert budget.fits(model)
    assert is_used[[7, 15, 29]].all()
    assert not is_used.all()
    assert model.score(X, y) > 0.9
    assert_agrees(model, np.vstack([X[:50], with_gaps(X[:50])]))


@pytest.mark.parametrize(("family", "name"), [("gaussians", "loadings"), ("histograms", "shares")])
def test_new_mixtures_get_narrow_tables_and_those_of_version_1_keep_theirs(auto, family, name):
    old = faultscout.load(FOLDER / f"AutoModel-{family}.npz")
    assert program_for(auto[family]).constants["IS_NARROW"]
    assert program_for(old).tables[name].dtype == getattr(old.chosen_.mixture_, name).dtype
    assert_agrees(old, program_for(old).harness.vectors())


def test_the_runtime_computes_exp_log_and_sqrt_as_libm_does(tmp_path):
    runtime = files("faultscout.exporting") / "runtime"
    sources = [
        (runtime / f"{name}.c").read_text()
        for name in ("portability", "exponential", "logarithm", "square_root")
    ]
    values = np.exp(np.random.default_rng(0).uniform(-100, 88, 2000)).astype(np.float32)
    values[:600] = np.linspace(0.5, 79, 600)
    main = f"""#include <stdint.h>
        #include <stdio.h>
        {"".join(sources)}
        static const double values[] = {{{", ".join(map(float.hex, values.tolist()))}}};
        int main(void) {{
            for (int i = 0; i < {len(values)}; i++) {{
                float x = (float)values[i];
                printf("%.9g %.9g %.9g\\n",
                       (double)model_exp(-x), (double)model_log(x), (double)model_sqrt(x));
            }}
            (void)model_softmax;
        }}"""
    printed = run_main(tmp_path, main, flags=["-U__SSE_MATH__", "-U__ARM_FP"])  # no instruction
    exp, log, sqrt = np.loadtxt(printed, np.float32, unpack=True)
    np.testing.assert_allclose(exp, np.exp(-values.astype(float)), rtol=1e-6, atol=2e-35)
    np.testing.assert_allclose(log, np.log(values.astype(float)), rtol=1e-6, atol=1e-7)
    np.testing.assert_array_equal(sqrt, np.sqrt(values))


@pytest.mark.parametrize("family", ["bare tree", "gaussians"])
def test_sentinels_upsets_and_dead_sensors_agree(auto, plant, table, family):
    model, X = auto.get(family, plant), table[0].to_numpy()[:100]
    random = np.random.default_rng(0)
    spoilt = random.choice([-9999, -999.9, 65535, 9999, 40], X.shape)
    rows = np.vstack([np.where(random.random(X.shape) < 0.15, spoilt, X), np.full(8, -9999)])
    assert 0.1 < model.conclude(rows)[1].mean() < 0.6
    assert assert_agrees(model, rows).rows_on_a_boundary <= 2
