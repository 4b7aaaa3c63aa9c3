"""The one weighting of the classes behind a plant model's choice, requests, stop and diagnosis.

A table's mix of classes mostly shows what someone happened to export. So a model takes the classes
to occur in other proportions, its *priors*, and its probabilities are those of such a plant.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from faultscout_base.arrays import Array, Floats, Ints
from faultscout_base.checks import check_number, require

# The most that one class may count for:
_MOST_AGAINST_ALL = 2.0  # times all other classes together, so two thirds of the whole
_MOST_AGAINST_ONE = 8.0  # times a typical class, so that 95% needs evidence against each


def protected_sizes(sizes: Ints) -> Floats:
    """The rows that each class counts for: at least the median class's, and at most 8 times it.

    Past those bounds, more or fewer rows of a class change nothing.
    """
    typical = np.quantile(sizes, 0.5, method="lower")
    most = np.clip(_MOST_AGAINST_ALL * (len(sizes) - 1), 1, _MOST_AGAINST_ONE)
    return np.clip(sizes.astype(np.float64), typical, most * typical)


def miss_costs(given: Mapping[Any, float] | None, classes: Array) -> Floats:
    """(classes,) the costs that are given by label, and 1 for the other classes."""
    given, labels = {} if given is None else given, classes.tolist()
    require(isinstance(given, Mapping), f"miss_cost must be {{label: cost}}, not {given!r}.")
    for label, cost in given.items():
        require(label in labels, f"miss_cost names {label!r}, which is not a class.")
        check_number(f"The miss cost of {label!r}", cost, 1e-3, 1e3)
    return np.array([given.get(label, 1.0) for label in labels], np.float64)


def row_weights(codes: Ints, priors: Floats) -> Floats:
    """Weights under which some rows' classes occur in the proportions of `priors`.

    Parameters
    ----------
    codes : array of shape (rows,)
        Each row's index into `priors`.
    priors : array of shape (classes,)
        A model's `class_priors_`.

    Returns
    -------
    ndarray of shape (rows,)
        The rows of one class share its prior equally.
    """
    return priors[codes] / np.bincount(codes)[codes]
