"""A tree's tables, which runtime/tree_walk.c describes, and the program of a bare tree."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from faultscout.exporting.generation.program import (
    Answers,
    Harness,
    Program,
    narrow,
    read_rows,
    table_bytes,
)
from faultscout_base.arrays import Array, Floats, Ints
from faultscout_base.checks import require
from gcdt_core import DecisionTree
from gcdt_core.cart import walk
from gcdt_core.cart.tree import LEAF, Tree

MISSING = -1
WALK_CODE_BYTES, _PREDICT_CODE_BYTES = 900, 140
_WALK_STACK_BYTES = 160
_TESTED_SPLITS = 6


def tree_program(model: DecisionTree) -> Program:
    tree, n_inputs = model.tree_, model.n_features_in_
    real, routing = real_type(tree), routing_tables(tree)
    return Program(
        summary=f"a decision tree of {len(tree):,} nodes",
        names={"input": model.variable_names, "class": list(map(str, model.classes_.tolist()))},
        constants={
            "N_INPUTS": n_inputs,
            "N_CLASSES": len(model.classes_),
            "NEEDS_DOUBLES": real is np.float64,
            **tree_constants(tree),
        },
        tables=routing | mixing_tables(tree),
        headers=["tree.h"],
        sources=["tree_walk.c", "tree.c"],
        example=["predict_example.c"],
        harness=Harness(
            "predict_replay.c",
            partial(_answer, model),
            partial(tree_vectors, tree, n_inputs),
            partial(read_rows, model.feature_names_in_, n_inputs, {}),
            entry="predict",
            cell=real,
            rows_are_independent=True,
        ),
        code_bytes=_PREDICT_CODE_BYTES + WALK_CODE_BYTES,
        ram_bytes=walk_stack_bytes(tree),
        work=f"at most {walk_work(tree)}",
        least_flash=("predict", _PREDICT_CODE_BYTES + table_bytes(routing)),
    )


def real_type(tree: Tree) -> type:
    return real_type_for_cuts(tree.threshold[tree.splits])


def real_type_for_cuts(cuts: Floats) -> type:
    """float32, unless rounding a reading to it could move it to the other side of a cut."""
    with np.errstate(over="ignore"):
        below, above = cuts.astype(np.float32), np.nextafter(cuts, np.inf).astype(np.float32)
    is_safe = (below < above) & np.isfinite(below) & np.isfinite(above)
    return np.float32 if is_safe.all() else np.float64


def walk_stack_bytes(tree: Tree) -> int:
    return _WALK_STACK_BYTES + 4 * len(tree.class_weights)


def walk_work(tree: Tree) -> str:
    depths = tree.depths[tree.leaves]
    return f"{depths.max():,} comparisons a walk, or {depths.sum():,} if every value is missing"


def tree_constants(tree: Tree) -> dict[str, int]:
    return {
        "N_SPLITS": len(tree.splits),
        "LEFT_BITS": _left_bits(tree),
    }


def routing_tables(tree: Tree) -> dict[str, Array]:
    """The tables that lead a complete row to its class."""
    n_classes, children = len(tree.class_weights), _children(tree)
    split_number = np.cumsum(tree.variable != LEAF) - 1
    distances = split_number[children] - np.arange(len(children))[:, None]
    is_leaf = tree.variable[children] == LEAF
    left, right = np.where(is_leaf, tree.majority[children], n_classes - 1 + distances).T
    links = narrow(left | right << _left_bits(tree))
    require(links.itemsize <= 4, f"A tree of {len(tree):,} nodes is too large to export.")
    return {
        "variables": narrow(tree.variable[tree.splits]),
        "thresholds": tree.threshold[tree.splits].astype(real_type(tree)),
        "links": links,
    }


def mixing_tables(tree: Tree) -> dict[str, Array]:
    """The further tables for probabilities and for missing values."""
    children = _children(tree)
    counts = tree.counts[children] * (tree.variable[children] == LEAF)[..., None]
    split, side, label = np.nonzero(counts)
    mass, rows = tree.mass[children], counts[split, side, label]
    return {
        "left_shares": (mass[:, 0] / mass.sum(axis=1)).astype(np.float32),
        "first_tallies": narrow(np.searchsorted(split, np.arange(len(children) + 1))),
        "tally_keys": narrow(2 * label + side),
        "tally_rows": rows.astype(np.float32) if rows.dtype.kind == "f" else narrow(rows),
        "weights": tree.class_weights.astype(np.float32),
    }


def tree_vectors(tree: Tree, n_inputs: int) -> Floats:
    """Rows either side of a few thresholds, and rows in which some or all values are missing."""
    step = max(len(tree.splits) // _TESTED_SPLITS, 1)
    rows = rows_at_thresholds(tree, n_inputs, tree.splits[::step].tolist())
    gaps = np.where(np.arange(n_inputs) % 2, rows[-2:], np.nan)
    return np.vstack([rows, gaps, np.full(n_inputs, np.nan)])


def rows_at_thresholds(tree: Tree, n_inputs: int, splits: Iterable[int]) -> Floats:
    """For each split, two rows that reach it: the last value that goes left, and the next."""
    last_left: Array = tree.threshold.astype(real_type(tree))
    edges = np.stack([last_left, np.nextafter(last_left, np.inf)], axis=1)
    rows = []
    for split in splits:
        row, node = np.zeros((2, n_inputs)), 0
        while node != split:
            goes_right = split >= tree.right[node]
            row[:, tree.variable[node]] = edges[node, int(goes_right)]
            node = tree.right[node] if goes_right else node + 1
        row[:, tree.variable[split]] = edges[split]
        rows.append(row)
    return np.array(rows).reshape(-1, n_inputs)


def _children(tree: Tree) -> Ints:
    """(splits, 2). A lone leaf stands on both sides of a split that is never tested."""
    if len(tree) == 1:
        return np.zeros((1, 2), np.int64)
    return np.stack([tree.splits + 1, tree.right[tree.splits]], axis=1)


def _left_bits(tree: Tree) -> int:
    return len(tree.class_weights).bit_length()


def _answer(model: DecisionTree, rows: Floats) -> Answers:
    labels = np.searchsorted(model.classes_, model.predict(rows))
    *_, meets_missing = walk.measure(model.tree_, rows, np.ones(rows.shape[1], np.bool_), 0)
    compact = np.where(meets_missing, MISSING, labels)
    return Answers(np.stack([compact, labels], axis=1), model.predict_proba(rows))
