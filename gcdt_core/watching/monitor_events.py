"""What a plant's monitor says: its state after a row, and the event if that has changed."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from faultscout_base.monitoring import sensor_checks, sensor_reports
from faultscout_base.monitoring.baseline import Findings
from faultscout_base.monitoring.events import UNKNOWN_CONDITION, Event, State, Suspect
from faultscout_base.monitoring.sensor_reports import Finding
from gcdt_core.inspection.belief_model import BeliefModel
from gcdt_core.inspection.categories import word_at
from gcdt_core.watching import detection
from gcdt_core.watching.trips import NOTHING, UNDER_WAY, UNKNOWN, Trips
from gcdt_core.watching.watch import Watch

_MOST_SUSPECTS = 3
_ALARMS = State.FAULT, State.INSPECT
_BY_QUALITY = {
    detection.GOOD: State.HEALTHY,
    detection.UNCLEAR: State.CANNOT_TELL,
    detection.PARTLY_BAD: State.NO_DATA,
    detection.BAD: State.NO_DATA,
}


class EventWriter:
    """Puts what the sensors and the trips have found into events.

    An alarm outranks a failed sensor, since the others can still show a fault. A sensor that fails
    during one is named by `no_data` for a row, and the alarm is then said again. With no alarm,
    `no_data` is said again when one of several failed sensors recovers.
    """

    def __init__(self, model: BeliefModel, watch: Watch, healthy: int, trips: Trips) -> None:
        self._model, self._watch, self._healthy, self._trips = model, watch, healthy, trips
        self.standing: Event | None = None
        self.failures: tuple[Finding, ...] = ()
        self.evidence: Findings | None = None
        """What the baseline found in the latest row of an alarm."""
        self.named = np.zeros(len(watch.sensors), np.int64)
        """The worst quality that each sensor has been named for, since health was last seen."""

    def event(self, time: float, quality: int) -> Event | None:
        """The event to give after a row, if any."""
        news, last = self._take_news(), self.standing
        state = self._state(quality, news)
        label, requests = self._label(state), self._requests() if state == State.INSPECT else ()
        if state == State.HEALTHY:
            self.named[:] = 0
        is_same = last and (state, label, requests) == (last.state, last.label, last.requests)
        worst = min(quality, detection.PARTLY_BAD)
        failures = [failure for failure in self.failures if _quality_of(failure) >= worst]
        has_recovered = last and 0 < len(failures) < len(last.suspects)
        if is_same and (state in _ALARMS or not (news or has_recovered)):
            return None
        names = [self._model.variable_names[sensor] for sensor in self._watch.sensors]
        suspects = self._suspects() if state in _ALARMS else self._failed_sensors(failures, names)
        reason = sensor_reports.reason(failures, self._watch.checks, names) or None
        self.standing = Event(
            time, state, label, reason=reason, suspects=suspects, requests=requests
        )
        return self.standing

    def save(self) -> dict[str, Any]:
        """All that is kept between rows besides `named`, as plain data."""
        evidence = self.evidence and [plain(np.asarray(part)) for part in self.evidence]
        return {"event": self.standing and self.standing.as_dict(), "evidence": evidence}

    def restore(self, saved: Mapping[str, Any]) -> None:
        if event := saved["event"]:
            self.standing = Event(
                float(event["time"]),
                State(event["state"]),
                event["label"],
                reason=event.get("reason"),
                suspects=[Suspect(**suspect) for suspect in event.get("suspects", ())],
                requests=event.get("requests", ()),
            )
        if saved["evidence"]:
            (score,), *arrays = saved["evidence"]
            parts = np.array(arrays, np.float64).reshape(3, len(self._watch.baseline.variables))
            self.evidence = Findings(score, *parts)

    def _take_news(self) -> int:
        """The worst quality of the sensors that have not been named, which now count as named."""
        worst = detection.GOOD
        for failure in self.failures:
            if (quality := _quality_of(failure)) > self.named[failure.channel]:
                self.named[failure.channel], worst = quality, max(worst, quality)
        return worst

    def _state(self, quality: int, news: int) -> State:
        finding = self._trips.finding
        if finding in (NOTHING, self._healthy) or quality == detection.BAD:
            before = self.standing.state if self.standing else State.WARMING_UP
            if quality == detection.COLD and before == State.HEALTHY:
                return State.WARMING_UP
            return _BY_QUALITY.get(quality, State.CANNOT_TELL if before in _ALARMS else before)
        if news == detection.PARTLY_BAD:
            return State.NO_DATA
        return State.INSPECT if finding == UNDER_WAY else State.FAULT

    def _label(self, state: State) -> Any:
        if state not in (State.HEALTHY, State.FAULT):
            return None
        code = self._healthy if state == State.HEALTHY else self._trips.finding
        return UNKNOWN_CONDITION if code == UNKNOWN else self._model.classes_[code].item()

    def _requests(self) -> tuple[dict[str, Any], ...]:
        words = self._model.words
        return tuple(each.as_dict(1, words(each.variable)) for each in self._trips.requests)

    def _suspects(self) -> tuple[Suspect, ...]:
        """Readings unlike any healthy one, and then what the baseline makes of the sensors."""
        values, odd = self._trips.values, np.flatnonzero(self._trips.unusual)
        lowest, highest = self._watch.lowest[odd], self._watch.highest[odd]
        middles = (lowest + highest) / 2
        order = np.argsort(-np.abs(values[odd] - middles) / (highest - lowest))[:_MOST_SUSPECTS]
        found = {int(odd[place]): (values[odd[place]], middles[place]) for place in order}
        if self.evidence and (self.evidence.score > 1 or not found):
            suspects = self._watch.baseline.suspects(self.evidence)
            found |= {variable: (value, expected) for variable, value, expected in suspects}
        names = self._model.variable_names
        return tuple(
            Suspect(names[variable], *(self._shown(variable, number) for number in pair))
            for variable, pair in found.items()
        )

    def _failed_sensors(self, failures: list[Finding], names: list[str]) -> tuple[Suspect, ...]:
        checks, sensors = self._watch.checks, self._watch.sensors
        suspects = sensor_reports.suspects(failures, checks, names)
        return tuple(
            Suspect(name, value, self._shown(sensors[channel], checks.usual_value[channel]))
            for (channel, *_), (name, value, _) in zip(failures, suspects, strict=True)
        )

    def _shown(self, variable: int, number: float) -> float | str | None:
        if not math.isfinite(number):
            return None
        words = self._model.words(variable)
        return word_at(round(number), words) if words else float(f"{number:.7g}")


def plain(array: np.ndarray) -> list[Any]:
    """An array's cells for JSON, which has no NaN. NumPy reads None as one."""
    return [cell if math.isfinite(cell) else None for cell in array.ravel().tolist()]


def _quality_of(failure: Finding) -> int:
    return detection.UNCLEAR if failure.status == sensor_checks.RESTING else detection.PARTLY_BAD
