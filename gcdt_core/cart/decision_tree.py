"""The plain CART estimator."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from faultscout_base import checks
from faultscout_base.arrays import Array, Floats, Ints
from faultscout_base.checks import require
from faultscout_base.estimator import Classifier, all_or_nothing, fitted
from gcdt_core.cart import grafting, pruning, walk
from gcdt_core.cart.growing import GrowthLimits, grow
from gcdt_core.cart.row_weights import RowWeights
from gcdt_core.cart.rules import rules
from gcdt_core.cart.sorted_rows import SortedRows
from gcdt_core.cart.tree import Tree


@dataclass(eq=False)
class DecisionTree(Classifier):
    """An exact Gini CART. Of equally good splits it takes the first column and lowest threshold.

    NaN is a missing value, and never evidence: such a row goes down both branches.

    Parameters
    ----------
    max_depth : int, optional
        The most splits on a path. By default there is no limit.
    min_samples_leaf : int, default 1
        The fewest rows on either side of a split.
    min_samples_split : int, default 2
        The fewest rows in a node that is split.
    class_weight : "balanced" or {label: weight}, optional
        The weight of each class's rows. "balanced" gives every class the same total.
    n_jobs : int, default -1
        Threads, or -1 for every core. The tree does not depend on it.
    min_weight_fraction_leaf : float, default 0
        The least share of the total weight on either side of a split, up to 0.5.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The sorted labels.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : tuple of str or None
        Their names, if `fit` was given a data frame.
    tree_ : Tree
        The table of nodes.

    Examples
    --------
    >>> tree = DecisionTree().fit([[1.0], [2.0], [8.0], [9.0]], ["ok", "ok", "leak", "leak"])
    >>> tree.predict([[1.5], [7.0]]).tolist()
    ['ok', 'leak']
    >>> tree.predict_proba([[np.nan]]).tolist()
    [[0.5, 0.5]]
    """

    max_depth: int | None = None
    min_samples_leaf: int = 1
    min_samples_split: int = 2
    class_weight: Mapping[Any, float] | str | None = None
    n_jobs: int | None = -1
    min_weight_fraction_leaf: float = 0.0

    tree_: Tree = fitted()

    @all_or_nothing
    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Grow the tree.

        Parameters
        ----------
        X : array or data frame of shape (rows, columns)
            NaN is a missing value.
        y : array of shape (rows,)
            Each row's class, as text or a number. Continuous numbers are refused.
        sample_weight : array of shape (rows,), optional
            How much each row counts: 2 as much as a row given twice, and 0 not at all.
        groups : array of shape (rows,), optional
            Not used, since a plain tree holds no rows out. Every classifier here takes it.

        Returns
        -------
        self
        """
        limits = GrowthLimits.checked(self.max_depth, self.min_samples_leaf, self.min_samples_split)
        checks.check_number("min_weight_fraction_leaf", self.min_weight_fraction_leaf, 0, 0.5)
        matrix, codes = self._start_fit(X, y)
        class_weights = checks.class_weights(self.class_weight, self.classes_, codes)
        row_weights = None
        if sample_weight is not None or self.min_weight_fraction_leaf:
            weights = checks.row_weights(sample_weight, len(codes))
            kept = weights > 0
            least_mass = self.min_weight_fraction_leaf * float(weights @ class_weights[codes])
            matrix, codes = matrix[kept], codes[kept]
            row_weights = RowWeights(weights[kept], least_mass)
        columns = list(range(matrix.shape[1]))
        rows = SortedRows.sort(matrix, codes, class_weights, columns, self.n_jobs)
        self.tree_ = grow(rows, limits, self.n_jobs, row_weights).tree
        return self

    def predict(self, X: Any) -> Array:
        return walk.predict(self.tree_, self._matrix(X), self.classes_, self.n_jobs)

    def predict_proba(self, X: Any) -> Floats:
        return walk.predict_proba(self.tree_, self._matrix(X), self.n_jobs)

    def apply(self, X: Any) -> Ints:
        """Find each row's leaf. Where a value is missing, the row takes the heavier branch.

        Parameters
        ----------
        X : array or data frame of shape (rows, columns)
            As for `predict`.

        Returns
        -------
        ndarray of shape (rows,)
            Indices of nodes in `tree_`.
        """
        return walk.likeliest_leaves(self.tree_, self._matrix(X))

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the impurity that the splits remove."""
        return self.tree_.importances(self.n_features_in_)

    def pruned(self, X: Any, y: Any) -> Self:
        """Cut the tree at the depth that is most accurate on validation rows.

        Parameters
        ----------
        X : array or data frame of shape (rows, columns)
            Rows that the tree was not fitted on.
        y : array of shape (rows,)
            Their labels.

        Returns
        -------
        DecisionTree
            A copy. In a tie it is the shallowest.
        """
        matrix = self._matrix(X)
        labels = checks.as_labels(y, len(matrix))
        seen = np.isin(labels, self.classes_)
        require(seen.any(), "No validation row has a class that the tree knows.")
        codes = np.searchsorted(self.classes_, labels[seen])
        return self._with_tree(pruning.prune(self.tree_, matrix[seen], codes))

    def grafted(self, scions: Mapping[int, "DecisionTree"]) -> Self:
        """Put other trees in the place of leaves.

        Parameters
        ----------
        scions : {leaf: DecisionTree}
            Leaves are numbered as by `apply`. Each tree has the same columns as this one, and all
            or some of its classes.

        Returns
        -------
        DecisionTree
            A copy.
        """
        trees = {leaf: self._adopt(scion) for leaf, scion in scions.items()}
        return self._with_tree(grafting.graft(self.tree_, trees))

    def explain(self, max_depth: int | None = None) -> list[str]:
        """Write the tree as indented rules.

        Parameters
        ----------
        max_depth : int, optional
            How many splits deep to go. By default, all the way.

        Returns
        -------
        list of str
            A line for each branch.
        """
        return rules(self.tree_, self.variable_names, self.classes_.tolist(), max_depth=max_depth)

    def check(self) -> None:
        super().check()
        self.tree_.check_shape(self.n_features_in_, len(self.classes_))

    def _with_tree(self, tree: Tree) -> Self:
        changed = copy(self)
        changed.tree_ = tree
        return changed

    def _adopt(self, scion: "DecisionTree") -> Tree:
        require(scion.variable_names == self.variable_names, "A scion must have the same columns.")
        require(np.isin(scion.classes_, self.classes_).all(), "A scion may not add classes.")
        shape = len(scion.tree_), len(self.classes_)
        counts: Array = np.zeros(shape, scion.tree_.counts.dtype)
        counts[:, np.searchsorted(self.classes_, scion.classes_)] = scion.tree_.counts
        return replace(scion.tree_, counts=counts, class_weights=self.tree_.class_weights)
