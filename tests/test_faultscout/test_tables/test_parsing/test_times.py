from datetime import UTC, datetime, time, timedelta

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose

from faultscout import InputError, read_table
from faultscout.tables import SampleStream

MOMENTS = [datetime(2024, 1, 12, 23, 59, tzinfo=UTC) + timedelta(minutes=n) for n in range(5)]
SECONDS = np.array([moment.timestamp() for moment in MOMENTS])
UNEVEN = SECONDS[0] + np.array([0, 157, 551])
STEPS = np.arange(5) * 0.01


def from_table(path, name):
    return read_table(path).seconds(name)


def from_stream(path, name):
    return np.concatenate([block.times for block in SampleStream(path, ["a"], name)])


def log(name, cells):
    return f"{name};a\n" + "".join(f"{cell};1\n" for cell in cells)


@pytest.mark.parametrize("read", [from_table, from_stream])
class TestBothReaders:
    @pytest.mark.parametrize(
        "spelling",
        [
            "%Y-%m-%d %H:%M:%S",
            "%Y-%m-%dT%H:%M:%S.%fZ",
            "%Y-%m-%dT%H:%M:%S+00:00",
            "%Y-%m-%d %H:%M:%S,%f",
            "%Y/%m/%d %H:%M UTC",
            "%Y%m%d:%H%M",
            "%Y%m%dT%H%M%S",
            "%d/%m/%Y %H:%M",
            "%m/%d/%y %I:%M:%S %p",
            "%d.%m.%Y %H:%M:%S",
            "%d-%b-%y %H:%M:%S",
            "%d %B %Y %H:%M",
            "%b %d, %Y %H:%M",
            "%a %b %d %H:%M:%S UTC %Y",
            "%a, %d %b %Y %H:%M:%S +0000",
            "%A, %B %d, %Y %I:%M %p",
            "%Y-%m-%d-%H:%M:%S.000",
            "DT#%Y-%m-%d-%H:%M:%S",
            "%Y-%m-%d_%H-%M-%S",
            "%d%b%Y:%H:%M:%S",
            "%d/%b/%Y:%H:%M:%S +0000",
            "%d.%m.%Y %H.%M.%S",
            "%d/%m/%Y %H:%M:%S:000",
            "%H:%M:%S %d.%m.%Y",
            "%Y年%m月%d日 %H:%M",
            "%Y%m%d%H%M%S",
            "%Y%m%d%H%M%S000",
            "%Y%m%d%H%M",
            "%y%m%d%H%M%S",
            "%y%m%d%H%M%S.000",
            "%d%m%y%H%M%S",
            "%m%d%y%H%M%S",
            "%Y%m%d_%H%M%S",
            "%Y%m%d %H:%M:%S",
            "%a %b %d %Y %H:%M:%S GMT+0000 (Coordinated Universal Time)",
            "%Y-%m-%d %H:%M:%S +0000 UTC",
            "%d-%b-%y %I.%M.%S.%f %p",
        ],
    )
    def test_dates(self, save, read, spelling):
        path = save(log("when", [moment.strftime(spelling) for moment in MOMENTS]))
        assert read(path, "when").tolist() == SECONDS.tolist()

    @pytest.mark.parametrize(
        ("name", "cells", "expected"),
        [
            ("time", STEPS, STEPS),
            ("time", SECONDS, SECONDS),
            ("time", SECONDS.astype(int) * 10**3, SECONDS),
            ("time", SECONDS.astype(int) * 10**6, SECONDS),
            ("time", SECONDS.astype(int) * 10**9, SECONDS),
            ("time", np.arange(5) * 10**7, STEPS),
            ("time_ms", np.arange(5) * 10, STEPS),
            ("t [µs]", np.arange(5) * 10**4, STEPS),
            ("time", (SECONDS[0] + STEPS) / 86_400 + 25_569, SECONDS[0] + STEPS),
            ("time", (SECONDS / 86_400 + 719_529).round(8), SECONDS),
            ("time", (SECONDS / 86_400 + 2_440_587.5).round(7), SECONDS),
            ("TimeUS", np.arange(5) * 10**4, STEPS),
            ("time_boot_ms", np.arange(5) * 10, STEPS),
            ("time", (SECONDS / 86_400 + 25_569).round(5), SECONDS),
            ("time", (UNEVEN) / 86_400 + 25_569, UNEVEN),
            ("time", 45_000 + np.arange(5) / 30, 45_000 + np.arange(5) / 30),
            (
                "time",
                [17 * 10**11 + n**3 * 10**7 for n in range(5)],
                17e8 + np.arange(5) ** 3 * 1e4,
            ),
            ("time", 17 * 10**11 + np.arange(5) * 10**7, 1_700 + STEPS),
            ("time", 101_010 * 10**6 + np.arange(3) * 10**7, 101.01 + STEPS[:3]),  # no dates
            ("time_us", [240_112_235_900, 240_112_235_901], [240_112.2359, 240_112.235901]),
            ("time", ["24-01-12 23:59", "24-01-13 00:00"], SECONDS[:2]),
            ("time", 45_000 + STEPS, 45_000 + STEPS),
            ("Date", 25_569 + 20_000 + np.arange(5) / 4, (20_000 + np.arange(5) / 4) * 86_400),
            ("time", ["23:59:59", "24:00:00", "100:00:01"], [86_399, 86_400, 360_001]),
            ("time", ["23:59:59", "00:00:00", "00:00:01"], [86_399, 86_400, 86_401]),
            ("time", ["59:58.5", "59:59.0"], [3598.5, 3599]),
            ("time", ["0 days 23:00:00", "1 days 01:00:00"], [82_800, 90_000]),
            ("time", ["10 ms", "20 ms"], [0.01, 0.02]),
            ("time", [f"0:01:00.0{step}" for step in range(5)], 60 + STEPS),
        ],
    )
    def test_units(self, save, read, name, cells, expected):
        assert_allclose(read(save(log(name, cells)), name), expected, rtol=0, atol=1e-6)

    @pytest.mark.parametrize("seconds_before_1970", [11_644_473_600, 62_135_596_800])
    def test_ticks_of_windows_and_dotnet(self, save, read, seconds_before_1970):
        path = save(log("time", (SECONDS.astype(int) + seconds_before_1970) * 10**7))
        assert_allclose(read(path, "time"), SECONDS, rtol=0, atol=1e-4)

    def test_zones_count(self, save, read):
        path = save(log("t", ["2024-10-27T02:59:00+02:00", "2024-10-27T02:00:00+01:00"]))
        assert np.diff(read(path, "t")).tolist() == [60]

    def test_zones_by_name_count_unless_the_name_means_several(self, save, read):
        path = save(log("t", ["2024-10-27 02:59:00 CEST", "2024-10-27 02:00:00 CET"]))
        assert np.diff(read(path, "t")).tolist() == [60]
        with pytest.raises(InputError, match="is not a time"):
            read(save(log("t", ["2024-10-27 02:59:00 CST"])), "t")

    def test_a_unit_in_the_name_that_is_asked_for_counts(self, save, read):
        assert read(save(log("time", [0, 2])), "time [ms]").tolist() == [0, 0.002]

    def test_date_and_time_apart(self, save, read):
        path = save("Date,Time,a\n01.01.1970,23:59,1\n03.01.1970,00:01,2\n")
        assert read(path, "time").tolist() == read(path, "date").tolist() == [86_340, 172_860]

    @pytest.mark.parametrize("cells", ["20240314,80000", "45365,0.3333"])
    def test_a_time_of_day_as_a_number_is_not_taken_for_seconds(self, save, read, cells):
        with pytest.raises(InputError, match="may be a time of day"):
            read(save(f"date,time,a\n{cells},1\n"), "time")

    def test_day_or_month_first_is_not_guessed(self, save, read):
        with pytest.raises(InputError, match=r" 2, .*'01/02/1970' may have the day or the month"):
            read(save(log("t", ["01/02/1970"])), "t")
        assert read(save(log("t (MM/DD/YYYY)", ["01/02/1970"])), "t").tolist() == [86_400]
        assert read(save(log("t (DD/MM/YYYY)", ["01/02/1970"])), "t").tolist() == [31 * 86_400]


def test_parquet_times_of_day_keep_their_fractions(tmp_path):
    pl.DataFrame({"t": [time(0, 1, 0, 250_000)], "a": [1]}).write_parquet(tmp_path / "log")
    assert from_table(tmp_path / "log", "t").tolist() == [60.25]


@pytest.mark.parametrize("kind", [int, float])
@pytest.mark.parametrize("spelling", ["%y%m%d%H%M%S", "%Y%m%d%H%M%S"])
def test_dates_that_are_stored_as_numbers(tmp_path, spelling, kind):
    records = [{"t": kind(moment.strftime(spelling)), "a": 1} for moment in MOMENTS]
    pl.DataFrame(records).write_parquet(tmp_path / "log")
    assert from_table(tmp_path / "log", "t").tolist() == SECONDS.tolist()
    assert from_stream([records], "t").tolist() == SECONDS.tolist()


def test_excel_durations_go_past_a_day(tmp_path):
    book = pytest.importorskip("xlsxwriter").Workbook(tmp_path / "a.xlsx")
    sheet, days = book.add_worksheet(), [0.5, 1, 1.25, 70]
    sheet.write_column(0, 0, ["t", *days], book.add_format({"num_format": "[h]:mm:ss"}))
    book.close()
    assert from_table(tmp_path / "a.xlsx", "t").tolist() == [day * 86_400 for day in days]


def test_a_cell_that_is_no_time_is_named(save):
    with pytest.raises(InputError, match="row 3, column 't': '2024-13-01' is not a time"):
        from_table(save(log("t", ["2024-01-01", "2024-13-01"])), "t")
