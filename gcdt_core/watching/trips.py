"""From alarms to trips of the robot, and from its readings to a finding.

`exporting/runtime/trips.c` mirrors this file.
"""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple

import numpy as np

from faultscout_base.arrays import Array, Bools, Float32s, Floats
from faultscout_base.checks import check_number
from faultscout_base.monitoring.baseline.tracking import MEMORY_ROWS
from gcdt_core.cart.tree import TIE, likeliest
from gcdt_core.inspection.belief_model import BeliefModel
from gcdt_core.inspection.inspection import Inspection
from gcdt_core.inspection.requests import Request, StopLimits
from gcdt_core.inspection.site import ANYWHERE
from gcdt_core.watching.watch import Watch

# A finding is a class's code, or one of these. The healthy class's is a trip that found nothing.
NOTHING, UNDER_WAY, UNKNOWN = -1, -2, -3

REVIEW_ROWS = 16
"""A finding is reviewed this often, and gives way to one that two reviews in a row agree on."""
SETTLING_ROWS, SETTLING_SLACK = 3 * MEMORY_ROWS, np.float32(2)
"""The baseline's running means take as long to level off, and add up to as much to a strength."""
LEAST_CONFIDENCE = 0.5
"""A fault that is less likely than this is not named."""
RULED_OUT = 0.01
"""A named fault that becomes less likely than this needs another trip."""
STRONG = 1.5
"""An alarm whose cause has gone falls below this strength between two reviews."""


class Observation(NamedTuple):
    """One row, as the trips see it."""

    time: float
    sensors: Floats
    """(variables,) the installed sensors' latest values, with NaN for those that have failed."""
    readings: Mapping[int, float]
    """The measurable variables that came in this row, with NaN for one that could not be read."""
    is_alarm: bool
    is_baseline_alarm: bool
    strengths: Float32s | None
    """The evidence, for each input of the baseline and each class. None if no sensor is new."""
    history: Floats
    """The sensors' running figures, for the model."""


@dataclass
class _Status:
    finding: int = NOTHING
    rival: int = NOTHING
    """What the last review found."""
    wanted: int = 0
    """The variable that the robot is to read, while a trip is under way."""
    place: int = 0
    steps: int = 0
    rows: int = 0
    """Since the trip began."""
    rests_on_readings: bool = False
    """Whether the finding was made with no alarm, so that the sensors cannot end it."""
    was_read: bool = False
    """Whether the row before had readings."""


class Trips:
    """Decides when to send the robot, and what its readings show.

    An alarm, or a reading unlike any healthy one, begins a trip, whose request stands until it is
    answered. Its finding stands while the alarm does, or until there is new evidence.
    """

    def __init__(self, model: BeliefModel, watch: Watch, healthy: int, limits: StopLimits) -> None:
        self._model, self._watch, self._healthy, self._limits = model, watch, healthy, limits
        self._status = _Status()
        self.values, self._times = np.full((2, model.n_features_in_), np.nan)
        """The measurable variables' readings. NaN at a time is one that could not be read."""
        self._seen = np.zeros(len(watch.baseline.variables) + len(watch.lead_limits), np.float32)

    @property
    def finding(self) -> int:
        return self._status.finding

    @property
    def requests(self) -> tuple[Request, ...]:
        if self.finding != UNDER_WAY:
            return ()
        plan, wanted = self._model.plan, self._status.wanted
        return (Request(*plan.descriptions[wanted], plan.costs[self._status.place][wanted]),)

    @property
    def unusual(self) -> Bools:
        """(variables,) which of the readings in `values` are unlike any healthy one."""
        return (self.values < self._watch.lowest) | (self.values > self._watch.highest)

    def take(self, now: Observation) -> None:
        """Take a row. While the finding is NOTHING, rows with nothing amiss may be left out."""
        status = self._status
        if not (now.is_alarm or status.rests_on_readings or status.finding == UNDER_WAY):
            status.finding = NOTHING
        is_round = bool(now.readings) and not status.was_read
        self._store(now)
        is_stronger = self._weigh(now.strengths)
        if status.finding == NOTHING:
            if now.is_alarm or self.unusual.any():
                self._begin(now)
        elif status.finding == UNDER_WAY:
            if now.readings:
                self._go_on(now)
        elif (is_stronger and now.is_alarm) or (status.rests_on_readings and not self._has_read()):
            self._begin(now)
        elif status.finding == self._healthy and now.is_baseline_alarm:
            self._settle(UNKNOWN, now)
        elif is_round or now.strengths is not None:
            self._review(now, at_once=is_round or not self._watch.step)

    def wait(self, strengths: Float32s) -> None:
        """Take rows that bring no reading while a trip is under way, by the new ones' strengths."""
        self._status.rows, self._status.was_read = self._status.rows + len(strengths), False
        np.fmax(self._seen, np.fmax.reduce(strengths, initial=0), out=self._seen)

    @property
    def memory(self) -> list[Array]:
        """The arrays that are kept between rows. Writing into them restores them."""
        return [self.values, self._times, self._seen]

    def save(self) -> list[int]:
        """All that is kept between rows besides `memory`."""
        return list(map(int, astuple(self._status)))

    def restore(self, saved: Sequence[Any]) -> None:
        status, model = _Status(*saved), self._model
        for number in saved:
            check_number("a count", number, UNKNOWN, whole=True)
        check_number("the finding", status.finding, UNKNOWN, len(model.classes_) - 1)
        check_number("the request", status.wanted, 0, model.n_features_in_ - 1)
        check_number("the place", status.place, 0, len(model.site_.places) - 1)
        self._status = status

    def _store(self, now: Observation) -> None:
        """Keep the row's readings. Earlier ones expire, and are of no use with nothing amiss."""
        is_old = np.abs(now.time - self._times) > self._watch.lifetime
        self._forget(is_old | (self.finding == NOTHING))
        if variables := list(now.readings):
            self.values[variables], self._times[variables] = list(now.readings.values()), now.time
        self._status.was_read = bool(variables)

    def _forget(self, variables: Bools) -> None:
        self.values[variables] = self._times[variables] = np.nan

    def _weigh(self, strengths: Float32s | None) -> bool:
        """Whether this is new evidence. For a while after a trip begins, it is that trip's.

        A strength must rise by a whole limit, and double apart from its running mean's share.
        """
        if strengths is None:
            return False
        self._status.rows += 1
        is_settling = self._status.rows <= SETTLING_ROWS
        rises = np.maximum(self._seen - SETTLING_SLACK, 1) + SETTLING_SLACK * is_settling
        is_stronger = bool((strengths > self._seen + rises).any())
        if is_settling or self.finding == UNDER_WAY:
            np.fmax(self._seen, strengths, out=self._seen)
        return is_stronger

    def _begin(self, now: Observation) -> None:
        """Readings from before the evidence came cannot explain it away, so they are dropped."""
        self._forget(self._times != now.time)
        self._status.rows = self._status.place = 0
        self._seen[:] = 0 if now.strengths is None else np.fmax(now.strengths, 0)
        self._settle(self._conclusion(self._inspect(now), now), now)

    def _go_on(self, now: Observation) -> None:
        status, places = self._status, self._model.plan.place
        if status.wanted in now.readings:
            status.steps += 1
            if places[status.wanted] != ANYWHERE:
                status.place = places[status.wanted]
        self._settle(self._conclusion(self._inspect(now), now), now)

    def _review(self, now: Observation, at_once: bool) -> None:
        """Diagnose anew from what is at hand, since a fault shows more clearly as it goes on."""
        status = self._status
        if not at_once and status.rows % REVIEW_ROWS:
            return
        inspection = self._inspect(now)
        found = self._conclusion(inspection, now)
        if not self._is_news(found, inspection.probabilities, now):
            status.rival = NOTHING
        elif not at_once and found != status.rival:
            status.rival = found
        elif found == UNDER_WAY:
            self._begin(now)
        else:
            self._settle(found, now)

    def _is_news(self, found: int, probabilities: Floats, now: Observation) -> bool:
        """Whether a review challenges the finding. The last rows of an alarm look healthy, so
        only strong evidence can take a fault's name away."""
        is_strong = now.strengths is not None and bool((now.strengths > STRONG).any())
        if found == UNDER_WAY:
            is_named = self.finding >= 0 and self.finding != self._healthy
            return is_strong and is_named and probabilities[self.finding] < RULED_OUT
        looks_healthy = likeliest(probabilities) == self._healthy and not self.unusual.any()
        return is_strong or not (found == UNKNOWN and looks_healthy)

    def _settle(self, finding: int, now: Observation) -> None:
        status = self._status
        status.finding, status.rival = finding, NOTHING
        status.rests_on_readings = finding != self._healthy and not now.is_alarm
        status.steps *= finding == UNDER_WAY

    def _conclusion(self, inspection: Inspection, now: Observation) -> int:
        """What an inspection has found. No reading explains the baseline's alarm away."""
        probabilities, has_read = inspection.probabilities, self._has_read()
        best, confidence = int(likeliest(probabilities)), probabilities.max()
        enough, most_steps = self._limits.confidence, self._limits.max_steps
        is_sure = enough is not None and confidence >= enough * (1 - TIE)
        is_unknown, is_odd = inspection.unknown, self.unusual.any()
        is_fault, is_amiss = best != self._healthy and not is_unknown, now.is_alarm or is_odd
        may_ask = most_steps is None or self._status.steps < most_steps
        if inspection.request and may_ask and not (is_sure and (is_fault or has_read)):
            self._status.wanted = self._model.index(inspection.request.variable)
            return UNDER_WAY
        if not (is_amiss or has_read):
            return self._healthy
        if is_fault and (is_sure or is_amiss):
            return best if confidence >= LEAST_CONFIDENCE else UNKNOWN
        is_explained = has_read and not (is_odd or now.is_baseline_alarm)
        return UNKNOWN if is_unknown or (is_amiss and not is_explained) else self._healthy

    def _inspect(self, now: Observation) -> Inspection:
        """From the sensors as they are now, and the readings that have not expired."""
        known = np.flatnonzero(self._model.monitored_ | ~np.isnan(self._times))
        values = np.where(self._model.monitored_, now.sensors, self.values)[known]
        readings = dict(zip(known.tolist(), values.tolist(), strict=True))
        return Inspection(self._model, readings, StopLimits(), now.history, self._status.place)

    def _has_read(self) -> bool:
        return not np.isnan(self.values).all()
