"""Dates, times of day and durations in the usual spellings."""

import re
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from faultscout.tables.parsing.clocks import DAY, STAMPS_JUDGED, WEEKS
from faultscout.tables.parsing.names import quote
from faultscout_base.arrays import Floats

# Dates are matched with single spaces between their parts. Two-digit years come first because
# %Y would read 24 as the year 24.
_DAY_FIRST = ["%d %m %y", "%d %m %Y"]
_MONTH_FIRST = ["%m %d %y", "%m %d %Y"]
_NAMED_MONTH = ["%d %B %y", "%d %B %Y", "%B %d %y", "%B %d %Y"]
_YEAR_FIRST = ["%Y %m %d", "%Y %B %d"]
# Hours east of UTC. CST and IST are left out: each names several zones.
_ZONES = {"Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "MEZ": 1}
_ZONES |= {"MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10}
_ZONES |= {"AEDT": 11, "EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8}
_CLOCK = (
    r"(?i)^(?<before>.*?)"
    r"(?<hour>\d+):(?<minute>[0-5]\d)(?::(?<second>[0-5]\d|60))?(?:[.,:](?<fraction>\d+))?"
    rf" ?(?:(?<half>[AP])\.?M\.?)? ?(?:(?<zone>{'|'.join(_ZONES)})\b)?"
    r"(?:(?<sign>[-+])(?<east>\d\d?):?(?<east_minutes>\d\d)?(?: |$))?"
    r"(?<after>.*)$"
)
# Spellings that are rewritten first, so that a space comes before the clock and colons within it.
_REWRITES = {
    r"([-+]\d\d:?\d\d) ?(\[.*\]|\(.*\)|[A-Z]{3,4})$": "$1",  # +0100 CET
    r"^(\d{4})(\d\d)(\d\d)($| \d+:)": "$1-$2-$3$4",  # 20240131
    r"^(\d{4})-?(\d\d)-?(\d\d)[T_: -]?(\d\d)(\d\d)(?:(\d\d)\.?(\d*))?": "$1-$2-$3 $4:$5:$6.$7",
    r":\.$|\.$|\.([Z+-])": "$1",  # what the last leaves of 20240131T1345, which has no seconds
    r"([T_ ]\d\d?)[-.](\d\d)[-.](\d\d)(\.\d+)?( [AP]M)?$": "$1:$2:$3$4$5",  # 13.45.00
    r"(\d{4}):(\d\d:\d\d:)": "$1 $2",  # 31Jan2024:13:45:00
}
# A PLC's DT#, a weekday, ISO's T, and the th of 14th.
_NO_PART_OF_A_DATE = r"(?i)^\w+#|^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(\d)(T|th|st|nd|rd)\b"
_LATEST_CLOCK = 38 * 3_600  # 24:00 in the westernmost zone, and some
_ISO_FORMATS = ("%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f", "%+")
TIME_OF_DAY = re.compile(r"\d+:\d\d(:\d\d)?([.,:]\d+)?( ?[AP]M)?", re.IGNORECASE)
COMPACT_DATE = re.compile(r"(19|20)\d\d[01]\d[0-3]\d[0-2]\d[0-5]\d([0-5]\d(\d{3}|\.\d+)?)?")
_SHORT_COMPACT_DATE = re.compile(r"\d{5,6}[0-2]\d[0-5]\d[0-5]\d(\.\d+)?")


class ShortCompactClock(NamedTuple):
    """Turns stamps such as 240131134500, whose year has two digits, into seconds."""

    order: str

    @staticmethod
    def may_read(stamp: str) -> bool:
        return _SHORT_COMPACT_DATE.fullmatch(stamp) is not None

    @classmethod
    def of(cls, text: pl.Series) -> Self | None:
        """The clock that reads these stamps, or None if they are likelier a count.

        The year comes first, unless another order puts the rows closer together.
        """
        text = text.drop_nulls()
        first = text.head(STAMPS_JUDGED).cast(pl.Float64, strict=False).drop_nulls().to_numpy()
        if len(first) > 1 and np.median(np.abs(np.diff(first))) >= WEEKS:  # nanoseconds of uptime
            return None
        spans = {}
        for clock in map(cls, ("%y%m%d", "%d%m%y", "%m%d%y")):
            seconds = clock.seconds(text)
            if np.isnan(seconds).mean() < 0.1:
                spans[clock] = np.isnan(seconds).sum(), np.nanmax(seconds) - np.nanmin(seconds)
        return min(spans, key=spans.__getitem__, default=None)

    def seconds(self, text: pl.Series) -> Floats:
        """Seconds since 1970; NaN for what is no time."""
        text = text.str.strip_chars().str.replace(r"^\d{11}\b", "0$0")  # a number drops its zero
        moments = text.str.to_datetime(f"{self.order}%H%M%S%.f", strict=False, time_unit="us")
        return moments.to_physical().to_numpy() / 1e6


class DateClock:
    """Turns a column of text into seconds. A hint such as MM/DD/YYYY says what comes first."""

    def __init__(self, hint: str) -> None:
        self._orders = [_DAY_FIRST, _MONTH_FIRST]
        if re.match("dd?[-/.]mm?|mm?[-/.]dd?", hint, re.IGNORECASE):
            self._orders = [_DAY_FIRST if hint[0] in "dD" else _MONTH_FIRST]
        self._latest, self._days = np.nan, 0
        self._iso: str | None = None

    def seconds(self, text: pl.Series) -> Floats:
        """Seconds since 1970, in UTC where no zone is given; NaN for what is no time.

        Raises ValueError, with a row and its problem, if the day and the month could be swapped.
        """
        if self._iso is None and re.match(r"\d{4}-", text[0] or ""):
            fitting = (
                iso for iso in _ISO_FORMATS if text[:1].str.to_datetime(iso, strict=False)[0]
            )
            self._iso = next(fitting, "")
        if self._iso:  # which Polars reads far faster
            moments = text.str.to_datetime(self._iso, strict=False, time_unit="us")
            if moments.null_count() == text.null_count():
                return moments.to_physical().to_numpy() / 1e6
        parts = _parts(text)
        days, clock = self._days_since_1970(parts["date"], text), parts["clock"].to_numpy()
        is_undated = (parts["date"] == "").fill_null(False).to_numpy()
        if 2 * np.count_nonzero(is_undated & ~np.isnan(clock)) > np.count_nonzero(~np.isnan(days)):
            return self._past_midnight(np.where(is_undated, clock, np.nan))
        clock = np.nan_to_num(clock)  # spreadsheets drop the clock at midnight
        return days * DAY + np.where(clock > _LATEST_CLOCK, np.nan, clock)

    def _days_since_1970(self, dates: pl.Series, text: pl.Series) -> Floats:
        if dates.str.contains(r"^\d{4}").sum() * 2 > dates.count():
            return _days(dates, _YEAR_FIRST)
        if len(self._orders) == 2 and text.head(9).str.contains(r"^\s*\d\d?\.\d\d?\.").any():
            self._orders = [_DAY_FIRST]  # as everyone writes who writes 31.01.2024
        readings = [_days(dates, order + _NAMED_MONTH) for order in self._orders]
        unread = [np.isnan(days).sum() for days in readings]
        if unread[0] != unread[-1]:
            self._orders = [self._orders[int(np.argmin(unread))]]
        elif len(rows := np.flatnonzero(np.abs(readings[0] - readings[-1]) > 0)):
            raise ValueError(
                rows[0],
                f"{quote(text[int(rows[0])])} may have the day or the month first. "
                "Add (DD/MM/YYYY) or (MM/DD/YYYY) to the column's name, or write 2024-01-31",
            )
        days = readings[int(np.argmin(unread))]
        # 24-03-14 and 24-03-15 are a day apart, and not a year.
        year_first = _days(dates, ["%y %m %d"]) if np.ptp(days) > 360 else days
        return year_first if 30 * np.ptp(year_first) < np.ptp(days) else days

    def _past_midnight(self, clock: Floats) -> Floats:
        """A time of day that falls from late evening to early morning has begun the next day."""
        known = np.flatnonzero(~np.isnan(clock))
        steps = np.diff(clock[known], prepend=self._latest)
        days = self._days + np.cumsum((steps < -0.8 * DAY) & (steps > -DAY))
        self._latest, self._days = clock[known[-1]], days[-1]
        clock[known] += days * DAY
        return clock


def _parts(text: pl.Series) -> pl.DataFrame:
    """Each cell's `clock` in seconds of UTC, and its `date`: the rest, bar any weekday."""
    cell = pl.col("text").str.strip_chars()
    for pattern, replacement in _REWRITES.items():
        cell = cell.str.replace(pattern, replacement)
    frame = text.to_frame("text").select(cell)
    frame = frame.with_columns(found=pl.col("text").str.extract_groups(_CLOCK)).unnest("found")

    def number(name: str) -> pl.Expr:
        return pl.col(name).cast(pl.Float64, strict=False)

    half = pl.col("half").str.to_uppercase().replace_strict({"A": 0, "P": 12}, default=None)
    hour = (number("hour") % 12 + half).fill_null(number("hour"))
    minutes = hour * 60 + number("minute")
    fraction = ("0." + pl.col("fraction")).cast(pl.Float64, strict=False)
    # 45:12.3 is minutes and seconds, as a spreadsheet shortens a time.
    is_short = pl.col("second").is_null() & fraction.is_not_null()
    clock = pl.when(is_short).then(minutes).otherwise(minutes * 60 + number("second").fill_null(0))
    east = number("east") * 60 + number("east_minutes").fill_null(0)
    east = pl.when(pl.col("sign") == "-").then(-east).otherwise(east)
    zone = pl.col("zone").str.to_uppercase().replace_strict(_ZONES, default=0) * 60
    date = (pl.col("before") + " " + pl.col("after")).fill_null(pl.col("text"))
    date = date.str.replace_all(_NO_PART_OF_A_DATE, "$2")
    date = date.str.extract_all(r"\d+|[A-Za-z]+").list.join(" ")
    clock += fraction.fill_null(0) - east.fill_null(zone) * 60
    days = date.str.extract(r"^(\d+) days?$").cast(pl.Float64)  # a duration, as pandas writes it
    date = pl.when(days.is_null()).then(date).otherwise(pl.lit(""))
    return frame.select(date=date, clock=clock + days.fill_null(0) * DAY)


def _days(dates: pl.Series, formats: list[str]) -> Floats:
    """Days since 1970, by the first of the formats that fits the most dates."""
    dates = dates.str.extract(r"^(\w+ \w+ \w+)$")
    distinct = dates.unique()
    best = max(formats, key=lambda each: distinct.str.to_date(each, strict=False).count())
    return dates.str.to_date(best, strict=False).to_physical().cast(pl.Float64).to_numpy()
