"""Carrying on after a fault (the paper's section 4): how fast is safe, and slowing to that."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from faultscout_base.checks import check_number
from ugv_sim.vehicle import WHEELS, Fault, Route, Simulation, Vehicle, circle
from ugv_sim.vehicle.faults import label_of
from ugv_sim.vehicle.simulation import model_of

ERROR_LIMIT = 0.1
"""Equation 40's limit on the mean of (X - X_r)² + (Y - Y_r)², in m²."""

_SEARCH_FACTOR = 0.8
_SEARCH_RANGE = 20
_SEARCH_TOLERANCE = 0.002
# A vehicle at its limit has nothing in hand to get back to the route, so the route slows further.
_PACE_MARGIN = 0.8
_SPEED_MARGIN = 0.95


class Slowdown(NamedTuple):
    """Play the route at `pace` times its speed, and chase it at no more than `speed_limit` m/s.

    Without the limit, a vehicle that has fallen behind keeps its motors saturated and cannot turn.
    """

    pace: float
    speed_limit: float


def fastest_pace(
    vehicle: Vehicle, route: Route, faults: Sequence[Fault] = (), *, at_most: float = 1.0
) -> float:
    """The largest multiple of the route's speed that meets equation 40 over the whole route.

    The vehicle starts at rest on the route. The answer is 0 if not even a crawl will do.
    """
    check_number("at_most", at_most, 0.01, 100)
    period = vehicle.controller.period
    rate = 1 / (period * math.ceil(0.05 / period))

    def holds(pace: float) -> bool:
        simulation = Simulation(vehicle, route, faults, rate=rate)
        simulation.set_pace(pace)
        return bool(simulation.advance(route.seconds / pace).squared_error.mean() <= ERROR_LIMIT)

    safe = too_fast = at_most
    while not holds(safe):
        safe, too_fast = safe * _SEARCH_FACTOR, safe
        if safe < at_most / _SEARCH_RANGE:
            return 0.0
    while too_fast - safe > _SEARCH_TOLERANCE * safe:
        middle = (safe + too_fast) / 2
        safe, too_fast = (middle, too_fast) if holds(middle) else (safe, middle)
    return safe


def fastest_lap(
    vehicle: Vehicle, radius: float, faults: Sequence[Fault] = (), *, clockwise: bool = False
) -> float:
    """The seconds of the shortest lap from rest that meets equation 40 (the paper's table 6)."""
    seconds = 2 * math.pi * radius / vehicle.route_speed
    lap = circle(radius, vehicle.route_speed, seconds, clockwise=clockwise)
    pace = fastest_pace(vehicle, lap, faults, at_most=2.5)
    return lap.seconds / pace if pace else math.inf


def plan_slowdowns(
    vehicle: Vehicle, route: Route, kinds: Sequence[str] = ("dead",)
) -> dict[str, Slowdown]:
    """What to do on this route about each label of these kinds of fault."""
    plan: dict[str, Slowdown] = {}
    for fault in (Fault(wheel, kind=kind) for kind in kinds for wheel in WHEELS):
        label = label_of([fault], model_of(vehicle).PLACES)
        if label not in plan:
            pace = fastest_pace(vehicle, route, [fault], at_most=1 / _PACE_MARGIN)
            speed = max(_SPEED_MARGIN * pace * route.top_speed, 1e-3)
            plan[label] = Slowdown(_PACE_MARGIN * pace, min(speed, vehicle.controller.speed_limit))
    return plan
