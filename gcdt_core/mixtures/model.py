"""A plant model that is one mixture."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from faultscout_base.arrays import Array, Bools, Floats, Ints
from faultscout_base.checks import require
from faultscout_base.estimator import fitted
from faultscout_base.jit.kernels import kernel
from faultscout_base.threads import slices, thread_map
from gcdt_core.cart.tree import TIE
from gcdt_core.inspection.history import rows_of
from gcdt_core.inspection.requests import SHORTEST_SECONDS
from gcdt_core.inspection.trace import readings_so_far
from gcdt_core.mixtures.beliefs import Beliefs, MixtureBelief, surprise_of
from gcdt_core.mixtures.gaussians import Gaussians
from gcdt_core.mixtures.histograms import Histograms
from gcdt_core.mixtures.mixture import Mixture
from gcdt_core.plant_model import PlantModel

_WEIGHED_AT_ONCE = 1024  # rows


@dataclass(eq=False)
class MixtureModel(PlantModel):
    """A plant model that diagnoses by Bayes' rule from a mixture. Only `AutoModel` fits one."""

    mixture_: Gaussians | Histograms = fitted()
    surprise_limits_: Floats = fitted()
    """(variables + 1,) by the number of readings used: more surprise is an unknown condition."""
    weighs_whole_rows_: bool = fitted()
    """Whether a recorded row is judged on all its readings when no limit is given. If not, as in
    the models of version 0.1, it is inspected until no reading is of use."""

    def check(self) -> None:
        super().check()
        self.mixture_.check_shape(self.n_features_in_, len(self.classes_))
        limits = self.surprise_limits_
        require(limits.shape == (self.n_features_in_ + 1,), "bad limits on surprise")
        require(np.isfinite(limits).all(), "bad limits on surprise")

    def inspect(
        self, matrix: Array, steps: int, leanings: Floats | None = None
    ) -> tuple[Floats, Ints, Floats]:
        """Probabilities and variables as in a `Trace`, and the surprise after each step."""
        is_monitored = self.monitored_[self.mixture_.columns]
        of_gauges = self.mixture_.narrowed.without(np.flatnonzero(is_monitored).tolist())

        def inspect(rows: slice) -> tuple[Floats, Ints, Floats]:
            return self._inspect_block(of_gauges, matrix[rows], steps, rows_of(leanings, rows))

        return self._in_blocks(inspect, len(matrix), self.mixture_.rows_at_once)

    def weigh(self, matrix: Array) -> tuple[Floats, Ints, Floats]:
        """From all of each row's readings: the probabilities, readings used and surprise."""
        return self._in_blocks(
            lambda rows: self._weigh_block(matrix[rows]), len(matrix), _WEIGHED_AT_ONCE
        )

    def _in_blocks(
        self, work: Callable[[slice], tuple[Floats, Ints, Floats]], n_rows: int, size: int
    ) -> tuple[Floats, Ints, Floats]:
        blocks = slices(n_rows, math.ceil(n_rows / size))
        parts = thread_map(work, blocks or [slice(0)], self.n_jobs)
        first, second, third = map(np.concatenate, zip(*parts, strict=True))
        return first, second, third

    def _weigh_block(self, matrix: Array) -> tuple[Floats, Ints, Floats]:
        mixture, values = self.mixture_.narrowed, self._used(matrix)
        counts, state = mixture.count(values), mixture.weigh(values)
        weights = mixture.posterior(state, counts)
        return mixture.by_class(weights), counts, surprise_of(state, weights, counts)

    def _used(self, matrix: Array) -> Floats:
        return matrix.take(self.mixture_.columns, axis=1).astype(np.float64, copy=False)

    def _blank_belief(self) -> MixtureBelief:
        return MixtureBelief(self.mixture_, self.surprise_limits_)

    def _trace(
        self, matrix: Array, steps: int, leanings: Floats | None = None
    ) -> tuple[Floats, Ints, Bools]:
        probabilities, variables, surprise = self.inspect(matrix, steps, leanings)
        is_read = ~np.isnan(matrix[:, self.monitored_ & self.mixture_.is_used])
        counts = is_read.sum(axis=1, keepdims=True) + readings_so_far(matrix, variables)
        return probabilities, variables, surprise > self.surprise_limits_[counts]

    def _inspect_block(
        self, of_gauges: Mixture, matrix: Array, steps: int, leanings: Floats | None
    ) -> tuple[Floats, Ints, Floats]:
        """`Inspection`'s choice for one robot, made for all rows in step.

        `of_gauges` has all that is left to rate or read, among the mixture's `columns`.
        """
        values, site, columns = self._used(matrix), self.site_, self.mixture_.columns
        costs = np.where(site.costs() > 0, site.costs(), SHORTEST_SECONDS).take(columns, axis=1)
        rows, here = np.arange(len(values)), np.zeros(len(values), np.int64)
        probabilities = np.empty((len(rows), steps + 1, len(self.classes_)))
        variables, surprise = np.full((len(rows), steps), -1), np.empty((len(rows), steps + 1))
        mixture = self.mixture_.narrowed
        at_hand = np.where(self.monitored_[columns], values, np.nan)
        beliefs = Beliefs(of_gauges, mixture.observe_all(at_hand), mixture.count(at_hand))
        probabilities[:, 0], surprise[:, 0] = beliefs.probabilities(), beliefs.surprise()
        going = rows
        for step in range(steps):
            reductions = beliefs.impurity_reductions(rows=going, leanings=leanings)
            wanted = _best_for_the_time(reductions, costs, here)
            going = np.flatnonzero(wanted >= 0)
            variables[going, step] = columns[wanted[going]]
            here = site.place_after(here, variables[:, step])
            beliefs.observe(wanted, values[rows, wanted])
            # Once every row has stopped, the answers stand for all later steps.
            later = slice(step + 1, step + 2 if len(going) else None)
            probabilities[:, later] = beliefs.probabilities()[:, None]
            surprise[:, later] = beliefs.surprise()[:, None]
            if not len(going):
                break
        return probabilities, variables, surprise


@kernel
def _best_for_the_time(reductions: Floats, costs: Floats, places: Ints) -> Ints:
    """(rows,) the highest reduction a second from each row's place: the first in a tie, or -1."""
    wanted, rates = np.empty(len(places), np.int64), np.empty(costs.shape[1])
    for row, place in enumerate(places):
        for column in range(len(rates)):
            rates[column] = reductions[row, column] / costs[place, column]
        highest, first = 0.0, 0
        for rate in rates:
            highest = max(highest, rate)
        while rates[first] < highest * (1 - TIE):
            first += 1
        wanted[row] = first if highest > 0 else -1
    return wanted
