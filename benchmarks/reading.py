"""Reading a plain CSV file and one in long form, beside Polars alone; and live rows."""

import io
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import polars as pl

from benchmarks.harness import Bench, median_time
from faultscout import read_table
from faultscout.tables import SampleStream
from faultscout_base.arrays import Floats, Ints

_TAGS = 200
_COLUMNS = 20
_LIVE_CELLS = {"plain": "50.12", "with decimal commas and units": "50,12 bar"}


def run(bench: Bench) -> None:
    with TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        rows = 2_000 if bench.quick else 500_000
        _write_plain(path, rows)
        ours, polars = partial(_read, path), partial(_read_by_polars, path)
        bench.race(f"{rows:,} rows of {_COLUMNS} readings", ours, {"Polars": polars})

        rows = 4_000 if bench.quick else 10_000_000
        _write_long(path, rows)
        polars = partial(_pivot_by_polars, path)
        assert np.array_equal(ours(), polars()), "the two read different values"
        job = f"long form, {rows:,} rows of {_TAGS} tags"
        bench.race(job, ours, {"Polars": polars}, at_least=0.5, rounds=3)
    for name, cell in _LIVE_CELLS.items():
        rows = 30 if bench.quick else 2_000
        seconds = median_time(partial(_read_live, rows, cell), 1 if bench.quick else 3)
        bench.record(f"a live row of {_COLUMNS} readings, {name}", 1e6 * seconds / rows, "us")


class _SlowPipe(io.BytesIO):
    """Has one line ready at a time."""

    def seekable(self) -> bool:
        return False

    def read1(self, size: int | None = -1) -> bytes:
        return self.readline()

    def peek(self, size: int) -> bytes:
        return b""


def _read_live(rows: int, cell: str) -> None:
    tags = [f"tag{index}" for index in range(_COLUMNS)]
    lines = [["time", *tags], *([str(row), *[cell] * _COLUMNS] for row in range(rows))]
    pipe = _SlowPipe("".join(";".join(line) + "\n" for line in lines).encode())
    with patch("sys.stdin", buffer=pipe):
        assert sum(1 for _ in SampleStream("-", tags, "time")) > rows / 2, "not read row by row"


def _read(path: Path) -> Floats:
    table = read_table(path)
    table.seconds("time")
    return table.numbers([name for name in table.columns if name.startswith("tag")])


def _read_by_polars(path: Path) -> Floats:
    return pl.read_csv(path, try_parse_dates=True).select("^tag.*$").to_numpy()


def _pivot_by_polars(path: Path) -> Floats:
    frame = pl.read_csv(path, try_parse_dates=True)
    return frame.pivot("tag", index="time", values="value").drop("time").to_numpy()


def _minutes(numbers: Ints) -> pl.Series:
    return pl.Series(np.datetime64("2024-01-01", "ms") + numbers * 60_000)


def _write_plain(path: Path, rows: int) -> None:
    values = np.random.default_rng(0).normal(50, 9, (rows, _COLUMNS)).round(4)
    frame = pl.DataFrame(values, [f"tag{index}" for index in range(_COLUMNS)])
    frame = frame.with_columns(time=_minutes(np.arange(rows)), fault=pl.lit("normal"))
    frame.write_csv(path, datetime_format="%F %T")


def _write_long(path: Path, rows: int) -> None:
    scans, tags = np.divmod(np.arange(rows), _TAGS)
    names = pl.Series([f"tag{index}" for index in range(_TAGS)])
    values = np.random.default_rng(0).normal(50, 9, rows).round(4)
    frame = pl.DataFrame({"time": _minutes(scans), "tag": names.gather(tags), "value": values})
    frame.write_csv(path, datetime_format="%F %T")
