"""Each row's true condition and episode, for fitting and for evaluating alike."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from faultscout.tables import Table, label_by_ranges
from faultscout.tables.label_columns import refuse_overlooked_labels
from faultscout.tables.runs import find_run
from faultscout_base.arrays import Array, Bools, Ints
from faultscout_base.checks import InputError, require


class Labelling(NamedTuple):
    """Where the user said that labels, episodes and times are."""

    label: str | None = None
    ranges: Path | None = None
    """A table of labelled ranges of time, in place of a `label` column."""
    unlisted: str | None = None
    """The label of rows that lie in no range."""
    episode: str | None = None
    time: str | None = None
    default: str | None = None
    """The label of every row, if there is neither a `label` column nor `ranges`."""


class Labels(NamedTuple):
    """The labelled rows of a table."""

    rows: Bools
    """Which of the table's rows have a label."""
    labels: Array
    episodes: Array | None
    """None where nothing says more than the labels, whose stretches then serve."""
    episode_source: str
    """What an episode is, for a note."""
    columns: dict[str, str]
    """Which columns were the "label", the "episode" and the "time", for the model to remember."""
    notes: list[str]


def label_rows(table: Table, labelling: Labelling, known: Sequence[Any] = ()) -> Labels:
    """Labels that are `known`, such as a model's classes, come back in that spelling."""
    label, ranges, unlisted, episode, time, default = labelling
    require(not (label and ranges), "Give --label or --label-ranges, not both.")
    require(ranges or unlisted is None, "--unlisted needs --label-ranges.")
    label = table.require(label) if label else None
    if time and time not in table and all(sheet.timeline is not None for sheet in table.sheets):
        time = None  # the files were joined, and their clocks have become one
    episode, clock = find_run(table, episode), table.find_clock(time)
    require(not label or episode != label, f"{episode!r} cannot be both label and episode.")
    parts = {"label": label, "episode": episode, "time": clock}
    columns = {part: name for part, name in parts.items() if name}

    episodes: Array | None
    if label:
        rows = _have_a_label(table, label)
        labelled = _only(table, rows)
        labels = labelled.labels(label, known)
        episodes = None if episode else _recordings(labelled, labels, clock)
        notes = [] if rows.all() else [f"{np.sum(~rows):,} rows have no label, and are left out."]
        source = (
            "stretches of rows between changes of label, file or clock. That is sound only if the "
            "rows are in the order of recording, or are independent; otherwise give --episode"
        )
    elif ranges:
        if not clock:
            raise InputError(f"{table.source}: --label-ranges needs a clock. Name it with --time.")
        found = label_by_ranges(ranges, table, table.seconds(clock), known, unlisted)
        rows, notes = found.covered, found.notes
        labels, episodes = found.labels[rows], found.episodes[rows]
        source = "each range, and each day between ranges"
    elif default:
        rows, labels = np.ones(len(table), np.bool_), np.full(len(table), default)
        episodes, source = None, "stretches of rows"
        notes = ["No labels were given, so every row is taken as healthy."]
        refuse_overlooked_labels(table)
    else:
        raise InputError(
            "Give --label, the column that names each row's condition, or --label-ranges."
        )
    if episode:
        episodes, source = _only(table, rows).labels(episode), f"the column {episode!r}"
    return Labels(rows, labels, episodes, source, columns, notes)


def _have_a_label(table: Table, label: str) -> Bools:
    """Where tags or files were put on one clock, labels may have come with the rounds alone.

    Anywhere else an empty label is a mistake, so its row stays in to be refused.
    """
    may_lack = np.array([sheet.timeline is not None for sheet in table.sheets])[table.file_numbers]
    if not may_lack.any():
        return ~may_lack
    rows = (table.texts(label) != "") | ~may_lack
    require(rows.any(), f"{table.source}: the column {label!r} holds no labels.")
    return rows


def _only(table: Table, rows: Bools) -> Table:
    if rows.all():
        return table
    sheets = []
    for number, sheet in enumerate(table.sheets):
        kept = rows[table.file_numbers == number]
        columns = {name: cells.filter(kept) for name, cells in sheet.columns.items()}
        sheets.append(replace(sheet, columns=columns, rows=sheet.rows[kept], timeline=None))
    return Table(sheets)


def _recordings(table: Table, labels: Array, clock: str | None) -> Ints | None:
    """Episodes that show without being named: a new file begins one, as does a clock's restart."""
    label_changes = labels[1:] != labels[:-1]
    begins = label_changes | (np.diff(table.file_numbers) != 0)
    if clock and table.holds_numbers(clock):
        steps = np.diff(table[clock])
        # The clock of a table that was saved newest first runs down, and restarts upwards.
        begins |= min(steps < 0, steps > 0, key=np.count_nonzero)
    return np.append(0, begins.cumsum()) if (begins != label_changes).any() else None
