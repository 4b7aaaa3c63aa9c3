"""Routes as the command line names them, and whether a vehicle can follow them."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

import faultscout
from faultscout_base.checks import InputError, require
from ugv_sim.toleration import ERROR_LIMIT
from ugv_sim.vehicle import PAPER_PATHS, Route, Vehicle, paper_route, random_route, simulate
from ugv_sim.vehicle.simulation import nearest_rate


def read_route(name: str, seconds: float) -> Route:
    """The first `seconds` of one of the paper's equations, or of a table of time, x and y."""
    if name in map(str, PAPER_PATHS):
        return paper_route(int(name), seconds)
    require(
        Path(name).exists(),
        f"There is no route {name!r}. Give one of the paper's equations, 26 to 31 or 33 to 38, "
        "or a table with the columns time, x and y.",
    )
    table = faultscout.read_table(name)
    points = table.seconds("time"), *table.numbers(["x", "y"]).T
    try:
        return Route.from_points(*points).first(seconds)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def tracking_warning(vehicle: Vehicle, routes: Sequence[Route]) -> str | None:
    """Advice, if the vehicle gets lost even when healthy: its faults would be hard to see."""
    limits = vehicle.route_speed, vehicle.route_turn_rate
    trials = routes or [random_route(np.random.default_rng(seed), 30, *limits) for seed in range(3)]
    rate = nearest_rate(vehicle, 20)
    error = max(simulate(vehicle, route, rate=rate).mean_squared_error for route in trials)
    if error <= ERROR_LIMIT:
        return None
    remedy = "Give the route more time" if routes else "Lower route_speed and route_turn_rate"
    return (
        f"Warning: even when healthy, this vehicle strays {error**0.5:.2g} m (RMS) from its route. "
        f"{remedy}, or check its motors and the gains under [controller]."
    )
