"""Which rows are of one run, and of one machine."""

import re

import polars as pl

from faultscout.tables.categories import check_labels
from faultscout.tables.parsing.clocks import EPISODE_NAMES
from faultscout.tables.parsing.names import quote
from faultscout.tables.stacking import coded_texts, place_of_code
from faultscout.tables.table import Table
from faultscout_base.arrays import Ints
from faultscout_base.checks import InputError
from faultscout_base.names import name_key

ROWS_TO_JUDGE = 24
_MOST_ROWS_JUDGED = 5_000
_MOST_MACHINES = 64
_OFTEN = 0.3
_FINER_TIME = re.compile(r"hour|min|sec|^ms$|time|shift|sample|step")
_MACHINE_NAME = re.compile(
    r"(robot|vehicle|drone|rover|machine|device|asset|unit|instance|node|sys)[ _]?(id|no|name)?|id"
)


def find_run(table: Table, name: str | None) -> str | None:
    """The column of runs or episodes: the one named, or else one with a usual name."""
    return table.require(name) if name else table.find(*EPISODE_NAMES)


def run_numbers(table: Table, name: str) -> Ints:
    """A number for each different name in the column, in order of first appearance."""
    name = table.require(name)
    distinct, codes = coded_texts(table.sheets, name)
    check_labels(distinct, set(), place_of_code(table.sheets, name, codes))
    return codes


def refuse_interleaving(table: Table, clock: str | None, run: str | None) -> None:
    """Raise InputError, naming the column, if one besides `run` tells interleaved rows apart.

    Such a column has few values, changes at most rows, and either tells apart rows that share a
    time or is named as a machine's.

    Parameters
    ----------
    table : Table
    clock, run : str or None
        The columns of times and of runs.
    """
    if clock is None or not table.sheets[0].names.find(clock) or len(table) < ROWS_TO_JUDGE:
        return
    parts = [pl.DataFrame(dict(sheet.columns)).head(_MOST_ROWS_JUDGED) for sheet in table.sheets]
    rows = pl.concat(parts, how="diagonal_relaxed").head(_MOST_ROWS_JUDGED).fill_nan(None)
    clocks = table.sheets[0].clock_columns(table.sheets[0].names.require(clock))
    keys = [name for name in rows.columns if name in (run, *clocks)]
    rows = rows.sort(run, maintain_order=True) if run in keys else rows
    if sum(rows.null_count().row(0)) > _OFTEN * rows.height * rows.width:
        return  # each row has channels of its own
    is_repeat = rows.select(pl.all_horizontal(pl.col(keys) == pl.col(keys).shift())).to_series()
    # A stream in long form gives each instant in several batches.
    share_times = is_repeat.sum() > _OFTEN * len(rows) and table.sheets[0].timeline is None
    for name, cells in rows.drop(keys).to_dict().items():
        key = name_key(name)
        is_suspect = (share_times or _MACHINE_NAME.fullmatch(key)) and not _FINER_TIME.search(key)
        if is_suspect and _take_turns(cells) and rows.n_unique([*keys, name]) > 0.95 * len(rows):
            raise InputError(
                f"{table.source}: rows of {cells.n_unique()} robots, machines or sensors take "
                f"turns, told apart by the column {quote(name)}. If each is to be followed on its "
                f"own, name that column as the run (--run or --episode {quote(name)}). If they are "
                "parts of one machine, give each its own columns."
            )


def _take_turns(cells: pl.Series) -> bool:
    if cells.dtype.is_nested() or cells.has_nulls():
        return False
    are_few = cells.n_unique() <= min(len(cells) / 8, _MOST_MACHINES)
    return are_few and (cells != cells.shift()).sum() > _OFTEN * len(cells)
