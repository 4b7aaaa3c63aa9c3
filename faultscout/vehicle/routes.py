"""Routes as the command line names them."""

from pathlib import Path

from faultscout.tables import read_table
from faultscout_base.checks import InputError, require
from ugv_sim.vehicle import PAPER_PATHS, Route, paper_route


def read_route(name: str, seconds: float) -> Route:
    """The first `seconds` of one of the paper's equations, or of a table of time, x and y."""
    if name in map(str, PAPER_PATHS):
        return paper_route(int(name), seconds)
    require(
        Path(name).exists(),
        f"There is no route {name!r}. Give one of the paper's equations, 26 to 31 or 33 to 38, "
        "or a table with the columns time, x and y.",
    )
    table = read_table(name)
    points = table.seconds("time"), *table.numbers(["x", "y"]).T
    try:
        return Route.from_points(*points).first(seconds)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
