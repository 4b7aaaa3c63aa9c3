"""A trained network as kernels see it: readings in, logits out."""

from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Array, Float32s, Floats, Ints
from faultscout_base.checks import MAX_COLUMNS, require
from faultscout_base.jit.kernels import bound, kernel
from faultscout_base.jit.products import aligned_copy, aligned_zeros
from nn_lite.layers import block, count_parameters, first_largest, forward, softmax
from nn_lite.scaling import Scaling, standardise

MAX_LAYERS = 64
MAX_WIDTH = MAX_COLUMNS
MAX_PARAMETERS = 100_000_000
ROWS_AT_ONCE = 96


class Network(NamedTuple):
    """The weights, in the layout that `nn_lite.layers` describes, and the inputs' scaling."""

    widths: Ints
    parameters: Float32s
    scaling: Scaling
    log_priors: Float32s
    """The logits of a row with no value at all: the classes' shares in training."""
    ranges: Float32s
    """The largest size that training data gave the input and each hidden layer, for int8."""

    def check(self) -> None:
        widths = self.widths
        require(widths.ndim == 1 and 2 <= len(widths) <= MAX_LAYERS + 2, "bad layers")
        require(widths.min() >= 1 and widths.max() <= MAX_WIDTH, "bad widths")
        require(self.parameters.shape == (count_parameters(widths.tolist()),), "bad parameters")
        require(len(self.scaling.gain) == widths[0], "bad scaling")
        require(self.log_priors.shape == (widths[-1],), "bad priors")
        require(self.ranges.shape == (len(widths) - 1,) and self.ranges.min() >= 0, "bad ranges")
        for values in (self.parameters, self.log_priors, self.ranges):
            require(np.isfinite(values).all(), "a weight is not finite")

    def aligned(self) -> "Network":
        """A copy whose parameters begin on a cache line."""
        return self._replace(parameters=aligned_copy(self.parameters))

    def signals(self, n_rows: int = 1) -> Float32s:
        """Room for the forward pass of this many rows."""
        return aligned_zeros(n_rows * int(self.widths.sum()))

    def logits(self, matrix: Array) -> Float32s:
        self.scaling.check_columns(matrix)
        logits = np.empty((len(matrix), self.widths[-1]), np.float32)
        _batch_logits(self, matrix, self.signals(min(len(matrix), ROWS_AT_ONCE)), logits)
        return logits


def probabilities(logits: Float32s) -> Float32s:
    """The softmax of each row."""
    shares = np.empty_like(logits)
    _softmax_rows(logits, shares)
    return shares


@kernel(inline=True)
def is_blank(row: Array) -> bool:
    for value in row:  # noqa: SIM110 (Numba has no `all` of a generator)
        if value == value:
            return False
    return True


@kernel(allocates=False)
def _batch_logits(network: Network, matrix: Array, signals: Float32s, out: Float32s) -> None:
    n_inputs, n_classes = matrix.shape[1], out.shape[1]
    for start in range(0, len(matrix), ROWS_AT_ONCE):
        n_rows = min(ROWS_AT_ONCE, len(matrix) - start)
        inputs = block(signals, 0, n_rows, n_inputs)
        for row in range(n_rows):
            standardise(matrix[start + row], network.scaling, inputs[row])
        first = forward(network.parameters, network.widths, signals, n_rows)
        logits = block(signals, first, n_rows, n_classes)
        for row in range(n_rows):
            source = network.log_priors if is_blank(matrix[start + row]) else logits[row]
            for index in range(n_classes):
                out[start + row, index] = source[index]


@kernel(allocates=False)
def _softmax_rows(logits: Float32s, out: Float32s) -> None:
    for row in range(len(logits)):
        softmax(logits[row], out[row])


@kernel(allocates=False)
def classify_row(
    widths: Ints,
    parameters: Float32s,
    centre: Floats,
    gain: Float32s,
    log_priors: Float32s,
    signals: Float32s,
    row: Floats,
) -> int:
    """The likeliest class. The logits are left at the end of `signals`."""
    logits = signals[len(signals) - len(log_priors) :]
    if is_blank(row):
        for index in range(len(logits)):
            logits[index] = log_priors[index]
    else:
        standardise(row, Scaling(centre, gain), signals)
        forward(parameters, widths, signals, 1)
    return first_largest(logits)


class RowClassifier:
    """Runs a network on one row after another, and allocates nothing. One for each thread."""

    def __init__(self, network: Network) -> None:
        widths, parameters, scaling, log_priors, _ = network
        self.row = np.zeros(widths[0])
        self.classify = bound(
            classify_row, widths, parameters, *scaling, log_priors, network.signals(), self.row
        )
