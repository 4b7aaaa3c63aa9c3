import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import faultscout
from faultscout.exporting.generation import networks
from faultscout.exporting.generation.networks import float_answers
from faultscout.exporting.generation.program import EITHER
from nn_lite import MLP, Int8MLP, quantise
from tests.test_faultscout.test_exporting.building import (
    assert_agrees,
    compare,
    compiled_examples,
    with_gaps,
)
from tests.test_gcdt_core.tables import tables


@st.composite
def networks_and_rows(draw):
    X, y = draw(tables(min_rows=20, max_columns=9, missing=True))
    hidden = draw(st.lists(st.integers(1, 13), max_size=3))
    model = MLP(hidden, epochs=5, batch_size=8).fit(X, y)
    centre = model.network_.scaling.centre
    far = [centre + (X - centre) * factor for factor in (100, 1e30)]
    return model, np.vstack([X, with_gaps(X), *far, np.full(X.shape[1], np.nan)])


@compiled_examples
@given(networks_and_rows(), st.booleans())
def test_a_network_agrees_with_python(case, int8):
    assert_agrees(*case, int8)


@given(networks_and_rows())
def test_onnx_runtime_agrees_with_python(tmp_path_factory, case):
    pytest.importorskip("onnxruntime")
    model, rows = case
    folder = tmp_path_factory.mktemp("onnx")
    outcome = faultscout.export(model, folder, format="onnx", check=rows).check
    assert (outcome.rows_checked, outcome.mismatches) == (len(rows), 0)


def test_ordinary_rows_are_all_compared(network, table):
    labels, probabilities = float_answers(network, table[0].to_numpy())
    assert EITHER not in labels
    assert not np.isnan(probabilities).any()


def test_a_check_notices_a_slightly_wrong_weight(network, table, monkeypatch):
    pack = networks._by_four_units
    monkeypatch.setattr(networks, "_by_four_units", lambda weights: pack(weights * 1.001))
    assert compare(network, table[0].to_numpy()).mismatches > 0


def test_int8_loses_little(network, table):
    twin, (X, y) = quantise(network), table
    assert np.abs(twin.predict_proba(X) - network.predict_proba(X)).max() < 0.05
    assert np.mean(twin.predict(X) == y) >= network.score(X, y) - 0.003


def test_hard_case_integer_rounding(monkeypatch):
    """Logits of plus and minus half the reading, so that an odd reading lands on a half."""
    model = MLP((), epochs=1).fit([[-1.0], [1.0]], [0, 1])
    rounded = quantise(model).network
    halving = rounded._replace(
        scaling=rounded.scaling._replace(gain=np.ones(1, np.float32)),
        weights=np.array([2, -2], np.int8),
        biases=np.zeros(2, np.int32),
        multipliers=np.full(2, 2**30, np.int32),
    )
    twin, rows = Int8MLP(model, halving), [[5.0], [-5.0], [3.3e6], [-1e38]]
    assert twin.logits(rows).tolist() == [[3, -2], [-2, 3], [16384, -16383], [-16383, 16384]]
    monkeypatch.setattr(networks, "quantise", lambda _: twin)
    assert_agrees(model, rows, int8=True)


def test_no_sum_of_a_wide_layer_can_overflow():
    random = np.random.default_rng(0)
    model = MLP((3,), epochs=1).fit(random.normal(size=(20, 1000)), np.arange(20) % 2)
    parameters = np.ones_like(model.network_.parameters)
    model.network_ = model.network_._replace(parameters=parameters)
    assert_agrees(model, np.full((2, 1000), 1e9) * [[1], [-1]], int8=True)


@pytest.mark.parametrize("int8", [False, True])
def test_hard_case_large_offsets(int8):
    X = 1_700_000_000.0 + np.array([[0.0], [60.0]] * 50)
    model = MLP((4,), batch_size=10).fit(X, [0, 1] * 50)
    assert model.score(X, [0, 1] * 50) == 1
    assert networks.real_type(model) is np.float64
    assert_agrees(model, X, int8)


def test_onnx_replaces_an_earlier_export_and_no_other_file(network, tmp_path):
    pytest.importorskip("onnx")
    (path,) = faultscout.export(network, tmp_path, format="onnx").files
    assert faultscout.export(network, tmp_path, format="onnx").files == [path]
    path.write_bytes(theirs := path.read_bytes().replace(b"FaultScout", b"other tool"))
    with pytest.raises(ValueError, match="is not an earlier export"):
        faultscout.export(network, tmp_path, format="onnx")
    assert path.read_bytes() == theirs


def test_onnx_is_for_float_networks(tree, network, tmp_path):
    with pytest.raises(ValueError, match="ONNX is for networks"):
        faultscout.export(tree, tmp_path, format="onnx")
    with pytest.raises(ValueError, match="int8 is for C"):
        faultscout.export(network, tmp_path, format="onnx", int8=True)
