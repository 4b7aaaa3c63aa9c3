"""Data checks at fit time: what in the data could mislead."""

from collections.abc import Sequence

import numpy as np

from faultscout.tables.parsing.names import quote, quote_all
from faultscout.tables.table import Table
from faultscout_base.arrays import Array, Bools, Floats, Ints
from faultscout_base.checks import distinct
from faultscout_base.names import name_key, split_unit

_FEWEST_EPISODES = 3
_FEWEST_ROWS_OF_A_CLASS = 10


def check_data(
    values: Floats, names: Sequence[str], labels: Array, groups: Array | None, unit: str = "episode"
) -> list[str]:
    """Notes for whoever fits: the columns used, and those and the classes that could mislead.

    Parameters
    ----------
    values : ndarray of shape (rows, columns)
    names : sequence of str
        Of the columns.
    labels : ndarray of shape (rows,)
    groups : ndarray of shape (rows,) or None
        Each row's episode or run.
    unit : str, default "episode"
        What to call a group.

    Returns
    -------
    list of str
    """
    classes, codes = distinct(labels)
    values = np.asfortranarray(values)  # NumPy reduces a few long columns far faster so
    lowest, highest = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    columns = f"{len(names):,} column{'s' * (len(names) > 1)}"
    notes = [f"Using {columns} of {len(values):,} rows: {quote_all(names, 10)}."]
    notes += listed(
        {
            "Empty, so of no use": _where(names, np.isnan(lowest)),
            "Frozen at one value": _where(names, lowest == highest),
        }
    )
    missing = np.isnan(values)
    for column in np.flatnonzero(missing.any(axis=0) & ~np.isnan(lowest)).tolist():
        if told := _where(classes.tolist(), _told_by(missing[:, column], codes)):
            notes.append(
                f"Whether {quote(names[column])} is missing goes with {quote_all(told, 4)}, but a "
                "model does not learn from a missing value. If that marks the condition, add a "
                "column that says so."
            )
    rare = np.bincount(codes) < min(_FEWEST_ROWS_OF_A_CLASS, len(codes) / len(classes) / 10)
    notes += listed({"So few rows that the label may be misspelt": _where(classes.tolist(), rare)})
    if groups is not None:
        group_codes = distinct(groups)[1]
        pairs = distinct(group_codes * len(classes) + codes)[0]
        few = np.bincount(pairs % len(classes)) < _FEWEST_EPISODES
        heading = f"Too few {unit}s to validate (record {_FEWEST_EPISODES} or more of each)"
        notes += listed({heading: _where(classes.tolist(), few)})
    return notes


def check_units(table: Table, names: Sequence[str], units: Sequence[str]) -> list[str]:
    """Notes on columns that a file gives in another unit than the one in `units` or in the name.

    No refusal, since degC and °C are one unit.
    """
    notes = []
    for sheet in table.sheets:
        differences = []
        for name, unit in zip(names, units, strict=True):
            column, expected = sheet.names.find(name) or name, unit or split_unit(name)[1]
            # Brackets that both names have may hold something else, as in "T (inlet)".
            bracketed = "" if split_unit(name)[1] else split_unit(column)[1]
            stated = sheet.row_unit(column) or bracketed
            if stated and expected and name_key(stated) != name_key(expected):
                differences.append(f"{quote(name)} in {quote(stated)}, not {quote(expected)}")
        if differences:
            more = f"; and {len(differences) - 4:,} more" if len(differences) > 4 else ""
            notes.append(
                f"Warning: {sheet.source.name} gives {'; '.join(differences[:4])}{more}. Values "
                "are never converted, so convert them first if the units really differ."
            )
    return notes


def _told_by(missing: Bools, codes: Ints) -> Bools:
    """The classes that a column's absence, or else its presence, singles out."""
    totals = np.bincount(codes)
    absent = np.bincount(codes[missing], minlength=len(totals))
    share = absent / totals
    mostly_absent, mostly_present = share > 0.8, share < 0.2
    if not (mostly_absent.any() and mostly_present.any()):
        return np.zeros(len(totals), dtype=bool)
    return mostly_absent if mostly_absent.sum() <= mostly_present.sum() else mostly_present


def _where(items: Sequence[str], chosen: Bools) -> list[str]:
    return [items[index] for index in np.flatnonzero(chosen).tolist()]


def listed(findings: dict[str, list[str]]) -> list[str]:
    return [f"{heading}: {quote_all(found, 20)}." for heading, found in findings.items() if found]
