"""Labels given as ranges of time: a maintenance log, or notes on a robot's bags."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from faultscout.files import PathLike
from faultscout.tables.categories import as_labels
from faultscout.tables.parsing.clocks import DAY, SPREADSHEET_DAYS
from faultscout.tables.parsing.names import LABEL_NAMES, quote, quote_all
from faultscout.tables.reading import TypedTable
from faultscout.tables.table import Table
from faultscout_base.arrays import Array, Bools, Floats, Ints
from faultscout_base.checks import InputError, require
from faultscout_base.names import name_key, split_unit, suggestion

_DATED = 1e8  # seconds beyond which a clock counts from 1970


class RangeLabels(NamedTuple):
    """For every row of a table; the labels and episodes mean something only where `covered`."""

    labels: Array
    episodes: Ints  # each range is one, and so is each day between ranges
    covered: Bools
    notes: list[str]


def label_by_ranges(
    path: PathLike,
    table: Table,
    seconds: Floats,
    known: Sequence[object] = (),
    unlisted: str | None = None,
) -> RangeLabels:
    """Label each row by the range that its `seconds` lie in, or else as `unlisted`.

    A range runs from `start` up to `end` on the table's own clock. In a bag, or where that clock
    counts from 1970, small numbers count from the start of the recording. Labels that are `known`
    come back in that spelling and type.

    Parameters
    ----------
    path : str or path
        A table of ranges, each with its start, end and label.
    table : Table
    seconds : ndarray of shape (rows,)
        The table's clock.
    known : sequence of labels, default ()
        A model's classes.
    unlisted : str, optional
        The label of rows that lie in no range. By default those rows are not covered.

    Returns
    -------
    RangeLabels
    """
    ranges = TypedTable(path)
    labels = _labels(ranges, known, unlisted)
    starts, ends = _starts_and_ends(ranges, seconds)
    chosen, files, idle = np.full(len(seconds), -1), table.file_numbers, set(range(len(ranges)))
    for file, listed in enumerate(_ranges_of_files(ranges, table, starts, unlisted)):
        rows = np.flatnonzero(files == file)
        rows = rows[np.argsort(seconds[rows], kind="stable")]
        times, start = seconds[rows], table.sheets[file].source.start
        zero = start if start is not None else times[0] if times[0] > _DATED else 0
        for row in listed:
            edges = np.array([starts[row], ends[row]]) + (zero if ends[row] < _DATED else 0)
            inside = rows[slice(*np.searchsorted(times, edges))]
            earlier = chosen[inside]
            require(
                (labels[earlier[earlier >= 0]] == labels[row]).all(),
                f"{ranges.place(row, 'start')}: overlaps a range with another label. Part them.",
            )
            # One log of dates serves many exports. Any other range is meant for this file.
            require(
                len(inside) or (min(starts[row], times[0]) > _DATED and "file" not in ranges),
                f"{ranges.place(row, 'start')}: no row of {table.sheets[file].source.name} lies in "
                f"this range. It runs from {times[0]:.15g} to {np.nanmax(times):.15g} s.",
            )
            chosen[inside] = row
            if len(inside):
                idle.discard(row)
    covered = chosen >= 0 if unlisted is None else ~np.isnan(seconds)
    require(covered.any(), f"{ranges.source}: no row of {table.source} lies in any range.")
    notes = []
    if idle:
        notes.append(f"{ranges.source}: {len(idle):,} of {len(ranges):,} ranges hold no rows.")
    if not covered.all():
        notes.append(
            f"{np.sum(~covered):,} rows lie in no range of labels, and are left out. "
            "If they are healthy, give --unlisted normal."
        )
    days = np.nan_to_num(seconds // DAY).astype(np.int64)
    days = (days - days.min()) * len(table.sheets) + files
    episodes = np.where(chosen >= 0, -1 - chosen * len(table.sheets) - files, days)
    return RangeLabels(labels[chosen], np.unique(episodes, return_inverse=True)[1], covered, notes)


def _labels(ranges: TypedTable, known: Sequence[object], unlisted: str | None) -> Array:
    """Each range's label and then `unlisted`."""
    name = ranges.find(*LABEL_NAMES, "condition") or ranges.require("label")
    texts = ranges.texts(name).tolist()
    places = [*(ranges.place(row, name) for row in range(len(ranges))), "--unlisted"]
    return as_labels([*texts, unlisted or texts[0]], known, places.__getitem__)


def _starts_and_ends(ranges: TypedTable, seconds: Floats) -> tuple[Floats, Floats]:
    """Numbers are a spreadsheet's days where, as such, they fall among the data's dates."""
    starts, ends = _times(ranges, "start", "from", "begin"), _times(ranges, "end", "to", "stop")
    if not (is_valid := starts < ends).all():
        where = ranges.place(int(is_valid.argmin()), "start")
        raise InputError(f"{where}: a range needs a start, and a later end.")
    first_days, last_days = (SPREADSHEET_DAYS.seconds(each).round() for each in (starts, ends))
    meets_data = (first_days <= np.fmax.reduce(seconds)) & (last_days >= np.fmin.reduce(seconds))
    are_days = (first_days > _DATED).all() and (ends - starts < 366).all() and meets_data.any()
    return (first_days, last_days) if are_days else (starts, ends)


def _times(ranges: TypedTable, *words: str) -> Floats:
    """Bare numbers are seconds: ranges weeks apart would pass for a sampled clock's nanoseconds."""
    spellings = [word + rest for word in words for rest in ("", " time", "_time", " date")]
    name = ranges.find(*spellings) or ranges.require(words[0])
    is_bare = ranges.holds_numbers(name) and not split_unit(name)[1]
    if is_bare and not np.any(ranges[name] > 1e11) and not ranges.row_unit(name):
        return ranges[name]
    return ranges.seconds(name)


def _ranges_of_files(
    ranges: TypedTable, table: Table, starts: Floats, unlisted: str | None
) -> list[list[int]]:
    """Each file's ranges. A range names its file by the path, the name or the stem.

    Ranges of other files are passed over, so that one table can serve for training and for tests.
    """
    sources = [sheet.source.name for sheet in table.sheets]
    if "file" not in ranges:
        require(
            len(sources) == 1 or (starts > _DATED).all(),
            f"{ranges.source}: with several logs it needs dates, or a column 'file'.",
        )
        return [list(range(len(ranges)))] * len(sources)
    paths = [[Path(part) for part in source.split(" + ")] for source in sources]
    spellings = [{name_key(t) for p in each for t in (str(p), p.name, p.stem)} for each in paths]
    listed: list[list[int]] = [[] for _ in sources]
    names = ranges.texts("file").tolist()
    for row, name in enumerate(names):
        require(name, f"{ranges.place(row, 'file')}: is empty. Name the range's log.")
        found = [file for file, known in enumerate(spellings) if name_key(name) in known]
        require(
            len(found) <= 1,
            f"{ranges.place(row, 'file')}: {quote(name)} could mean any of "
            f"{quote_all([sources[file] for file in found])}. Give the path.",
        )
        for file in found:
            listed[file].append(row)
    # With `unlisted` a log may have no range, unless the ranges match none and look misspelt.
    strays = [name for name in names if not any(name_key(name) in known for known in spellings)]
    for source, rows in zip(sources, listed, strict=True):
        hint = suggestion(Path(source).name, strays)
        require(
            rows or (unlisted is not None and (any(listed) or not hint)),
            f"{ranges.source}: has no range for {source}.{hint} Add one.",
        )
    return listed
