"""Time columns: which names they go by, and the unit of those that hold numbers."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from faultscout.tables.parsing.names import Names
from faultscout_base.arrays import Array, Floats
from faultscout_base.names import name_key, split_unit

EPISODE_NAMES = ("episode", "run", "episode_id", "run_id")
DAY = 86_400
_LOGGING_STEPS = np.array([5, 10, 15, 20, 30, 60, 120, 180, 300, 600, 900, 1200, 1800, 3600])
STAMPS_JUDGED = 1_000
_PER_SECOND = {
    **dict.fromkeys(["s", "sec", "secs", "seconds"], 1.0),
    **dict.fromkeys(["ms", "msec", "millis", "milliseconds"], 1e3),
    **dict.fromkeys(["us", "μs", "usec", "micros", "microseconds"], 1e6),
    **dict.fromkeys(["ns", "nsec", "nanos", "nanoseconds"], 1e9),
    **dict.fromkeys(["min", "minutes"], 1 / 60),
    **dict.fromkeys(["h", "hr", "hours"], 1 / 3600),
    **dict.fromkeys(["day", "days"], 1 / DAY),
}
_TIME_NAME = re.compile(
    r"(date|log|elapsed|rel|relative|up|local|utc|unix|epoch)?"
    r"(time|stamp|timestamp)(boot|utc|local|string)?"
    r"|t|ts|tstamp|seconds|millis|micros|nanos|dateandtime|xvalue|zeit(stempel)?"
)


class Scale(NamedTuple):
    """A way of counting time in numbers."""

    per_second: float
    at_1970: float = 0

    def seconds(self, stamps: Floats) -> Floats:
        return (stamps - self.at_1970) / self.per_second


SPREADSHEET_DAYS = Scale(1 / DAY, 25_569)
# Each scale of dates, by the numbers that it gives to the years around ours.
_DAY_COUNTS = {
    (30_000, 70_000): SPREADSHEET_DAYS,
    (724_000, 764_000): Scale(1 / DAY, 719_529),  # MATLAB's datenum
    (2_445_000, 2_485_000): Scale(1 / DAY, 2_440_587.5),  # Julian days
}
_FINE_COUNTS = {
    (1.25e17, 1.45e17): Scale(1e7, 116_444_736e9),  # Windows' FILETIME
    (6.3e17, 6.5e17): Scale(1e7, 621_355_968e9),  # .NET's ticks
    (1e17, np.inf): Scale(1e9),
    (5e14, 1e17): Scale(1e6),
}
_MILLISECONDS_SINCE_1970 = (9e11, 2.5e12)
WEEKS = 2e6  # seconds; no samples lie so far apart, so such steps are nanoseconds


def _words(name: str) -> list[str]:
    """The words of "time_boot_ms [x]" or "TimeUS", without the brackets."""
    spaced = re.sub(r"(?i)(time|stamp)([mun]s|[mun]?secs?)\b", r"\1 \2", split_unit(name)[0])
    return re.findall(r"[^\W_]+", name_key(spaced))


@lru_cache(maxsize=4096)
def is_time_name(name: str) -> bool:
    """Whether the name is a usual one for a clock: time, Timestamp, __time, %time, t_ms."""
    words = _words(name)
    if len(words) > 1 and words[-1] in _PER_SECOND:
        words.pop()
    is_temperature = split_unit(name)[0] in ("T", "Ts", "TS")
    if is_temperature and not stated_unit(name, split_unit(name)[1]):
        return False
    return _TIME_NAME.fullmatch("".join(words)) is not None


def usual_clock(names: Names) -> str | None:
    """The column that a reader would take for the clock, by its name."""
    clocks = sorted(filter(is_time_name, names.names), key=lambda name: name_key(name) != "time")
    return clocks[0] if clocks else names.find("date")


def stated_unit(name: str, stated: str) -> str | None:
    """The unit of time given with a column, or else at the end of its name."""
    if name == "%time":  # as rostopic names its nanoseconds
        return "ns"
    return next(
        (word for word in (name_key(stated), *_words(name)[-1:]) if word in _PER_SECOND), None
    )


def stated_seconds(amounts: Floats, unit: str) -> Floats:
    """Amounts in a stated unit of time as seconds. In any other unit they stay as they are."""
    return amounts / _PER_SECOND.get(name_key(unit), 1.0)


class NumericClock:
    """Turns a column of numbers into seconds. An unstated unit is settled by the first stamps."""

    def __init__(self, name: str, stated: str, asked: str) -> None:
        unit = stated_unit(name, stated) or stated_unit("", asked)
        self._is_stated, self._is_date = unit is not None, "date" in name_key(name)
        self._scale, self._decimals = Scale(_PER_SECOND[unit or "s"]), 4
        self._first = np.empty(0)

    def seconds(self, stamps: Floats) -> Floats:
        if not self._is_stated and len(self._first) < 4 and np.isfinite(stamps).any():
            self._first = np.union1d(self._first, stamps[np.isfinite(stamps)][:STAMPS_JUDGED])
            step = float(np.median(np.diff(self._first))) if len(self._first) > 1 else np.nan
            self._scale = _guess_scale(self._first, step, self._is_date)
            self._decimals = 0 if step * DAY > 0.99 else 4
        seconds = self._scale.seconds(stamps)
        # Days are written to some decimal place, which blurs whole seconds.
        return seconds.round(self._decimals) if self._scale in _DAY_COUNTS.values() else seconds


def runs_backwards(seconds: Floats) -> bool:
    """Whether most steps go back, as in a log that was saved newest first."""
    return bool(np.nansum(np.sign(np.diff(seconds))) < 0)


def is_coarse(seconds: Floats) -> bool:
    """Whether the clock goes forwards but most rows share its ticks, as if seconds were cut off."""
    steps = np.diff(seconds)
    return bool((steps >= 0).all() and 0 < 4 * np.count_nonzero(steps) <= len(steps))


def offsets_within_ticks(stamps: Array, lone_tick: float = 0) -> Floats:
    """What to add to each of a coarse clock's stamps, to spread those of a tick evenly over it.

    >>> offsets_within_ticks(np.array([0, 0, 0, 60, 60])).tolist()
    [0.0, 20.0, 40.0, 0.0, 30.0]
    """
    ticks, first, tick, counts = np.unique(
        stamps, return_index=True, return_inverse=True, return_counts=True
    )
    usual = np.median(np.diff(ticks)) if len(ticks) > 1 else lone_tick
    spacing = np.minimum(np.append(np.diff(ticks), usual), usual) / counts
    return np.asarray((np.arange(len(stamps)) - first[tick]) * spacing[tick])


def may_be_days(stamp: float) -> bool:
    """Whether it takes a second stamp to tell if this one counts days or seconds."""
    return any(low < stamp < high for low, high in _DAY_COUNTS)


def _guess_scale(stamps: Floats, step: float, is_date: bool) -> Scale:
    """Clocks that count from a date are told apart by their size, and others by their step."""
    size = np.median(stamps)
    for (low, high), scale in (_FINE_COUNTS | _DAY_COUNTS).items():
        if low < size < high and (low > 1e9 or is_date or _step_in_days(stamps, step)):
            return scale
    # An uptime in nanoseconds is as large as a date in milliseconds after a quarter of an hour.
    # Its steps are even, and no whole number of what would be minutes.
    is_even = step >= WEEKS and np.median(np.abs(np.diff(stamps) - step)) < step / 10
    is_uptime = is_even and 1_000 < step % 60_000 < 59_000
    if _MILLISECONDS_SINCE_1970[0] < size < _MILLISECONDS_SINCE_1970[1] and not is_uptime:
        return Scale(1e3)
    return Scale(1e9 if step >= WEEKS else 1)


def _step_in_days(stamps: Floats, step: float) -> bool:
    """Whether the stamps make more sense as days than as seconds."""
    is_too_fast = step < 5e-5  # 20 kHz
    is_logging_step = np.abs(step * DAY - _LOGGING_STEPS).min() < min(0.95, step * DAY / 50)
    is_sampling_rate = _is_whole(1 / step) or round(step, 3) == round(step, 7)
    are_whole_seconds = _is_whole(stamps * DAY) and (stamps.round(4) != stamps).any()
    return bool(is_too_fast or is_logging_step or (are_whole_seconds and not is_sampling_rate))


def _is_whole(numbers: Floats | float) -> bool:
    return bool(np.all(np.abs(numbers - np.round(numbers)) < 0.01))
