"""The part of a plant model that an inspection needs: its variables, and beliefs about readings."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from faultscout_base import checks
from faultscout_base.arrays import Array, Bools, Floats
from faultscout_base.checks import InputError, require
from faultscout_base.estimator import Classifier, fitted
from faultscout_base.monitoring.sentinels import Sentinels
from gcdt_core.inspection.belief import Belief
from gcdt_core.inspection.categories import number_words, position_of
from gcdt_core.inspection.familiar_range import FamiliarRange
from gcdt_core.inspection.history import BeliefWithHistory, History
from gcdt_core.inspection.site import Site


class Plan(NamedTuple):
    """A model's variables as plain lists, which an inspection reads faster than arrays."""

    keys: list[int | str]
    """Each variable's name, or its column where the training data had no names."""
    indices: dict[int | str, int]
    """The column of each key, and of each column number."""
    monitored: list[int]
    descriptions: list[tuple[int | str, str | None, str]]
    """Each variable's key, the name of its place, and its unit."""
    place: list[int]
    costs: list[list[float]]
    """The seconds from each place to a reading of each variable."""
    plain: list[tuple[float, float]]
    """For each variable, a range in which no value is a sentinel."""


@dataclass(eq=False)
class BeliefModel(Classifier):
    """A fitted model of one plant, which can form a `Belief` from any set of readings."""

    monitored_: Bools = fitted()
    site_: Site = fitted()
    sentinels_: Sentinels = fitted()
    familiar_: FamiliarRange = fitted()
    history_: History | None = fitted()

    def belief(self, readings: Mapping[int, float], history: Floats | None = None) -> Belief:
        """What the model believes after some readings.

        Parameters
        ----------
        readings : {column: float}
            NaN for one that could not be read.
        history : ndarray of shape (figures,), optional
            A row of `recall`.

        Returns
        -------
        Belief
        """
        belief = self._blank_belief()
        for variable, value in readings.items():
            belief.observe(variable, value)
        if history is None or self.history_ is None:
            return belief
        return BeliefWithHistory(belief, self.history_, history)

    def _as_history(self, history: Any, *n_rows: int) -> Floats | None:
        """Check one row of running figures, or `n_rows` of them. None if there are none to use."""
        if history is None or self.history_ is None:
            return None
        figures = checks.as_floats(history, "history").astype(np.float64)
        followed = self.history_.followed
        remedy = "history must be what this model's `recall` gives for the same rows."
        require(figures.shape == (*n_rows, followed.n_figures), remedy)
        variabilities = figures[..., len(followed.variables) :]
        require(not (np.isinf(figures).any() or np.any(variabilities < 0)), remedy)
        return None if np.isnan(figures).any(axis=-1).all() else figures

    def index(self, variable: Any) -> int:
        """Find a variable's column.

        Parameters
        ----------
        variable : int or str
            Its index or its name.

        Returns
        -------
        int
        """
        if type(variable) in (int, str) and variable in self.plan.indices:
            return self.plan.indices[variable]
        return self._find(variable)

    def words(self, variable: int | str) -> tuple[str, ...]:
        """The words that a variable is read as, such as ("none", "drip"); () for a number.

        Parameters
        ----------
        variable : int or str
            Its column or its name.

        Returns
        -------
        tuple of str
            In an array, a word is given as its position here.
        """
        return self.site_.categories.get(self.index(variable), ())

    def as_reading(self, index: int, value: Any) -> float:
        """Check a reading, and turn it into the number that the model sees.

        Parameters
        ----------
        index : int
            The variable's column.
        value : float, str or None
            A number, one of the variable's words, or None if it could not be read.

        Returns
        -------
        float
            NaN for None and for a sentinel.
        """
        if value is None:
            return math.nan
        if isinstance(value, str) and (words := self.words(index)):
            return position_of(value, self.plan.keys[index], words) if value else math.nan
        if not isinstance(value, (float, Real, np.bool_)) or math.isinf(value):
            raise InputError(
                f"The reading of {self.plan.keys[index]!r} must be a finite number, or None if "
                f"it could not be read, not {value!r}."
            )
        reading, (low, high) = float(value), self.plan.plain[index]
        if low <= reading <= high:
            return reading
        is_sentinel = self.sentinels_.find(np.array([reading]), np.array([index]))[0]
        return math.nan if is_sentinel else reading

    @cached_property
    def plan(self) -> Plan:
        """The variables' names, places and costs, for looking up one at a time."""
        site, sentinels, columns = self.site_, self.sentinels_, range(self.n_features_in_)
        keys: list[int | str] = list(self.feature_names_in_ or columns)
        return Plan(
            keys,
            {key: column for column in columns for key in (column, keys[column])},
            np.flatnonzero(self.monitored_).tolist(),
            [(keys[column], site.place_name(column), site.units[column]) for column in columns],
            site.place.tolist(),
            site.costs().tolist(),
            list(zip(sentinels.lowest.tolist(), sentinels.highest.tolist(), strict=True)),
        )

    def check(self) -> None:
        """Refuse fitted fields that do not agree. Loading a model file calls this."""
        super().check()
        require(self.monitored_.shape == (self.n_features_in_,), "bad monitored variables")
        require(len(self.site_.units) == self.n_features_in_, "a site of the wrong size")
        for limits in (self.sentinels_, self.familiar_):
            require(limits.lowest.shape == (self.n_features_in_,), "bad limits")
        if self.history_:
            followed = set(self.history_.followed.variables.tolist())
            require(followed <= set(self.plan.monitored), "a history of other variables")
            require(len(self.history_.weights) == len(self.classes_), "a history of other classes")

    def _matrix(self, X: Any) -> Array:
        return super()._matrix(number_words(X, self.feature_names_in_, self.site_.categories))

    def _blank_belief(self) -> Belief:
        raise NotImplementedError

    def _find(self, variable: Any) -> int:
        if isinstance(variable, str) and self.feature_names_in_:
            if variable in self.feature_names_in_:  # without indexing all the names for each one
                return self.feature_names_in_.index(variable)
            return checks.find_names([variable], self.feature_names_in_, "variable")[0]
        is_index = isinstance(variable, Integral) and not isinstance(variable, bool)
        if not (is_index and 0 <= variable < self.n_features_in_):
            raise InputError(
                f"There is no variable {variable!r}. Give an index from 0 to "
                f"{self.n_features_in_ - 1}, or a name if X had named columns."
            )
        return int(variable)
