"""A table's times and runs, as plant models take them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from faultscout.console import remark
from faultscout.tables import Table
from faultscout.tables.parsing.clocks import is_coarse, offsets_within_ticks
from faultscout.tables.runs import refuse_interleaving, run_numbers
from faultscout_base.arrays import Bools, Floats, Ints
from faultscout_base.checks import InputError
from gcdt_core.inspection.timeline import join_episodes


class Clock(NamedTuple):
    """The `times` and `runs` that a plant model's methods take."""

    times: Floats | None
    runs: Ints

    def of(self, rows: Bools) -> "Clock":
        """The clock of some of the rows."""
        return Clock(None if self.times is None else self.times[rows], self.runs[rows])


def read_clock(table: Table, time: str | None, episode: str | None, inputs: Sequence[str]) -> Clock:
    """Each run of a "run" column stands alone. So does an episode or a file, unless time runs on.

    A `time` column that is among the `inputs` is no clock: "t" may be a temperature.
    """
    times = None
    try:
        if time and time not in inputs:
            refuse_interleaving(table, time, episode)
            times = table.seconds(time)
    except InputError as error:
        remark(f"{error} The rows are taken without a clock.")
    parts = (
        _pairs(table.file_numbers, run_numbers(table, episode)) if episode else table.file_numbers
    )
    runs = parts if times is None else join_episodes(parts, times)
    run = table.find("run", "run_id")
    runs = _pairs(runs, run_numbers(table, run)) if run and run not in inputs else runs
    return Clock(None if times is None else _spread(times, runs), runs)


def _spread(times: Floats, runs: Ints) -> Floats:
    """Give each row a time of its own, in the runs whose clock is coarse."""
    order, spread = np.argsort(runs, kind="stable"), times.copy()
    for rows in np.split(order, np.flatnonzero(np.diff(runs[order])) + 1):
        if is_coarse(times[rows]):
            spread[rows] += offsets_within_ticks(times[rows])
    return spread


def _pairs(first: Ints, second: Ints) -> Ints:
    """A number for each different pair."""
    return first.astype(np.int64) * (second.max(initial=0) + 1) + second
