"""Which column holds labels, and which of them means health, where the user has not said."""

import re
import shlex

import numpy as np

from faultscout.tables.parsing.names import LABEL_NAMES, quote_all
from faultscout.tables.table import Table
from faultscout_base.arrays import Array
from faultscout_base.checks import InputError, distinct
from faultscout_base.healthy import healthy_class
from faultscout_base.names import letters, split_unit

_STATUS_NAME = re.compile(r".*(condition|status|health)")
_FAULT_NAME = re.compile(
    r"(is|has|machine)?(faulty?|failure|anomaly)(type|code|number|id|label|flag)?"
)
_DENIAL = re.compile(r"0(\.0*)?|false|no", re.IGNORECASE)


def label_columns(table: Table) -> list[str]:
    """The columns that look like labels, the likeliest first.

    One such as `status` may be an input, so it counts only if "normal" or "healthy" is among its
    words.
    """
    keys = {name: letters(split_unit(name)[0]) for name in table.columns}
    named = [name for usual in map(letters, LABEL_NAMES) for name in keys if keys[name] == usual]
    statuses = [name for name in keys if _STATUS_NAME.fullmatch(keys[name])]
    return named + [
        name for name in statuses if {"normal", "healthy"} & {*map(letters, table.words(name))}
    ]


def find_label(table: Table) -> str | None:
    return next(iter(label_columns(table)), None)


def refuse_overlooked_labels(table: Table) -> None:
    """A forgotten --label would teach the model that faults are healthy."""
    name = find_label(table)
    if name and len(found := np.unique(table.texts(name)).tolist()) > 1:
        raise InputError(
            f"{table.source}: the column {name!r} looks like labels ({quote_all(found[:4])}). Give "
            f"--label {shlex.quote(name)}. If every row is healthy, remove or rename that column."
        )


def implied_healthy(column: str | None, labels: Array | None) -> str | None:
    """The label 0, false or no in a column such as `fault`, if none has a usual name for health.

    >>> implied_healthy("anomaly", np.array([1, 0])), implied_healthy("passed", np.array([1, 0]))
    ('0', None)
    """
    if labels is None or not _FAULT_NAME.fullmatch(letters(column or "")):
        return None
    names = list(map(str, distinct(labels)[0].tolist()))
    return next(filter(_DENIAL.fullmatch, names), None) if healthy_class(names) is None else None
