"""What `AutoModel` does when every training row is healthy."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from faultscout_base.arrays import Array, Bools, Floats
from faultscout_base.checks import as_floats, require
from faultscout_base.monitoring.baseline import replay
from faultscout_base.monitoring.events import UNKNOWN_CONDITION
from gcdt_core.auto.healthy_model import HealthyBelief, HealthyModel
from gcdt_core.inspection.belief import Belief
from gcdt_core.inspection.timeline import Timeline
from gcdt_core.plant_model import PlantModel, Training
from gcdt_core.watching.fitting import learn_baseline


@dataclass(eq=False)
class LearnsHealth(PlantModel):
    """Fits a `HealthyModel`, whose history of a row is one figure: the baseline's score so far.

    A slight shift shows only over many rows, so that score can raise an alarm that the row's own
    readings do not.
    """

    @property
    def _healthy_model(self) -> HealthyModel | None:
        raise NotImplementedError

    def _learn_health(self, training: Training) -> HealthyModel:
        record, healthy = training.record, str(self.classes_[0])
        self.classes_, self.class_priors_ = np.sort([healthy, UNKNOWN_CONDITION]), np.full(2, 0.5)
        self.monitored_ |= not self.monitored_.any()
        require(
            np.any(np.fmin.reduce(record.rows) < np.fmax.reduce(record.rows)),
            "No variable ever changes in these healthy rows, so they cannot be told from those of "
            "frozen sensors. Record the plant while it runs.",
        )
        model, budget = self._like(HealthyModel), self.false_trips_per_day
        plant = range(self.n_features_in_), self.site_.categories, self.monitored_
        model.baseline_ = learn_baseline(record.of_class(0), *plant, budget)
        self.familiar_ = model.familiar_ = model.baseline_.with_room_for_drift(self.familiar_)
        model.plan_routes()
        record = record._replace(codes=record.codes + self.classes_.tolist().index(healthy))
        self.watch_ = self._learn_watch(record, budget, baseline=model.baseline_)
        return model

    def recall(self, X: Any, times: Any, runs: Any = None) -> Floats:
        if (model := self._healthy_model) is None:
            return super().recall(X, times, runs)
        rows = np.where(self.monitored_, self._finite_matrix(X), np.nan)
        order, times, runs, has_clock = Timeline.of(len(rows), times, runs)
        scores = np.full((len(rows), 1), np.nan)
        if has_clock and self.watch_ and self.watch_.step:
            inputs = model.baseline_.inputs(rows[order])
            scores[order, 0] = replay(
                model.baseline_.model, inputs, runs[order], times[order]
            ).scores
        return scores

    def belief(self, readings: Mapping[int, float], history: Floats | None = None) -> Belief:
        if (model := self._healthy_model) is None or history is None:
            return super().belief(readings, history)
        belief = HealthyBelief(model, history)
        for variable, value in readings.items():
            belief.observe(variable, value)
        return belief

    def _as_history(self, history: Any, *n_rows: int) -> Floats | None:
        if self._healthy_model is None or history is None or not np.size(history):
            return super()._as_history(history, *n_rows)
        scores = as_floats(history, "history").astype(np.float64)
        require(
            scores.shape == (*n_rows, 1) and not np.any(scores < 0),
            "history must be what this model's `recall` gives for the same rows.",
        )
        return None if np.isnan(scores).all() else scores

    def _conclude(
        self, matrix: Array, max_steps: int | None, confidence: float | None
    ) -> tuple[Floats, Bools]:
        if (model := self._healthy_model) is None:
            return super()._conclude(matrix, max_steps, confidence)
        return model._conclude(matrix, max_steps, confidence)

    def _weigh(self, probabilities: Floats, history: Floats | None) -> Floats:
        if (model := self._healthy_model) is None or history is None:
            return super()._weigh(probabilities, history)
        return model.weigh(probabilities, history[:, None])
