"""A tree's belief: the nodes at which its walk waits for a reading."""

import math
from functools import reduce
from operator import add
from typing import Any

from faultscout_base.arrays import Floats
from faultscout_base.jit.kernels import interpreted
from gcdt_core.cart.tree import LEAF, Tree
from gcdt_core.cart.walk import FINISHED, descend

_descend = interpreted(descend)


class TreeBelief:
    """The `Belief` of a tree model: the *ends*, or nodes that the readings so far lead to.

    There is one end, until a failed reading sends the walk down both branches.
    """

    def __init__(self, tree: Tree, n_variables: int) -> None:
        self._tree = tree
        # Memory views give Python numbers, several times faster than indexing an array.
        columns: tuple[Any, ...] = (tree.variable, tree.threshold, tree.right, tree.mass)
        self._table = [memoryview(column) for column in columns]
        self._values = [0.0] * n_variables
        self._known = [False] * n_variables
        self._certain = 0
        """The deepest node that every end lies under."""
        self._found: list[tuple[int, float]] = []
        """The ends and their shares, kept until the next reading."""

    def observe(self, variable: int, value: float) -> None:
        self._values[variable] = value
        self._known[variable] = True
        self._found = []

    def probabilities(self) -> Floats:
        return reduce(add, [share * self._tree.probabilities[node] for node, share in self._ends()])

    def ratings(self, leanings: Floats | None = None) -> dict[int, float]:
        """The share of the answer that waits for each variable."""
        shares: dict[int, float] = {}
        for node, share in self._ends():
            if (variable := self._table[0][node]) != LEAF:
                shares[variable] = shares.get(variable, 0.0) + share
        return shares

    def is_unfamiliar(self) -> bool:
        """Every reading leads to some leaf."""
        return False

    def landmarks(self, variable: int) -> list[float]:
        """The values either side of each threshold at which the walk waits for this variable."""
        cuts = {
            self._table[1][node] for node, _ in self._ends() if self._table[0][node] == variable
        }
        return sorted(cuts | {math.nextafter(cut, math.inf) for cut in cuts})

    def _ends(self) -> list[tuple[int, float]]:
        if self._found:
            return self._found
        table, values, known, top = self._table, self._values, self._known, self._certain
        node, share, resume = _descend(table, values, known, top, FINISHED)
        ends = self._found = [(node, share)]
        if resume == FINISHED:
            self._certain = node
        while resume != FINISHED:
            node, share, resume = _descend(table, values, known, top, resume)
            ends.append((node, share))
        return ends
