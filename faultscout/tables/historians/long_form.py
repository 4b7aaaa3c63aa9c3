"""Long form, with a row for each tag and time, as a column for each tag."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from faultscout.tables.historians.qualities import is_quality_name
from faultscout.tables.historians.timelines import place_on_timeline
from faultscout.tables.limits import MAX_CELLS, MAX_TAGS
from faultscout.tables.parsing.clocks import EPISODE_NAMES, is_time_name
from faultscout.tables.parsing.names import LABEL_NAMES, quote, quote_all
from faultscout.tables.sheet import Sheet
from faultscout_base.arrays import Floats, Ints
from faultscout_base.checks import require
from faultscout_base.names import letters, name_key, split_unit

_SURE, _LIKELY, _POSSIBLE = range(3)
_TAG_WORDS = {  # each may end in "name", "id" or "path"
    _SURE: "tag|field|value(?=id|name)",
    _LIKELY: "sensor|var(iable)?|(data)?point|metric|signal|channel|parameter|attribute|entity",
    _POSSIBLE: "item|node|topic|key|series|(data)?source|path|measurement|messstelle|name|id",
}
_VALUE_NAME = re.compile(
    r"(tag|var|v|int|float|real|string|num(eric)?|raw|avg)?val(ue)?|reading|pv|(mess)?wert"
)
_LABEL_NAMES = (*LABEL_NAMES, "condition")
_UNIT_NAMES = ("unit", "units", "uom", "engunits", "eng units")
_ROWS_JUDGED = 100_000
_FREE_CELLS = 50_000_000  # a pivoted table may be this large, however sparse it is


class LongForm(NamedTuple):
    """The columns of a sheet in long form."""

    moment: list[str]  # the clock, the other half of a date and time, and the run
    run: str | None
    machine: str | None  # what tells apart the same tag of several machines
    tag: str
    values: list[str]  # a database may have one for each type, of which a row fills one


def find_long_form(sheet: Sheet, clock: str | None, run: str | None) -> LongForm | None:
    """Long form has a column of tags and one of values. At least one is named as such."""
    keys = {name: letters(split_unit(name)[0]) for name in sheet.columns}
    values = [name for name, key in keys.items() if _VALUE_NAME.fullmatch(key)]
    values.sort(key=lambda name: keys[name] != "value")
    tag, certainty = _named_tag(sheet, keys)
    if not values and certainty == _POSSIBLE:
        return None
    is_sure = bool(values) and certainty == _SURE
    rest = [name for name in keys if name not in (tag, run, *values) and not is_quality_name(name)]
    rest = [name for name in rest if name_key(name) not in (*EPISODE_NAMES, *_LABEL_NAMES)]
    clock = clock or sheet.clock or (rest[0] if is_sure and rest else None)
    if clock is None:
        require(not is_sure, f"{sheet.source.name}: has tags, but no times. Add a column 'time'.")
        return None
    moment = list(dict.fromkeys(filter(None, [clock, *sheet.clock_columns(clock), run])))
    rest = [name for name in rest if name not in moment and not is_time_name(name)]
    numeric = [name for name in rest if sheet.holds_numbers(name)]
    tag = tag or _distinguishing_column(
        sheet, moment, [name for name in rest if name not in numeric]
    )
    if tag is None or not (values or len(numeric) == 1):
        return None
    # Names alone do not settle "time,sensor,pv,setpoint", nor "time,tag,flow" with labels as tags.
    has_value_alone = values and not any(_holds_fractions(sheet, name) for name in numeric)
    if is_sure or has_value_alone or (certainty < _POSSIBLE and _take_turns(sheet, tag, clock)):
        values = values or numeric
        machine = _distinguishing_column(
            sheet, [*moment, tag], [n for n in rest if n not in values]
        )
        return LongForm(moment, run, machine, tag, values)
    return None


def with_one_value(sheet: Sheet, form: LongForm) -> Sheet:
    """The sheet with each row's value in the first of the columns of values."""
    if len(form.values) == 1:
        return sheet
    merged = pl.select(pl.coalesce([sheet.strings(name) for name in form.values])).to_series()
    columns = {name: cells for name, cells in sheet.columns.items() if name not in form.values}
    return replace(sheet, columns=columns | {form.values[0]: merged})


def pivot(sheet: Sheet, form: LongForm) -> Sheet:
    """A row for each time, oldest first. Columns such as a label stay; those about a tag go."""
    tags, codes = _tags(sheet, form)
    times = place_on_timeline(sheet, form.moment[0], form.run)
    times[np.array([not tag for tag in tags], dtype=bool)[codes]] = np.nan
    sheet.reject(np.flatnonzero(np.isnan(times)).tolist(), form.moment[0], "lacks a time or a tag")
    rows = np.flatnonzero(~np.isnan(times))
    times, codes = (times[rows], codes[rows]) if sheet.rejected else (times, codes)
    instants = _instants(times, codes, len(tags), sheet)

    # Each cell's row in the long form. The row past the last stands for none.
    origin = np.full((len(tags), len(instants)), len(sheet), dtype=np.uint32)
    origin[codes, np.searchsorted(instants, times)] = rows
    if repeats := len(rows) - int(np.count_nonzero(origin < len(sheet))):
        _note_repeats(sheet, form, repeats)
    row_of_instant, row_of_tag = (origin.min(axis, initial=len(sheet) - 1) for axis in (0, 1))
    if unit := sheet.names.find_first(_UNIT_NAMES):
        units = sheet.strings(unit).fill_null("")[row_of_tag]
        sheet.source.units.update(zip(tags, units, strict=True))
    others = [n for n in sheet.columns if n not in (form.machine, form.tag, unit, *form.values)]
    kept = [
        name for name in others if name in form.moment or not _describes_tags(sheet, form, name)
    ]
    columns = {name: sheet.columns[name][row_of_instant] for name in kept}
    values = sheet.columns[form.values[0]].extend_constant(None, 1).rechunk()
    columns |= {tag: values.gather(each) for tag, each in zip(tags, origin, strict=True) if tag}
    sheet.source.note(f"has a row for each tag and time; read {len(tags):,} tags as columns.")
    if dropped := [name for name in others if name not in kept]:
        sheet.source.note(f"left out {quote_all(dropped)}, which differ from tag to tag.")
    return Sheet(sheet.source, columns, sheet.rows[row_of_instant], instants)


def _named_tag(sheet: Sheet, keys: dict[str, str]) -> tuple[str | None, int]:
    """The column that is likeliest by its name to hold tags, and how likely."""
    for certainty, words in _TAG_WORDS.items():
        for name, key in keys.items():
            if re.fullmatch(rf"({words})(name|id|path)?", key):
                numbers_rows = key == "id" and sheet.holds_numbers(name)
                if not numbers_rows and not _holds_fractions(sheet, name):
                    return name, certainty
    return None, _POSSIBLE


def _holds_fractions(sheet: Sheet, name: str) -> bool:
    opening = sheet.columns[name].head(1_000)
    return sheet.holds_numbers(name) and opening.cast(pl.String).str.contains(r"[.,]0*[1-9]").any()


def _take_turns(sheet: Sheet, tag: str, clock: str) -> bool:
    """Whether the tags alternate as time goes on. Labels come in long stretches."""
    codes = sheet.texts(tag)[1][np.argsort(sheet.seconds(clock), kind="stable")]
    return bool(np.count_nonzero(np.diff(codes)) >= 0.1 * (len(codes) - 1))


def _distinguishing_column(sheet: Sheet, keys: list[str], candidates: Sequence[str]) -> str | None:
    """The column of few values that tells apart most of the rows which share these keys."""
    n_rows = min(len(sheet), _ROWS_JUDGED)
    if not candidates or _n_distinct(sheet, *keys) > 0.7 * n_rows:
        return None
    few = [name for name in candidates if 2 * _n_distinct(sheet, name) <= n_rows]
    telling = [name for name in few if _n_distinct(sheet, *keys, name) > 0.95 * n_rows]
    return min(telling, key=sheet.holds_numbers, default=None)


def _describes_tags(sheet: Sheet, form: LongForm, name: str) -> bool:
    """Whether the column describes a tag, or is a second reading of it, such as its maximum."""
    if _holds_fractions(sheet, name) and _differs_within(sheet, form.moment, name):
        return True
    is_fixed_by_tag = _n_distinct(sheet, form.tag, name) == _n_distinct(sheet, form.tag)
    return is_fixed_by_tag and _n_distinct(sheet, name) > 1 and name_key(name) not in _LABEL_NAMES


def _differs_within(sheet: Sheet, keys: list[str], name: str) -> bool:
    """Whether rows that share these keys often differ in this column."""
    return _n_distinct(sheet, *keys, name) >= 1.2 * _n_distinct(sheet, *keys)


def _n_distinct(sheet: Sheet, *names: str) -> int:
    return pl.DataFrame({name: sheet.columns[name][:_ROWS_JUDGED] for name in names}).n_unique()


def _tags(sheet: Sheet, form: LongForm) -> tuple[list[str], Ints]:
    """The distinct tags, each under its machine if there are several, and each row's index."""
    tags, codes = sheet.texts(form.tag)
    if form.machine:
        machines, which = sheet.texts(form.machine)
        pairs, codes = np.unique(which * len(tags) + codes, return_inverse=True)
        tags = [f"{machines[pair // len(tags)]}/{tags[pair % len(tags)]}" for pair in pairs]
    require(
        len(tags) <= MAX_TAGS,
        f"{sheet.source.name}: column {quote(form.tag)} names {len(tags):,} tags, and the limit "
        f"is {MAX_TAGS:,}. Export fewer tags.",
    )
    return tags, codes


def _note_repeats(sheet: Sheet, form: LongForm, count: int) -> None:
    """A few, as when summer time ends, cost little. Many would lose whole recordings."""
    keys = [*form.moment, form.machine or form.tag, form.tag]
    require(
        sheet.source.is_stream or not _differs_within(sheet, keys, form.values[0]),
        f"{sheet.source.name}: its tags have different values at one time. If the clock "
        "restarts, add a column 'run'. If it is too coarse, export finer times.",
    )
    sheet.source.note(f"kept the last value where a tag has several at one time ({count:,} more).")


def _instants(times: Floats, tags: Ints, n_tags: int, sheet: Sheet) -> Floats:
    """The distinct times. Where many tags each keep their own, those of the most frequent tag."""
    instants = pl.Series(times).unique().sort().to_numpy()
    if len(instants) * n_tags > max(_FREE_CELLS, 5 * len(times)):
        instants = np.union1d(times[tags == np.bincount(tags).argmax()], instants[-1:])
        sheet.source.note(f"its tags keep their own times, so they share {len(instants):,} scans.")
    require(
        len(instants) * n_tags <= MAX_CELLS,
        f"{sheet.source.name}: makes over {MAX_CELLS:,} cells, the limit. Export fewer tags.",
    )
    return instants
