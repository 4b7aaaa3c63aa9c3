"""Which variables a mixture can best do without: those that inspections ask for least."""

import numpy as np

from faultscout_base.arrays import Floats, Ints
from gcdt_core.auto.trials import STEPS, Settings, Trial, Trials

_MONITORED_WORTH = 3.0  # against a gauge that is asked for as often, which costs a step
_ROWS_ASKED = 300


class Demand:
    """How often the mixtures tried so far asked for each variable, on held-out rows."""

    def __init__(self, trials: Trials) -> None:
        self._trials, self._monitored = trials, trials.plant.monitored_
        self._gauges, self._sensors = np.zeros((2, len(self._monitored)))
        self.is_known = False

    def add(self, recipe: Settings, trial: Trial) -> None:
        """Count a trial's requests.

        Monitored variables are never asked for. To rank them, the first mixture also inspects
        some rows as if none were monitored.
        """
        self._gauges += self._requests(trial.variables, trial.weights)
        if not self.is_known and self._monitored.any():
            blind = self._trials.mixture(recipe)._monitoring(np.zeros_like(self._monitored))
            rows = self._trials.tried[0][:_ROWS_ASKED]
            _, variables, _ = blind.inspect(self._trials.training.matrix[rows], STEPS)
            self._sensors = self._requests(variables, trial.weights)
        self.is_known = True

    def spare_variables(self) -> list[int]:
        """Every variable, least wanted first. In a tie, a gauge goes before a monitored one."""
        gauges, sensors = (each / (each.sum() or 1) for each in (self._gauges, self._sensors))
        demand = np.where(self._monitored, _MONITORED_WORTH * sensors, gauges)
        return np.lexsort((-np.arange(len(demand)), self._monitored, demand)).tolist()

    def spare_gauges(self) -> list[int]:
        """The measurable variables, least wanted first."""
        return [variable for variable in self.spare_variables() if not self._monitored[variable]]

    def _requests(self, variables: Ints, weights: Floats) -> Floats:
        """(variables,) of weighted inspections. Early requests count for more."""
        rows, steps = (variables >= 0).nonzero()
        counts = np.bincount(variables[rows, steps], weights[rows] / (steps + 2), len(self._gauges))
        return counts.astype(np.float64)
