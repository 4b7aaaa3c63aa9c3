"""The closed-loop simulator beside plain Python and SciPy's adaptive `solve_ivp`."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from benchmarks.harness import Bench, median_seconds
from faultscout_base.threads import thread_count
from ugv_sim.vehicle import VEHICLES, PaperVehicle, paper_route, simulate, simulate_fleet
from ugv_sim.vehicle.control import NO_NOISE
from ugv_sim.vehicle.parameters import GRAVITY

VEHICLE = PaperVehicle(sensors=NO_NOISE)
START = (0.0, 0.0, 0.0)
RATE = 100

Reference = Callable[[float], tuple[float, float, float, float, float]]
REFERENCES: dict[str, tuple[int, Reference]] = {
    "line": (26, lambda t: (t / 2, t / 2, math.pi / 4, math.sqrt(0.5), 0.0)),
    "circle": (29, lambda t: (math.cos(t / 2), math.sin(t / 2), (t + math.pi) / 2, 0.5, 0.5)),
}


def run(bench: Bench) -> None:
    seconds = 1.0 if bench.quick else 20.0
    integrate = bench.peer("scipy.integrate")
    for name, (equation, reference) in REFERENCES.items():
        ours = partial(_simulated_poses, equation, seconds)
        peers = {"plain Python": (partial(plain_python, reference, seconds), 40)}
        if integrate:
            peers["solve_ivp"] = (partial(_adaptive, integrate, reference, seconds), 10)
        for peer, (call, target) in peers.items():
            job = f"{seconds:g} s {name} against {peer}"
            gap = np.abs(np.asarray(call()) - ours())[:, :2].max()
            bench.record(f"{job}, largest gap", 1e3 * gap, "mm", at_most=10)
            bench.race(job, ours, {peer: call}, at_least=target, rounds=3)
    runs = 4 if bench.quick else 40
    for name, vehicle in VEHICLES.items():
        fleet = partial(simulate_fleet, vehicle, runs, seconds=30)
        times = median_seconds({"one": partial(fleet, n_jobs=1), "all": fleet}, rounds=3)
        bench.record(f"{name} fleet, one thread", runs * 30 / times["one"], "x real time")
        bench.record(f"{name} fleet, {thread_count(-1)} threads", times["one"] / times["all"], "x")


def _simulated_poses(equation: int, seconds: float) -> Any:
    return simulate(VEHICLE, paper_route(equation, seconds), start=START, rate=RATE).pose


def plain_python(reference: Reference, seconds: float) -> list[Sequence[float]]:
    """The same loop on floats and lists, with one wheel loop a side since the two are alike."""
    step = VEHICLE.controller.period
    state, integrals, poses = [*START, 0.0, 0.0], [0.0, 0.0], []
    for tick in range(round(seconds / step)):
        if tick % round(1 / RATE / step) == 0:
            poses.append(state[:3])
        volts, slopes = _control(reference(tick * step), state, integrals)
        integrals = [total + step * slope for total, slope in zip(integrals, slopes, strict=True)]
        a = _rates(state, volts)
        b = _rates([x + step / 2 * d for x, d in zip(state, a, strict=True)], volts)
        c = _rates([x + step / 2 * d for x, d in zip(state, b, strict=True)], volts)
        d = _rates([x + step * d for x, d in zip(state, c, strict=True)], volts)
        state = [
            x + step / 6 * (p + 2 * (q + r) + s)
            for x, p, q, r, s in zip(state, a, b, c, d, strict=True)
        ]
    return list(poses)


def _adaptive(integrate: Any, reference: Reference, seconds: float) -> Any:
    """One call with a continuous controller, which suits SciPy far better than a call a tick."""

    def closed_loop(time: float, values: Any) -> list[float]:
        state = values.tolist()
        volts, slopes = _control(reference(time), state, state[5:], fade=1.0)
        return _rates(state, volts) + slopes

    times = np.arange(round(seconds * RATE)) / RATE
    start = [*START, 0, 0, 0, 0]
    return integrate.solve_ivp(closed_loop, (0, seconds), start, t_eval=times, rtol=1e-6).y[:3].T


def _control(
    target: Sequence[float], state: Sequence[float], integrals: Sequence[float], fade: float = 0.0
) -> tuple[list[float], list[float]]:
    """The left and the right voltage, and the rates of their integrals.

    Integration fades out over the last `fade` volts. At a sharp switch an adaptive solver crawls.
    """
    gains, limit = VEHICLE.controller, VEHICLE.voltage_limit
    cos, sin = math.cos(state[2]), math.sin(state[2])
    x, y, angle = target[0] - state[0], target[1] - state[1], target[2] - state[2]
    speed = target[3] * math.cos(angle) + gains.along_gain * (cos * x + sin * y)
    steering = gains.across_gain * (cos * y - sin * x) + gains.heading_gain * math.sin(angle)
    turn = VEHICLE.half_track * (target[4] + target[3] * steering - state[4])
    volts, slopes = [], []
    for side, integral in zip((-1, 1), integrals, strict=True):
        error = (speed - state[3] + side * turn) / VEHICLE.wheel_radius
        command = gains.proportional_gain * error + integral
        volts.append(min(max(command, -limit), limit))
        room = limit - command if error > 0 else limit + command
        share = min(max(room / fade, 0.0), 1.0) if fade else room > 0
        slopes.append(gains.integral_gain * error * share)
    return volts, slopes


def _rates(state: Sequence[float], volts: Sequence[float]) -> list[float]:
    """Equation 19 for the paper's x_c = 0."""
    mass, inertia, r, a, b, c, _, rolling, lateral, k, ohms, damping, _, smoothing = VEHICLE[:14]
    heading, speed, turn_rate = state[2:5]
    weight, drag = mass * GRAVITY, damping + k * k / ohms
    left, right = speed - c * turn_rate, speed + c * turn_rate
    push_left = 2 * (k / ohms * volts[0] - drag * left / r) / r
    push_left -= rolling * weight / 2 * math.tanh(left / smoothing)
    push_right = 2 * (k / ohms * volts[1] - drag * right / r) / r
    push_right -= rolling * weight / 2 * math.tanh(right / smoothing)
    sliding = math.tanh(a * turn_rate / smoothing) + math.tanh(b * turn_rate / smoothing)
    moment = c * (push_right - push_left) - lateral * weight * a * b / (a + b) * sliding
    velocity = [speed * math.cos(heading), speed * math.sin(heading), turn_rate]
    return [*velocity, (push_left + push_right) / mass, moment / inertia]
