"""The Python boundary, seen through the simplest estimator."""

import copy
import pickle

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from faultscout_base import checks
from faultscout_base.checks import InputError
from faultscout_base.threads import slices, thread_map
from gcdt_core import DecisionTree

FRAME = pl.DataFrame({"Flow": [1.0, 1.0, 2.0, 2.0], "PT-101": [5, 7, 5, 7]})
LABELS = ["ok", "leak", "ok", "leak"]


@pytest.fixture
def model():
    return DecisionTree().fit(FRAME, LABELS)


def test_columns_are_matched_by_name_in_any_order_and_case(model):
    shuffled = pl.DataFrame(
        {"note": list("abcd"), " pt-101": FRAME["PT-101"], "FLOW": FRAME["Flow"]}
    )
    assert model.predict(shuffled).tolist() == LABELS


def test_a_unit_may_be_absent_on_either_side_but_not_differ(model):
    in_bar = FRAME.rename({"PT-101": "PT-101 [bar]"})
    assert model.predict(in_bar).tolist() == LABELS
    assert model.fit(in_bar, LABELS).predict(FRAME).tolist() == LABELS
    with pytest.raises(InputError, match="no column"):
        model.predict(FRAME.rename({"PT-101": "PT-101 [psi]"}))
    with pytest.raises(InputError, match="both mean the column 'flow'"):
        checks.find_names(["flow (in)", "flow (out)"], ["flow"])


class NumberedFrame(dict):
    """Like a frame of pandas, whose columns may be named by numbers."""

    @property
    def columns(self):
        return list(self)


@pytest.mark.parametrize("names", [(0, 1), (1, 0), (101, 7)])
def test_columns_named_by_numbers_are_matched_by_name(names):
    columns = list(zip(names, FRAME.to_numpy().T, strict=True))
    model = DecisionTree().fit(NumberedFrame(columns), LABELS)
    assert model.predict(NumberedFrame(columns[::-1])).tolist() == LABELS


def test_an_array_wrapped_in_a_frame_is_read_in_order(model):
    assert model.predict(NumberedFrame(enumerate(FRAME.to_numpy().T))).tolist() == LABELS


@pytest.mark.parametrize("weights", [[1, 1, 1], [1, 1, 1, -1], [1, 1, 1, np.nan], [0, 0, 0, 0]])
def test_bad_sample_weights_are_refused(model, weights):
    with pytest.raises(InputError, match="sample_weight"):
        model.fit(FRAME, LABELS, weights)


def test_a_score_counts_each_row_by_its_weight(model):
    assert model.score(FRAME, ["ok"] * 4, sample_weight=[3, 1, 3, 1]) == 0.75


def test_a_misspelt_column_suggests_the_nearest(model):
    with pytest.raises(InputError, match=r"no column 'PT-101'\. Did you mean 'PT-110'"):
        model.predict(FRAME.rename({"PT-101": "PT-110"}))


def test_names_that_differ_only_in_case_need_an_exact_match():
    assert checks.find_names(["p", "P"], ["P", "p"]) == [1, 0]
    with pytest.raises(InputError, match="More than one"):
        checks.find_names(["ab"], ["Ab", "aB"])


def test_masked_and_null_cells_are_missing(model):
    masked = np.ma.masked_equal([[1.0, -999.0]], -999.0)
    null = pl.DataFrame({"Flow": [1.0], "PT-101": pl.Series([None], dtype=pl.Int64)})
    for rows in (masked, null):
        assert model.predict_proba(rows).tolist() == [[0.5, 0.5]]


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([1.0, 2.0], [0, 1], "rows and columns"),
        (np.empty((0, 2)), [], "no rows"),
        (np.empty((2, 0)), [0, 1], "0 feature"),
        (np.empty((1, checks.MAX_COLUMNS + 1)), [0], "10,001 feature"),
        ([[1.0], [1.0, 2.0]], [0, 1], "must hold numbers"),
        ([["on"], ["1"]], [0, 1], "must hold numbers"),
        ([[1j], [2j]], [0, 1], "must hold numbers"),
        ([[1.0], [np.inf]], [0, 1], "Row 1, column 0 is infinite"),
        ([[1.0], [2.0]], [0], "one value for each of 2 rows"),
        ([[1.0], [2.0]], [0, np.nan], "missing in row 1"),
        ([[1.0], [2.0]], ["a", None], "none missing"),
        ([[1.0], [2.0]], ["1", 1], "all text or all numbers"),
        (np.ones((30, 1)), np.arange(30) / 7, "continuous"),
        ([[1.0], [2.0]], None, "not None"),
        (np.ones((1001, 1)), np.arange(1001), "1,001 classes"),
    ],
)
def test_bad_data_is_named_and_leaves_the_earlier_fit_whole(model, X, y, message):
    with pytest.raises(InputError, match=message):
        model.fit(X, y)
    assert model.predict(FRAME).tolist() == LABELS


def test_a_bad_setting_leaves_the_earlier_fit_whole(model):
    with pytest.raises(InputError, match="not a class"):
        model.set_params(class_weight={"leek": 2}).fit(FRAME, ["a", "b", "c", "d"])
    assert model.predict(FRAME).tolist() == LABELS


def test_a_fit_keeps_what_a_pipeline_pinned_on(model):
    model._parent_context = "pipeline"
    assert model.fit(FRAME, LABELS)._parent_context == "pipeline"


def test_rows_of_another_width_never_reach_a_kernel(model):
    with pytest.raises(InputError, match="1 features, but DecisionTree is expecting 2"):
        model.predict([[1.0]])


def test_an_unfitted_model_says_so():
    with pytest.raises(InputError, match="not fitted"):
        DecisionTree().predict([[1.0]])
    assert not hasattr(DecisionTree(), "classes_")


def test_a_snapshot_keeps_its_parameters():
    model = DecisionTree(max_depth=2).fit(FRAME, LABELS)
    snapshot = model.snapshot()
    model.set_params(max_depth=3)
    assert (snapshot.max_depth, model.max_depth) == (2, 3)


def test_parameters_round_trip_and_fitted_models_copy(model):
    assert DecisionTree(**model.set_params(max_depth=3).get_params()).max_depth == 3
    with pytest.raises(InputError, match="Did you mean 'max_depth'"):
        model.set_params(maxdepth=1)
    for twin in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert twin.score(FRAME, LABELS) == 1


@given(st.integers(0, 50), st.integers(1, 9))
def test_slices_cover_a_range_in_order_on_any_threads(length, count):
    parts = thread_map(lambda part: list(range(length))[part], slices(length, count), count)
    assert all(parts)
    assert [item for part in parts for item in part] == list(range(length))
