"""Float32 matrix products inside kernels, where Numba's `np.dot` would need SciPy.

Each sum runs in one order, so a row gives the same bits alone as in a batch of any size.
"""

import numpy as np

from faultscout_base.arrays import Float32s
from faultscout_base.jit.kernels import COMPILED, kernel

NO_FLOOR = np.float32(-np.inf)
_CACHE_LINE = 64
_VECTORS_WORTH_STREAMING = 8

if COMPILED:
    from faultscout_base.jit import kernel_tiles as tiles


@kernel(allocates=False)
def _multiply_tiles(
    left: Float32s, right: Float32s, start: Float32s, out: Float32s, floor: np.float32
) -> None:
    n_rows, n_columns = out.shape
    if n_rows == 1 and n_columns >= _VECTORS_WORTH_STREAMING * tiles.NARROW:
        _multiply_row(left[0], right, start, out[0], floor)
        return
    wide_end = n_columns - n_columns % tiles.WIDE
    for column in range(0, wide_end, tiles.WIDE):
        for row in range(0, n_rows - 5, 6):
            tiles.wide_rows(left, right, start, out, floor, row, column)
        for row in range(n_rows - n_rows % 6, n_rows):
            tiles.wide_row(left, right, start, out, floor, row, column)
    for column in range(wide_end, n_columns, tiles.NARROW):
        for row in range(0, n_rows - 7, 8):
            tiles.narrow_rows(left, right, start, out, floor, row, column)
        for row in range(n_rows - n_rows % 8, n_rows):
            tiles.narrow_row(left, right, start, out, floor, row, column)


@kernel(allocates=False, fastmath=True)
def _multiply_row(
    left: Float32s, right: Float32s, start: Float32s, out: Float32s, floor: np.float32
) -> None:
    """One row uses each weight once, so it waits for memory.

    This reads the weights in their order there, and skips those of the units that a ReLU has shut.
    """
    for column in range(len(out)):
        out[column] = start[column]
    for unit, factor in enumerate(left):
        if factor != 0:
            for column in range(len(out)):
                out[column] += factor * right[unit, column]
    for column in range(len(out)):
        out[column] = floor if out[column] < floor else out[column]


def _multiply_plainly(
    left: Float32s, right: Float32s, start: Float32s, out: Float32s, floor: np.float32
) -> None:
    np.maximum(start[: out.shape[1]] + left @ right, floor, out=out)


multiply = _multiply_tiles if COMPILED else _multiply_plainly
"""out = max(start + left @ right, floor). All but `left` are C-ordered; `start` is one row."""


def aligned_zeros(size: int) -> Float32s:
    """Zeros that begin on a cache line, where vector loads are up to twice as fast."""
    spare = np.zeros(size + _CACHE_LINE // 4, np.float32)
    first = -spare.ctypes.data % _CACHE_LINE // 4
    return spare[first : first + size]


def aligned_copy(values: Float32s) -> Float32s:
    copy = aligned_zeros(len(values))
    copy[:] = values
    return copy
