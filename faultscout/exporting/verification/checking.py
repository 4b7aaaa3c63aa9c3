"""Comparing compiled C with Python, row by row."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from faultscout.exporting.generation.program import (
    EITHER,
    ROWS_A_RUN,
    Answers,
    Harness,
    Program,
    round_up,
)
from faultscout.exporting.verification.compiling import Runner, on_host
from faultscout_base.arrays import Array
from faultscout_base.checks import require
from faultscout_base.progress import Progress, silent
from faultscout_base.threads import thread_count

_VALUES_A_BLOCK = 2**19


class Check(NamedTuple):
    """How an export's answers compared with Python's."""

    rows_checked: int
    mismatches: int
    """Rows with any answer that differs."""
    first_mismatch: int | None
    """Its row, counted from 0."""
    rows_on_a_boundary: int
    """Rows with an answer that rounding decides, which was not compared."""
    largest_difference: float
    """Among probabilities and other floats: absolute up to 1, relative above."""


def check(
    program: Program,
    parts: Iterable[Array],
    build: Callable[[Program, Array], AbstractContextManager[Runner]] = on_host,
    progress: Progress = silent,
) -> Check:
    """Compare rows that come in parts, in memory that does not grow with them.

    They wait in a temporary file, from which each core takes a block at a time. A model that
    follows a stream starts afresh at each block, in the C and in Python alike.
    """
    harness, total = program.harness, Check(0, 0, None, 0, 0.0)
    with TemporaryDirectory(prefix="faultscout-") as folder:
        path = Path(folder, "rows")
        n_rows, width = _store(harness, parts, path)

        def rows_from(start: int, count: int) -> Array:
            cells = np.fromfile(path, np.float64, count * width, offset=8 * start * width)
            return cells.reshape(-1, width)

        first = rows_from(0, 1)
        values_a_row = width + sum(answers.size for answers in harness.answer(first))
        size = round_up(1 + _VALUES_A_BLOCK // values_a_row, ROWS_A_RUN)
        with build(program, first) as run, ThreadPoolExecutor(thread_count(-1)) as pool:
            for outcome in pool.map(
                lambda start: _check_block(harness, run, rows_from(start, size)),
                range(0, n_rows, size),
            ):
                total = joined(total, outcome)
                progress("checking", total.rows_checked, n_rows)
    return total


def _store(harness: Harness, parts: Iterable[Array], path: Path) -> tuple[int, int]:
    """Write the rows as Python is to get them, in float64. Returns their count and width."""
    n_rows = width = 0
    with path.open("wb") as file:
        for part in parts:
            rows = harness.cells(part) if harness.rounds_rows else part
            np.ascontiguousarray(rows, np.float64).tofile(file)
            n_rows, width = n_rows + len(part), part.shape[1]
    require(n_rows, "There are no rows to check the export on.")
    return n_rows, width


def _check_block(harness: Harness, run: Runner, rows: Array) -> Check:
    found, expected = run(rows), harness.answer(rows)
    harness.mark_close_calls(rows, expected, _differ(found, expected))
    return compare(found, expected, harness.tolerance)


def joined(earlier: Check, later: Check) -> Check:
    """The outcome on two sets of rows, one after the other."""
    first_mismatch = earlier.first_mismatch
    if first_mismatch is None and later.first_mismatch is not None:
        first_mismatch = earlier.rows_checked + later.first_mismatch
    return Check(
        earlier.rows_checked + later.rows_checked,
        earlier.mismatches + later.mismatches,
        first_mismatch,
        earlier.rows_on_a_boundary + later.rows_on_a_boundary,
        max(earlier.largest_difference, later.largest_difference),
    )


def _differ(found: Answers, expected: Answers) -> Array:
    return (found.exact != expected.exact) & (expected.exact != EITHER)


def compare(found: Answers, expected: Answers, tolerance: float) -> Check:
    scale = np.maximum(np.abs(expected.approximate), 1.0)
    differences = np.abs(found.approximate - expected.approximate) / scale
    differences = np.where(np.isnan(expected.approximate), 0, np.nan_to_num(differences, nan=1))
    wrong = _differ(found, expected).any(axis=1)
    wrong |= (differences > tolerance).any(axis=1)
    return Check(
        len(found.exact),
        int(wrong.sum()),
        int(wrong.argmax()) if wrong.any() else None,
        int(np.sum((expected.exact == EITHER).any(axis=1))),
        float(differences.max()),
    )
