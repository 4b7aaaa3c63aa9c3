"""A model-based baseline for the paper's vehicle, with nothing learnt.

It inverts equation 19 with the nominal parameters for the voltage that each side must have had,
and asks which fault makes the commands agree with that. It is told the simulator's exact
structure, which flatters it.
"""

import numpy as np

from faultscout_base.arrays import Floats
from ugv_sim import Log
from ugv_sim.vehicle import PaperVehicle
from ugv_sim.vehicle.parameters import GRAVITY

CLASSES = ("left", "normal", "right")
_LIVE_MOTORS = np.array([(1, 2), (2, 2), (2, 1)])  # on the left and the right, by class
_VEHICLE = PaperVehicle()
_GAIN_RANGE = 1.5  # how far the whole robot may differ from the nominal one
_SPREAD_VOLTS = 8.0


def residual_probabilities(log: Log, window_seconds: float = 0.2) -> Floats:
    """(rows, CLASSES) from the window that ends at each row; NaN until a run's first is full.

    The log's rows must be evenly spaced.
    """
    probabilities = np.full((len(log), len(CLASSES)), np.nan)
    for rows in log.run_rows:
        run = log.take(rows)
        period = float(run.time[1] - run.time[0])
        width = max(2, round(window_seconds / period))
        whole = np.arange(len(log))[rows][width:]
        probabilities[whole] = _compare(_needed_volts(run, period, width), _commands(run, width))
    return probabilities


def _needed_volts(run: Log, period: float, width: int) -> Floats:
    """(windows, 2) the mean of u1 + u4 and of u2 + u3 that explains each window's motion."""
    v = _VEHICLE
    speed = run["x_dot"] * np.cos(run["theta"]) + run["y_dot"] * np.sin(run["theta"])
    turn_rate = run["theta_dot"]
    weight, sides = v.mass * GRAVITY, np.array([-1, 1])
    side_speeds = speed[:, None] + v.half_track * turn_rate[:, None] * sides
    rolling = v.rolling_friction * weight / 2 * np.tanh(side_speeds / v.friction_smoothing)
    sliding = np.tanh(v.front_length * turn_rate / v.friction_smoothing)
    moment = v.lateral_friction * weight * v.front_length * _means(sliding, width)
    moment += v.inertia * (turn_rate[width:] - turn_rate[:-width]) / (width * period)
    force = v.mass * (speed[width:] - speed[:-width]) / (width * period)
    traction = (force[:, None] + moment[:, None] / v.half_track * sides) / 2
    torque = v.wheel_radius * (traction + _means(rolling, width))
    drag = 2 * (v.motor_damping + v.motor_constant**2 / v.motor_resistance) / v.wheel_radius
    return (torque + drag * _means(side_speeds, width)) * v.motor_resistance / v.motor_constant


def _commands(run: Log, width: int) -> Floats:
    return _means(np.column_stack([run["u1"] + run["u4"], run["u2"] + run["u3"]]) / 2, width)


def _compare(needed: Floats, commands: Floats) -> Floats:
    """Gaussian likelihoods, after each class has fitted one gain for both sides."""
    needed, given = needed[:, None], commands[:, None] * _LIVE_MOTORS
    gain = (needed * given).sum(axis=2) / (np.square(given).sum(axis=2) + 1e-9)
    gain = gain.clip(1 / _GAIN_RANGE, _GAIN_RANGE)
    scores = -np.square((needed - gain[..., None] * given) / _SPREAD_VOLTS).sum(axis=2) / 2
    likelihoods = np.exp(scores - scores.max(axis=1, keepdims=True))
    return likelihoods / likelihoods.sum(axis=1, keepdims=True)


def _means(values: Floats, width: int) -> Floats:
    """The mean of the `width` rows before each row that has so many."""
    totals = np.cumsum(values, axis=0) - values
    return (totals[width:] - totals[:-width]) / width
