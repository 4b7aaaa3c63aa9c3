"""The watch of a plant: rows in, and an event at each change of state."""

import zlib
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from faultscout_base import checks
from faultscout_base.arrays import Array, Bools, Float32s, Floats, Ints
from faultscout_base.checks import InputError, require
from faultscout_base.monitoring.events import Event, State
from faultscout_base.names import NameIndex
from gcdt_core.inspection.diagnoser import Diagnoser
from gcdt_core.inspection.requests import Request, StopLimits
from gcdt_core.watching.detection import Detections, FaultDetection
from gcdt_core.watching.monitor_events import EventWriter, plain
from gcdt_core.watching.trips import NOTHING, UNDER_WAY, Observation, Trips
from gcdt_core.watching.watch import Watch, leads

_CELLS_AT_ONCE = 2**17


class Monitor:
    """Follows one plant in constant memory, and says when to send the robot.

    Get it from `PlantModel.monitor`, and use it from one thread.

    Parameters
    ----------
    model, watch, healthy, limits, saved
        `PlantModel.monitor` gives these.

    Attributes
    ----------
    dropped : int
        How many rows had sensors' values that were late, or repeated a time.

    Examples
    --------
    >>> from gcdt_core import AutoModel
    >>> rows = np.random.default_rng(0).normal([60, 5], 0.1, (400, 2))
    >>> monitor = AutoModel().fit(rows[:300], times=np.arange(300) * 60).monitor()
    >>> rows[350:, 1] -= 2
    >>> events = monitor.push_many(np.arange(100) * 60, rows[300:])
    >>> [str(event.state) for event in events]
    ['warming_up', 'healthy', 'fault']
    >>> name, value, expected = events[-1].suspects[0]
    >>> name, round(value), round(expected)
    ('x1', 3, 5)
    """

    def __init__(
        self,
        model: Diagnoser,
        watch: Watch,
        healthy: int,
        limits: StopLimits,
        saved: Mapping[str, Any] | None,
    ) -> None:
        limits.check()
        self._model, self._watch, self._healthy = model.snapshot(), watch, healthy
        self._detection = FaultDetection(watch, self._score_faults)
        self._trips = Trips(self._model, watch, healthy, limits)
        self._writer = EventWriter(self._model, watch, healthy, self._trips)
        self._past = model.history_.followed.empty_memory() if model.history_ else np.zeros(0)
        self._latest = np.full(1, np.nan)
        """The time of the last row in `_past`."""
        self.dropped = 0
        if saved is not None:
            self._restore(saved)

    @property
    def event(self) -> Event | None:
        """The latest event, which still stands. None before the first row."""
        return self._writer.standing

    @property
    def state(self) -> State:
        """That of the latest event."""
        return self.event.state if self.event else State.WARMING_UP

    @property
    def label(self) -> Any:
        """The class or "unknown condition", in the states ``fault`` and ``healthy``; else None."""
        return self.event.label if self.event else None

    @property
    def requests(self) -> tuple[Request, ...]:
        """What the robot has been asked to measure, and has not yet."""
        return self._trips.requests

    def push(self, time: float, values: Any) -> Event | None:
        """Take one row.

        Parameters
        ----------
        time : float
            In seconds.
        values : sequence or mapping
            In the order of the model's variables, or by name. NaN or None, or a name left out, is
            no value. A sentinel such as -9999 says that a measurable variable could not be read.

        Returns
        -------
        Event or None
            An event if the state, the label or the request has changed.
        """
        events = self.push_many([time], [self._in_order(values)])
        return events[0] if events else None

    def push_many(self, times: Any, values: Any) -> list[Event]:
        """`push` for each row, at the speed of a batch.

        Parameters
        ----------
        times : array of shape (rows,)
        values : array or data frame of shape (rows, variables)

        Returns
        -------
        list of Event
        """
        times, rows = checks.as_floats(times, "times"), self._model._matrix(values)
        require(times.shape == rows.shape[:1], "values must have a row for each of the times.")
        require(np.isfinite(times).all(), "times must be finite numbers of seconds.")
        size, events = 1 + _CELLS_AT_ONCE // rows.shape[1], list[Event]()
        for start in range(0, len(rows), size):
            block = (np.array(part[start : start + size], np.float64) for part in (times, rows))
            events += self._take(*block)
        return events

    def save(self) -> dict[str, Any]:
        """All that the monitor keeps between rows.

        Returns
        -------
        dict
            Plain data, fit for JSON, from which ``model.monitor(saved=...)`` carries on.
        """
        return {
            "model": self._signature(),
            "memory": [plain(array) for array in self._memory()],
            "trips": self._trips.save(),
            **self._writer.save(),
        }

    def _restore(self, saved: Mapping[str, Any]) -> None:
        try:
            require(saved["model"] == self._signature(), "it is of another model")
            for array, cells in zip(self._memory(), saved["memory"], strict=True):
                array[...] = np.array(cells, array.dtype).reshape(array.shape)
            self._trips.restore(saved["trips"])
            self._writer.restore(saved)
            self._writer.failures = self._detection.failures()
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise InputError(f"This is not a saved watch of this model ({error}).") from None

    def _memory(self) -> list[Array]:
        return [
            *self._detection.memory,
            *self._trips.memory,
            self._writer.named,
            self._past,
            self._latest,
        ]

    def _signature(self) -> int:
        return zlib.crc32(self._watch.baseline.model.limits.astype("<f4").tobytes())

    def _in_order(self, values: Any) -> Any:
        if not hasattr(values, "keys"):
            return values
        model, keys = self._model, list(values.keys())
        row = [np.nan] * model.n_features_in_
        for variable, place in _places(tuple(map(str, keys)), tuple(model.plan.keys)):
            value = values[keys[place]]
            row[variable] = model.as_reading(variable, value) if isinstance(value, str) else value
        return checks.as_floats(row, "values")

    def _score_faults(self, held: Floats) -> Float32s:
        limits = self._watch.lead_limits
        if not (len(limits) and len(held)):
            return np.zeros((len(held), len(limits)), np.float32)
        return leads(self._model._glance(held), self._healthy) / limits

    def _recall(self, rows: Floats, detected: Detections) -> Floats:
        """(rows, figures) the history after each row, from the new values that are believed."""
        if self._model.history_ is None:
            return np.empty((len(rows), 0))
        times, steps = np.append(self._latest, detected.times[detected.is_new]), np.zeros(len(rows))
        steps[detected.is_new], self._latest[0] = np.diff(times), times[-1]
        fresh = np.where(detected.is_new[:, None] & ~np.isnan(rows), detected.held, np.nan)
        return self._model.history_.followed.take(self._past, fresh, steps)

    def _take(self, times: Floats, rows: Floats) -> Iterator[Event]:
        """Only the rows at which something may change are looked at one by one."""
        writer, is_measurable = self._writer, ~self._model.monitored_
        has_arrived = ~np.isnan(rows) & is_measurable
        rows[(self._model.sentinels_.find(rows) | np.isinf(rows)) & is_measurable] = np.nan
        detected = self._detection.take(times, rows, has_arrived)
        self.dropped, history = self.dropped + detected.n_late, self._recall(rows, detected)
        is_quiet = not (has_arrived.any() or detected.is_alarm.any() or detected.qualities.any())
        if is_quiet and self.state == State.HEALTHY and self._trips.finding == NOTHING:
            return
        stops = self._stops(rows, has_arrived, detected) if len(rows) > 1 else {}
        new_rows, n_new = np.flatnonzero(detected.is_new), np.append(0, detected.is_new.cumsum())
        strengths = np.hstack([detected.baseline.strengths, detected.fault_scores])
        row = 0
        while row < len(rows):
            place, is_new, is_alarm = n_new[row], detected.is_new[row], bool(detected.is_alarm[row])
            if is_new and (is_alarm or self._trips.finding == NOTHING):
                writer.evidence = detected.baseline.findings(place)
            read = np.flatnonzero(has_arrived[row])
            readings = dict(zip(read.tolist(), rows[row, read].tolist(), strict=True))
            evidence = strengths[place] if is_new else None
            alarms = is_alarm, bool(detected.is_baseline_alarm[row])
            now = detected.times[row], detected.held[row], readings, *alarms, evidence, history[row]
            self._trips.take(Observation(*now))
            writer.failures = detected.failures.get(row, writer.failures)
            event, row = writer.event(float(times[row]), int(detected.qualities[row])), row + 1
            if event:
                yield event
            elif (ahead := stops.get(self._trips.finding)) is not None:
                first, row = row, int(ahead[ahead.searchsorted(row)])
                if self._trips.finding == UNDER_WAY and row > first:
                    waited = slice(n_new[first], n_new[row])
                    self._trips.wait(strengths[waited])
                    for place in np.flatnonzero(detected.is_alarm[new_rows[waited]])[-1:]:
                        writer.evidence = detected.baseline.findings(waited.start + place)

    def _stops(self, rows: Floats, has_arrived: Bools, detected: Detections) -> dict[int, Ints]:
        """For each finding that can stand through many rows, the rows that may change anything."""
        is_change = np.diff(detected.qualities, prepend=-1) != 0
        is_change[list(detected.failures)] = True
        is_odd = has_arrived & ((rows < self._watch.lowest) | (rows > self._watch.highest))
        marks = {
            NOTHING: detected.is_alarm | is_odd.any(axis=1),
            UNDER_WAY: has_arrived.any(axis=1),
        }
        return {
            finding: np.append(np.flatnonzero(is_change | marked), len(rows))
            for finding, marked in marks.items()
        }


@lru_cache(maxsize=64)
def _places(given: tuple[str, ...], keys: tuple[int | str, ...]) -> list[tuple[int, int]]:
    """Each variable that is among the `given` names, with its place there."""
    index = NameIndex(given)
    found = [index.matches(str(key)) for key in keys]
    return [(variable, places[0]) for variable, places in enumerate(found) if places]
