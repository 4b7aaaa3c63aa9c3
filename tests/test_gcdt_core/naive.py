"""Slow, obvious twins of the tree kernels."""

from fractions import Fraction

import numpy as np


def impurity(y, weights=None):
    """Weighted Gini impurity times weight, exactly."""
    masses = [
        int(n) * Fraction(1 if weights is None else weights[c])
        for c, n in enumerate(np.bincount(y))
    ]
    return sum(masses) - sum(mass**2 for mass in masses) / sum(masses)


def gain(values, y, threshold, weights=None):
    left, right = y[values <= threshold], y[values > threshold]
    return (
        impurity(np.concatenate([left, right]), weights)
        - impurity(left, weights)
        - impurity(right, weights)
    )


def all_splits(X, y, min_leaf, weights=None):
    """(gain, column, largest value on the left) of every legal split, by column and then value."""
    return [
        (gain(values, y, value, weights), column, value)
        for column, values in enumerate(X.T)
        for value in np.unique(values[~np.isnan(values)])
        if min((values <= value).sum(), (values > value).sum()) >= min_leaf
    ]


def path(tree, row):
    nodes = [0]
    while tree.variable[node := nodes[-1]] >= 0:
        goes_left = float(row[tree.variable[node]]) <= tree.threshold[node]
        nodes.append(node + 1 if goes_left else int(tree.right[node]))
    return nodes


def paths(tree, node=0):
    """Every route from `node` to a leaf, as the variables that it splits on."""
    if tree.variable[node] < 0:
        return [[]]
    below = paths(tree, node + 1) + paths(tree, tree.right[node])
    return [[int(tree.variable[node]), *rest] for rest in below]


def probabilities(tree, row, node=0):
    masses = tree.counts * tree.class_weights
    if tree.variable[node] < 0:
        return masses[node] / masses[node].sum()
    value, children = float(row[tree.variable[node]]), [node + 1, tree.right[node]]
    if not np.isnan(value):
        return probabilities(tree, row, children[int(value > tree.threshold[node])])
    answers = [probabilities(tree, row, child) for child in children]
    return np.average(answers, axis=0, weights=masses[children].sum(axis=1))
