"""How a check takes its rows: from files, a part at a time, and in blocks."""

import tracemalloc
from contextlib import contextmanager

import numpy as np
import polars as pl
import pytest

from faultscout.exporting.generation.kinds import program_for
from faultscout.exporting.generation.program import EITHER
from faultscout.exporting.verification import checking
from faultscout.exporting.verification.checking import check
from faultscout.tables.formats import text
from tests.test_faultscout.test_exporting.drives import drives


@contextmanager
def python_in_place_of_c(program, rows):
    yield program.harness.answer


def test_memory_does_not_grow_with_the_file(tree, table, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_CHUNK_BYTES", 2**16)
    monkeypatch.setattr(checking, "_VALUES_A_BLOCK", 2**13)
    monkeypatch.setattr(checking, "thread_count", lambda n_jobs: 1)
    program, peaks, reports = program_for(tree), [], []
    for copies in (1, 4, 40):  # the first warms up
        pl.concat([table[0]] * copies).write_csv(tmp_path / "rows.csv")
        tracemalloc.start()
        parts = program.harness.read(tmp_path / "rows.csv", pytest.fail)
        outcome = check(program, parts, python_in_place_of_c, lambda *done: reports.append(done))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert outcome.rows_checked == 24_000
    assert reports[-2:] == [("checking", 23_808, 24_000), ("checking", 24_000, 24_000)]
    assert peaks[2] < 1.5 * peaks[1]


def test_a_malformed_line_is_skipped_and_told_of(tree, table, tmp_path):
    lines = table[0][:30].write_csv().splitlines()
    (tmp_path / "rows.csv").write_text("\n".join([*lines[:20], "1," * 20, *lines[20:]]))
    notes = []
    parts = program_for(tree).harness.read(tmp_path / "rows.csv", notes.append)
    np.testing.assert_array_equal(np.vstack(list(parts)), table[0][:30])
    assert "skipped 1 malformed" in notes[-1]


def test_a_log_in_parts_or_newest_first_gives_the_rows_of_the_whole(robot, tmp_path, monkeypatch):
    def rows_of(source):
        return list(program_for(robot).harness.read(source, pytest.fail))

    log, path = drives(robot.channels_, runs=2), tmp_path / "log.csv"
    frame = pl.DataFrame(log.values, schema=log.channels).with_columns(time=log.time, run=log.runs)
    frame.sort("run", "time", descending=[False, True]).write_csv(path)
    np.testing.assert_array_equal(np.vstack(rows_of(path)), np.vstack(rows_of(log)))
    frame.write_csv(path)
    monkeypatch.setattr(text, "_CHUNK_BYTES", 2**13)
    parts = rows_of(path)
    assert len(parts) > 5
    np.testing.assert_array_equal(np.vstack(parts), np.vstack(rows_of(log)))


@pytest.mark.parametrize(("family", "column"), [("gaussians", 1), ("trees", -2)])
def test_a_wrong_request_or_verdict_is_not_excused_as_rounding(auto, table, family, column):
    @contextmanager
    def run_wrongly(program, rows):
        def run(block):
            answers = program.harness.answer(block)
            assert EITHER not in answers.exact
            answers.exact[:, column] += 1
            return answers

        yield run

    program = program_for(auto[family])
    assert program.constants["HAS_WATCH"]
    outcome = check(program, [table[0].to_numpy()[:40]], run_wrongly)
    assert (outcome.first_mismatch, outcome.mismatches >= 38) == (0, True)
