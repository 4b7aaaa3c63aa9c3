"""Time stamps as seconds: numbers in any usual unit, dates, and times of day."""

import re
from collections.abc import Callable

import polars as pl

from faultscout.tables.names import quote
from faultscout.tables.sheet import Sheet
from faultscout.tables.time_units import to_seconds, unit_of
from faultscout_base.arrays import Floats
from faultscout_base.checks import InputError

# Two-digit years come first because %Y would read 24 as the year 24.
_DAY_FIRST = ["%d/%m/%y", "%d/%m/%Y", "%d-%m-%y", "%d-%m-%Y"]
_MONTH_FIRST = ["%m/%d/%y", "%m/%d/%Y", "%m-%d-%y", "%m-%d-%Y"]
_YEAR_FIRST = ["%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d"]
_OTHER_DATES = ["%d.%m.%y", "%d.%m.%Y", "%d %B %Y", "%d-%B-%y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y"]
_CLOCKS = [" %H:%M:%S%.f", " %H:%M", "", " %H:%M:%S%.f%#z", " %H:%M%#z", " %I:%M:%S%.f %p"]
_CLOCKS += [" %I:%M %p", ":%H%M", " %H%M%S%.f", " %H%M%S%.f%#z"]
_TIME_OF_DAY = re.compile(r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?( ?[AP]M)?", re.IGNORECASE)
_DATE_ALONE = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{1,4}")
_FIRST_DAY = "1970-01-01"


def column_seconds(sheet: Sheet, column: str) -> Floats:
    """The column as seconds, NaN where empty. Dates count from 1970, in UTC if they say no zone."""
    cells = sheet.columns[column]
    if sheet.holds_numbers(column):
        stamps = sheet.numbers(column)
        return to_seconds(stamps, unit_of(column, sheet.unit(column), stamps))
    if cells.dtype == pl.Duration:
        return cells.dt.total_microseconds().to_numpy() / 1e6
    if cells.dtype == pl.Datetime:
        return cells.dt.epoch("us").to_numpy() / 1e6
    text, hint = _with_partner(sheet, column)
    return parse_dates(text, hint, lambda row: sheet.place(row, column))


def is_time_of_day(sheet: Sheet, column: str) -> bool:
    return _TIME_OF_DAY.fullmatch(_first_text(sheet.columns[column])) is not None


def _first_text(cells: pl.Series) -> str:
    return str(next(iter(cells.drop_nulls().head(1)), "")).strip()


def _with_partner(sheet: Sheet, column: str) -> tuple[pl.Series, str]:
    """The column's text, joined with its neighbour's where one has dates and the other times."""
    names = sheet.names.names
    index = names.index(column)
    for other in names[max(index - 1, 0) : index + 2]:
        for date, clock in ((column, other), (other, column)):
            if is_time_of_day(sheet, clock) and _DATE_ALONE.fullmatch(
                _first_text(sheet.columns[date])
            ):
                days, clocks = sheet.strings(date), sheet.strings(clock)
                return days.str.strip_chars() + " " + clocks.str.strip_chars(), sheet.unit(date)
    return sheet.strings(column), sheet.unit(column)


def parse_dates(text: pl.Series, hint: str, place: Callable[[int], str]) -> Floats:
    """Seconds for dates in one spelling. A hint such as MM/DD/YYYY says which comes first."""
    text = text.str.strip_chars().replace("", None)
    spelt = text.str.replace(r"(\d),? ?[T ](\d+:|\d{6})", "$1 $2")
    spelt = spelt.str.replace(r"(:\d\d),(\d)", "$1.$2").str.replace(" ?(UTC|GMT)$", "")
    if _TIME_OF_DAY.fullmatch(_first_text(text)):
        spelt = f"{_FIRST_DAY} " + spelt
    families = [_YEAR_FIRST] if re.match(r"\d{4}", _first_text(spelt)) else _orders(hint)
    readings = [_parse(spelt, formats) for formats in families]
    best = min(readings, key=pl.Series.null_count)
    if len(unread := (best.is_null() & text.is_not_null()).arg_true()):
        raise InputError(
            f"{place(unread[0])}: {quote(text[unread[0]])} is not a time, or is spelt unlike the "
            "others. Write seconds, or dates such as 2024-01-31 13:45:00."
        )
    for other in readings:
        if other.null_count() == best.null_count() and len(rows := (other != best).arg_true()):
            raise InputError(
                f"{place(rows[0])}: {quote(text[rows[0]])} may have the day or the month first. "
                "Add (DD/MM/YYYY) or (MM/DD/YYYY) to the column's name, or write 2024-01-31."
            )
    return best.to_numpy() / 1e6


def _orders(hint: str) -> list[list[str]]:
    if re.match("dd?[-/.]mm?", hint, re.IGNORECASE):
        return [_DAY_FIRST + _OTHER_DATES]
    if re.match("mm?[-/.]dd?", hint, re.IGNORECASE):
        return [[*_MONTH_FIRST, "%m.%d.%y", "%m.%d.%Y"]]
    return [_DAY_FIRST + _OTHER_DATES, _MONTH_FIRST]


def _parse(text: pl.Series, date_formats: list[str]) -> pl.Series:
    """Microseconds, by the first date format that fits the first cell, with any form of clock."""
    first = text.drop_nulls().head(1)
    for date in date_formats:
        if first.str.to_date(date, strict=False, exact=False).null_count() == 0:
            result = _with_any_clock(text, date)
            if result.null_count() < len(result):
                return result
    return pl.Series([None] * len(text), dtype=pl.Int64)


def _with_any_clock(text: pl.Series, date: str) -> pl.Series:
    """Clocks vary within a column: spreadsheets drop the seconds, or all of midnight."""
    result = pl.Series([None] * len(text), dtype=pl.Int64)
    for clock in _CLOCKS:
        parsed = text.str.to_datetime(date + clock, strict=False, time_unit="us")
        result = result.fill_null(parsed.dt.epoch("us"))
        if result.null_count() == text.null_count():
            break
    return result
