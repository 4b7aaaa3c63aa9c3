"""`plant watch`: a log or a live stream in; changes of state and requests to the robot out."""

import json
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from faultscout.announcer import Emit
from faultscout.console import duration
from faultscout.files import write_text
from faultscout.links.sources import Source
from faultscout.tables.parsing.clocks import EPISODE_NAMES
from faultscout.watch_loop import FollowedRun, WatchLoop
from faultscout_base.arrays import Floats
from faultscout_base.checks import InputError, check_number, require
from faultscout_base.monitoring.events import Event
from gcdt_core import Monitor, PlantModel
from gcdt_core.inspection.categories import UNSEEN

_SHORTEST_TIMEOUT, _TIMEOUT_WITH_NO_CLOCK = 10.0, 600.0
_SECONDS_BETWEEN_SAVES = 10.0


@dataclass
class _PlantLoop(WatchLoop[Monitor]):
    """Keeps its monitors in `state_file`, if there is one, so that a restart loses no alarm."""

    state_file: Path | None = None
    _saved_at: float = -_SECONDS_BETWEEN_SAVES
    _is_whole: bool = True
    """False within a block, where an interruption would leave a monitor half updated."""
    _resumed: tuple[FollowedRun[Monitor], ...] = ()

    def take(self, run: FollowedRun[Monitor], times: Floats, values: Floats) -> list[Event]:
        """A resumed run begins by saying again what stands."""
        self._is_whole = False
        standing, is_resumed = run.monitor.event, any(run is other for other in self._resumed)
        self._resumed = tuple(other for other in self._resumed if other is not run)
        events = super().take(run, times, values)
        if standing and is_resumed and not (events and events[0].time == times[0]):
            events.insert(0, standing.at(float(times[0])))
        return events

    def after_announcing(self, events: Sequence[Event]) -> None:
        self._is_whole = True
        if events or time.monotonic() - self._saved_at > _SECONDS_BETWEEN_SAVES:
            self.save()

    def save(self) -> None:
        if self.state_file and self._is_whole:
            runs = [[name, run.rows, run.monitor.save()] for name, run in self.runs.items()]
            write_text(self.state_file, json.dumps({"runs": runs}))
            self._saved_at = time.monotonic()

    def resume(self, restore: Callable[..., Monitor]) -> None:
        if not (self.state_file and self.state_file.exists()):
            return
        try:
            for name, rows, saved in json.loads(self.state_file.read_bytes())["runs"]:
                check_number("rows", rows, 0, whole=True)
                require(isinstance(saved, dict), "a run has no monitor")
                self.runs[name] = FollowedRun(restore(saved=saved), rows)
        except (KeyError, TypeError, ValueError, RecursionError):
            raise InputError(
                f"{self.state_file} is not a saved watch of this model. To begin afresh, delete it "
                "or give another --state."
            ) from None
        self._resumed = tuple(self.runs.values())


def watch(
    model: PlantModel,
    source: Source,
    emit: Emit,
    warn: Callable[[str], None],
    *,
    clock: str | None = None,
    run: str | None = None,
    timeout: float | None = None,
    state_file: Path | None = None,
    **limits: Any,
) -> None:
    """Emit each event as soon as its row has arrived. `limits` are those of `model.monitor`."""
    new_monitor = partial(model.monitor, **limits)
    new_monitor()  # refuses a model that cannot watch, before the source is opened
    assert model.watch_
    require(
        model.feature_names_in_,
        "The model has no column names to look for. Fit it with `plant fit`, or on a data frame.",
    )
    names, columns, step = model.variable_names, model.table_columns_, model.watch_.step
    monitored = [names[column] for column in model.plan.monitored]
    optional = [name for column, name in enumerate(names) if column not in model.watch_.sensors]
    usual_clock = next(
        name for name in (columns.get("time"), "time", "clock") if name and name not in names
    )
    if timeout is None:
        timeout = (
            max(float(model.watch_.checks.patience.min()), _SHORTEST_TIMEOUT)
            if step
            else _TIMEOUT_WITH_NO_CLOCK
        )
    pace = f", about {duration(step)} apart as in training" if step else ""
    loop = _PlantLoop(
        new_monitor,
        names,
        clock or usual_clock,
        run,
        [name for name in (columns.get("episode"), *EPISODE_NAMES) if name and name not in names],
        timeout,
        advice=f"there is no verdict, which takes several rows in succession{pace}.",
        rate=1 / (step or 1),
        reading={
            "optional": optional if clock else [*optional, usual_clock],
            "hold": True,
            "unseen": UNSEEN,
            "monitored": monitored,
            "words": {names[column]: words for column, words in model.site_.categories.items()},
        },
        state_file=state_file,
    )
    loop.resume(new_monitor)
    try:
        loop.follow(source, emit, warn)
    finally:
        loop.save()
