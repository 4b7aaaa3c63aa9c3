"""A log or a live stream in, changes of state out."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

import numpy as np

from faultscout.robot.logs import Columns, run_names
from faultscout.tables import SampleStream
from faultscout_base.checks import require
from ugv_sim import Detector, Event, State
from ugv_sim.detection.headings import require_unit_of_training
from ugv_sim.detection.scores import no_windows_advice

Emit = Callable[[dict[str, Any]], None]
_ROWS_CHECKED = 20_000


def watch(
    detector: Detector,
    path: Path,
    columns: Columns,
    int8: bool,
    timeout: float,
    emit: Emit,
    warn: Callable[[str], None],
) -> None:
    """Emit each event as soon as its sample has arrived. Each run gets a fresh monitor."""
    columns = columns.or_as_fitted(detector)
    columns.check_rate()
    clock = None if columns.rate else columns.time or "time"
    run = [columns.run] if columns.run else run_names(detector)
    stream = SampleStream(path, detector.channels_, clock, run, warn)
    monitor, rows, dropped, has_judged = detector.monitor(int8=int8), 0, 0, False
    with _Announcer(emit, 0 if path.is_file() or path.is_dir() else timeout) as announcer:
        for block in stream:
            if block.new_run:
                require(
                    block.run is not None or not columns.run,
                    f"{stream.source}: its first row has no {columns.run!r}. Check --run.",
                )
                monitor, rows = detector.monitor(int8=int8), 0
            numbers = rows + np.arange(len(block.values))
            times = numbers / columns.rate if columns.rate else np.asarray(block.times)
            rows, dropped_before = rows + len(times), monitor.dropped
            if stream.rows < _ROWS_CHECKED + len(times):
                require_unit_of_training(detector.layout_, block.values)
            events = monitor.push_many(times, block.values)
            dropped += monitor.dropped - dropped_before
            has_judged |= any(e.state not in (State.WARMING_UP, State.NO_DATA) for e in events)
            if monitor.dropped - dropped_before < len(times):  # a frozen clock is silence too
                announcer.announce(events, block.run, float(times[0]), float(times[-1]))
    for note in stream.notes:
        warn(note)
    if dropped:
        warn(f"{stream.source}: dropped {dropped:,} samples that were late or repeated a time.")
    if 2 * dropped > stream.rows:
        warn("If the log is newest first, sort it by time.")
    if not has_judged:
        warn(f"{stream.source}: {no_windows_advice(detector.layout_)}")


class _Announcer:
    """Emits events, and "no data" when a live stream falls silent, lest silence pass for health."""

    def __init__(self, emit: Emit, timeout: float) -> None:
        self._emit, self._timeout = emit, timeout
        self._lock, self._ended = threading.Lock(), threading.Event()
        self._standing: Event | None = None
        self._run: str | None = None
        self._heard, self._is_silent = time.monotonic(), False

    def __enter__(self) -> Self:
        if self._timeout:
            threading.Thread(target=self._listen, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._ended.set()

    def announce(self, events: list[Event], run: str | None, first: float, latest: float) -> None:
        with self._lock:
            if self._is_silent and self._standing and not events:
                events = [self._standing._replace(time=first)]
            self._run = run
            for event in events:
                self._say(event)
            standing = events[-1] if events else self._standing
            self._standing = standing and standing._replace(time=latest)
            self._heard, self._is_silent = time.monotonic(), False

    def _say(self, event: Event) -> None:
        self._emit(event._asdict() | ({} if self._run is None else {"run": self._run}))

    def _listen(self) -> None:
        while not self._ended.wait(self._timeout / 10):
            with self._lock:
                is_late = time.monotonic() - self._heard > self._timeout
                if is_late and self._standing and not (self._is_silent or self._ended.is_set()):
                    self._is_silent = True
                    try:
                        self._say(Event(self._standing.time, State.NO_DATA, None))
                    except OSError:  # the main thread meets the same at its next event
                        return
