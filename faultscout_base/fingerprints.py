"""Recognising rows by their hashes: copies within a table, and rows that a model was trained on."""

import math

import numpy as np

from faultscout_base.arrays import Array, Ints
from faultscout_base.threads import slices

_KEPT_HASHES = 512
_FINE_LEVELS, _SPARSENESS = 20, 100
_CELLS_AT_ONCE = 2**16


def row_hashes(matrix: Array) -> Ints:
    """(rows,) a 64-bit hash of each row's values, the same on every machine."""
    multipliers = _scramble(np.arange(1, matrix.shape[1] + 1, dtype=np.uint64)) | np.uint64(1)
    sums = np.empty(len(matrix), np.uint64)
    for rows in slices(len(matrix), 1 + matrix.size // _CELLS_AT_ONCE):
        values = np.add(matrix[rows], 0.0, dtype=np.float64)  # a copy, in which -0 has become 0
        values[np.isnan(values)] = np.inf  # NaN has many bit patterns
        bits = values.view(np.uint64)
        sums[rows] = (bits ^ (bits >> 32)) @ multipliers
    return _scramble(sums).view(np.int64)


def original_rows(matrix: Array) -> Ints:
    """For each row, the first row that it is a copy of, or else itself.

    Rows of flags or coarse readings can be equal by chance. So equal rows count as copies only if
    some column has many levels, and the columns allow far more distinct rows than the table has.
    """
    _, firsts, kinds = np.unique(row_hashes(matrix), return_index=True, return_inverse=True)
    if len(firsts) < len(matrix):
        levels = [len(np.unique(column)) for column in matrix[firsts].T]
        if max(levels) >= _FINE_LEVELS and math.prod(levels) >= _SPARSENESS * len(firsts):
            return firsts[kinds]
    return np.arange(len(matrix))


def fingerprint(matrix: Array) -> Ints:
    """At most 4 KB that recognise these rows: their smallest hashes (a bottom-k sketch)."""
    return _distinct_hashes(matrix)[:_KEPT_HASHES].copy()


def share_seen(known: Ints, matrix: Array) -> float:
    """Estimate the share of the distinct rows of `matrix` that are in a fingerprinted table.

    Parameters
    ----------
    known : array
        The table's `fingerprint`. An empty one recognises nothing.
    matrix : array of shape (rows, columns)
        With that table's columns, in its order.

    Returns
    -------
    float
        From 0 to 1. It is exact for a table of under 512 rows. Of a larger one the fingerprint
        is a random sample, so a handful of its rows can go unnoticed.
    """
    hashes = _distinct_hashes(matrix)
    if len(known) == _KEPT_HASHES:
        hashes = hashes[hashes <= known[-1]]
    return float(np.isin(hashes, known).mean()) if len(hashes) else 0.0


def _distinct_hashes(matrix: Array) -> Ints:
    """In rising order. On a million random numbers this is far faster than `np.unique`."""
    hashes = np.sort(row_hashes(matrix))
    return hashes[np.diff(hashes, prepend=~hashes[:1]) != 0]


def _scramble(numbers: Array) -> Array:
    """SplitMix64's output function, by which every bit changes all the others."""
    numbers = (numbers ^ (numbers >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ (numbers >> 27)) * np.uint64(0x94D049BB133111EB)
    return numbers ^ (numbers >> 31)
