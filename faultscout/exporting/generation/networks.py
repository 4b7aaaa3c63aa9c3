"""A network's tables, which runtime/network.c describes, and the program of a bare MLP."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from faultscout.exporting.generation.program import (
    EITHER,
    Answers,
    Harness,
    Program,
    merged,
    narrow,
    read_rows,
    round_up,
)
from faultscout_base.arrays import Array, Floats
from nn_lite import MLP, quantise
from nn_lite.int8 import Int8Network
from nn_lite.scaling import LIMIT

TOLERANCE = 1e-4
"""On a probability."""
_ROUNDING = 2e-6
"""What summing in another order can do to a logit, as a share of the row's largest signal."""
_CODE_BYTES = {False: 1300, True: 1400}
_STACK_BYTES, _WRAPPER_STACK_BYTES = 176, 48
_LEAST_UNROLLED_PRODUCTS, _MOST_UNROLLING, _UNROLLED_BYTES = 10_000, 4, 80
_TESTED_ROWS = 6


@dataclass(frozen=True)
class CNetwork:
    """A network's part of a program. Its C defines `model_classify`, for the files after it."""

    summary: str
    constants: Mapping[str, int | float]
    tables: Mapping[str, Array]
    sources: Sequence[str]
    code_bytes: int
    stack_bytes: int
    work: str


def network_program(model: MLP, int8: bool) -> Program:
    network, real, n_inputs = c_network(model, int8), real_type(model), model.n_features_in_
    return Program(
        summary=network.summary,
        names={"input": model.variable_names, "class": list(map(str, model.classes_.tolist()))},
        constants=merged(
            network.constants,
            {
                "N_INPUTS": n_inputs,
                "NEEDS_DOUBLES": real is np.float64,
                "MAY_BE_BLANK": True,
            },
        ),
        tables=network.tables,
        headers=["network.h", "mlp.h"],
        sources=[*network.sources, "mlp.c"],
        example=["predict_example.c"],
        harness=Harness(
            "predict_replay.c",
            partial(_answer, model, int8),
            partial(_vectors, model),
            partial(read_rows, model.feature_names_in_, n_inputs, {}),
            entry="predict",
            cell=real,
            tolerance=TOLERANCE,
            rounds_rows=True,
            rows_are_independent=True,
        ),
        code_bytes=network.code_bytes,
        ram_bytes=network.stack_bytes + _WRAPPER_STACK_BYTES + 4 * len(model.classes_),
        work=f"{network.work} a prediction",
    )


def real_type(model: MLP) -> type:
    return real_type_for_centres(model.network_.scaling.centre)


def real_type_for_centres(centre: Floats) -> type:
    """Doubles only for a column whose offset would swamp its changes in a float."""
    with np.errstate(over="ignore"):
        return np.float32 if np.array_equal(centre, centre.astype(np.float32)) else np.float64


def c_network(model: MLP, int8: bool) -> CNetwork:
    widths, real = model.network_.widths.tolist(), real_type(model)
    padded = [round_up(width, 4) for width in widths]
    n_signals = max(map(sum, pairwise(padded)))
    constants, tables = _int8_parts(quantise(model).network) if int8 else _float_parts(model)
    limit_bits = int(np.float32(constants["SIGNAL_LIMIT"]).view(np.uint32))
    products = sum(a * b for a, b in pairwise(padded))
    unrolling = 1  # groups of four inputs in each turn of the inner loop, on a Cortex-M4
    if int8 and products >= _LEAST_UNROLLED_PRODUCTS:
        unrolling = math.gcd(_MOST_UNROLLING, *(width // 4 for width in padded[:-1]))
    return CNetwork(
        summary=f"{'an int8' if int8 else 'a float'} network of {'-'.join(map(str, widths))} units",
        constants={
            "N_FEATURES": widths[0],
            "N_CLASSES": widths[-1],
            "N_LAYERS": len(widths) - 1,
            "N_SIGNALS": n_signals,
            "IS_INT8": int8,
            "UNROLLING": unrolling,
            "DOUBLE_FEATURES": real is np.float64,
            "SIGNAL_LIMIT_MAGNITUDE": limit_bits << 1,  # without the sign bit
            **constants,
        },
        tables={
            "centres": model.network_.scaling.centre.astype(real),
            "widths": narrow(padded),
            **tables,
        },
        sources=["exponential.c", "network.c", f"network_{'int8' if int8 else 'float'}.c"],
        code_bytes=_CODE_BYTES[int8] + _UNROLLED_BYTES * (unrolling - 1),
        stack_bytes=_STACK_BYTES + n_signals * (2 if int8 else 4),
        work=f"{products:,} multiply-adds",
    )


def float_answers(model: MLP, rows: Array) -> Answers:
    """Each row's class and probabilities, or EITHER and NaN where rounding could differ."""
    logits, shares = model.logits(rows), model.predict_proba(rows)
    signals = np.abs(np.hstack([logits, model.network_.scaling.apply(rows)]))
    error = _ROUNDING * signals.max(axis=1, keepdims=True, initial=1.0)
    contenders = np.sum(logits >= logits.max(axis=1, keepdims=True) - 4 * error, axis=1)
    labels = np.where(contenders > 1, EITHER, logits.argmax(axis=1))
    is_steep = 4 * error * shares * (1 - shares) > TOLERANCE
    return Answers(labels[:, None], np.where(is_steep, np.nan, shares))


def _float_parts(model: MLP) -> tuple[dict[str, float], dict[str, Array]]:
    layers = [(_pad(weights.T), _pad(biases)) for weights, biases in model.layers]
    return {"LOGIT_SCALE": 1.0, "SIGNAL_LIMIT": float(LIMIT)}, {
        "gains": model.network_.scaling.gain,
        "weights": np.concatenate([_by_four_units(weights) for weights, _ in layers]),
        "biases": np.concatenate([biases for _, biases in layers]),
        "log_priors": model.network_.log_priors,
    }


def _int8_parts(network: Int8Network) -> tuple[dict[str, float], dict[str, Array]]:
    units, inputs = network.widths[1:], network.widths[:-1]
    matrices = np.split(network.weights, np.cumsum(units * inputs)[:-1])
    words = [
        _words(_pad(flat.reshape(count, -1))) for flat, count in zip(matrices, units, strict=True)
    ]

    def by_unit(values: Array) -> Array:
        return np.concatenate([_pad(part) for part in np.split(values, np.cumsum(units)[:-1])])

    return {"LOGIT_SCALE": network.logit_scale, "SIGNAL_LIMIT": float(network.limits[0])}, {
        "gains": network.scaling.gain,
        "weights": np.concatenate([_by_four_units(matrix) for matrix in words]).view(np.int8),
        "biases": by_unit(network.biases),
        "multipliers": by_unit(network.multipliers),
        "ceilings": network.limits[1:].astype(np.int16),
        "log_priors": network.log_priors,
    }


def _pad(values: Array) -> Array:
    return np.pad(values, [(0, -length % 4) for length in values.shape])


def _words(weights: Array) -> Array:
    """(units, inputs / 4) in the order of bytes that SXTB16 unpacks."""
    fours = weights.reshape(len(weights), -1, 4)[..., [0, 2, 1, 3]]
    return np.ascontiguousarray(fours).view("<u4")[..., 0]


def _by_four_units(weights: Array) -> Array:
    return weights.reshape(-1, 4, weights.shape[1]).transpose(0, 2, 1).ravel()


def _vectors(model: MLP) -> Floats:
    """Rows like those in training, one far outside them, one with gaps and one with no value."""
    centre, gain = model.network_.scaling
    scores = np.random.default_rng(0).normal(size=(_TESTED_ROWS, len(centre)))
    scores[-3] *= 1000
    scores[-2, ::2] = scores[-1] = np.nan
    return centre + scores / np.where(gain > 0, gain, 1)


def _answer(model: MLP, int8: bool, rows: Floats) -> Answers:
    if not int8:
        labels, probabilities = float_answers(model, rows)
        return Answers(np.hstack([labels, labels]), probabilities)
    twin = quantise(model)
    logits = twin.logits(rows)
    labels = logits.argmax(axis=1)[:, None]
    return Answers(np.hstack([labels, labels, logits]), twin.predict_proba(rows))
