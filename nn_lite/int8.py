"""Integer inference: int8 weights, int16 signals and int32 sums. Exported C matches it bit for bit.

    input     q = saturate(truncate(float32(x - centre) * gain))         0 if x is missing
    layer     sum = bias + weights . q
              q' = saturate((sum * multiplier + 2^(shift - 1)) >> shift)   in 64 bits

Hidden layers saturate at 0 and their limit, logits at +-LOGIT_LIMIT.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from faultscout_base.arrays import Array, Float32s, Int8s, Int16s, Int32s, Ints
from faultscout_base.kernels import kernel
from nn_lite.layers import split_layers
from nn_lite.mlp import MLP
from nn_lite.network import Network, is_blank, probabilities
from nn_lite.scaling import Scaling

LOGIT_SCALE = 1024
"""An integer logit is the float one times this."""
LOGIT_LIMIT = 2**24
_HEADROOM = 4
"""Signals saturate at this many times the largest seen in training."""


class Int8Network(NamedTuple):
    """Layer after layer in flat arrays."""

    widths: Ints
    scaling: Scaling
    """Its gains lead straight to the first signals."""
    weights: Int8s
    """(outputs, inputs) for each layer, so that a unit's weights are neighbours."""
    biases: Int32s
    multipliers: Int16s
    """One for each unit."""
    shifts: Ints
    """One for each layer, from 1 to 62."""
    limits: Ints
    """The largest size of each of `widths`' signals. With these no sum can overflow."""
    log_priors: Int32s


@dataclass(frozen=True, eq=False)
class Int8MLP:
    """The integer twin of a fitted `MLP`."""

    source: MLP
    network: Int8Network

    def logits(self, X: Any) -> Int32s:
        """(rows, classes) integer logits, in units of 1 / LOGIT_SCALE."""
        matrix = np.ascontiguousarray(self.source._matrix(X))
        logits = np.empty((len(matrix), self.network.widths[-1]), np.int32)
        _batch_logits(self.network, matrix, logits)
        return logits

    def predict_proba(self, X: Any) -> Float32s:
        return probabilities((self.logits(X) / LOGIT_SCALE).astype(np.float32))

    def predict(self, X: Any) -> Array:
        return self.source.classes_[self.logits(X).argmax(axis=1)]


def quantise(model: MLP) -> Int8MLP:
    """Round a network to integers, by the ranges that it noted in training."""
    network = model.network_
    limits = [min(2**15 - 1, 2**30 // (127 * int(width))) for width in network.widths[:-1]]
    ranges = _HEADROOM * np.maximum(network.ranges, 1e-3, dtype=np.float64)
    scales = [*(limits / ranges).astype(np.float32).tolist(), LOGIT_SCALE]
    weights, biases, multipliers, shifts = zip(*_layers(network, scales), strict=True)
    integers = Int8Network(
        network.widths,
        Scaling(network.scaling.centre, network.scaling.gain * np.float32(scales[0])),
        np.concatenate(weights).astype(np.int8),
        np.concatenate(biases).astype(np.int32),
        np.concatenate(multipliers).astype(np.int16),
        np.array(shifts, np.int64),
        np.array([*limits, LOGIT_LIMIT], np.int64),
        np.rint(network.log_priors.clip(-100, 100) * LOGIT_SCALE).astype(np.int32),
    )
    return Int8MLP(model, integers)


def _layers(network: Network, scales: list[float]) -> list[tuple[Array, Array, Array, int]]:
    layers = []
    floats = split_layers(network.parameters.astype(np.float64), network.widths.tolist())
    for (weights, biases), scale_in, scale_out in zip(floats, scales, scales[1:], strict=False):
        # Each unit has its own step, coarse enough for its weights and its bias to fit.
        steps = np.maximum(np.abs(weights).max(axis=0) / 127, np.abs(biases) * scale_in / 2**29)
        largest = max(steps.max() * scale_out / scale_in, 1e-12)
        shift = min(max(math.floor(math.log2((2**15 - 2) / largest)), 1), 62)
        multipliers = np.ceil(steps * scale_out / scale_in * 2.0**shift).clip(1, 2**15 - 1)
        steps = multipliers / 2.0**shift * scale_in / scale_out
        rounded_weights = np.rint(weights / steps).clip(-127, 127).T.ravel()
        rounded_biases = np.rint(biases * scale_in / steps).clip(-(2**29), 2**29)
        layers.append((rounded_weights, rounded_biases, multipliers, shift))
    return layers


@kernel(inline=True)
def _read_inputs(network: Int8Network, row: Array, signals: Int32s) -> None:
    """Truncating is cheaper than rounding on a chip, and the step is far finer than a weight's."""
    limit = np.float32(network.limits[0])
    for column in range(len(row)):
        offset = np.float32(row[column] - network.scaling.centre[column])
        value = offset * network.scaling.gain[column]
        signals[column] = int(max(min(value, limit), -limit)) if value == value else 0


@kernel(inline=True)
def rescale(total: int, multiplier: int, shift: int) -> int:
    """Halves round up."""
    return (total * multiplier + (1 << (shift - 1))) >> shift


@kernel(allocates=False)
def _forward(network: Int8Network, signals: Int32s) -> None:
    widths = network.widths
    first_weight = first_unit = first_signal = 0
    for layer in range(len(widths) - 1):
        inputs = signals[first_signal : first_signal + widths[layer]]
        first_signal += len(inputs)
        limit = network.limits[layer + 1]
        floor = -limit if layer == len(widths) - 2 else 0
        for unit in range(widths[layer + 1]):
            weights = network.weights[first_weight:]
            total = np.int64(network.biases[first_unit])
            for index in range(len(inputs)):
                total += np.int64(weights[index]) * inputs[index]
            value = rescale(total, np.int64(network.multipliers[first_unit]), network.shifts[layer])
            signals[first_signal + unit] = max(min(value, limit), floor)
            first_weight += len(inputs)
            first_unit += 1


@kernel
def _batch_logits(network: Int8Network, matrix: Array, out: Int32s) -> None:
    signals = np.empty(network.widths.sum(), np.int32)
    for row in range(len(matrix)):
        _read_inputs(network, matrix[row], signals)
        _forward(network, signals)
        logits = network.log_priors if is_blank(matrix[row]) else signals[-out.shape[1] :]
        for index in range(len(logits)):
            out[row, index] = logits[index]
