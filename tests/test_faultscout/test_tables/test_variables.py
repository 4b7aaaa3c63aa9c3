import pytest

from faultscout import InputError
from faultscout.tables.variables import read_variables

PLACED = "name,role,unit,seconds,location,x,y\nT,monitored,°C\np,measurable,bar,2.5,Pump,3,4\n"
PLACED += "q,measurable,,1,pump\nv,measurable,mm/s,4,valve,3,0\n"


@pytest.mark.parametrize(
    "content",
    [
        PLACED,
        PLACED.replace(",", ";").replace(".", ",").encode("cp1252"),
        "Pump house\n\n" + PLACED.replace("role", " Role ").replace("monitored", "Monitored"),
        PLACED.replace("seconds", "cost"),
    ],
)
def test_variables_with_coordinates(save, content):
    variables = read_variables(save(content), speed=0.5)
    assert (variables.names, variables.monitored) == (("T", "p", "q", "v"), ("T",))
    assert variables.site.units == ("°C", "bar", "", "mm/s")
    assert variables.site.places == ("start", "Pump", "valve")
    assert variables.site.costs()[:2, 1:].tolist() == [[12.5, 11, 10], [2.5, 1, 12]]


def test_a_start_row_moves_the_start(save):
    site = read_variables(save(PLACED + "dock,start,,,,3,1\n")).site
    assert site.costs()[0, 1:].tolist() == [5.5, 4, 5]


@pytest.mark.parametrize(
    "travel",
    [
        "from,to,seconds\npump,valve,7\nStart,pump,10\nvalve,pump,9\n",
        ",pump,valve,start\npump,0,7,\nvalve,9,0,\nstart,10,,0\n",
    ],
)
def test_travel_times_are_mirrored_and_chained(save, travel):
    site = read_variables(save(PLACED), save(travel, "travel.csv")).site
    assert site.travel.tolist() == [[0, 10, 17], [10, 0, 7], [19, 9, 0]]
    assert site.place.tolist() == [-1, 1, 1, 2]


def test_a_misspelt_optional_column_is_pointed_out(save):
    notes = read_variables(save("name,role,secnds\na,measurable,3\n")).notes
    assert "Did you mean 'seconds'" in notes[0]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("w,measureable", "row 6, column 'role'.*Did you mean 'measurable'"),
        ("w", "row 6, column 'role'"),
        ("p,measurable", "row 6, column 'name': 'p' is listed twice"),
        (",measurable", "row 6, column 'name': is empty"),
        ("w,measurable,,slow", "row 6, column 'seconds': 'slow'"),
        ("w,measurable,,-1", "row 6, column 'seconds': '-1'"),
        ("w,measurable,,1,pump,9,9", "row 6, column 'x': 'Pump' is at"),
        ("w,measurable,,1,,9", "row 6, column 'y': give both"),
        ("w,measurable,,1,vlave", "row 6, column 'location'.*Did you mean 'valve'"),
    ],
)
def test_mistakes_are_named(save, row, message):
    with pytest.raises(InputError, match=message):
        read_variables(save(PLACED + row + "\n"))


@pytest.mark.parametrize(
    ("travel", "message"),
    [
        ("from,to,seconds\nstart,pump,1\n", "'valve' is not a place in"),
        ("from,to,seconds\nstart,pump,1\nvalve,tank,1\n", "no walk leads from 'start' to 'valve'"),
        ("from,to,seconds\npump,valve,1\npump,valve,2\n", "row 3.*a second time"),
    ],
)
def test_mistakes_in_travel_times_are_named(save, travel, message):
    with pytest.raises(InputError, match=message):
        read_variables(save(PLACED), save(travel, "travel.csv"))


def test_times_in_minutes_become_seconds(save):
    variables = save("name,role,location,cost [min]\np,measurable,pump,2\n")
    travel = save("from,to,Time (min)\nstart,pump,0.5\n", "travel.csv")
    assert read_variables(variables, travel).site.costs()[0].tolist() == [150]


def test_a_start_row_with_only_a_name_starts_at_that_place(save):
    travel = save("from,to,seconds\npump,valve,7\ndock,pump,10\n", "travel.csv")
    assert read_variables(save(PLACED + "Dock,start\n"), travel).site.places[0] == "dock"
    assert read_variables(save(PLACED + "pump,start\n")).site.places[0] == "Pump"
    with pytest.raises(InputError, match="'dock' has no x and y"):
        read_variables(save(PLACED + "dock,start\n"))
