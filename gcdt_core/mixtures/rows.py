"""What both families' fits share: each class's sample of rows, and a softmax."""

from collections.abc import Sequence

import numpy as np

from faultscout_base.arrays import Array, Floats, Ints

_MOST_ROWS = 60_000
_LEAST_ROWS_A_CLASS = 500
_LEAST_LOG_SHARE = -20.0  # far above the denormal numbers, whose arithmetic is slow


def samples_by_class(
    matrix: Array, codes: Ints, dropped: Sequence[int], random: np.random.Generator
) -> list[Floats]:
    """Each class's rows, shuffled, with the `dropped` variables blank.

    Of a large table a sample is plenty. It favours rows with more readings, such as rare rounds.
    """
    sizes = np.bincount(codes)
    most = max(_MOST_ROWS // len(sizes), _LEAST_ROWS_A_CLASS)
    samples = []
    for own in np.split(np.argsort(codes, kind="stable"), sizes.cumsum()[:-1]):
        rows = random.permutation(own)
        if len(rows) > most:
            gaps = np.isnan(matrix[rows]).sum(axis=1)
            rows = rows[np.sort(np.argsort(gaps, kind="stable")[:most])]
        samples.append(matrix[rows].astype(np.float64))
        samples[-1][:, dropped] = np.nan
    return samples


def softmax(logs: Array, least: float = _LEAST_LOG_SHARE) -> Array:
    """Over the last axis. No log counts as further below the largest than `least`."""
    weights = np.exp(np.maximum(logs - logs.max(axis=-1, keepdims=True), least))
    return weights / weights.sum(axis=-1, keepdims=True)
