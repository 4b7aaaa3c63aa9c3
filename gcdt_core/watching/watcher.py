"""What a plant model needs to watch a stream: learning its watch, and making a monitor."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from faultscout_base.arrays import Array, Floats, Ints
from faultscout_base.checks import InputError, require
from faultscout_base.estimator import fitted
from faultscout_base.monitoring.baseline import FEWEST_ROWS, MAX_VARIABLES
from gcdt_core.inspection.diagnoser import Diagnoser
from gcdt_core.inspection.familiar_range import FamiliarRange
from gcdt_core.inspection.requests import StopLimits
from gcdt_core.inspection.timeline import Timeline
from gcdt_core.watching import fitting
from gcdt_core.watching.fitting import Record
from gcdt_core.watching.monitor import Monitor
from gcdt_core.watching.plant_baseline import PlantBaseline
from gcdt_core.watching.watch import Watch, leads

_ROWS_FOR_LEADS = 10_000
_MOST_VARIABLES = 32
"""A labelled model of more has a baseline of its sensors alone: flash grows with their square."""


@dataclass(eq=False)
class Watcher(Diagnoser):
    """The methods by which every `PlantModel` follows a plant over time."""

    watch_: Watch | None = fitted()

    @property
    def healthy_code(self) -> int | None:
        raise NotImplementedError

    @property
    def why_no_watch(self) -> str | None:
        """What keeps this model from watching, and the remedy. None if it can watch."""
        if self.watch_:
            return None
        if self.healthy_code is None:
            return "none of its classes is known to be healthy. Fit it again, and name that class"
        if not self.monitored_.any():
            return "it has no monitored variables. Fit it again, and name the installed sensors"
        if not self.familiar_.needs_reading:
            return "it was saved by version 0.1, which kept no healthy baseline. Fit it again"
        if self.monitored_.sum() > MAX_VARIABLES:
            return f"it monitors over {MAX_VARIABLES:,} variables. Fit it again on fewer"
        return (
            f"it saw too few healthy values of its monitored variables. Fit it again with at least "
            f"{FEWEST_ROWS} healthy rows, and if you can with several hundred"
        )

    def monitor(
        self,
        *,
        confidence: float | None = 0.95,
        max_steps: int | None = 10,
        saved: Mapping[str, Any] | None = None,
    ) -> Monitor:
        """Begin to watch one stream of the plant's rows.

        Parameters
        ----------
        confidence : float or None, default 0.95
            A trip ends once the likeliest class has this probability, from 0 to 1.
        max_steps : int or None, default 10
            The most measurements on one trip.
        saved : dict, optional
            What `Monitor.save` returned, to carry on from.

        Returns
        -------
        Monitor
        """
        healthy = self.healthy_code
        if self.watch_ is None or healthy is None:
            raise InputError(f"This model cannot watch: {self.why_no_watch}.")
        return Monitor(self, self.watch_, healthy, StopLimits(confidence, max_steps), saved)

    def exporting_watch(self, is_exported: bool) -> Self:
        """The same model, with or without its watch in the exported C.

        Parameters
        ----------
        is_exported : bool

        Returns
        -------
        PlantModel
            It shares this one's arrays, and in Python it watches as before.
        """
        model = copy(self)
        model.watch_ = self.watch_ and self.watch_._replace(is_exported=is_exported)
        return model

    def check(self) -> None:
        """Refuse fitted fields that do not agree. Loading a model file calls this."""
        super().check()
        if watch := self.watch_:
            require(watch.lowest.shape == self.monitored_.shape, "a watch of another plant")
            require(self.monitored_[watch.sensors].all(), "a watch of other sensors")
            require(len(watch.lead_limits) in (0, len(self.classes_)), "a watch of other classes")

    def _learn_watch(
        self,
        record: Record,
        trips_a_day: float,
        held_out: Sequence[Floats] = (),
        baseline: PlantBaseline | None = None,
    ) -> Watch | None:
        """The watch of a fitted model, or None if the training rows allow none.

        `held_out` has probabilities before any measurement, of healthy rows that were held out.
        A model of health alone gives its own `baseline`, and has no faults to score.
        """
        code, categories = self.healthy_code, self.site_.categories
        sensors = np.flatnonzero(self.monitored_ & ~np.isnan(record.rows).all(axis=0))
        is_sensed = ~np.isnan(record.rows[:, sensors]).all(axis=1)
        if code is None or np.sum(is_sensed & (record.codes == code)) < FEWEST_ROWS:
            return None
        healthy = record.of_class(code)
        limits, scores = np.zeros(0, np.float32), np.zeros(len(healthy.rows), np.float32)
        if baseline is None:
            size = self.n_features_in_
            variables = range(size) if size <= _MOST_VARIABLES else sensors.tolist()
            try:
                baseline = fitting.learn_baseline(
                    healthy, variables, categories, self.monitored_, trips_a_day
                )
            except InputError:
                return None
            sensed = np.where(self.monitored_, healthy.rows[:_ROWS_FOR_LEADS], np.nan)
            own = leads(self._glance(sensed), code)
            others = [leads(part, code) for part in held_out]
            limits = fitting.learn_lead_limits([own, *others], has_clock=record.step > 0)
            scores[: len(own)] = (own / limits).max(axis=1)
        usual = FamiliarRange.learn(healthy.rows, np.zeros(len(healthy.rows), np.int64))
        usual = baseline.with_room_for_drift(usual)
        checks = fitting.learn_checks(record, sensors, self.sentinels_, categories)
        watch = Watch(
            sensors,
            checks,
            fitting.learn_jumps(healthy, sensors),
            baseline,
            limits,
            fitting.alarm_filter(),
            usual.lowest,
            usual.highest,
            record.step,
            healthy_days=0,
            false_trips=0,
        )
        return fitting.tuned(watch, healthy, scores, trips_a_day)


def in_order(matrix: Array, codes: Ints, timeline: Timeline) -> Record:
    """Training rows as a watch would have seen them."""
    order, steps = timeline.order, timeline.steps
    times, step = np.arange(len(order), dtype=np.float64), 0.0
    if timeline.has_clock:
        times, step = timeline.times[order], float(np.median(steps[steps > 0]))
    return Record(matrix[order], codes[order], timeline.runs[order], times, step)
