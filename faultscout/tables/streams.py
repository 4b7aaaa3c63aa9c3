"""Samples from a live pipe or a replayed log, in constant memory."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, islice, pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from faultscout.files import PathLike
from faultscout.tables.cells import decimal_mark, looks_like_number, parse_number
from faultscout.tables.layout import column_names, find_header, find_separator, split_line
from faultscout.tables.limits import MAX_TITLE_LINES
from faultscout.tables.lines import line_batches
from faultscout.tables.names import Names, quote, quote_all, tidy
from faultscout.tables.records import Cells, CsvRecords, JsonRecords, header_separator
from faultscout.tables.source import (
    EXCEL_MAGIC,
    PARQUET_MAGIC,
    is_bag,
    open_bytes,
    source_name,
)
from faultscout.tables.time_units import to_seconds, unit_of
from faultscout_base.arrays import Floats
from faultscout_base.checks import InputError

if TYPE_CHECKING:
    from faultscout.tables.dates import DateParser

_PROBLEMS_REPORTED = 5
_CELLS_FOR_MARK = 200


class Block(NamedTuple):
    """Consecutive samples of one run."""

    times: Floats | None  # seconds; None where no time column was asked for
    values: Floats  # (rows, channels), NaN where missing
    new_run: bool  # whether a run starts here
    run: str | None


class SampleStream:
    """Iterate for blocks of samples. A row is delivered as soon as its line has arrived.

    The input is CSV in any dialect that `read_table` knows, or JSON Lines; "-" is standard input.
    Parquet, Excel and bags are read whole. Malformed lines are counted in `skipped`, and the
    first few are passed to `warn`.
    """

    def __init__(
        self,
        path: PathLike,
        channels: Sequence[str],
        time: str | None = None,
        run: str | None = None,
        warn: Callable[[str], object] = lambda message: None,
    ) -> None:
        self.path, self.source = path, source_name(path)
        self.channels, self.time, self.run, self.warn = list(channels), time, run, warn
        self.rows = self.skipped = 0
        self._wanted = [*channels, *([time] if time else [])]
        self._silent = np.ones(len(channels), dtype=bool)
        self._first_problem = ""
        self._run: str | None = None
        self._mark: str | None = None
        self._parse_number = lru_cache(maxsize=64)(parse_number)
        self._first_stamps = np.empty(0)
        self._time_unit = ""
        self._dates: DateParser | None = None

    def __iter__(self) -> Iterator[Block]:
        for times, values, runs in self._read():
            if self._silent.any():
                self._silent &= np.isnan(values).all(axis=0)
            yield from self._by_run(times, values, runs)
        if not self.rows:
            raise InputError(
                self._first_problem or f"{self.source}: ended before its first row of data."
            )

    @property
    def notes(self) -> list[str]:
        """What to tell the user at the end."""
        notes = [f"{self.source}: skipped {self.skipped:,} malformed lines."] * bool(self.skipped)
        if silent := [name for name, no in zip(self.channels, self._silent, strict=True) if no]:
            notes.append(f"{self.source}: never had a value for {quote_all(silent)}.")
        return notes

    def _read(self) -> Iterator[tuple[Floats | None, Floats, list[Any]]]:
        if is_bag(self.path):
            yield self._read_whole()
            return
        with open_bytes(self.path) as file:
            if file.peek(8).startswith((PARQUET_MAGIC, *EXCEL_MAGIC)):
                yield self._read_whole()
                return
            batches = line_batches(file)
            records, rest, number = self._find_protocol(batches)
            # The first rows go apart, since only they need checking for a row of units.
            for lines in filter(None, chain([rest[:4], rest[4:]], batches)):
                cells = records.split(lines, number, self._skip)
                number += len(lines)
                if cells.line_numbers:
                    yield self._convert(cells, records.units[-2])

    def _read_whole(self) -> tuple[Floats | None, Floats, list[Any]]:
        from faultscout.tables.reading import read_sheet
        from faultscout.tables.table import Table

        table = Table([read_sheet(self.path, fields=self.channels)])
        run = table.find(self.run or "")
        runs = table.texts(run).tolist() if run else [None] * len(table)
        values = np.ascontiguousarray(table.numbers(self.channels))
        return table.seconds(self.time) if self.time else None, values, runs

    def _find_protocol(
        self, batches: Iterator[list[str]]
    ) -> tuple[CsvRecords | JsonRecords, list[str], int]:
        """Pass over titles. Returns the protocol, the lines in hand and the first one's number."""
        passed: list[str] = []
        for lines in batches:
            for index, line in enumerate(islice(lines, MAX_TITLE_LINES - len(passed))):
                if line.lstrip().startswith("{"):
                    objects = JsonRecords(self._wanted, self.run or "", self.source)
                    return objects, lines[index:], len(passed) + 1
                passed.append(line)
                if separator := header_separator(line, self._wanted):
                    rows = CsvRecords(line, separator, self._wanted, self.run or "", self.source)
                    return rows, lines[index + 1 :], len(passed) + 1
            if len(passed) == MAX_TITLE_LINES:
                break
        separator = find_separator(passed)
        opening = [split_line(line, separator) for line in passed]
        names = column_names(opening[find_header(opening, self.source)], self.source)
        Names(names, self.source).require_all(self._wanted)
        raise InputError(f"{self.source}: needs a row of column names, or a JSON object a line.")

    def _convert(self, cells: Cells, time_unit: str) -> tuple[Floats | None, Floats, list[Any]]:
        numbers, columns = cells
        if self._mark is None:
            sample = (cell for column in columns[:-1] for cell in column[:_CELLS_FOR_MARK])
            self._mark = decimal_mark(cell.strip() for cell in sample if isinstance(cell, str))
        problems: dict[int, str] = {}
        values = np.empty((len(numbers), len(self.channels)))
        for index, name in enumerate(self.channels):
            values[:, index] = self._numbers(columns[index], name, problems)
        values[np.isinf(values)] = np.nan
        times = self._seconds(cells, self.time, time_unit, problems) if self.time else None
        if not problems:
            return times, values, columns[-1]
        for row in sorted(problems):
            self._skip(numbers[row], problems[row])
        kept = np.delete(np.arange(len(numbers)), list(problems))
        runs = [columns[-1][row] for row in kept.tolist()]
        return None if times is None else times[kept], values[kept], runs

    def _numbers(self, cells: list[Any], name: str, problems: dict[int, str]) -> Floats:
        """NumPy converts a column of plain cells at once; any other goes cell by cell."""
        plain = cells
        if self._mark == "," and all(isinstance(cell, str) for cell in cells):
            plain = "\n".join(cells).replace(".", "!").replace(",", ".").split("\n")
        try:
            return np.fromiter(map(float, plain), float, len(cells))
        except (ValueError, TypeError, OverflowError):
            values = np.full(len(cells), np.nan)
        for row, (cell, simple) in enumerate(zip(cells, plain, strict=False)):
            try:
                if cell is not None and cell != "":
                    values[row] = self._number(cell, simple)
            except ValueError as error:
                problems.setdefault(row, f"has {quote(cell)} for {quote(name)}, which {error}")
        return values

    def _number(self, cell: Any, simple: Any) -> float:
        try:
            return float(simple)
        except (ValueError, TypeError, OverflowError):
            if not isinstance(cell, str):
                raise ValueError("is not a number") from None
            return self._parse_number(cell, self._mark)

    def _seconds(self, cells: Cells, name: str, unit: str, problems: dict[int, str]) -> Floats:
        column = cells.columns[-2]
        undecided = not self._time_unit and not len(self._first_stamps)
        if self._dates or (undecided and _are_dates(column)):
            seconds = self._date_seconds(cells, name, unit)
        else:
            stamps = self._numbers(column, name, problems)
            seconds = to_seconds(stamps, self._time_unit or self._guess_unit(stamps, name, unit))
        for row in np.flatnonzero(~np.isfinite(seconds)).tolist():
            problems.setdefault(row, f"has no usable {quote(name)}")
        return seconds

    def _guess_unit(self, stamps: Floats, name: str, stated: str) -> str:
        """The unit is settled once the clock has been seen to advance a few times."""
        self._first_stamps = np.union1d(self._first_stamps, stamps[np.isfinite(stamps)][:1000])
        unit = unit_of(name, stated, self._first_stamps)
        if len(self._first_stamps) >= 4:
            self._time_unit = unit
        return unit

    def _date_seconds(self, cells: Cells, name: str, hint: str) -> Floats:
        import polars as pl

        from faultscout.tables.dates import DateParser

        self._dates = self._dates or DateParser(hint)
        text = pl.Series([ascii(cell).strip("'") for cell in cells.columns[-2]])
        seconds = self._dates.seconds(
            text, lambda row: f"{self.source}, line {cells.line_numbers[row]}, {quote(name)}"
        )
        if not self.rows and np.isnan(seconds).all():
            self._dates = None  # Line noise at the start says nothing about the clock.
        return seconds

    def _by_run(self, times: Floats | None, values: Floats, runs: list[Any]) -> Iterator[Block]:
        """A row that names no run belongs to the run before it."""
        changes = [row for row in range(1, len(runs)) if runs[row] != runs[row - 1]]
        for start, end in pairwise([0, *changes, len(runs)] if runs else []):
            run = ("" if runs[start] is None else tidy(str(runs[start]))) or self._run
            new_run = self.rows == 0 or run != self._run
            self._run = run
            self.rows += end - start
            yield Block(
                None if times is None else times[start:end], values[start:end], new_run, run
            )

    def _skip(self, line: int, problem: str) -> None:
        self.skipped += 1
        message = f"{self.source}, line {line}: {problem.removeprefix(self.source + ': ')}"
        self._first_problem = self._first_problem or message
        if self.skipped <= _PROBLEMS_REPORTED:
            self.warn(f"{message.rstrip('.')}. Skipped.")


def _are_dates(cells: list[Any]) -> bool:
    first = [cell for cell in cells[:9] if cell is not None and cell != ""]
    dates = sum(isinstance(cell, str) and not looks_like_number(cell.strip()) for cell in first)
    return 2 * dates > len(first)
