"""On-line detection, one sample at a time, in constant time and memory."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from faultscout_base import checks
from faultscout_base.arrays import Float32s, Floats, Ints
from faultscout_base.checks import InputError, require
from faultscout_base.jit.kernels import bound
from faultscout_base.monitoring import alarms
from faultscout_base.monitoring.events import Event, State, Suspect, state_and_label
from faultscout_base.monitoring.outcomes import BLIND, DROPPED, PENDING
from faultscout_base.monitoring.sensor_checks import RESTING, SILENT
from faultscout_base.monitoring.sensor_reports import Finding, reason, suspects
from faultscout_base.names import NameIndex
from nn_lite.network import probabilities
from ugv_sim.detection.pipeline import Pipeline
from ugv_sim.detection.runtime.novelty import Judge
from ugv_sim.detection.runtime.windows import Windower
from ugv_sim.detection.suspects import explain, suspected_channels

_FEW_ROWS = 10  # which are taken one by one sooner than a batch is set up


class Monitor:
    """Follows one robot. Get it from `Detector.monitor`, and use it from one thread.

    Parameters
    ----------
    pipeline : Pipeline
        A detector's fitted stages.
    channels : sequence of str or None
        As for `Detector.monitor`.

    Attributes
    ----------
    dropped : int
        Samples that came out of order, repeated a time or had none.
    pipeline : Pipeline
        The detector's fitted stages. A later `fit` of the detector does not change them.
    """

    def __init__(self, pipeline: Pipeline, channels: Sequence[str] | None) -> None:
        self.pipeline = pipeline
        self.dropped = 0
        self._order = None if channels is None else checks.find_names(pipeline.channels, channels)
        self._shape = (len(pipeline.channels if channels is None else channels),)
        self._windower = Windower(pipeline.layout)
        self._judge = pipeline.judge()
        self._logits = np.zeros((1, len(pipeline.classes)), np.float32)
        self._verdict: int | None = None
        self._cause: tuple[str | None, list[Suspect]] = None, []
        self._findings: tuple[Finding, ...] = ()
        self._announced: set[tuple[int, int, float]] = set()
        self._start = math.nan  # the first sample's time
        self._period = math.nan  # the latest time of no data, in whole windows

    @property
    def state(self) -> State:
        """The state now."""
        return self._meaning()[0]

    @property
    def label(self) -> Any:
        """The class now, or None where the state names none."""
        return self._meaning()[1]

    @property
    def probabilities(self) -> dict[Any, float]:
        """Each class's probability in the latest window, before the alarm filter."""
        shares = probabilities(self._logits)[0].tolist()
        return dict(zip(self.pipeline.classes.tolist(), shares, strict=True))

    def push(self, time: float, values: Any) -> Event | None:
        """Take one sample.

        Parameters
        ----------
        time : float
            Seconds, from any origin.
        values : array or mapping
            In the monitor's order, or by name. NaN or an absent name means no new value.

        Returns
        -------
        Event or None
            An event if the state has changed, or has a new cause.
        """
        row = self._in_order(values)
        try:
            time = float(time)
        except (TypeError, ValueError):
            raise InputError(f"time must be a number of seconds, not {time!r}.") from None
        return self._take_one(time, row)

    def push_many(self, times: Any, values: Any) -> list[Event]:
        """`push` each row, at the speed of a batch.

        Parameters
        ----------
        times : array of shape (rows,)
            Seconds.
        values : array or data frame of shape (rows, channels)
            A data frame is matched by name.

        Returns
        -------
        list of Event
        """
        times, is_named = checks.as_floats(times, "times"), bool(checks.column_names(values))
        values = checks.as_matrix(values, self.pipeline.channels)
        require(
            times.shape == values.shape[:1] and (is_named or values.shape[1:] == self._shape),
            f"values must have a row of {self._shape[0]} for each of the times.",
        )
        values = values if is_named or self._order is None else values[:, self._order]
        if len(times) <= _FEW_ROWS:
            return list(filter(None, map(self._take_one, times.tolist(), values)))
        times, values = (np.ascontiguousarray(part, np.float64) for part in (times, values))
        windows = self._windower.take(times, values)
        logits = self.pipeline.logits_of(windows.features)
        verdicts, _, residuals = self._judge.take(windows.outcomes, windows.features, logits)
        if len(logits):
            self._logits[...] = logits[-1]
        taken = np.flatnonzero(windows.outcomes != DROPPED)
        self.dropped += len(times) - len(taken)
        before = np.iinfo(np.int32).min if self._verdict is None else self._verdict
        changes = taken[np.diff(verdicts[taken].astype(np.int64), prepend=before) != 0]
        reviews = self._to_review(times, taken[verdicts[taken] == alarms.NO_DATA])
        events = []
        for row in sorted({*changes.tolist(), *reviews.tolist(), *windows.findings}):
            at, is_seen = windows.rows.searchsorted(row), windows.outcomes[row] > BLIND
            window = (windows.features[at], residuals[at]) if is_seen else None
            events.append(
                self._event(times[row], int(verdicts[row]), windows.findings.get(row), window)
            )
        return [event for event in events if event]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_sample"}

    @cached_property
    def _sample(self) -> "_Sample":
        return _Sample(self._windower, self._judge, self._logits)

    def _take_one(self, time: float, row: Floats) -> Event | None:
        sample = self._sample
        sample.time[0], sample.values[0] = time, row
        sample.take()
        outcome = sample.outcome.item()
        self.dropped += outcome == DROPPED
        if (findings := self._windower.findings()) is None and outcome in (DROPPED, PENDING):
            return None
        if outcome >= BLIND:
            self._logits[...] = self.pipeline.logits_of(sample.features)
        sample.judge()
        verdicts, _, residuals = sample.verdicts
        window = (sample.features[0], residuals[0]) if outcome > BLIND else None
        return self._event(time, verdicts.item(), findings, window)

    def _in_order(self, values: Any) -> Floats:
        channels = self.pipeline.channels
        if hasattr(values, "keys"):
            keys = _keys_of(channels, tuple(values.keys()))
            found = [None if key is None else values[key] for key in keys]
            return checks.as_floats(found, "values")
        row = checks.as_floats(values, "values")
        if row.shape != self._shape:
            raise InputError(
                f"values must be {self._shape[0]} numbers, but its shape is {row.shape}. "
                f"The detector reads {', '.join(channels)}."
            )
        return row if self._order is None else row[self._order]

    def _event(
        self,
        time: float,
        verdict: int,
        news: tuple[Finding, ...] | None,
        window: tuple[Float32s, Float32s] | None,
    ) -> Event | None:
        """The event to give, if the verdict has changed or there is a new cause for it.

        `window` is the features and the baseline's residuals, if this sample ended one. A new cause
        of `no_data` is told at once. That one has gone is told at most once a window.
        """
        if news is not None:
            self._findings = news
        if self._verdict is None:
            self._start = time
        is_review = False
        if verdict == alarms.NO_DATA and self._awaits_first_values(time):
            verdict = alarms.WARMING_UP
        elif verdict == alarms.NO_DATA:
            before, self._period = self._period, self._period_of(time)
            is_review = self._period != before
        if news is None and verdict == self._verdict and not is_review:
            return None
        causes = []
        if verdict in (alarms.NO_DATA, alarms.CANNOT_TELL):
            is_mild = verdict == alarms.CANNOT_TELL
            causes = [cause for cause in self._findings if (cause.status == RESTING) == is_mild]
        keys = {(cause.channel, cause.status, cause.factor) for cause in causes}
        told = self._announced if verdict == self._verdict else None
        if told is not None and (keys == told if is_review else keys <= told):
            return None
        self._announced = keys if told is None or is_review else keys | told
        self._verdict = verdict
        if (among := suspected_channels(self.pipeline, verdict)) is not None:
            if window:  # else the alarm has outlasted a gap, and keeps its cause
                self._cause = explain(self.pipeline, *window, among)
            why, behind = self._cause
            return Event(float(time), *self._meaning(), reason=why, suspects=behind)
        about = causes, self.pipeline.layout.checks, self.pipeline.channels
        why = reason(*about) or self._plain_reason(verdict, is_blind=window is None)
        return Event(float(time), *self._meaning(), reason=why, suspects=suspects(*about))

    def _plain_reason(self, verdict: int, is_blind: bool) -> str | None:
        """For a verdict that no sensor is to blame for."""
        if verdict == alarms.CANNOT_TELL and is_blind:
            least, neutral = self.pipeline.layout.driven_above.max(), self.pipeline.layout.neutral
            return f"the robot seems parked: every command is within {least:.3g} of {neutral:g}"
        return "samples come too slowly" if verdict == alarms.NO_DATA else None

    def _awaits_first_values(self, time: float) -> bool:
        """Whether the stream has just begun, and only lacks channels that are not yet overdue."""
        patience = self.pipeline.layout.checks.patience
        if self._verdict not in (None, alarms.WARMING_UP) or not self.pipeline.alarm.latches:
            return False  # detectors of format 1 neither latch nor wait
        return bool(self._findings) and all(
            cause.status == SILENT and 0 <= time - self._start <= patience[cause.channel]
            for cause in self._findings
        )

    def _to_review(self, times: Floats, lost: Ints) -> Ints:
        """Of the rows with no data, the earliest and the first of each window's length."""
        layout = self.pipeline.layout
        start = times[lost[:1]] if self._verdict is None else self._start
        is_early = times[lost] <= start + layout.checks.patience.max() + layout.window_seconds
        return lost[is_early | (np.diff(self._period_of(times[lost]), prepend=self._period) != 0)]

    def _period_of(self, time: Any) -> Any:
        return time // self.pipeline.layout.window_seconds

    def _meaning(self) -> tuple[State, Any]:
        verdict = alarms.WARMING_UP if self._verdict is None else self._verdict
        return state_and_label(verdict, self.pipeline.classes, self.pipeline.alarm.healthy)


class _Sample:
    """Room for one sample and what comes of it, with the batch's kernels bound to that room."""

    def __init__(self, windower: Windower, judge: Judge, logits: Float32s) -> None:
        self.time, self.values = np.zeros(1), np.zeros((1, windower.layout.n_channels))
        self.outcome = np.zeros(1, np.int8)
        self.features = np.zeros((1, windower.layout.n_features), np.float32)
        self.take = windower.taker(self.time, self.values, self.outcome, self.features)
        self.judge, self.verdicts = judge.prepare(self.outcome, self.features, logits, bound)


@lru_cache(maxsize=64)
def _keys_of(channels: tuple[str, ...], keys: tuple[Any, ...]) -> list[Any]:
    """The key of a sample that gives each channel, or None."""
    index = NameIndex(map(str, keys))
    return [keys[found[0]] if (found := index.matches(name)) else None for name in channels]
