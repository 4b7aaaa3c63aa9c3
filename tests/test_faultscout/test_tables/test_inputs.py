import numpy as np
import pytest
from numpy.testing import assert_array_equal

from faultscout import InputError, read_table
from faultscout.tables import SampleStream, choose_inputs, refuse_interleaving, write_table

ROWS = np.arange(200)
NOISE = np.random.default_rng(0).normal(size=200)


def table_of(tmp_path, columns):
    write_table(tmp_path / "t.csv", columns)
    return read_table(tmp_path / "t.csv")


def test_a_plants_meters_stay_out_and_its_drifting_readings_stay_in(tmp_path):
    meters = {
        "energy": np.cumsum(np.abs(NOISE) * (ROWS % 50 < 25)),
        "hours run": ROWS // 20,
        "remaining": 900 - np.cumsum(np.abs(NOISE)),
        "sparse count": np.where(ROWS % 3, np.nan, ROWS),
    }
    readings = {
        "bearing": 40 + ROWS / 20 + NOISE / 10,
        "oil temp": 60 - 30 * np.exp(-ROWS / 90),
        "wear": np.cumsum(2 + ROWS % 3) % 240,
        "level": np.sin(ROWS / 40),
    }
    assert choose_inputs(table_of(tmp_path, meters | readings))[0] == list(readings)


def test_a_robots_x_is_a_place_or_an_axis_by_how_it_moves(tmp_path):
    places = {
        "x": np.cumsum(np.cumsum(NOISE)),
        "left": np.cumsum(1 + NOISE / 9) % 64,
        "pos_n": np.sin(ROWS / 40),
        "axis 2": np.sin(ROWS / 30),
        "enc1": (900 * np.sin(ROWS / 16)).round(),
    }
    readings = {"y": NOISE, "speed": np.sin(ROWS / 40), "battery": 12 - ROWS / 400 + NOISE / 50}
    readings |= {"acc_lat": NOISE, "w1": np.sin(ROWS / 30) + NOISE / 50, "swing": np.sin(ROWS / 9)}
    readings["enc2"] = np.sin(ROWS / 40) + NOISE / 25
    assert choose_inputs(table_of(tmp_path, places | readings), moving=True)[0] == list(readings)


def test_a_column_of_a_few_words_is_an_input_unless_it_is_a_remark(save):
    rows = ["none,on,fine", "None,off,fine", "drip,on,leaks", "n/a,Bad,fine", "none,on,leaks"]
    table = read_table(save("\n".join(["seen,pump,comment", *rows * 2])))
    assert (table.words("seen"), table.words("pump")) == (("none", "drip"), ())
    assert table["seen"][:5].tolist() == ["none", "none", "drip", "", "none"]
    assert choose_inputs(table, words=True)[0] == ["seen", "pump"]
    later, words = save("seen,a\nDRIP,1\nspray,1\nnone,1\n"), {"seen": ("none", "drip")}
    assert_array_equal((table := read_table(later)).numbers(["seen"], words)[:, 0], [1, np.nan, 0])
    assert "'spray' (1)" in table.notes[0]
    assert_array_equal(
        next(iter(SampleStream(later, ["seen"], words=words))).values[:, 0], [1, np.nan, 0]
    )


@pytest.mark.parametrize(("name", "jitter"), [("I", 0), ("robot", 0.01)])
def test_interleaved_machines_are_refused_by_name_or_followed_apart(tmp_path, name, jitter):
    columns = {"time": ROWS // 2 / 10 + ROWS % 2 * jitter, name: ROWS % 2, "a": NOISE}
    table = table_of(tmp_path, columns)
    with pytest.raises(InputError, match=f"by the column '{name}'"):
        refuse_interleaving(table, "time", None)
    with pytest.raises(InputError, match=f"by the column '{name}'"):
        list(SampleStream(tmp_path / "t.csv", ["a"], "time"))
    refuse_interleaving(table, "time", name)
    blocks = list(SampleStream(tmp_path / "t.csv", ["a"], "time", [name]))
    assert list(dict.fromkeys(block.run for block in blocks)) == ["0", "1"]
    second = np.vstack([block.values for block in blocks if block.run == "1"])
    assert_array_equal(second[:, 0], NOISE[1::2])
