"""A plant model that has seen nothing but health, and calls all else an unknown condition."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from faultscout_base.arrays import Array, Bools, Float32s, Floats, Ints
from faultscout_base.checks import require
from faultscout_base.estimator import fitted
from faultscout_base.monitoring.baseline import Findings, examine, explained_shares
from gcdt_core.inspection.explanations import quantity
from gcdt_core.inspection.requests import SHORTEST_SECONDS
from gcdt_core.plant_model import PlantModel
from gcdt_core.watching.plant_baseline import NO_WORD, PlantBaseline

CONFIRMING_READINGS = 3
"""Until it has as many, the model is at most `UNCONFIRMED` sure, so that an inspection goes on."""
UNCONFIRMED = 0.9
STEEPNESS, HIGHEST_SCORE = 16, 2.0
"""The odds of an unknown condition are the baseline's score to this power."""


@dataclass(eq=False)
class HealthyModel(PlantModel):
    """Judges each reading against what the others imply. Only `AutoModel` fits one.

    Its two classes are health and "unknown condition". With no fault to learn from, their
    probabilities rank rows and are not calibrated.
    """

    baseline_: PlantBaseline = fitted()
    routes_: Ints = fitted()
    """(monitored + 1, measurable) the order in which to measure, when each monitored variable is
    the chief suspect, and last when there is none."""

    def plan_routes(self) -> None:
        """Set `routes_`: first what best confirms and locates each suspect, for its cost."""
        routes = [self._route(suspect) for suspect in [*self.plan.monitored, None]]
        self.routes_ = np.array(routes, np.int64)

    def explain(self, max_depth: int | None = None) -> list[str]:
        model, names = self.baseline_.model, self.variable_names
        lines = [f"Health has {model.n_modes} operating mode{'s' * (model.n_modes > 1)}."]
        routes = dict(zip(self.plan.monitored, self.routes_.tolist(), strict=False))
        for place, variable in enumerate(self.baseline_.variables.tolist()):
            if self.baseline_.words[place] != NO_WORD or not model.gains[place]:
                continue
            spread = model.precisions[:-1, place, place].min() ** -0.5 / model.gains[place]
            limit = float(f"{model.limits[0, place] * spread:.2g}")
            usual = f"about {quantity(self, variable, model.centres[place])}"
            means = model.centres[place] + model.means[:-1, place] / model.gains[place]
            if np.ptp(means) > limit:
                low, high = (
                    np.round([means.min(), means.max()], 1 - math.floor(math.log10(limit))) + 0
                )
                usual = f"from {quantity(self, variable, low)} to {quantity(self, variable, high)}"
            line = (
                f"{names[variable]} is usually {usual}, and "
                f"within {quantity(self, variable, limit)} of what the other variables imply."
            )
            if route := routes.get(variable, [])[: max_depth or CONFIRMING_READINGS]:
                line += f" If it is not, measure {', '.join(names[other] for other in route)}."
            lines.append(line + " It may drift." * bool(model.drifts[place]))
        return lines

    def check(self) -> None:
        super().check()
        measurable = np.flatnonzero(~self.monitored_)
        require(len(self.classes_) == 2 and self.healthy_code is not None, "bad classes")
        require(self.baseline_.variables.max() < self.n_features_in_, "a bad baseline")
        require(self.routes_.shape == (len(self.plan.monitored) + 1, len(measurable)), "bad routes")
        require(np.all(np.sort(self.routes_) == measurable), "bad routes")

    def probabilities_given(self, rows: Floats, is_tried: Bools) -> Floats:
        """(rows, 2) the probabilities, from the cells of (rows, variables) that have been tried."""
        known = np.where(is_tried, rows, np.nan)
        scores = examine(self.baseline_.model, self.baseline_.inputs(known)).scores
        n_read = np.sum(~np.isnan(known[:, ~self.monitored_]), axis=1)
        return self.probabilities_of(scores, (n_read >= CONFIRMING_READINGS) | is_tried.all(axis=1))

    def probabilities_of(self, scores: Float32s, is_confirmed: Any = True) -> Floats:
        """(rows, 2) from the baseline's scores. With nothing to judge, health is not assumed."""
        odds = np.fmin(scores, HIGHEST_SCORE).astype(np.float64) ** STEEPNESS
        most = np.where(is_confirmed & ~np.isnan(scores), 1, UNCONFIRMED)
        unknown = np.clip(odds / (1 + odds), 1 - most, most)
        both = np.column_stack([1 - unknown, unknown])
        return both[:, ::-1] if self.healthy_code else both

    def weigh(self, probabilities: Floats, lasting: Floats) -> Floats:
        """Probabilities (..., 2), overruled where the `lasting` scores (..., 1) are in alarm."""
        alarm = self.probabilities_of(np.array([HIGHEST_SCORE], np.float32), False)[0]
        is_milder = probabilities[..., self.healthy_code, None] > alarm[self.healthy_code]
        return np.where((lasting > 1) & is_milder, alarm, probabilities)

    def route_numbers(self, rows: Floats) -> Ints:
        """(rows,) which of `routes_` each row takes, by its monitored variables."""
        known = np.where(self.monitored_, rows, np.nan)
        judged = examine(self.baseline_.model, self.baseline_.inputs(known))
        suspects = self.baseline_.variables[np.nan_to_num(judged.strengths, nan=-1).argmax(axis=1)]
        numbers = np.searchsorted(self.plan.monitored, suspects)
        return np.where(np.isnan(judged.scores), len(self.plan.monitored), numbers)

    def _blank_belief(self) -> "HealthyBelief":
        return HealthyBelief(self)

    def _trace(
        self, matrix: Array, steps: int, leanings: Floats | None = None
    ) -> tuple[Floats, Ints, Bools]:
        probabilities = np.empty((len(matrix), steps + 1, 2))
        variables, numbers = np.full((len(matrix), steps), -1), self.route_numbers(matrix)
        for number in np.unique(numbers):
            rows, route = np.flatnonzero(numbers == number), self.routes_[number, :steps]
            variables[rows, : len(route)], is_tried = route, self.monitored_[None].copy()
            for step in range(len(route) + 1):
                is_tried[0, route[:step]] = True
                after_step = self.probabilities_given(matrix[rows], is_tried)
                probabilities[rows, step:] = after_step[:, None]
        return probabilities, variables, probabilities.argmax(axis=2) != self.healthy_code

    def _conclude(
        self, matrix: Array, max_steps: int | None, confidence: float | None
    ) -> tuple[Floats, Bools]:
        """With no limits every variable is read, so no route is needed."""
        if max_steps is not None or confidence is not None:
            return super()._conclude(matrix, max_steps, confidence)
        every_variable = np.ones((1, self.n_features_in_), np.bool_)
        probabilities = self.probabilities_given(matrix, every_variable)
        is_odd = probabilities.argmax(axis=1) != self.healthy_code
        return probabilities, is_odd | self.familiar_.is_beyond(matrix).any(axis=1)

    def _route(self, suspect: int | None) -> list[int]:
        baseline, costs = self.baseline_, np.maximum(self.site_.costs(), SHORTEST_SECONDS)
        is_read, here, route = self.monitored_.copy(), np.zeros(1, np.int64), list[int]()
        is_suspect = baseline.variables == suspect
        while not is_read.all():
            if len(route) < CONFIRMING_READINGS:
                worth = np.full(len(is_read), 1e-9)
                if is_suspect.any():
                    values = np.where(is_read[baseline.variables], baseline.model.centres, np.nan)
                    findings = Findings(2, 2.0 * is_suspect, values, values)
                    np.add.at(worth, baseline.variables, explained_shares(baseline.model, findings))
            route.append(int(np.where(is_read, -1, worth / costs[here[0]]).argmax()))
            is_read[route[-1]], here = True, self.site_.place_after(here, np.array(route[-1:]))
        return route


class HealthyBelief:
    """The `Belief` of one inspection. It is a batch of one row, so the two cannot differ."""

    def __init__(self, model: HealthyModel, lasting: Floats | None = None) -> None:
        self._model, self._lasting = model, np.zeros(1) if lasting is None else lasting
        self._row = np.full((1, model.n_features_in_), math.nan)
        self._is_tried = np.zeros(self._row.shape, np.bool_)

    def observe(self, variable: int, value: float) -> None:
        self._row[0, variable], self._is_tried[0, variable] = value, True

    def probabilities(self) -> Floats:
        of_row = self._model.probabilities_given(self._row, self._is_tried)[0]
        return self._model.weigh(of_row, self._lasting)

    def ratings(self, leanings: Floats | None = None) -> Mapping[int, float]:
        route = self._model.routes_[self._model.route_numbers(self._row)[0]]
        return dict.fromkeys(route[~self._is_tried[0, route]][:1].tolist(), 1.0)

    def is_unfamiliar(self) -> bool:
        return bool(self.probabilities().argmax() != self._model.healthy_code)

    def landmarks(self, variable: int) -> Sequence[float]:
        familiar = self._model.familiar_
        lowest, highest = familiar.lowest[variable], familiar.highest[variable]
        return np.linspace(lowest, highest, 41).tolist() if highest - lowest < np.inf else []
