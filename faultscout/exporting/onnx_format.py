"""A float network as an ONNX graph, with its scaling and its rule for missing values."""

import json
from collections.abc import Iterable
from functools import reduce
from typing import Any

import numpy as np
from onnx import TensorProto, checker, helper, numpy_helper

from faultscout.exporting.generation import networks
from faultscout.exporting.generation.program import Answers
from faultscout.exporting.verification.checking import Check, compare, joined
from faultscout_base.arrays import Array
from faultscout_base.checks import require
from nn_lite import MLP
from nn_lite.scaling import LIMIT

PRODUCER = "FaultScout"  # the file's second field, so an earlier export is known by its start
_OPSET, _IR_VERSION = 13, 7  # old enough for the tools of chip vendors


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Inputs are the names of earlier results, or else constants. Returns the result's name."""
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        output = output or f"{operator.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def _constant(self, values: Any) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name


def onnx_bytes(model: MLP, classes: list[Any]) -> bytes:
    """`input` (rows, inputs) gives `probabilities` (rows, classes) and `label`, a class's index."""
    graph, real = _Graph(), np.dtype(networks.real_type(model))
    logits = _logits(graph, model, real)
    graph.add("Softmax", logits, output="probabilities", axis=1)
    graph.add("ArgMax", logits, output="label", axis=1, keepdims=0)
    tensor, element = helper.make_tensor_value_info, helper.np_dtype_to_tensor_dtype(real)
    inputs = [tensor("input", element, ["rows", model.n_features_in_])]
    outputs = [
        tensor("probabilities", TensorProto.FLOAT, ["rows", len(model.classes_)]),
        tensor("label", TensorProto.INT64, ["rows"]),
    ]
    file = helper.make_model(
        helper.make_graph(graph.nodes, "network", inputs, outputs, graph.constants),
        producer_name=PRODUCER,
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )
    names = {"inputs": model.variable_names, "classes": classes}
    helper.set_model_props(file, {key: json.dumps(texts) for key, texts in names.items()})
    checker.check_model(file)
    return file.SerializeToString()


def check_onnx(model: MLP, graph: bytes, parts: Iterable[Array]) -> Check:
    """Compare ONNX Runtime's answers with Python's, on rows that come in parts."""
    import onnxruntime

    session = onnxruntime.InferenceSession(graph, providers=["CPUExecutionProvider"])
    outcomes = []
    for rows in filter(len, parts):
        with np.errstate(over="ignore"):
            cells: Array = rows.astype(networks.real_type(model))
        probabilities, labels = session.run(["probabilities", "label"], {"input": cells})
        found = Answers(labels[:, None], probabilities)
        outcomes.append(compare(found, networks.float_answers(model, cells), networks.TOLERANCE))
    require(outcomes, "There are no rows to check the export on.")
    return reduce(joined, outcomes)


def _logits(graph: _Graph, model: MLP, real: np.dtype[Any]) -> str:
    centre, gain = model.network_.scaling
    signal = graph.add("Cast", graph.add("Sub", "input", centre.astype(real)), to=TensorProto.FLOAT)
    signal = graph.add("Mul", signal, gain)
    signal = graph.add("Where", graph.add("IsNaN", signal), np.float32(0), signal)
    signal = graph.add("Clip", signal, -LIMIT, LIMIT)
    *hidden, last = model.layers
    for weights, biases in hidden:
        signal = graph.add("Relu", graph.add("Gemm", signal, weights, biases))
    gaps = graph.add("Cast", graph.add("IsNaN", "input"), to=TensorProto.FLOAT)
    is_blank = graph.add("Greater", graph.add("ReduceMin", gaps, axes=[1]), np.float32(0))
    return graph.add("Where", is_blank, model.network_.log_priors, graph.add("Gemm", signal, *last))
