"""The tables of a self-test: rows and Python's answers, in less flash than the model takes."""

import numpy as np

from faultscout.exporting.generation.program import Answers, Program, narrow, table_bytes
from faultscout_base.arrays import Array, Ints

_CODE_BYTES = 600
_SHARE_OF_THE_MODEL = 0.75
_COMPARED_OF_A_STREAM = 8


def selftest_tables(program: Program) -> dict[str, Array]:
    """What runtime/selftest.c describes.

    Independent rows are thinned out until they fit. A stream is kept whole, since it must fill a
    window: it is small if each of its columns takes few values.
    """
    harness = program.harness
    room = _SHARE_OF_THE_MODEL * (program.code_bytes + table_bytes(program.tables)) - _CODE_BYTES
    cells = harness.cells(harness.vectors())
    rows = cells.astype(np.float64)
    answers = harness.answer(rows)
    doubted = np.ones(answers.exact.shape, np.bool_)
    if not harness.rows_are_independent:
        compared = _last_changes(answers)
        doubted[np.setdiff1d(range(len(rows)), compared)] = False
        harness.mark_close_calls(rows, answers, doubted)
        return _tables(cells[: compared[-1] + 1], _select(answers, compared), compared)
    harness.mark_close_calls(rows, answers, doubted)
    for count in range(len(rows), 0, -1):
        kept = np.linspace(0, len(rows) - 1, count).astype(np.int64)
        tables = _tables(cells[kept], _select(answers, kept), np.arange(count))
        if table_bytes(tables) <= room:
            break
    return tables


def _select(answers: Answers, rows: Ints) -> Answers:
    return Answers(answers.exact[rows], answers.approximate[rows])


def _last_changes(answers: Answers) -> Ints:
    """The last few rows of a stream at which an answer changes."""
    changes = np.diff(np.nan_to_num(np.hstack(answers)), axis=0).any(axis=1)
    return np.flatnonzero(np.r_[True, changes])[-_COMPARED_OF_A_STREAM:]


def _tables(cells: Array, answers: Answers, compared: Ints) -> dict[str, Array]:
    bits = cells.view(f"u{cells.itemsize}")
    values, codes = zip(*(np.unique(column, return_inverse=True) for column in bits.T), strict=True)
    return {
        "test_values": np.concatenate(values),
        "test_firsts": narrow(np.cumsum([0, *map(len, values[:-1])])),
        "test_rows": narrow(np.column_stack(codes)),
        "test_compared": narrow(compared),
        "test_exact": answers.exact.astype(np.int32),
        "test_approximate": answers.approximate.astype(np.float32).view(np.uint32),
    }
