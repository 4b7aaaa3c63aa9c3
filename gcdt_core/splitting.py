"""Finding a node's best Gini split exactly, and dividing its rows by it.

With class weights w and counts n, let S = sum of (w n)^2 and W = sum of w n. A split lowers the
weighted impurity by S_left / W_left + S_right / W_right - S / W. Moving one row across changes
each S by one term, so a column is searched in O(1) a row, whatever the number of classes.
"""

import numpy as np

from faultscout_base.arrays import Array, Floats, Ints
from faultscout_base.kernels import kernel
from gcdt_core.sorted_rows import MISSING, class_of, rank_of, row_of

NO_SPLIT = -1
# Candidates this close to the best are worth a division; the margin covers rounding.
_NEARLY = 1 - 1e-12


@kernel
def count_classes(column: Ints, counts: Ints) -> None:
    for label in range(len(counts)):
        counts[label] = 0
    for entry in column:
        counts[class_of(entry)] += 1


@kernel
def best_split(
    entries: Ints, start: int, stop: int, counts: Ints, weights: Floats, min_leaf: int
) -> tuple[float, int, int]:
    """The gain, the column (or NO_SPLIT) and the number of its entries that go left.

    A column is judged on the rows where it is present, so gaps lower its gain. Of equal splits the
    first column wins, then the lowest threshold.
    """
    best_gain, best_column, best_size = -1.0, NO_SPLIT, 0
    left, present = np.empty(len(counts), np.int64), np.empty(len(counts), np.int64)
    for index in range(len(entries)):
        for label in range(len(counts)):
            left[label], present[label] = 0, counts[label]
        end = stop
        while end > start and rank_of(entries[index, end - 1]) == MISSING:
            end -= 1
            present[class_of(entries[index, end])] -= 1
        column = entries[index, start:end]
        if len(column) >= 2 * min_leaf and rank_of(column[0]) != rank_of(column[-1]):
            gain, size = _scan(column, left, present, weights, min_leaf, best_gain)
            if size:
                best_gain, best_column, best_size = gain, index, size
    return best_gain, best_column, best_size


@kernel(inline=True)
def _scan(
    column: Ints, left: Ints, counts: Ints, weights: Floats, min_leaf: int, to_beat: float
) -> tuple[float, int]:
    """The best gain in a column and its left size, which is 0 if it does not beat `to_beat`."""
    left_mass = left_squares = mass = right_squares = 0.0
    for label in range(len(counts)):
        mass += weights[label] * counts[label]
        right_squares += (weights[label] * counts[label]) ** 2
    unsplit = right_squares / mass
    floor, best_size = (to_beat + unsplit) * _NEARLY, 0
    for position in range(len(column) - min_leaf):
        label = class_of(column[position])
        weight, step = weights[label], 2 * left[label] + 1
        left[label] += 1
        left_mass += weight
        left_squares += weight * weight * step
        right_squares -= weight * weight * (2 * counts[label] - step)
        right_mass = mass - left_mass
        numerator = left_squares * right_mass + right_squares * left_mass
        denominator = left_mass * right_mass
        if numerator > floor * denominator and _may_cut(column, position + 1, min_leaf):
            gain = numerator / denominator - unsplit
            if gain > to_beat:
                to_beat, best_size = gain, position + 1
                floor = (gain + unsplit) * _NEARLY
    return to_beat, best_size


@kernel(inline=True)
def _may_cut(column: Ints, size: int, min_leaf: int) -> bool:
    return (size >= min_leaf) & (rank_of(column[size - 1]) != rank_of(column[size]))


@kernel
def mark_sides(column: Ints, size: int, n_classes: int, goes_left: Array) -> int:
    """Note each row's side when a column's first `size` entries go left; count the left rows.

    Rows with a missing value are dealt to the sides in the proportions of their class, so that
    the children's class counts stay unbiased and missingness itself is never learnt.
    """
    left, both = np.zeros(n_classes), np.zeros(n_classes)
    n_present = 0
    while n_present < len(column) and rank_of(column[n_present]) != MISSING:
        entry = column[n_present]
        goes_left[row_of(entry)] = n_present < size
        left[class_of(entry)] += n_present < size
        both[class_of(entry)] += 1
        n_present += 1
    owed, n_left = np.zeros(n_classes), size
    for entry in column[n_present:]:
        label = class_of(entry)
        owed[label] += left[label] / both[label] if both[label] else size / n_present
        side = int(owed[label] >= 0.5)
        goes_left[row_of(entry)] = side
        owed[label] -= side
        n_left += side
    return n_left


@kernel
def partition(entries: Ints, start: int, stop: int, goes_left: Array) -> None:
    """Move each column's left rows to the front, keeping both sides sorted."""
    spare = np.empty(stop - start, np.int64)
    for index in range(len(entries)):
        column = entries[index, start:stop]
        n_left = n_right = np.uint64(0)
        for position in range(len(column)):  # write both ways and advance one: no branch to guess
            entry = column[position]
            side = np.uint64(goes_left[row_of(entry)])
            column[n_left] = spare[n_right] = entry
            n_left += side
            n_right += np.uint64(1) - side
        right = column[n_left:]
        for position in range(len(right)):
            right[position] = spare[position]
