"""Passing on a watch's events, and saying so when a live stream falls silent."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from faultscout_base.monitoring.events import Event, State

Emit = Callable[[dict[str, Any]], None]


@dataclass
class _RunStatus:
    standing: Event
    """The latest event, at the time of the latest sample."""
    heard: float = 0.0
    is_silent: bool = False
    is_interleaved: bool = False


class Announcer:
    """Emits events, and `no_data` after `timeout` seconds of silence, which must not mean health.

    Where runs follow one another, only the latest is timed; where they are interleaved, each is.
    With `is_expecting`, silence before the first sample counts too. That event has no time.
    """

    def __init__(self, emit: Emit, timeout: float, is_expecting: bool = False) -> None:
        self._emit, self._timeout = emit, timeout
        self._lock, self._ended = threading.Lock(), threading.Event()
        self._runs: dict[str | None, _RunStatus] = {}
        self._latest: str | None = None
        if is_expecting:
            nothing = Event(math.nan, State.NO_DATA, None, reason="no sample has been usable yet")
            self._runs[None] = _RunStatus(nothing, heard=time.monotonic())

    def __enter__(self) -> Self:
        if self._timeout:
            threading.Thread(target=self._listen, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._ended.set()

    def announce(self, events: list[Event], name: str | None, first: float, last: float) -> None:
        """Emit the events of one run's samples, which lie from time `first` to `last`."""
        with self._lock:
            if run := self._runs.get(name):
                run.is_interleaved |= name != self._latest
                if run.is_silent and not events:
                    events = [run.standing.at(first)]
            elif events:
                run = self._runs[name] = _RunStatus(events[-1])
            else:
                return
            for event in events:
                self._say(event, name)
            run.standing = (events[-1] if events else run.standing).at(last)
            run.heard, run.is_silent, self._latest = time.monotonic(), False, name

    def report_outage(self, reason: str) -> None:
        """Emit `no_data` at once, since the source is known to be gone."""
        with self._lock:
            for name, run in self._expected_runs():
                self._fall_silent(name, run, reason)

    def forget(self, name: str | None) -> None:
        with self._lock:
            self._runs.pop(name, None)

    def _say(self, event: Event, name: str | None) -> None:
        self._emit(event.as_dict() | ({} if name is None else {"run": name}))

    def _listen(self) -> None:
        with suppress(OSError):  # the main thread meets the same at its next event
            while not self._ended.wait(self._timeout / 10):
                with self._lock:
                    if not self._ended.is_set():
                        self._report_silence()

    def _report_silence(self) -> None:
        reason = f"nothing has arrived for {self._timeout:g} s"
        for name, run in self._expected_runs():
            if not run.is_silent and time.monotonic() - run.heard > self._timeout:
                self._fall_silent(name, run, reason)

    def _expected_runs(self) -> list[tuple[str | None, _RunStatus]]:
        runs = self._runs.items()
        return [(name, run) for name, run in runs if run.is_interleaved or name == self._latest]

    def _fall_silent(self, name: str | None, run: _RunStatus, reason: str) -> None:
        run.is_silent = True
        self._say(Event(run.standing.time, State.NO_DATA, None, reason=reason), name)
