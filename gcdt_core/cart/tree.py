"""The flat node table that every tree shares, plain or grafted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from faultscout_base.arrays import Array, Floats, Int32s, Ints
from faultscout_base.checks import require

LEAF = -1
TIE = 2.0**-16
"""Figures within this fraction of each other count as equal, so that C breaks ties alike."""


def likeliest(probabilities: Array) -> Ints:
    """The likeliest class over the last axis; in a tie, the first."""
    highest = probabilities.max(axis=-1, keepdims=True)
    return (probabilities >= highest * (1 - TIE)).argmax(axis=-1)


def gini(probabilities: Array) -> Floats:
    """Equation 1, G = 1 - sum of p(c)^2, over the last axis."""
    return 1.0 - np.einsum("...c,...c->...", probabilities, probabilities)


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes in preorder: a node's left child follows it, and takes values <= its threshold."""

    variable: Int32s
    """(nodes,) the column that a node splits on, or LEAF."""
    threshold: Floats
    """(nodes,) 0 at a leaf."""
    right: Int32s
    """(nodes,) the right child; 0 at a leaf."""
    counts: Int32s | Floats
    """(nodes, classes) the training rows that reached a node, or the sum of their own weights."""
    class_weights: Floats
    """(classes,) the weight of one row."""

    def __post_init__(self) -> None:
        for array in (self.variable, self.threshold, self.right, self.counts, self.class_weights):
            array.flags.writeable = False

    def __len__(self) -> int:
        return len(self.variable)

    @cached_property
    def leaves(self) -> Ints:
        return np.flatnonzero(self.variable == LEAF)

    @cached_property
    def splits(self) -> Ints:
        return np.flatnonzero(self.variable != LEAF)

    @cached_property
    def successors(self) -> tuple[Array, Array]:
        """For a walk without branches: each node's column, and its left and right child in turn.

        A leaf reads the first column, and is both of its own children.
        """
        children = np.arange(len(self), dtype=np.uint32).repeat(2)
        children[2 * self.splits] += 1
        children[2 * self.splits + 1] = self.right[self.splits]
        return self.variable.clip(min=0).astype(np.uint32), children

    @cached_property
    def depths(self) -> Ints:
        """(nodes,) the number of splits above each node."""
        depths = [0] * len(self)
        for node, right in zip(self.splits.tolist(), self.right[self.splits].tolist(), strict=True):
            depths[node + 1] = depths[right] = depths[node] + 1
        return np.array(depths, dtype=np.int64)

    @cached_property
    def mass(self) -> Floats:
        """(nodes,) the weight of the training rows that reached each node."""
        return (self.counts * self.class_weights).sum(axis=1)

    @cached_property
    def probabilities(self) -> Floats:
        """(nodes, classes)"""
        return self.counts * self.class_weights / self.mass[:, None]

    @cached_property
    def majority(self) -> Ints:
        """(nodes,) the likeliest class; in a tie, the first."""
        return likeliest(self.probabilities)

    def importances(self, n_variables: int) -> Floats:
        """Each variable's share of the weighted impurity that the splits remove."""
        impurity = self.mass * gini(self.probabilities)
        splits = self.splits
        drops = (impurity[splits] - impurity[splits + 1] - impurity[self.right[splits]]).clip(min=0)
        totals = np.bincount(self.variable[splits], drops, n_variables)
        return totals / (totals.sum() or 1.0)

    def check(self) -> None:
        """Refuse a table that is not one whole tree in preorder."""
        nodes = self.variable.shape
        require(len(nodes) == 1 and nodes == self.threshold.shape == self.right.shape, "bad nodes")
        require(self.counts.shape == (*nodes, *self.class_weights.shape[:1]), "bad counts")
        require(self.class_weights.ndim == 1, "bad class weights")
        require(np.all((self.class_weights > 1e-12) & (self.class_weights < 1e12)), "bad weights")
        require(np.all(np.isfinite(self.counts)), "bad counts")
        require(np.all(self.counts >= 0) and np.all(self.mass > 0), "an empty node")
        require(np.all(self.variable >= LEAF), "a negative variable")
        require(np.all(np.isfinite(self.threshold)), "a threshold that is not finite")
        expected, rights = [0], self.right.tolist()
        for node, variable in enumerate(self.variable.tolist()):
            require(expected and expected.pop() == node, "a child index out of place")
            if variable != LEAF:
                expected += [rights[node], node + 1]
        require(not expected, "a child index out of range")

    def check_shape(self, n_variables: int, n_classes: int) -> None:
        require(self.variable.max() < n_variables, "a split on a variable that does not exist")
        require(len(self.class_weights) == n_classes, "a tree with the wrong number of classes")
