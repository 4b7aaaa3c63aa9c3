"""Training rows with every column sorted once. All later partitions keep that order.

A cell becomes one int64 *entry* that holds, from the top bits down, its value's rank in its
column, its row's class and its row. Split search then reads memory in a straight line, and ranks
lose nothing of a float64.
"""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np

from faultscout_base.arrays import Array, Bools, Floats, Int32s, Ints
from faultscout_base.checks import require
from faultscout_base.jit.kernels import kernel
from faultscout_base.threads import slices, thread_map

MAX_ROWS = 60_000_000
_CLASS_SHIFT, _RANK_SHIFT = 26, 36
ROW_MASK = 2**_CLASS_SHIFT - 1
_CLASS_MASK = 2 ** (_RANK_SHIFT - _CLASS_SHIFT) - 1
MISSING = ROW_MASK
"""The rank of NaN, above every other."""
_CELLS_A_BLOCK, _MOST_BLOCKS, _ROWS_IN_CACHE = 2**16, 15, 2**11


@kernel(inline=True)
def rank_of(entry: int) -> int:
    return entry >> _RANK_SHIFT


@kernel(inline=True)
def class_of(entry: int) -> int:
    return (entry >> _CLASS_SHIFT) & _CLASS_MASK


@kernel(inline=True)
def row_of(entry: int) -> int:
    return entry & ROW_MASK


@dataclass(frozen=True)
class SortedRows:
    """The rows whose entries stand from `start` to `stop` in every column."""

    matrix: Array
    class_weights: Floats
    variables: list[int]
    """Each column of `entries` as a column of `matrix`. Of equal splits, the earliest wins."""
    entries: Ints
    start: int
    stop: int

    @classmethod
    def sort(
        cls,
        matrix: Array,
        codes: Ints,
        class_weights: Floats,
        variables: list[int],
        n_jobs: int | None,
    ) -> Self:
        require(len(matrix) <= MAX_ROWS, f"A tree learns from at most {MAX_ROWS:,} rows.")
        entries = np.empty((len(variables), len(matrix)), np.int64)
        classes = codes.astype(np.int16)

        def sort_block(block: slice) -> None:
            values = np.empty(entries[block].shape)
            for rows in slices(len(matrix), 1 + len(matrix) // _ROWS_IN_CACHE):
                values[:, rows] = matrix[rows].T[variables[block]]
            _sort_columns(values, classes, entries[block])

        blocks = 1 + min(entries.size // _CELLS_A_BLOCK, _MOST_BLOCKS)
        thread_map(sort_block, slices(len(variables), blocks), n_jobs)
        return cls(matrix, class_weights, variables, entries, 0, len(matrix))

    def __len__(self) -> int:
        return self.stop - self.start

    def class_counts(self) -> Ints:
        return np.bincount(self.entries[0, self.start : self.stop] >> _CLASS_SHIFT & _CLASS_MASK)

    def select(self, variables: list[int]) -> Self:
        """A copy with these variables alone, since growing a tree reorders its rows in place."""
        columns = np.argsort(self.variables)[variables]
        entries = np.ascontiguousarray(self.entries[columns, self.start : self.stop])
        return replace(self, variables=variables, entries=entries, start=0, stop=len(self))

    def divide(self, rows: Ints, sizes: Ints) -> list[Self]:
        """Regroup in place: the first `sizes[0]` of `rows` make the first part, and so on."""
        bounds = self.start + np.concatenate(([0], np.cumsum(sizes)))
        if len(sizes) > 1:
            part_of_row = np.empty(len(self.matrix), np.int32)
            part_of_row[rows] = np.repeat(np.arange(len(sizes)), sizes)
            _regroup(self.entries, bounds, part_of_row)
        return [replace(self, start=start, stop=stop) for start, stop in pairwise(bounds.tolist())]


def _sort_columns(values: Floats, classes: Array, entries: Ints) -> None:
    """Sort integer keys of float32 precision, which NumPy vectorises; then mend the near-ties."""
    _pack_keys(values, entries)
    entries.sort(axis=1)
    disordered = np.zeros(len(values), np.bool_)
    _rank(values, classes, entries, disordered)
    for column in np.flatnonzero(disordered):
        rows = entries[column] & ROW_MASK
        entries[column] = rows[np.argsort(values[column, rows], kind="stable")]
        _rank(values[column : column + 1], classes, entries[column : column + 1], disordered)


@kernel
def _pack_keys(values: Floats, keys: Ints) -> None:
    for column in range(values.shape[0]):
        for row in range(values.shape[1]):
            value = values[column, row]
            bits = np.int64(np.float32(value).view(np.int32))
            order = bits ^ ((bits >> 31) & 0x7FFFFFFF)  # negative floats count the other way
            keys[column, row] = (0x7FFFFFFF if np.isnan(value) else order) << 32 | row


@kernel
def _rank(values: Floats, classes: Array, entries: Ints, disordered: Bools) -> None:
    for column in range(values.shape[0]):
        rank, previous, falls = 0, -np.inf, False
        for position in range(values.shape[1]):
            row = row_of(entries[column, position])
            value = values[column, row]
            falls |= value < previous
            rank = MISSING if np.isnan(value) else rank + int(value > previous)
            previous = value
            entry = rank << _RANK_SHIFT | np.int64(classes[row]) << _CLASS_SHIFT | row
            entries[column, position] = entry
        disordered[column] = falls


@kernel
def _regroup(entries: Ints, bounds: Ints, part_of_row: Int32s) -> None:
    start, stop = bounds[0], bounds[-1]
    spare = np.empty(stop - start, np.int64)
    cursors = np.empty(len(bounds), np.int64)
    for column in range(len(entries)):
        for part in range(len(bounds)):
            cursors[part] = bounds[part]
        for position in range(len(spare)):
            spare[position] = entries[column, start + position]
        for entry in spare:
            part = part_of_row[row_of(entry)]
            entries[column, cursors[part]] = entry
            cursors[part] += 1
