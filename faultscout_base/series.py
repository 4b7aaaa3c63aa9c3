"""Rows in the order of time: filling their gaps, and sampling a long record."""

import numpy as np

from faultscout_base.arrays import Bools, Floats


def filled_forward(rows: Floats) -> Floats:
    """(rows, columns) with each gap filled by the reading before it, or else by 0."""
    latest = np.where(np.isnan(rows), 0, np.arange(len(rows))[:, None])
    return np.nan_to_num(np.take_along_axis(rows, np.maximum.accumulate(latest), axis=0))


def every_nth_block(n_rows: int, block_rows: int, stride: int) -> Bools:
    """Mark every `stride`-th block of rows: a sample from all over a record that keeps its flow.

    >>> every_nth_block(7, block_rows=2, stride=3).nonzero()[0].tolist()
    [0, 1, 6]
    """
    return np.arange(n_rows) // block_rows % stride == 0
