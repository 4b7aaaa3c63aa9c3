"""Samples from a live pipe, a replayed log or any source of records, in constant memory."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, compress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from faultscout.files import PathLike
from faultscout.tables.formats import unpacking
from faultscout.tables.formats.delimited import DelimitedParser
from faultscout.tables.formats.layout import is_reading
from faultscout.tables.formats.records import FlatRecord, RecordParser
from faultscout.tables.formats.text import line_batches, open_text
from faultscout.tables.historians.arranging import Arranger
from faultscout.tables.historians.holding import TagHolder
from faultscout.tables.limits import MAX_LINE_BYTES, MAX_TITLE_LINES
from faultscout.tables.parsing.clocks import (
    is_coarse,
    may_be_days,
    offsets_within_ticks,
    runs_backwards,
)
from faultscout.tables.parsing.dates import ShortCompactClock
from faultscout.tables.parsing.names import quote_all
from faultscout.tables.reading import read_sheet
from faultscout.tables.runs import ROWS_TO_JUDGE, refuse_interleaving
from faultscout.tables.sheet import Sheet, TableSource
from faultscout.tables.table import Table
from faultscout_base.arrays import Bools, Floats, Ints
from faultscout_base.checks import InputError
from faultscout_base.names import split_unit

_PROBLEMS_REPORTED = 5


class Block(NamedTuple):
    """Consecutive samples of one run."""

    times: Floats | None  # seconds; None where no time column was asked for
    values: Floats  # (rows, channels), NaN where missing
    run: str | None  # interleaved runs take turns


class SampleStream:
    """Iterate for blocks of samples. A row is delivered as soon as its line has arrived.

    The parser is `read_table`'s. A bad row is skipped and counted, where a file would be refused.

    Parameters
    ----------
    path : str, path, or iterable of sequences of dicts
        A file, "-" for standard input, or batches of flat records as they arrive. Parquet,
        Excel, bags, and files in long form or newest first are read whole.
    channels : sequence of str
        The columns to deliver.
    time : str, optional
        The clock's column. If there is none of that name, a usual one serves.
    run : sequence of str, default ()
        What the run's column may be called; the first that is there counts.
    warn : callable, optional
        Takes a message on each of the first few bad rows.
    words : mapping, optional
        The words of each channel that holds words. It is delivered as indices into them.
    optional : collection of str, default ()
        Channels that a header may lack. So may `time`: the blocks then have no times.
    hold : bool, default False
        Whether tags in long form are held between their values, as `read_table` holds them,
        and a file's rows are spread over the ticks of a coarse clock.
    monitored : collection of str, default ()
        As for `read_table`.
    unseen : float, default NaN
        What is delivered for a word that is not among a channel's `words`.

    Attributes
    ----------
    rows, skipped : int
        How many rows have been delivered, and how many skipped.
    """

    def __init__(
        self,
        path: PathLike | Iterable[Sequence[FlatRecord]],
        channels: Sequence[str],
        time: str | None = None,
        run: Sequence[str] = (),
        warn: Callable[[str], object] = lambda message: None,
        words: Mapping[str, Sequence[str]] | None = None,
        optional: Collection[str] = (),
        hold: bool = False,
        monitored: Collection[str] = (),
        unseen: float = np.nan,
    ) -> None:
        is_path = isinstance(path, str | os.PathLike)
        self.path, self.source = path, unpacking.source_name(str(path)) if is_path else "the stream"
        self.channels, self.time, self.run, self.warn = list(channels), time, run, warn
        self.rows = self.skipped = 0
        self._words, self._required = words or {}, [c for c in channels if c not in optional]
        self._holding = [c in monitored if monitored else None for c in channels] if hold else None
        self._unseen, self._is_whole = unseen, False
        self._may_lack_clock = time is None or time in optional
        self._arranger = Arranger(run, self.channels)
        self._silent = np.isin(self.channels, self._required)
        self._problems: list[str] = []  # those not yet reported
        self._first_problem = ""
        self._notes: list[str] = []
        self._run: str | None = None
        self._holders: dict[str | None, TagHolder] = {}
        self._opening: list[Sheet] | None = []  # until there are enough rows to judge

    def __iter__(self) -> Iterator[Block]:
        unpacking.require_unforked()
        for sheet in self._sheets():
            samples = list(self._samples(sheet)) if len(sheet) else []
            sheet.source.notes.clear()
            self._report_problems()
            yield from (self._block(*each) for each in samples if len(each[2]))
        for run, holder in self._holders.items():
            yield from (self._block(run, *rows) for rows in holder.flush())
        if not self.rows:
            raise InputError(
                self._first_problem or f"{self.source}: ended before its first row of data."
            )

    @property
    def notes(self) -> list[str]:
        """What to tell the user at the end."""
        notes = list(self._notes)
        if self.skipped:
            notes.append(f"{self.source}: skipped {self.skipped:,} malformed lines.")
        if silent := list(compress(self.channels, self._silent)):
            notes.append(f"{self.source}: never had a value for {quote_all(silent)}.")
        return notes

    def _sheets(self) -> Iterator[Sheet]:
        if not isinstance(self.path, str | os.PathLike):
            parser = RecordParser(TableSource(self.source, skipped=self._problems))
            yield from (self._arranged(parser.parse_records(batch)) for batch in self.path)
            return
        if not unpacking.is_bag(self.path):
            with unpacking.open_bytes(self.path) as file:
                if not file.peek(8).startswith((unpacking.PARQUET_MAGIC, *unpacking.EXCEL_MAGIC)):
                    sheets = self._parse(
                        line_batches(file, TableSource(self.source, notes=self._notes))
                    )
                    first = next(sheets)
                    if not (Path(self.path).is_file() and self._needs_whole_file(first)):
                        yield from chain([first], sheets)
                        return
        self._problems.clear()
        whole = read_sheet(self.path, fields=self.channels)
        self._notes, self._is_whole = list(whole.source.notes), True
        yield whole

    def _needs_whole_file(self, first: Sheet) -> bool:
        """Whether the file must be read whole, and not in batches.

        Long form may list one tag after another, and only later dates may show whether the day or
        the month comes first. Times that run backwards, or share ticks, need later rows too.
        """
        trial = TableSource(
            self.source, skipped=[], mark=first.source.mark, units=first.source.units
        )
        try:
            if len(first) and (clock := self._clock(first)):
                times = Sheet(trial, first.columns, first.rows).seconds(clock)
                if run := first.names.find_first(self.run):
                    times = times[first.texts(run)[1] == 0]
                if runs_backwards(times) or (self._holding and is_coarse(times)):
                    return True
        except InputError:
            return True
        return first.timeline is not None

    def _parse(self, batches: Iterator[bytes]) -> Iterator[Sheet]:
        """Wait for the header and a row under it, then parse each batch as it comes."""
        opening = b""
        for batch in batches:
            opening += batch
            if opening.count(b"\n") > 2 * MAX_TITLE_LINES or len(opening) > MAX_LINE_BYTES:
                break
            with suppress(InputError):
                if self._has_begun(opening):
                    break
        parser, opening = open_text(opening, TableSource(self.source, skipped=self._problems))
        self._notes += [note for note in parser.source.notes if note.startswith("Warning")]
        sheet = self._arranged(parser.parse(opening))
        if isinstance(parser, DelimitedParser) and sheet.timeline is None:
            sheet.names.require_all(self._required)
            if self.time and not (self._may_lack_clock or self._clock(sheet)):
                sheet.names.require(self.time)
        yield sheet
        yield from (self._arranged(parser.parse(batch)) for batch in batches)

    def _has_begun(self, opening: bytes) -> bool:
        """Whether the data has begun, and leaves no doubt about its decimal mark or its clock."""
        parser, opening = open_text(opening, TableSource(self.source, skipped=[]))
        sheet = parser.parse(opening)
        sheet = Arranger(self.run, self.channels).arrange(sheet, self._clock(sheet))
        found = [name for name in self.channels if sheet.names.find(name)]
        clock = self._clock(sheet)
        stamps = sheet.numbers(clock) if clock and sheet.is_bare(clock) else np.empty(0)
        if len(stamps) == 1 and (
            may_be_days(stamps[0]) or ShortCompactClock.may_read(str(stamps[0]))
        ):
            return False
        if isinstance(parser, RecordParser):
            return bool(found)
        has_data = any(map(is_reading, chain(*parser.layout.sample))) and not parser.doubt
        is_complete = (clock or self._may_lack_clock) and set(self._required) <= set(found)
        # In long form the other tags are yet to come. Otherwise ten rows show that they never will.
        has_settled = found and (sheet.timeline is not None or len(sheet) >= 10)
        return bool(has_data and (is_complete or has_settled))

    def _arranged(self, sheet: Sheet) -> Sheet:
        return self._arranger.arrange(sheet, self._clock(sheet))

    def _clock(self, sheet: Sheet) -> str | None:
        return (sheet.names.find(self.time) or sheet.clock) if self.time else None

    def _samples(self, sheet: Sheet) -> Iterator[tuple[str | None, Floats, Floats]]:
        """Each run's name, times and values."""
        clock, run = self._clock(sheet), sheet.names.find_first(self.run)
        if self._may_lack_clock and not clock and not self.rows:
            self.time = None
        values, times = self._values(sheet), self._times(sheet, clock)
        if self._opening is not None and clock:
            self._opening.append(sheet)
            if sum(map(len, self._opening)) >= ROWS_TO_JUDGE:
                refuse_interleaving(Table(self._opening), clock, run)
                self._opening = None
        for name, rows in self._rows_by_run(sheet, run):
            if sheet.timeline is None:
                yield name, *self._in_order(times[rows], values[rows])
            elif len(rows):
                holder = self._holders.setdefault(name, TagHolder(self._holding))
                yield name, *holder.push(times[rows], values[rows], self._are_given(sheet, rows))

    def _in_order(self, times: Floats, values: Floats) -> tuple[Floats, Floats]:
        if self._is_whole and runs_backwards(times):
            times, values = times[::-1].copy(), values[::-1].copy()
        if self._is_whole and self._holding and is_coarse(times):
            times = times + offsets_within_ticks(times)
        return times, values

    def _values(self, sheet: Sheet) -> Floats:
        values = np.empty((len(sheet), len(self.channels)))
        sheet.fill(values, self.channels, self._words, self._unseen)
        if not self.rows and sheet.timeline is None and not sheet.names.find_first(self.channels):
            problem = f"is absent; the keys are {quote_all(sheet.names.names)}"
            sheet.reject(range(len(sheet)), self.channels[0], problem)
        return values

    def _times(self, sheet: Sheet, clock: str | None) -> Floats:
        if not self.time:
            return np.zeros(len(sheet)) if sheet.timeline is None else sheet.timeline
        unit = split_unit(self.time)[1] if sheet.names.find(self.time) else ""
        times = sheet.seconds(clock, unit) if clock else np.full(len(sheet), np.nan)
        sheet.reject(np.isnan(times).nonzero()[0].tolist(), self.time, "has no usable time")
        return times

    def _are_given(self, sheet: Sheet, rows: Ints) -> Bools:
        """Which channels these rows of long form have a value for, be it a bad one."""
        is_given = np.zeros((len(rows), len(self.channels)), dtype=bool)
        for index, column in enumerate(map(sheet.names.find, self.channels)):
            if column:
                is_given[:, index] = sheet.columns[column].is_not_null().gather(rows)
        return is_given

    def _rows_by_run(self, sheet: Sheet, run: str | None) -> Iterable[tuple[str | None, Ints]]:
        """The rows that were not rejected. One that names no run is of the run before it."""
        rows = np.arange(len(sheet))
        kept = np.delete(rows, list(sheet.rejected)) if sheet.rejected else rows
        if run is None:
            return [(self._run, kept)]
        texts, codes = sheet.texts(run)
        names = [text or self._run for text in texts]
        is_named = np.array([bool(text) for text in texts])[codes]
        codes = codes[np.maximum.accumulate(rows * is_named)]
        self._run = names[codes[-1]]
        kept = kept[np.argsort(codes[kept], kind="stable")]
        starts = np.searchsorted(codes[kept], np.arange(1, len(names)))
        return zip(names, np.split(kept, starts), strict=True)

    def _block(self, run: str | None, times: Floats, values: Floats) -> Block:
        if self._silent.any():
            self._silent &= np.isnan(values).all(axis=0)
        self.rows += len(values)
        return Block(times if self.time else None, values, run)

    def _report_problems(self) -> None:
        for problem in self._problems[: max(_PROBLEMS_REPORTED - self.skipped, 0)]:
            self._first_problem = self._first_problem or problem
            self.warn(f"{problem} Skipped.")
        self.skipped += len(self._problems)
        self._problems.clear()
