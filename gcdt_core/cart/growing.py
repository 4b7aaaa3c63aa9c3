"""Growing one CART from sorted rows, on one thread or several, with the same result."""

from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Array, Floats, Int32s, Ints
from faultscout_base.checks import check_number
from faultscout_base.jit.kernels import kernel
from faultscout_base.threads import slices, thread_count, thread_map
from gcdt_core.cart.row_weights import RowWeights, best_weighted_split
from gcdt_core.cart.sorted_rows import ROW_MASK, SortedRows, class_of, row_of
from gcdt_core.cart.splitting import NO_SPLIT, best_split, count_classes, mark_sides, partition
from gcdt_core.cart.tree import LEAF, Tree

# While it grows, a node is five integers: its span of entries, the column that it splits, and the
# two rows whose values lie either side of the threshold.
_START, _STOP, _COLUMN, _LOWER, _UPPER = range(5)
_CELLS_WORTH_THREADS = 2**18
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


class GrowthLimits(NamedTuple):
    """The most splits on a path, and the fewest rows in a leaf and in a node that is split."""

    depth: int
    leaf: int
    split: int

    @classmethod
    def checked(cls, depth: int | None, leaf: int, split: int = 2) -> "GrowthLimits":
        if depth is not None:
            check_number("A tree's depth", depth, 0, whole=True)
        check_number("min_samples_leaf", leaf, 1, whole=True)
        check_number("min_samples_split", split, 2, whole=True)
        values = (ROW_MASK if depth is None else depth, leaf, max(split, 2 * leaf))
        return cls(*(int(min(value, ROW_MASK)) for value in values))


class Grown(NamedTuple):
    tree: Tree
    rows: Ints
    """The training rows in the order of the leaves that they reached."""


def grow(
    rows: SortedRows,
    limits: GrowthLimits,
    n_jobs: int | None,
    row_weights: RowWeights | None = None,
) -> Grown:
    """Grow a tree on all of `rows`, reordering them in place. With `row_weights`, on one thread."""
    threads = thread_count(n_jobs)
    if threads > 1 and rows.entries.size > _CELLS_WORTH_THREADS and row_weights is None:
        nodes = _grow_on_threads(rows, limits, threads)
    else:
        nodes = _grow_branch(rows.entries, 0, len(rows), rows.class_weights, row_weights, *limits)
    return Grown(_as_tree(nodes, rows, row_weights), rows.entries[0] & ROW_MASK)


@kernel
def _grow_branch(
    entries: Ints,
    start: int,
    stop: int,
    weights: Floats,
    row_weights: RowWeights | None,
    depth: int,
    leaf: int,
    split: int,
) -> Ints:
    """The nodes over a span of entries, in preorder."""
    nodes = np.empty((2 * ((stop - start) // leaf) + 1, 5), np.int64)
    counts = np.empty(len(weights), np.int64)
    goes_left = np.empty(_last_row(entries[0, start:stop]) + 1, np.uint8)
    pending, n_nodes = [(start, stop, depth)], 0
    while pending:
        start, stop, depth = pending.pop()
        node = nodes[n_nodes]
        n_nodes += 1
        node[_START], node[_STOP], node[_COLUMN] = start, stop, NO_SPLIT
        node[_LOWER] = node[_UPPER] = 0
        if not _may_split(entries[0, start:stop], counts, depth, split):
            continue
        if row_weights is None:
            _, column, size = best_split(entries, start, stop, counts, weights, leaf)
        else:
            _, column, size = best_weighted_split(entries, start, stop, row_weights, weights, leaf)
        if column != NO_SPLIT:
            middle = _take_split(entries, node, column, size, len(weights), goes_left)
            may_split_again = depth > 1 and max(middle - start, stop - middle) >= split
            partition(entries[: len(entries) if may_split_again else 1], start, stop, goes_left)
            pending.append((middle, stop, depth - 1))
            pending.append((start, middle, depth - 1))
    return nodes[:n_nodes]


@kernel(inline=True)
def _last_row(column: Ints) -> int:
    last = 0
    for entry in column:
        last = max(last, row_of(entry))
    return last


@kernel
def _may_split(column: Ints, counts: Ints, depth: int, split: int) -> bool:
    """Whether a node is shallow, large and mixed enough. If it is, `counts` has its classes."""
    if depth == 0 or len(column) < split:
        return False
    count_classes(column, counts)
    return counts[class_of(column[0])] < len(column)


@kernel
def _take_split(
    entries: Ints, node: Ints, column: int, size: int, n_classes: int, goes_left: Array
) -> int:
    """Write a split into `node` and `goes_left`, and return where its right side will start."""
    span = entries[column, node[_START] : node[_STOP]]
    node[_COLUMN], node[_LOWER], node[_UPPER] = column, row_of(span[size - 1]), row_of(span[size])
    return node[_START] + mark_sides(span, size, n_classes, goes_left)


def _grow_on_threads(rows: SortedRows, limits: GrowthLimits, threads: int) -> Ints:
    """Share out the columns of each large node, and then the small branches that remain."""
    entries = rows.entries
    large = max(len(rows) // (4 * threads), _CELLS_WORTH_THREADS // len(entries))
    pending, branches, top = [(0, len(rows), limits.depth)], [], []
    while pending:
        start, stop, depth = pending.pop()
        node = np.array([start, stop, NO_SPLIT, 0, 0], np.int64)
        middle = stop - start > large and _split_on_threads(rows, node, depth, limits, threads)
        if middle:
            top.append(node)
            pending += [(start, middle, depth - 1), (middle, stop, depth - 1)]
        else:
            branches.append((start, stop, depth))

    def grow_branch(branch: tuple[int, int, int]) -> Ints:
        start, stop, depth = branch
        return _grow_branch(entries, start, stop, rows.class_weights, None, depth, *limits[1:])

    branches.sort(key=lambda branch: branch[0] - branch[1])  # the largest first
    nodes = np.vstack([*top, *thread_map(grow_branch, branches, threads)])
    return nodes[np.lexsort((-nodes[:, _STOP], nodes[:, _START]))]


def _split_on_threads(
    rows: SortedRows, node: Ints, depth: int, limits: GrowthLimits, threads: int
) -> int:
    """Split one node; return where its right side starts, or 0 if it is a leaf."""
    entries, weights = rows.entries, rows.class_weights
    start, stop = node[:2].tolist()
    counts = np.empty(len(weights), np.int64)
    if not _may_split(entries[0, start:stop], counts, depth, limits.split):
        return 0
    blocks = slices(len(entries), threads)

    def search(block: slice) -> tuple[float, int, int]:
        gain, column, size = best_split(entries[block], start, stop, counts, weights, limits.leaf)
        return gain, block.start + column, size

    _, column, size = max(thread_map(search, blocks, threads), key=lambda found: found[0])
    if not size:
        return 0
    goes_left = np.empty(len(rows.matrix), np.uint8)
    middle = _take_split(entries, node, column, size, len(weights), goes_left)
    thread_map(lambda block: partition(entries[block], start, stop, goes_left), blocks, threads)
    return int(middle)


def _as_tree(nodes: Ints, rows: SortedRows, row_weights: RowWeights | None) -> Tree:
    variable = np.array([*rows.variables, LEAF], np.int32)[nodes[:, _COLUMN]]  # NO_SPLIT is last
    neighbours = rows.matrix[nodes[:, _LOWER:], variable[:, None]].astype(np.float64, order="C")
    threshold, right = np.zeros(len(nodes)), np.zeros(len(nodes), np.int32)
    weights = None if row_weights is None else row_weights.weights
    counts = np.zeros((len(nodes), len(rows.class_weights)), np.int32 if weights is None else float)
    _describe_nodes(nodes, neighbours, rows.entries[0], weights, threshold, right, counts)
    # A tree makes its arrays read-only, which to a kernel is a new type to compile for.
    return Tree(variable, threshold, right, counts, rows.class_weights.copy())


@kernel
def _describe_nodes(
    nodes: Ints,
    neighbours: Floats,
    column: Ints,
    weights: Floats | None,
    threshold: Floats,
    right: Int32s,
    counts: Array,
) -> None:
    """Fill in the node table from the last node up, so that children come before their parent."""
    successor = np.empty(len(nodes), np.int64)  # the first node past each node's branch
    for node in range(len(nodes) - 1, -1, -1):
        if nodes[node, _COLUMN] == NO_SPLIT:
            successor[node] = node + 1
            for entry in column[nodes[node, _START] : nodes[node, _STOP]]:
                counts[node, class_of(entry)] += 1 if weights is None else weights[row_of(entry)]
            continue
        right[node] = successor[node + 1]
        successor[node] = successor[right[node]]
        threshold[node] = threshold_between(neighbours[node, 0], neighbours[node, 1])
        for label in range(counts.shape[1]):
            counts[node, label] = counts[node + 1, label] + counts[right[node], label]


@kernel(inline=True)
def threshold_between(lower: float, upper: float) -> float:
    """The midpoint, moved to the nearest place where float32 rounding changes, if one lies between.

    A reading then goes the same way as a float64 here and as a float32 on a microcontroller.
    """
    middle = min(max(lower / 2 + upper / 2, lower), np.nextafter(upper, -np.inf))
    if max(abs(lower), abs(upper)) > _LARGEST_FLOAT32:
        return middle
    below = min(np.float32(middle), np.nextafter(np.float32(upper), np.float32(-np.inf)))
    edge = (np.float64(below) + np.float64(np.nextafter(below, np.float32(np.inf)))) / 2
    if np.float32(edge) != below:
        edge = np.nextafter(edge, -np.inf)
    return edge if lower <= edge < upper else middle
