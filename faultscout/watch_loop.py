"""The loop of `plant watch` and `robot watch`: a stream in, and each run's events out."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from faultscout.announcer import Announcer, Emit
from faultscout.links.link import Wanted
from faultscout.links.sources import Source, open_source
from faultscout.tables import SampleStream
from faultscout_base.arrays import Floats
from faultscout_base.checks import require
from faultscout_base.monitoring.events import Event, State

MOST_RUNS_AT_ONCE = 1_000
_STEPS_FOR_A_VERDICT, _SECONDS_FOR_A_VERDICT = 10, 60
"""A first verdict is overdue once both have passed. A step is the usual time between rows."""


class MonitorLike(Protocol):
    """What the loop needs of a plant's or a robot's `Monitor`."""

    @property
    def dropped(self) -> int: ...

    def push_many(self, times: Any, values: Any) -> list[Event]: ...


AnyMonitor = TypeVar("AnyMonitor", bound=MonitorLike)


@dataclass
class FollowedRun(Generic[AnyMonitor]):
    monitor: AnyMonitor
    rows: int = 0
    first_time: float = math.inf


@dataclass
class WatchLoop(Generic[AnyMonitor]):
    """Follows a stream, with one monitor for each of its runs."""

    new_monitor: Callable[[], AnyMonitor]
    channels: Sequence[str]
    clock: str | None
    """The time column. With none, rows are counted at `rate` a second."""
    run: str | None
    """The run column that the user named, which must be there. Else any of `usual_runs` serves."""
    usual_runs: Sequence[str]
    timeout: float
    """Seconds of silence after which a live stream is said to have no data; 0 for never."""
    advice: str
    """What to say if a first verdict is overdue or never comes, and no sensor is to blame."""
    rate: float = 1.0
    """The usual rows a second."""
    reading: Mapping[str, Any] = field(default_factory=dict)
    """Further arguments of `SampleStream`."""
    runs: dict[str | None, FollowedRun[AnyMonitor]] = field(default_factory=dict)
    """Those being followed, with the latest last."""

    def follow(self, source: Source, emit: Emit, warn: Callable[[str], None]) -> None:
        """Emit each event as soon as its sample has arrived, until the stream ends."""
        run_names = [self.run] if self.run else self.usual_runs
        optional, hold = self.reading.get("optional", ()), self.reading.get("hold", False)
        wanted = Wanted(self.channels, self.clock, run_names, optional, hold, 1 / self.rate)
        dropped, needs_advice, advice = 0, True, self.advice
        patience = max(_STEPS_FOR_A_VERDICT / self.rate, _SECONDS_FOR_A_VERDICT)
        if source.is_link:  # kernels compile now, and not while samples queue up and grow old
            self.new_monitor().push_many([0.0], np.full((1, len(self.channels)), np.nan))
        with open_source(source, wanted, self.timeout, emit, warn) as (samples, announcer):
            stream = SampleStream(
                samples, self.channels, self.clock, run_names, warn, **self.reading
            )
            for times, values, name in stream:
                require(
                    name is not None or not self.run,
                    f"{stream.source}: its first row has no {self.run!r}. Check --run.",
                )
                run = self._latest_run(name, announcer)
                if times is None:
                    times = (run.rows + np.arange(len(values))) / self.rate
                dropped_before = run.monitor.dropped
                events = self.take(run, times, values)
                run.rows, run.first_time = run.rows + len(values), min(run.first_time, times[0])
                dropped += run.monitor.dropped - dropped_before
                needs_advice &= all(e.state in (State.WARMING_UP, State.NO_DATA) for e in events)
                advice = (events[-1].reason if events and events[-1].suspects else None) or advice
                if run.monitor.dropped - dropped_before < len(times):  # or the clock has frozen
                    announcer.announce(events, name, float(times[0]), float(times[-1]))
                self.after_announcing(events)
                if needs_advice and times[-1] - run.first_time > patience:
                    needs_advice = False  # said now, since a live stream may never end
                    warn(f"{stream.source}: {advice}")
        for note in stream.notes:
            warn(note)
        if dropped:
            warn(f"{stream.source}: dropped {dropped:,} samples that were late or repeated a time.")
        if 2 * dropped > stream.rows:
            warn("Samples must come oldest first, not newest first, each with a time of its own.")
        if stream.rows and needs_advice:
            warn(f"{stream.source}: {advice}")

    def take(self, run: FollowedRun[AnyMonitor], times: Floats, values: Floats) -> list[Event]:
        """The events of one block of a run."""
        return run.monitor.push_many(times, values)

    def after_announcing(self, events: Sequence[Event]) -> None:
        """Called after each block, once its events are out."""

    def _latest_run(self, name: str | None, announcer: Announcer) -> FollowedRun[AnyMonitor]:
        self.runs[name] = (
            self.runs.pop(name) if name in self.runs else FollowedRun(self.new_monitor())
        )
        if len(self.runs) > MOST_RUNS_AT_ONCE:
            announcer.forget(oldest := next(iter(self.runs)))
            del self.runs[oldest]
        return self.runs[name]
