"""Labels given as time ranges, for bags and other logs that have no label column."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from faultscout.tables import Table
from faultscout.tables.names import fold, quote, quote_all
from faultscout.tables.reading import read_sheet
from faultscout_base.arrays import Array, Bools, Floats, Ints
from faultscout_base.checks import InputError, require


def labels_from_ranges(
    path: Path, time: Floats, files: Ints, sources: Sequence[str], classes: Sequence[object]
) -> tuple[Array, Bools]:
    """Each row's label, and whether it has one.

    A range runs from `start` up to `end`, on the log's own clock or, where that clock counts from
    1970 and the range does not, in seconds from the first row of its `file`.
    """
    table = Table([read_sheet(path, hand_typed=True)])
    labels, starts, ends = table.labels("label", classes), *map(table.seconds, ("start", "end"))
    chosen = np.full(len(time), -1)
    for row, file in enumerate(_files(table, sources)):
        place = table.place(row, "start")
        require(starts[row] < ends[row], f"{place}: a range needs a start, and a later end.")
        rows = slice(*np.searchsorted(files, [file, file + 1]))
        first, last = np.nanmin(time[rows]), np.nanmax(time[rows])
        clock = time[rows] - (first if ends[row] < 1e8 < first else 0)
        inside = (clock >= starts[row]) & (clock < ends[row])
        require(
            inside.any(),
            f"{place}: no row of {sources[file]} lies in this range. "
            f"That log runs for {last - first:.6g} s from {first:.15g}.",
        )
        earlier = chosen[rows][inside]
        if (labels[earlier[earlier >= 0]] != labels[row]).any():
            raise InputError(f"{place}: the range overlaps one with another label. Part them.")
        chosen[rows][inside] = row
    return labels[chosen], chosen >= 0


def _files(table: Table, sources: Sequence[str]) -> list[int]:
    """The log that each range belongs to, named by its path, its name or its stem."""
    if "file" not in table:
        require(len(sources) == 1, f"{table.source}: with several logs it needs a column 'file'.")
        return [0] * len(table)
    spellings = [
        {fold(text) for text in (name, Path(name).name, Path(name).stem)} for name in sources
    ]
    files = []
    for row, name in enumerate(table.texts("file").tolist()):
        found = [file for file, known in enumerate(spellings) if fold(name) in known]
        require(
            len(found) == 1,
            f"{table.place(row, 'file')}: {quote(name)} must name one of {quote_all(sources)}.",
        )
        files += found
    return files
