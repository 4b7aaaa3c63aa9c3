"""Awkward data through the whole path: a file, a fit, a saved model, and an answer."""

import numpy as np
import pytest

import faultscout
from tests.test_faultscout.test_plant.conftest import diagnoses, plant_rows, write_rows

pytestmark = pytest.mark.parametrize("kind", ["auto", "mdt", "ldt"])


@pytest.fixture
def fit(run, tmp_path, kind):
    def fit_rows(rows, monitored="heat"):
        table, out = write_rows(tmp_path / "train.csv", rows), tmp_path / "model.npz"
        options = "--label=fault", "--monitored", monitored, "--model", kind, "--out", out
        run("plant", "fit", table, *options)
        return faultscout.load(out)

    return fit_rows


@pytest.fixture
def predict(run, tmp_path):
    def predict_rows(rows, column="diagnosis"):
        table = write_rows(tmp_path / "test.csv", rows)
        return diagnoses(run("plant", "predict", tmp_path / "model.npz", table), column)

    return predict_rows


def faults(rows):
    return [row["fault"] for row in rows]


def test_hard_case_tiny_values_and_large_offsets(fit, predict):
    def rescaled(rows):
        return [r | {"flow": 1.7e9 + 15 * r["flow"], "drip": 1e-9 * r["drip"]} for r in rows]

    fit(rescaled(plant_rows()))
    unseen = plant_rows(seed=1, episodes=1)
    assert predict(rescaled(unseen)) == faults(unseen)


def test_hard_case_constant_channels(fit, predict):
    rows = [row | {"noise": 23.7, "drip": 1e-12 * row["drip"]} for row in plant_rows()]
    fit(rows, monitored="heat,noise")
    assert predict([row | {"noise": 23.8} for row in rows]) == faults(rows)


def test_hard_case_column_order(fit, predict):
    fit(rows := plant_rows())
    shuffled = [{"spare": "", **dict(reversed(row.items()))} for row in rows]
    assert predict(shuffled) == faults(rows)
    # A fire is told from normal running by the heat alone, and a heat of 0 would rule it out.
    fire = shuffled[0] | {"flow": 5, "drip": 0}
    bad, empty = predict([fire | {"heat": "Bad"}, fire | {"heat": ""}], "confidence")
    assert bad == empty
    assert float(bad) < 0.9


def test_hard_case_missing_values(fit):
    rows = plant_rows()
    model = fit([row | {"drip": ""} if n % 5 == 0 else row for n, row in enumerate(rows)])
    assert model.predict([[20, 5, 8, 0]]).tolist() == ["leak"]
    assert model.predict_proba(np.full((1, 4), np.nan)).max() < 0.5
    unmeasured, failed = model.start({"heat": 20}), model.start({"heat": 20})
    failed.tell(unmeasured.request.variable, None)
    assert failed.request != unmeasured.request


@pytest.mark.parametrize("case", ["identical rows", "none monitored", "none measurable"])
def test_hard_case_degenerate_data(fit, case):
    same = dict.fromkeys(("heat", "flow", "drip", "noise"), 1.5) if case == "identical rows" else {}
    monitored = {"none monitored": "", "none measurable": "heat,flow,drip,noise"}.get(case, "heat")
    model = fit([row | same for row in plant_rows()], monitored)
    trace = model.trace([[20, 5, 8, 0]], max_steps=10)
    asked = trace.variables[trace.variables >= 0].tolist()
    assert len(asked) == len(set(asked))
    assert bool(asked) == (case == "none monitored")
    assert model.predict([[20, 5, 8, 0]])[0] == ("clog" if same else "leak")


def test_hard_case_ties_go_to_the_cheaper_column_then_the_first(run, tmp_path, kind):
    rows = [{"fault": row["fault"], **dict.fromkeys("abc", row["flow"])} for row in plant_rows()]
    table, variables = write_rows(tmp_path / "rows.csv", rows), tmp_path / "variables.csv"
    variables.write_text("name,role,seconds\na,measurable,9\nb,measurable,2\nc,measurable,2\n")
    options = "--label=fault", "--variables", variables, "--model", kind
    run("plant", "fit", table, *options, "--out", tmp_path / "model.npz")
    assert faultscout.load(tmp_path / "model.npz").start({}).request.variable == "b"
