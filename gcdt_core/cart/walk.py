"""Walking the node table.

The one rule for a missing value (NaN): it is never evidence. The walk goes down both branches,
each weighted by its share of the training rows, and the answer is the mixture of where it ends.
"""

from typing import Any

import numpy as np

from faultscout_base.arrays import Array, Bools, Floats, Int32s, Ints
from faultscout_base.checks import refuse_infinite
from faultscout_base.jit.kernels import kernel, prefetch
from faultscout_base.threads import slices, thread_count, thread_map
from gcdt_core.cart.tree import LEAF, Tree, likeliest

FINISHED = 0
_ROWS_WORTH_THREADS = 2**14
_ROWS_IN_STEP = 8


@kernel(inline=True)
def descend(table: Any, values: Any, known: Any, node: int, resume: int) -> tuple[int, float, int]:
    """Go down from `node` to a leaf, or to a split on a variable that is not yet known.

    Returns that end, its share of the answer, and the `resume` that leads to the next end, or
    FINISHED. Start with `resume=FINISHED`. Descending again for each end needs no stack.
    """
    variable, threshold, right, mass = table
    share, untaken = 1.0, FINISHED
    column = variable[node]
    while column != LEAF and known[column]:
        value, cut = values[column], threshold[node]
        if value <= cut:
            node += 1
        elif value > cut:
            node = right[node]
        else:
            both = mass[node + 1] + mass[right[node]]
            if resume >= right[node]:
                node = right[node]
            else:
                node, untaken = node + 1, right[node]
            share *= mass[node] / both
        column = variable[node]
    return node, share, untaken


def predict_proba(tree: Tree, matrix: Array, n_jobs: int | None = 1) -> Floats:
    """(rows, classes) with every variable known."""
    nodes = np.zeros(len(matrix), np.int64)
    any_stuck = _advance(tree, matrix, nodes, n_jobs)
    probabilities = tree.probabilities.take(nodes, axis=0)
    if any_stuck:
        stuck = tree.variable[nodes] != LEAF
        probabilities[stuck] = _mixtures(tree, matrix, stuck)
    return probabilities


def predict(tree: Tree, matrix: Array, classes: Array, n_jobs: int | None = 1) -> Array:
    """(rows,) the likeliest of `classes`, without a probability for every row and class."""
    nodes = np.zeros(len(matrix), np.int64)
    any_stuck = _advance(tree, matrix, nodes, n_jobs)
    if len(nodes) > len(tree):  # look the labels up in whichever list is shorter
        labels = classes.take(tree.majority).take(nodes)
    else:
        labels = classes.take(tree.majority.take(nodes))
    if any_stuck:
        stuck = tree.variable[nodes] != LEAF
        labels[stuck] = classes[likeliest(_mixtures(tree, matrix, stuck))]
    return labels


def likeliest_leaves(tree: Tree, matrix: Array) -> Ints:
    """(rows,) one leaf for each row: where a value is missing, by the heavier branch."""
    nodes = np.zeros(len(matrix), np.int64)
    while _advance(tree, matrix, nodes):
        stuck = tree.variable[nodes] != LEAF
        left, right = nodes[stuck] + 1, tree.right[nodes[stuck]]
        nodes[stuck] = np.where(tree.mass[left] >= tree.mass[right], left, right)
    return nodes


def measure(
    tree: Tree, matrix: Array, monitored: Bools, steps: int
) -> tuple[Int32s, Int32s, Bools]:
    """Each row's node after 0 to `steps` measurements, and the variables measured (or -1).

    The third result marks rows that met a missing value; theirs are not filled in.
    """
    nodes = np.zeros((len(matrix), steps + 1), np.int32)
    asked = np.full((len(matrix), steps), -1, np.int32)
    stuck = np.zeros(len(matrix), np.bool_)
    _measure_rows(_table(tree), matrix, monitored.copy(), nodes, asked, stuck)
    return nodes, asked, stuck


def _table(tree: Tree) -> tuple[Int32s, Floats, Int32s, Floats]:
    return tree.variable, tree.threshold, tree.right, tree.mass


def _advance(tree: Tree, matrix: Array, nodes: Ints, n_jobs: int | None = 1) -> bool:
    """Move each row's node down to a leaf; True if some stop at a value that is not finite."""
    table = tree.variable, tree.threshold, *tree.successors

    def advance(rows: slice) -> bool:
        # A slice of a matrix in Fortran order would be a new type, and compile the kernel again.
        return _advance_rows(table, matrix, rows.start, rows.stop, nodes)

    if len(matrix) < _ROWS_WORTH_THREADS:
        return advance(slice(0, len(matrix)))
    return any(thread_map(advance, slices(len(matrix), thread_count(n_jobs)), n_jobs))


@kernel(allocates=False)
def _advance_rows(table: Any, matrix: Array, start: int, stop: int, nodes: Ints) -> bool:
    """Whole groups come apart from the rest, so that the loop over their rows is unrolled."""
    rest = stop - (stop - start) % _ROWS_IN_STEP
    any_stuck = _advance_in_step(table, matrix[rest:], nodes[rest:], stop - rest)
    for first in range(start, rest, _ROWS_IN_STEP):
        any_stuck |= _advance_in_step(table, matrix[first:], nodes[first:], _ROWS_IN_STEP)
    return any_stuck


@kernel(inline=True)
def _advance_in_step(table: Any, matrix: Array, nodes: Ints, n_rows: int) -> bool:
    """The common case of `descend`, for the first rows together, until none of them moves.

    There is no branch to guess, and later rows' cells in the same columns are fetched meanwhile.
    Indices are unsigned, so that none is tested for a wrap.
    """
    variable, threshold, columns, children = table
    moved, any_stuck = np.uint64(1), False
    while moved:
        moved = np.uint64(0)
        for row in range(n_rows):
            node = np.uint64(nodes[row])
            value = matrix[row, columns[node]]
            prefetch(matrix, row + 2 * _ROWS_IN_STEP, columns[node])
            child = np.uint64(children[node + node + np.uint64(value > threshold[node])])
            nodes[row] = child = child if np.isfinite(value) else node
            moved |= child ^ node
    for row in range(n_rows):
        any_stuck |= variable[np.uint64(nodes[row])] != LEAF
    return any_stuck


def _mixtures(tree: Tree, matrix: Array, rows: Bools) -> Floats:
    values = np.ascontiguousarray(matrix[rows], dtype=np.float64)
    if np.isinf(values).any():
        refuse_infinite(matrix)
    mixtures = np.zeros((len(values), len(tree.class_weights)))
    _mix_rows(
        _table(tree), tree.probabilities, values, np.ones(matrix.shape[1], np.bool_), mixtures
    )
    return mixtures


@kernel
def _mix_rows(table: Any, probabilities: Floats, matrix: Floats, known: Bools, out: Floats) -> None:
    for row in range(len(matrix)):
        resume = FINISHED
        while True:
            node, share, resume = descend(table, matrix[row], known, 0, resume)
            for label in range(out.shape[1]):
                out[row, label] += share * probabilities[node, label]
            if resume == FINISHED:
                break


@kernel
def _measure_rows(
    table: Any, matrix: Array, known: Bools, nodes: Int32s, asked: Int32s, stuck: Bools
) -> None:
    variable, steps = table[0], asked.shape[1]
    for row in range(len(matrix)):
        node = 0
        for step in range(steps + 1):
            node, _, resume = descend(table, matrix[row], known, node, FINISHED)
            stuck[row] |= resume != FINISHED
            nodes[row, step] = node
            if step < steps and variable[node] != LEAF:
                asked[row, step] = variable[node]
                known[variable[node]] = True
        for measured in asked[row]:
            if measured >= 0:
                known[measured] = False
