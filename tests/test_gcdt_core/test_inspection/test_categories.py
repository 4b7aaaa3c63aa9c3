import numpy as np
import pytest

import faultscout
from faultscout import InputError
from gcdt_core import AutoModel, LayeredTree, MixedTree
from gcdt_core.inspection.categories import NamedColumns, find_categories

# The odd word out lies between the others, so no one threshold on their positions will do.
SEEN = np.array(["none"] * 5 + ["drip"] * 3 + ["damp"] * 2, object)[np.arange(200) % 10]
FRAME = NamedColumns(heat=np.random.default_rng(0).normal(size=200), seal=SEEN)
FAULT = np.where(SEEN == "drip", "leak", "normal")


@pytest.fixture(scope="module", params=[LayeredTree, AutoModel])
def model(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("words") / "model.npz"
    faultscout.save(request.param(monitored=["heat"]).fit(FRAME, FAULT), path)
    return faultscout.load(path)


def test_a_text_column_is_an_input_and_its_words_are_saved(model):
    assert (model.words("seal"), model.words("heat")) == (("none", "drip", "damp"), ())
    assert model.predict(FRAME).tolist() == FAULT.tolist()


def test_words_count_by_spelling_and_not_by_their_order_in_new_rows(model):
    frame = NamedColumns(seal=["Drip ", "drip", None, "damp"], heat=[0.0] * 4)
    as_numbers = [[0, 1], [0, 1], [0, np.nan], [0, 2]]
    assert model.predict_proba(frame) == pytest.approx(model.predict_proba(as_numbers))


def test_an_inspection_is_told_a_word_and_explains_itself_in_words(model):
    inspection = model.start({"heat": 0}, confidence=0.9)
    assert "normal if none or damp; leak if drip" in inspection.explain(inspection.request)
    inspection.tell("seal", "DRIP")
    assert "seal = drip" in inspection.explain()
    assert model.resume(inspection.state()).diagnosis == "leak"


def test_columns_may_be_numbered_as_in_a_data_frame_made_from_an_array():
    X = NamedColumns({0: [1.0, 2.0] * 20, 1: ["none"] * 20 + ["drip"] * 20})
    y = ["normal"] * 20 + ["leak"] * 20
    assert MixedTree(monitored=[0]).fit(X, y).predict(X).tolist() == y
    assert AutoModel().fit(X).predict(X)[0] == "normal"


def test_an_unseen_word_is_refused(model):
    with pytest.raises(InputError, match="must be none, drip or damp, not 'gush'"):
        model.start({"heat": 0}).tell("seal", "gush")
    with pytest.raises(InputError, match="not 'gush'"):
        model.predict(NamedColumns(heat=[0.0], seal=["gush"]))


def test_rules_name_the_words_that_can_reach_each_branch():
    lines = MixedTree(monitored=["seal"]).fit(NamedColumns(seal=SEEN), FAULT).explain()
    tests = [line.partition("if seal is ")[2].partition(":")[0] for line in lines[1:]]
    assert tests == ["none", "drip or damp", "drip", "damp"]


def test_numbers_with_a_stray_word_are_no_category_nor_are_many_texts():
    assert find_categories(NamedColumns(flow=["1.5", "Bad", "2"])) == {}
    with pytest.raises(InputError, match="at most 12 words"):
        find_categories(NamedColumns(note=list("abcdefghijklm")))
