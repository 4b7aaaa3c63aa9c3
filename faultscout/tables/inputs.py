"""Which columns are readings to learn from, and which only tell the time or the place.

Beside labels that come in blocks, a clock or a position predicts perfectly, and means nothing on
other data.
"""

import re
from collections.abc import Iterable

import numpy as np

from faultscout.tables.data_checks import listed
from faultscout.tables.label_columns import label_columns
from faultscout.tables.parsing.clocks import is_time_name
from faultscout.tables.parsing.names import quote_all
from faultscout.tables.table import Table
from faultscout_base.arrays import Array, Floats
from faultscout_base.checks import require
from faultscout_base.names import name_key

_BOOKKEEPING_NAME = re.compile(
    r"index|idx|id|row|record|sample|step|seq|table|column 1|unnamed: \d+|__index_level_\d+__"
    r"|(episode|(simulation[ _]?)?run|batch|case|trial|scenario|experiment)([ _]?(id|no|number))?"
    r"|year|month|hour|minute|second|.*header[./](seq|stamp.*|frame_id)"
)
# Text that is written about the rows, often with the fault in view.
_ANNOTATION_NAME = re.compile(
    r"(.*[\W_])?(label|fault|failure|class|diagnosis|cause|comment|note|remark|description"
    r"|operator|user|file|date|day|weekday|month|split|id)s?([\W_].*)?"
)
_PLACE_NAME = re.compile(
    r".*[/.](position|orientation|translation|rotation)[/.](x|y|z|w|yaw)|.*[/.]altitude"
    r"|(.*[/._ ])?(lat|lon|lng|latitude|longitude|northing|easting)( ?[\[(].*)?"
)
_MOTION_NAME = re.compile(r"vel|twist|acc|gyr|rate|force|torque|wrench|err|cmd")
# These may name a place, or an axis of an accelerometer. How they move decides.
_MAYBE_PLACE_NAME = re.compile(
    r"(.*[\W_])?"
    r"(p?[xyz]|pos(e|ition)?[xyz]?|theta|yaw|heading|north|east|odom\w*)\d*([\W_].*)?"
)
# These may count a wheel's turning, or give its speed.
_ENCODER_NAME = re.compile(r"(.*[\W_])?(enc(oder)?|ticks)\d*([\W_].*)?")
# These are no places, however smoothly they move.
_READING_NAME = re.compile(
    r"speed|rpm|omega|curr|volt|batt|power|effort|pwm|throttle|steer|press|roll|pitch"
)
_TEMPERATURE_NAME = re.compile(r"temp|°|deg ?[cf]\b|\[[cfk]\]|^t[it]?[\W_]?\d*$")
_FEWEST_ROWS_TO_JUDGE = 20
_FEWEST_RISES = 5
_MOST_TURNS = 4  # in a run; what swings more often says little of when or where
_INPUT = "input"
_RISING = "rising"  # an input, with a warning
_LABEL = "Not used, as labels"
_TEXT = "Not used, as text or dates"
_TIME = "Not used, as a clock or counter"
_PLACE = "Not used, as they tell a place"
_ROBOTS_PLACE = "Not used, as they tell where the robot is"


def choose_inputs(
    table: Table,
    exclude: Iterable[str | None] = (),
    keep: Iterable[str] = (),
    runs: Array | None = None,
    words: bool = False,
    moving: bool = False,
) -> tuple[list[str], list[str]]:
    """Choose the columns to learn from, when the user lists none.

    Parameters
    ----------
    table : Table
    exclude : iterable of str, default ()
        Columns with another part to play, such as the label.
    keep : iterable of str, default ()
        Columns to take whatever they hold.
    runs : ndarray of shape (rows,), optional
        Each row's run.
    words : bool, default False
        Whether to take columns of a few words too.
    moving : bool, default False
        Whether the rows are a robot's, so that channels which tell its place are left out.

    Returns
    -------
    names : list of str
    notes : list of str
        On the columns left out.
    """
    excluded = {table.require(name) for name in exclude if name is not None}
    kept = filter(None, map(table.find, keep))
    runs = table.file_numbers if runs is None else runs
    order = np.argsort(runs, kind="stable")
    known = dict.fromkeys(label_columns(table), _LABEL) | dict.fromkeys(kept, _INPUT)
    kinds = {
        name: known.get(name) or _kind(table, name, order, runs, words, moving)
        for name in table.columns
        if name not in excluded
    }

    def having(*wanted: str) -> list[str]:
        return [name for name, kind in kinds.items() if kind in wanted]

    reasons = _LABEL, _TEXT, _TIME, _PLACE, _ROBOTS_PLACE
    notes = listed({reason: having(reason) for reason in reasons})
    if rising := having(_RISING):
        notes.append(
            f"Used, though they never fall from row to row: {quote_all(rising)}. A batch "
            "number or a date would flatter the scores; leave such a column out."
        )
    names = having(_INPUT, _RISING)
    require(names, " ".join([f"{table.source}: has no readings to learn from.", *notes]))
    return names, notes


def _kind(table: Table, name: str, order: Array, runs: Array, words: bool, moving: bool) -> str:
    key = name_key(name)
    if is_time_name(name):
        return _TIME
    if words and table.words(name):
        is_written = _ANNOTATION_NAME.fullmatch(key) or _BOOKKEEPING_NAME.fullmatch(key)
        return _TEXT if is_written else _INPUT
    if not table.holds_numbers(name):
        return _TEXT
    column = table.numbers([name])[:, 0]
    if _BOOKKEEPING_NAME.fullmatch(key) and not (column % 1 > 0).any():
        return _TIME
    is_lateral = key.endswith(("lat", "lon")) and _MOTION_NAME.search(key)  # as in acc_lat
    if _PLACE_NAME.fullmatch(key) and not is_lateral:
        return _ROBOTS_PLACE if moving else _PLACE
    rows = order[~np.isnan(column[order])]  # in a bag, other topics lie between a topic's rows
    values, same_run = column[rows], runs[rows][1:] == runs[rows][:-1]
    steps, step_runs = np.diff(values)[same_run], np.cumsum(~same_run)[same_run]
    if len(steps) < _FEWEST_ROWS_TO_JUDGE or _TEMPERATURE_NAME.search(key):
        return _INPUT
    if moving and _is_place(key, values, steps, step_runs.max() + 1):
        return _ROBOTS_PLACE
    goes_one_way = _goes_one_way_in_each_run(steps, step_runs) if moving else _accumulates(steps)
    if goes_one_way or _is_counter(np.diff(column[~np.isnan(column)])):
        return _TIME
    never_falls = not (np.diff(values) < 0).any() and (steps > 0).sum() >= _FEWEST_RISES
    return _RISING if never_falls else _INPUT


def _is_place(key: str, values: Floats, steps: Floats, n_runs: int) -> bool:
    """Whether a robot's channel goes far in small steps, where a sensor has noise.

    Under a name that suggests no place, it must also keep moving, and hardly ever turn round.
    """
    if _MOTION_NAME.search(key) or np.quantile(np.abs(steps), 0.9) >= 0.25 * values.std():
        return False
    signs = np.sign(steps[steps != 0])
    n_turns = np.count_nonzero(np.diff(signs))
    if _ENCODER_NAME.fullmatch(key):  # a count has no noise, so it seldom turns round
        return bool(n_turns < len(signs) / 3)
    glides = 2 * len(signs) > len(steps) and n_turns <= min(_MOST_TURNS * n_runs, len(signs) / 50)
    return bool(_MAYBE_PLACE_NAME.fullmatch(key) or (glides and not _READING_NAME.search(key)))


def _goes_one_way_in_each_run(steps: Floats, runs: Array) -> bool:
    """Whether a robot's channel goes one way in each run, as a charge or a wheel's angle does.

    An angle or a count may wrap round now and then.
    """
    n_moves = np.count_nonzero(steps)
    n_one_way = np.abs(np.bincount(runs, np.sign(steps))).sum()
    never_turns = n_one_way == n_moves and n_moves >= _FEWEST_RISES * (runs.max() + 1)
    return bool(never_turns or (2 * n_moves > len(steps) and n_one_way > 0.95 * n_moves))


def _accumulates(steps: Floats) -> bool:
    """Whether a plant's column nearly always rises by the same step, or moves and never turns.

    A reading that drifts has noise, and so goes both ways. So does wear, at each repair.
    """
    rises, most = steps > 0, 0.9 * len(steps)
    n_rises, n_falls = np.count_nonzero(rises), np.count_nonzero(steps < 0)
    is_even = n_rises >= most and np.allclose(steps[rises], steps[rises][0], rtol=1e-3, atol=0)
    fewer, more = sorted([n_rises, n_falls])
    return bool(is_even or (more >= most and fewer == 0))


def _is_counter(steps: Floats) -> bool:
    """Whether it never falls in all the rows, and rises often (a totaliser) or evenly (a day)."""
    if (steps < 0).any() or len(rises := np.flatnonzero(steps > 0)) < _FEWEST_RISES:
        return False
    return 5 * len(rises) >= len(steps) or bool(np.ptp(np.diff(rises)) <= 1)
