"""Users' tables matched to a plant model's variables. The reader's notes go to the user."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from faultscout.console import remark
from faultscout.plant.clocks import Clock, read_clock
from faultscout.plant.labelling import Labelling, label_rows
from faultscout.tables import Table, read_table
from faultscout.tables.data_checks import check_units
from faultscout.tables.label_columns import find_label, implied_healthy
from faultscout.tables.parsing.cells import STATUS_WORDS
from faultscout.tables.parsing.names import quote, quote_all
from faultscout.tables.runs import find_run
from faultscout_base.arrays import Array, Floats, Ints
from faultscout_base.checks import InputError, distinct, require
from faultscout_base.healthy import healthy_class
from faultscout_base.monitoring.events import UNKNOWN_CONDITION
from faultscout_base.names import name_key
from gcdt_core import PlantModel
from gcdt_core.inspection.categories import UNSEEN
from gcdt_core.inspection.running_figures import WARM_UP
from gcdt_core.inspection.timeline import CALENDAR_SECONDS

_COLUMNS_LISTED = 6


class Readings(NamedTuple):
    """A table as a model sees it."""

    table: Table
    values: Floats
    """(rows, variables) in the model's order, with NaN for each missing reading."""
    clock: str | None
    """The table's column of times."""
    history: Floats
    """(rows, figures) as `model.recall` gives them."""


class TestRows(NamedTuple):
    """Labelled rows to score a model on."""

    values: Floats
    labels: Array
    conditions: Array
    """The same, but that each fault keeps its name even for a model that knows only health."""
    episodes: Ints
    history: Floats
    clock: Clock


def read_rows(model: PlantModel, path: Path, monitored_only: bool = False) -> Readings:
    """Every row, even an empty one. With `monitored_only`, other variables may be absent."""
    table = _read(model, [path], keep_empty_rows=True)
    return _readings(model, table, monitored_only)


def read_test_rows(
    model: PlantModel, paths: Sequence[Path], given: Labelling, healthy: str | None = None
) -> TestRows:
    """Columns that are not `given` are looked for under the names that they had in training.

    For a model that learnt from health alone, `healthy` is the label of the healthy rows.
    """
    table = _read(model, paths)
    usual_label = model.table_columns_.get("label") or find_label(table)
    labelling = given._replace(
        label=given.label or (None if given.ranges else usual_label),
        episode=given.episode or _as_in_fit(model, table, "episode"),
        time=given.time or _as_in_fit(model, table, "time"),
        default=str(model.classes_[model.healthy_code]) if knows_only_health(model) else None,
    )
    classes = model.classes_.tolist()
    known = () if knows_only_health(model) else classes  # or 0.00 and 1.00 would stay text
    rows, labels, episodes, _, columns, notes = label_rows(table, labelling, known)
    values = _values(model, table)
    clock = read_clock(table, columns.get("time"), columns.get("episode"), model.variable_names)
    history = _recall(model, values, clock)[rows]  # rows without a label are history too
    for note in notes:
        remark(note)
    if episodes is None:
        episodes = np.append(0, np.cumsum(labels[1:] != labels[:-1]))
    conditions = labels
    if knows_only_health(model):
        healthy = healthy or given.unlisted or implied_healthy(columns.get("label"), labels)
        labels = _healthy_or_unknown(model, labels, healthy)
        conditions = np.where(labels == UNKNOWN_CONDITION, conditions.astype(str), labels)
    if unseen := sorted(set(map(str, np.unique(labels))) - set(map(str, classes))):
        remark(f"The model has never seen {quote_all(unseen)}; those rows count as wrong.")
    return TestRows(
        values[rows], labels, conditions, distinct(episodes)[1], history, clock.of(rows)
    )


def newest_monitored(model: PlantModel, path: Path) -> tuple[dict[int, float], Floats]:
    """The monitored values in a table's newest row, and that row's history."""
    table, values, clock, history = _readings(model, _read(model, [path]), monitored_only=True)
    row = _newest(table.seconds(clock)) if clock and len(table) > 1 else -1
    return {index: float(values[row, index]) for index in model.plan.monitored}, history[row]


def sentinel_notes(counts: Ints, names: Sequence[str]) -> list[str]:
    """A note on each variable's count of cells that hold a logger's code, if any does."""
    found = [f"{n:,} in {quote(name)}" for n, name in zip(counts, names, strict=True) if n]
    listed = ", ".join(found[:_COLUMNS_LISTED]) + (", ..." if found[_COLUMNS_LISTED:] else "")
    heading = "Taken as missing, being a code such as -9999 or far from every reading"
    return [f"{heading}: {listed}."] if found else []


def _read(model: PlantModel, paths: Sequence[Path], keep_empty_rows: bool = False) -> Table:
    require(
        model.feature_names_in_,
        f"The model has no column names to look for in {paths[0]}. "
        "Fit it with `plant fit`, or on a data frame.",
    )
    monitored = [model.variable_names[column] for column in model.plan.monitored]
    return read_table(*paths, monitored=monitored, keep_empty_rows=keep_empty_rows)


def _readings(model: PlantModel, table: Table, monitored_only: bool) -> Readings:
    values, time = _values(model, table, monitored_only), _clock(model, table)
    history = np.empty((len(values), 0))
    if model.history_ or knows_only_health(model):
        episode = find_run(table, _as_in_fit(model, table, "episode"))
        history = _recall(model, values, read_clock(table, time, episode, model.variable_names))
    return Readings(table, values, time, history)


def _recall(model: PlantModel, values: Floats, clock: Clock) -> Floats:
    history = model.recall(values, *clock)
    if model.history_ and np.isnan(history).all():
        remark(
            f"No row has a history, so each is judged alone. The model does better with a clock "
            f"and the last {WARM_UP} or more rows of its sensors, at the pace of its training."
        )
    return history


def knows_only_health(model: PlantModel) -> bool:
    """Whether the model learnt from healthy rows alone."""
    return len(model.classes_) == 2 and UNKNOWN_CONDITION in model.classes_.tolist()


def _healthy_or_unknown(model: PlantModel, labels: Array, healthy: str | None) -> Array:
    """The labels as the model's two classes, so that a fault is found when it is called unknown."""
    own, found = model.classes_[model.healthy_code], np.unique(labels).tolist()
    try:
        code = healthy_class(found, healthy or (own if own in found else None))
    except InputError:  # a test table may hold only faults
        code = None
    if code is None:
        remark(
            f"Every row counts as faulty: the labels are {quote_all(found)}, and none is "
            f"{quote(healthy or own)}. If one means that all is well, give it as --healthy."
        )
    is_healthy = np.isin(labels, [] if code is None else [found[code]])
    return np.where(is_healthy, own, UNKNOWN_CONDITION)


def _as_in_fit(model: PlantModel, table: Table, part: str) -> str | None:
    name = model.table_columns_.get(part)
    return name if name and name in table else None


def _clock(model: PlantModel, table: Table) -> str | None:
    clock = table.find_clock(_as_in_fit(model, table, "time"))
    return None if clock in model.variable_names else clock  # "t" may be a temperature


def _newest(seconds: Floats) -> int:
    """The row with the latest time; in a tie, the last.

    A stopwatch that ever runs forwards may restart with each run, so its last row is the newest.
    """
    timed = np.flatnonzero(~np.isnan(seconds))
    if len(timed) == 0:
        return -1
    times = seconds[timed]
    if times.max() < CALENDAR_SECONDS and (np.diff(times) > 0).any():
        return int(timed[-1])
    return int(timed[times == times.max()][-1])


def _values(model: PlantModel, table: Table, monitored_only: bool = False) -> Floats:
    names, categories = model.variable_names, model.site_.categories
    columns = model.plan.monitored if monitored_only else range(len(names))
    known = {column: categories[column] for column in columns if column in categories}
    unseen = {column: _unseen_words(table, names[column], known[column]) for column in known}
    words = {names[column]: (*known[column], *unseen[column]) for column in known}
    values = table.numbers([names[column] for column in columns], words)
    if monitored_only:
        values, monitored = np.full((len(table), len(names)), np.nan), values
        values[:, columns] = monitored
    notes = [*table.notes, *check_units(table, names, model.site_.units)]
    for column in filter(unseen.get, unseen):
        values[values[:, column] >= len(known[column]), column] = UNSEEN
        notes.append(
            f"{quote(names[column])} was never {quote_all(unseen[column])} in training, "
            "so reading that is an unknown condition."
        )
    for note in [*notes, *sentinel_notes(model.sentinels_.find(values).sum(axis=0), names)]:
        remark(note)
    return values


def _unseen_words(table: Table, name: str, known: Sequence[str]) -> list[str]:
    """A column's texts that are neither `known` nor a status, such as "Scan Timeout"."""
    expected = {*map(name_key, known), *STATUS_WORDS}
    texts = {name_key(text): text for text in np.unique(table.texts(name)).tolist()}
    return [text for key, text in texts.items() if key not in expected]
