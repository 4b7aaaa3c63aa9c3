"""Cutting a tree back to the depth that is best on validation rows."""

import numpy as np

from faultscout_base.arrays import Array, Ints
from gcdt_core import walk
from gcdt_core.tree import LEAF, Tree


def cut(tree: Tree, depth: int) -> Tree:
    """The nodes of `tree` down to `depth`."""
    kept = tree.depths <= depth
    moved = np.cumsum(kept, dtype=np.int32) - 1
    is_cut = tree.depths[kept] == depth
    return Tree(
        np.where(is_cut, LEAF, tree.variable[kept]),
        np.where(is_cut, 0.0, tree.threshold[kept]),
        np.where(is_cut, 0, moved[tree.right[kept]]),
        tree.counts[kept],
        tree.class_weights,
    )


def prune(tree: Tree, matrix: Array, codes: Ints) -> Tree:
    """`tree` cut where its class-weighted accuracy on these rows is best; in a tie, shallowest."""
    leaves = walk.likeliest_leaves(tree, matrix)
    cells = leaves * len(tree.class_weights) + codes
    arrived = np.bincount(cells, minlength=tree.counts.size).reshape(tree.counts.shape)
    for node in tree.splits[::-1].tolist():
        arrived[node] = arrived[node + 1] + arrived[tree.right[node]]
    correct = arrived[np.arange(len(tree)), tree.majority] * tree.class_weights[tree.majority]
    splits = tree.splits
    gains = correct[splits + 1] + correct[tree.right[splits]] - correct[splits]
    by_depth = np.cumsum(np.bincount(tree.depths[splits] + 1, gains, minlength=1))
    return cut(tree, int(by_depth.round(9).argmax()))
