"""The cells of one file, or of one batch of a stream, read as numbers, times or text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from faultscout.tables.parsing.cells import STATUS_WORDS, is_word_value, split_cell_unit
from faultscout.tables.parsing.clocks import NumericClock, stated_unit, usual_clock
from faultscout.tables.parsing.dates import COMPACT_DATE, TIME_OF_DAY, DateClock, ShortCompactClock
from faultscout.tables.parsing.names import Names, quote, shared_names, tidy, unescape_formula
from faultscout.tables.parsing.numbers import Notation, holds_numbers
from faultscout_base.arrays import Floats, Ints
from faultscout_base.checks import InputError, require
from faultscout_base.names import name_key, split_unit

_DATE_ALONE = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{1,4}")
_NUMERIC_HOUR = re.compile(r"\d{1,6}|0[.,]\d+")  # 134500, or a fraction of a day
_COMPACT_DAY = re.compile(r"(19|20)\d\d[01]\d[0-3]\d")
_DATE_AND_TIME = re.compile(_DATE_ALONE.pattern + r"\D{1,2}\d\d?:\d\d")
_TextClock = DateClock | ShortCompactClock


@dataclass(eq=False)
class TableSource:
    """A file or a stream: how to read it, and what its rows have shown of how it is written."""

    name: str
    hand_typed: bool = False  # rows may stop early, and every row is data
    keep_empty_rows: bool = False
    skipped: list[str] | None = None  # a stream lists its bad rows here; a file is refused for one
    mark: str | None = None  # the decimal mark that the first rows prove
    units: dict[str, str] = field(default_factory=dict)
    notations: dict[str, Notation] = field(default_factory=dict)
    clocks: dict[tuple[str, str], NumericClock | _TextClock] = field(default_factory=dict)
    start: float | None = None  # when the recording began, where the file says so
    notes: list[str] = field(default_factory=list)
    missing_words: dict[str, Counter[str]] = field(default_factory=dict)

    @property
    def is_stream(self) -> bool:
        return self.skipped is not None

    def reject(self, message: str) -> None:
        if self.skipped is None:
            raise InputError(message)
        self.skipped.append(message)

    def note(self, text: str) -> None:
        self.notes.append(f"{self.name}: {text}")


class ListedColumns(Mapping[str, pl.Series]):
    """Columns kept as lists until they are asked for, since a Series costs more than a live row."""

    def __init__(self, lists: Mapping[str, Sequence[Any]]) -> None:
        self.lists = lists
        self._made: dict[str, pl.Series] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self.lists)

    def __len__(self) -> int:
        return len(self.lists)

    def __getitem__(self, name: str) -> pl.Series:
        if name not in self._made:
            self._made[name] = _as_series(self.lists[name])
        return self._made[name]


def _as_series(cells: Sequence[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if kinds <= {float, int} and float in kinds:
        with suppress(OverflowError):
            return pl.Series([None if cell is None else float(cell) for cell in cells])
    # An exponent keeps 1.234 from being taken for 1234 beside text with decimal commas.
    texts = [f"{cell:.17e}" if isinstance(cell, float) else cell for cell in cells]
    texts = [None if t is None else str(t).encode(errors="replace").decode() for t in texts]
    return pl.Series(texts, dtype=pl.String)


@dataclass(eq=False)
class Sheet:
    """Columns of cells. Those that are not plainly numeric stay text until they are asked for."""

    source: TableSource
    columns: Mapping[str, pl.Series]
    rows: Ints  # each row's number in the file, as a spreadsheet shows it
    timeline: Floats | None = None  # where tags were put on one clock: each row's place on it
    rejected: set[int] = field(default_factory=set)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def names(self) -> Names:
        return shared_names(tuple(self.columns), self.source.name)

    @cached_property
    def clock(self) -> str | None:
        """The time column, by its name, or else the first that holds dates with times of day."""
        return usual_clock(self.names) or next(filter(self.holds_dates, self.columns), None)

    def place(self, row: int, column: str) -> str:
        return f"{self.source.name}, row {self.rows[row]}, column {quote(column)}"

    def reject(self, rows: Iterable[int], column: str, problem: str) -> None:
        """Refuse a file for these rows, or have a stream skip them."""
        for row in sorted(set(rows) - self.rejected):
            self.source.reject(f"{self.place(row, column)}: {problem}.")
            self.rejected.add(row)

    def unit(self, column: str) -> str:
        return self.row_unit(column) or split_unit(column)[1]

    def row_unit(self, column: str) -> str:
        """The column's unit in the units row or in its cells, without any brackets."""
        notation = self.source.notations.get(column)
        cell = (notation and notation.unit) or self.source.units.get(column, "")
        return "" if cell == "-" else cell[1:-1] if cell[:1] + cell[-1:] in ("[]", "()") else cell

    def holds_numbers(self, column: str) -> bool:
        return holds_numbers(self.columns[column])

    def is_bare(self, clock: str) -> bool:
        """Whether the clock holds numbers, and states no unit."""
        return self.holds_numbers(clock) and not stated_unit(clock, self.unit(clock))

    def holds_dates(self, column: str) -> bool:
        """Whether it has dates with times of day, alone or with its neighbour."""
        if self.columns[column].dtype.is_numeric():
            return False
        is_whole = _DATE_AND_TIME.match(self.first_text(column)) is not None
        return is_whole or len(self.clock_columns(column)) == 2

    def fill(
        self,
        matrix: Floats,
        names: Sequence[str],
        words: Mapping[str, Sequence[str]],
        unseen: float = np.nan,
    ) -> None:
        """Write each name's readings, or indices into its words, into a column of `matrix`."""
        self.names.require_all([name for name in names if self.names.find(name)])
        for index, name in enumerate(names):
            if (column := self.names.find(name)) is None:
                matrix[:, index] = np.nan
            elif words.get(name):
                matrix[:, index] = self._word_codes(column, words[name], unseen)
            else:
                matrix[:, index] = self.numbers(column)

    def numbers(self, column: str) -> Floats:
        """The column's readings, with NaN for every missing or infinite one."""
        source = self.source
        if (notation := source.notations.get(column)) is None:
            notation = source.notations[column] = Notation(source.mark, source.hand_typed)
        if source.is_stream and isinstance(self.columns, ListedColumns):
            familiar = notation.read_familiar(self.columns.lists[column])
            if familiar is not None:
                return np.array(familiar)
        cells = self.columns[column]
        if cells.dtype != pl.String and not holds_numbers(cells):
            raise InputError(
                f"{source.name}: column {quote(column)} holds {cells.dtype} values where numbers "
                "are needed. Leave it out of the inputs."
            )
        try:
            values, missing, problems = notation.read(cells)
        except ValueError as error:
            raise InputError(f"{self.place(0, column)}: {error}.") from None
        words = [cell for cell in missing if not is_word_value(cell)]
        if words and notation.unit is None and not source.is_stream:
            advice = "Write numbers or on/off, or leave it out of the inputs"
            problems = {words[0]: f"is text, where numbers are needed. {advice}"}
        for row, cell in enumerate(cells.str.strip_chars() if problems else ()):
            if cell in problems:
                self.reject([row], column, f"{quote(cell)} {problems[cell]}")
        if (infinite := np.isinf(values)).any():
            missing["inf"] = int(infinite.sum())
            values = np.where(infinite, np.nan, values)
        source.missing_words[column] = missing
        return values

    def _word_codes(self, column: str, words: Sequence[str], unseen: float) -> Floats:
        """Each cell's index in `words`; else NaN for a status such as "Bad", and else `unseen`."""
        texts, codes = self.texts(column)
        index = {name_key(word): code for code, word in enumerate(words)}
        counts = zip(texts, np.bincount(codes).tolist(), strict=True)
        unknown = {text: count for text, count in counts if text and name_key(text) not in index}
        self.source.missing_words[column] = Counter(unknown)
        values = dict.fromkeys(STATUS_WORDS, np.nan) | index
        return np.array([values.get(name_key(text), unseen) for text in texts], dtype=float)[codes]

    def seconds(self, column: str, unit: str = "") -> Floats:
        """The column as seconds, NaN where empty. Dates count from 1970."""
        clock = self.source.clocks.get((column, unit))
        if not isinstance(self.columns, ListedColumns):  # which hold numbers and text alone
            cells = self.columns[column]
            if cells.dtype == pl.Datetime:
                return cells.dt.epoch("us").to_numpy() / 1e6
            if cells.dtype in (pl.Duration, pl.Time):
                return cells.cast(pl.Duration("us")).to_physical().to_numpy() / 1e6
        clock = clock or self._new_clock(column, unit)
        if isinstance(clock, NumericClock):
            seconds = clock.seconds(self.numbers(column))
        else:
            seconds = self._dated_seconds(column, clock)
        if not np.isnan(seconds).all():  # line noise at the start says nothing about the clock
            self.source.clocks[column, unit] = clock
        return seconds

    def _new_clock(self, column: str, unit: str) -> NumericClock | _TextClock:
        first, parts = self.first_text(column), self.clock_columns(column)
        is_day = "date" in name_key(column) and _COMPACT_DAY.fullmatch(first)
        is_dated = len(parts) == 2 or is_day or COMPACT_DATE.fullmatch(first)
        if self.holds_numbers(column) and not is_dated:
            date = self.names.find("date")
            has_day_apart = date and date != column and self.holds_numbers(date)
            is_bare = not unit and self.is_bare(column)
            may_be_date = is_bare and ShortCompactClock.may_read(first)
            if may_be_date and (clock := ShortCompactClock.of(self.strings(column))):
                return clock
            may_be_hour = is_bare and _NUMERIC_HOUR.fullmatch(first)
            require(
                not (has_day_apart and may_be_hour),
                f"{self.source.name}: column {quote(column)} may be a time of day, as a number "
                f"apart from {quote(date)}. Write it as 13:45:00, or add its unit to its name.",
            )
            return NumericClock(column, split_cell_unit(first)[1] or self.unit(column), unit)
        return DateClock(self.unit(parts[0]) or unit)

    def _dated_seconds(self, column: str, clock: _TextClock) -> Floats:
        text, *time_of_day = map(self.strings, self.clock_columns(column))
        if time_of_day:
            text = text + " " + time_of_day[0]
        try:
            seconds = clock.seconds(text)
        except ValueError as error:
            row, problem = error.args
            raise InputError(f"{self.place(row, column)}: {problem}.") from None
        for row in np.flatnonzero(np.isnan(seconds)).tolist():
            if (cell := tidy(str(self.columns[column][row] or ""))).casefold() not in STATUS_WORDS:
                advice = "Write seconds, or dates such as 2024-01-31 13:45:00+01:00"
                problem = "is not a time, or is spelt unlike the others"
                self.reject([row], column, f"{quote(cell)} {problem}. {advice}")
        return seconds

    def clock_columns(self, column: str) -> list[str]:
        """The column, with its neighbour where one has the dates and the other the times of day."""
        index = self.names.names.index(column)
        for other in self.names.names[max(index - 1, 0) : index + 2]:
            for date, time in ((column, other), (other, column)) if other != column else ():
                day = self.first_text(date)
                is_date = _DATE_ALONE.fullmatch(day) or _COMPACT_DAY.fullmatch(day)
                if is_date and TIME_OF_DAY.fullmatch(self.first_text(time)):
                    return [date, time]
        return [column]

    def first_text(self, column: str) -> str:
        return str(self.columns[column].first(ignore_nulls=True)).strip()

    def strings(self, column: str) -> pl.Series:
        cells = self.columns[column]
        if cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object, pl.Duration):
            raise InputError(
                f"{self.source.name}: column {quote(column)} holds {cells.dtype} values. "
                "Convert it to text or numbers."
            )
        return cells.dt.to_string() if cells.dtype == pl.Time else cells.cast(pl.String)

    def texts(self, column: str) -> tuple[list[str], Ints]:
        """The column's distinct texts, tidied, and each row's index into them."""
        cells = self.strings(column).fill_null("")
        if len(cells) == 1:  # a live row
            return [unescape_formula(tidy(cells[0]))], np.zeros(1, dtype=np.int64)
        distinct = cells.unique(maintain_order=True)
        index: dict[str, int] = {}
        tidied = [index.setdefault(unescape_formula(tidy(cell)), len(index)) for cell in distinct]
        codes = cells.cast(pl.Enum(distinct)).to_physical().to_numpy()
        return list(index), np.array(tidied, dtype=np.int64)[codes]
