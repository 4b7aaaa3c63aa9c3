"""A small plant to watch: a load drives three installed sensors and two hand-read gauges."""

from copy import copy
from functools import cache

import numpy as np

from gcdt_core import AutoModel, LayeredTree, MixedTree
from gcdt_core.inspection.categories import NamedColumns
from gcdt_core.watching.fitting import alarm_filter

NAMES = ("flow", "pressure", "current", "drip", "heat")
MONITORED = NAMES[:3]
STEP = 60.0
# Both faults lower the pressure alike, so that only a gauge tells them apart.
SHIFTS = {"normal": [0, 0, 0, 0, 0], "leak": [0, -1, 0, 3, 0], "wear": [0, -1, 0, 0, 3]}
KINDS = {
    "auto": lambda: AutoModel(MONITORED, families=["gaussians"], n_jobs=1),
    "mdt": lambda: MixedTree(MONITORED, n_jobs=1),
    "ldt": lambda: LayeredTree(MONITORED, n_jobs=1),
}


def rows_of(condition, count, seed=0):
    random = np.random.default_rng(seed)
    load = random.normal(0, 0.2, (count, 1))
    shift = SHIFTS[condition] if isinstance(condition, str) else condition
    return load + random.normal([10, 20, 30, 5, 50], 0.1, (count, 5)) + shift


def unread(rows):
    """The rows as the installed sensors alone give them."""
    return np.where(np.isin(NAMES, MONITORED), rows, np.nan)


def frame(rows):
    return NamedColumns(zip(NAMES, rows.T, strict=False))


@cache
def labelled(kind="auto", has_clock=True):
    labels = np.repeat(["normal", "leak", "wear"], [600, 200, 200])
    rows = np.vstack([rows_of("normal", 600, 1), rows_of("leak", 200, 2), rows_of("wear", 200, 3)])
    times = STEP * np.arange(len(rows)) if has_clock else None
    return KINDS[kind]().fit(frame(rows), labels, np.arange(len(rows)) // 50, times=times)


@cache
def healthy_only(n_variables=5):
    rows = rows_of("normal", 600, 1)[:, :n_variables]
    return AutoModel(MONITORED).fit(frame(rows), times=STEP * np.arange(600))


def slow_to_alarm():
    model = copy(healthy_only(3))
    model.watch_ = model.watch_._replace(alarm=alarm_filter(16))
    return model


@cache
def centred_on_zero():
    rows = rows_of([-10, -20, -30, 0, 0], 600, 1)
    return AutoModel(MONITORED).fit(frame(rows), times=STEP * np.arange(600))


class Plant:
    """Feeds a monitor, and keeps its events."""

    def __init__(self, model, **settings):
        self.monitor, self.time, self.events = model.monitor(**settings), 0.0, []

    def feed(self, rows):
        """The events that these rows bring."""
        times = self.time + STEP * np.arange(1, len(rows) + 1)
        self.time, events = times[-1], self.monitor.push_many(times, frame(rows))
        self.events += events
        return events

    def run(self, condition, count):
        return self.feed(unread(rows_of(condition, count, seed=int(self.time) + 7)))

    def answer(self, condition):
        """Read what is asked for, a second apart, until nothing is. Returns the variables."""
        asked, gauges = [], dict(zip(NAMES, rows_of(condition, 1)[0], strict=True))
        while self.monitor.requests:
            asked.append(self.monitor.requests[0].variable)
            event = self.monitor.push(self.time + len(asked), {asked[-1]: gauges[asked[-1]]})
            self.events += [event] if event else []
        return asked

    @property
    def states(self):
        return [str(event.state) for event in self.events]
