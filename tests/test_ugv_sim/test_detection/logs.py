"""Small logs that need no simulator."""

import numpy as np

from ugv_sim import Log

POSE, COMMANDS = ("x", "y", "theta"), ("u1", "u2", "u3", "u4")


def drive(seed, fault="normal", seconds=8.0, onset=3.0, rate=100, speeds=None):
    """A run of an ideal skid-steer robot, whose failed side needs twice the command."""
    rng = np.random.default_rng(seed)
    time = np.arange(round(seconds * rate)) / rate
    phases = rng.uniform(0, 6, 2)
    left, right = 0.5 + 0.3 * np.sin(time * [[0.7], [0.9]] + phases[:, None])
    if speeds is not None:
        left, right = (np.broadcast_to(speed, time.shape) for speed in speeds)
    turned = (right - left) * 2 / rate
    theta = rng.uniform(-3, 3) + np.cumsum(turned)
    place = np.cumsum((left + right) / 2 * np.exp(1j * (theta - turned / 2))) / rate
    labels = np.where(time >= onset, fault, "normal")
    left, right = left * (1 + (labels == "left")), right * (1 + (labels == "right"))
    values = np.c_[place.real, place.imag, theta, left, right, right, left]
    values[:, :3] += rng.normal(0, 2e-4, (len(time), 3))
    values[:, 2] = np.angle(np.exp(1j * values[:, 2]))
    return Log(time, values, POSE + COMMANDS, labels)


def recovering(seed):
    """A run whose left side fails from 3 s to 6 s."""
    faulty, sound = (drive(seed, fault, seconds=14) for fault in ("left", "normal"))
    is_early = sound.time < 6
    values = np.where(is_early[:, None], faulty.values, sound.values)
    return Log(sound.time, values, sound.channels, np.where(is_early, faulty.labels, "normal"))


def fleet(runs=24, seed=0):
    """Every third run drives straight, and stops twice."""
    straight = [np.repeat([0.5, 0, 0.5, 0], [150, 100, 450, 100])] * 2
    sides, routes = ["left", "right"], [None, None, straight]
    return Log.from_runs(
        [drive([seed, run], sides[run % 2], speeds=routes[run % 3]) for run in range(runs)]
    )


def hum(seed, hertz, label, rate=100, seconds=6):
    """A run of two sensors, of which the first vibrates at this frequency."""
    time = np.arange(seconds * rate) / rate
    values = np.random.default_rng(seed).normal(0, 0.1, (len(time), 2))
    values[:, 0] += np.sin(2 * np.pi * hertz * time)
    return Log(time, values, ("shake", "heat"), np.full(len(time), label))


def hums(runs=12):
    return Log.from_runs(
        [hum(run, *[(5, "normal"), (20, "loose")][run % 2]) for run in range(runs)]
    )


def with_values(log, values, channels=None):
    return Log(log.time, values, channels or log.channels, log.labels, log.runs)


def moved(log, angle=0.0, shift=0j, turns=0):
    """The same run in another place, pointing another way."""
    values = log.values.copy()
    place = (values[:, 0] + 1j * values[:, 1]) * np.exp(1j * angle) + shift
    values[:, :3] = np.c_[place.real, place.imag, values[:, 2] + angle + 2 * np.pi * turns]
    return with_values(log, values)


def with_wheel_sensors(log, dead=None):
    """Two commands under other names, and each wheel's speed. One may read zero from 3 s on."""
    is_faulty = log.labels[:, None] == ["left", "right"]
    speeds = 8 * log.values[:, 3:5] / (1 + is_faulty)
    speeds += np.random.default_rng(0).normal(0, 0.02, speeds.shape)
    if dead is not None:
        speeds[log.time >= 3, dead] = 0
    names = (*log.channels[:3], "left_pwm", "right_pwm", "rpm_left", "rpm_right")
    return with_values(log, np.c_[log.values[:, :5], speeds], names)
