"""A plant's `Monitor` on recorded rows, with a robot that reads only what it is asked for."""

import numpy as np

from faultscout_base.arrays import Array
from faultscout_base.monitoring.events import UNKNOWN_CONDITION, Event, State
from gcdt_core.plant_model import PlantModel
from gcdt_core.replay.runs import INSPECTING, UNDECIDED, UNKNOWN, Course, Run

_ROWS_AHEAD = 256


def replay_watch(model: PlantModel, matrix: Array, run: Run, confidence: float) -> Course:
    """Follow one run of a table's `matrix` from a fresh start.

    The monitor sees the monitored columns alone. The robot sets out as soon as it is asked, and
    reports the value of the moment at which it has finished. An empty cell cannot be read.
    """
    return _Loop(model, matrix, run, confidence).play()


class _Loop:
    """One replay in progress. The monitor has had `_done` rows, and the time is `_now`."""

    def __init__(self, model: PlantModel, matrix: Array, run: Run, confidence: float) -> None:
        self._model, self._matrix, self._run, self._confidence = model, matrix, run, confidence
        self._sensors = np.where(model.monitored_, matrix[run.rows], np.nan)
        self._monitor, self._course = model.monitor(confidence=confidence), Course()
        self._done, self._now = 0, float(run.times[0])

    def play(self) -> Course:
        while self._done < len(self._sensors):
            if self._monitor.requests:
                self._answer()
            else:
                self._wait_for_a_trip()
        return self._course

    def _wait_for_a_trip(self) -> None:
        """Push a block of rows, which is fast. If a trip began in it, go back and stop there."""
        saved, times = self._monitor.save(), self._run.times
        ahead = slice(self._done, self._done + _ROWS_AHEAD)
        events = self._monitor.push_many(times[ahead], self._sensors[ahead])
        if trip := next((event for event in events if event.state == State.INSPECT), None):
            self._monitor = self._model.monitor(confidence=self._confidence, saved=saved)
            self._advance(trip.time)
        else:
            self._note(events)
            self._done, self._now = ahead.stop, float(times[ahead][-1])

    def _answer(self) -> None:
        request = self._monitor.requests[0]
        self._course.robot_seconds += request.seconds
        self._advance(self._now + request.seconds)
        if self._now <= self._run.times[-1]:
            variable = self._model.index(request.variable)
            value = self._matrix[self._run.row_at(self._now), variable]
            row = np.full_like(self._sensors[0], np.nan)
            # To a monitor NaN is no reading at all, and a sentinel is one that has failed.
            row[variable] = self._model.sentinels_.codes[0] if np.isnan(value) else value
            self._course.readings.append(variable)
            self._note(self._monitor.push_many([self._now], [row]))

    def _advance(self, time: float) -> None:
        """Give the monitor every row up to that time."""
        rows = slice(self._done, int(self._run.times.searchsorted(time, "right")))
        if rows.stop > rows.start:
            self._note(self._monitor.push_many(self._run.times[rows], self._sensors[rows]))
        self._done, self._now = max(rows.stop, self._done), time

    def _note(self, events: list[Event]) -> None:
        for time, state, label in events:
            if state == State.INSPECT:
                self._course.say(time, INSPECTING)
            elif label is None or label == UNKNOWN_CONDITION:
                self._course.say(time, UNDECIDED if label is None else UNKNOWN)
            else:
                self._course.say(time, self._model.classes_.tolist().index(label))
