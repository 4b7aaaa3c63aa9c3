"""Fault injection: copies of a healthy log in which one wheel after another seems to fail.

A wheel's speed loop hides a fault from the robot's motion, and shows it in the wheel's command.
So a copy keeps the motion as it was, and adds to the commands what the loops would add. Each copy
also has another battery, floor and set of motors, lest those be taken for faults.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Bools, Floats, Ints
from faultscout_base.monitoring.sensor_checks import AT_ZERO
from faultscout_base.series import filled_forward
from ugv_sim.detection.fitting.wheels import correlation
from ugv_sim.detection.runtime.layout import Layout
from ugv_sim.log import Log

STRETCH_WINDOWS = 12
"""Each stretch of this many windows' lengths gets a fault of its own."""
_WANTED_WINDOWS, _MOST_COPIES, _MOST_VALUES = 72_000, 12, 30_000_000
_KINDS = {"dead": 1 / 6, "weak": 1 / 3, "dragging": 1 / 3, "blind": 1 / 6}
"""The share of each. The mild ones take more examples to learn."""
_SPEED_ROUGHNESS = 1.2
"""A wheel's speed changes about as smoothly as its command, and its current far less so."""
_LEAST_PARTNERSHIP = 0.9
_BATTERY, _FLOOR, _MOTORS, _SENSORS = 0.1, 0.25, 0.02, 0.03
"""Copies differ by up to these shares: in all commands, all efforts, each motor and each sensor."""


class Drivetrain(NamedTuple):
    """What the healthy log shows of how the wheels are driven."""

    commands: Ints
    top: float
    """The largest command."""
    partners: Ints
    """(commands,) the wheel of the same side, which shares each one's load; or else itself."""
    families: Ints
    """(families, commands) the wheels' own sensors."""
    is_speed: Bools
    """(families,) whether it is a speed, and not a current or a torque."""
    slopes: Floats
    """(families,) how much a current rises with its command, at a steady speed."""


def allowing_dead_sensors(layout: Layout) -> Layout:
    """A wheel's speed or current that stays at zero is a fault to name, and not a lack of data."""
    may_rest = layout.checks.may_rest.copy()
    may_rest[layout.wheel_sensors, AT_ZERO] = True
    return layout._replace(checks=layout.checks._replace(may_rest=may_rest))


def with_injected_faults(log: Log, layout: Layout, codes: Ints, seed: int) -> Log:
    """Copies of a healthy log whose runs are numbered. `codes` label health, then each command.

    Copies keep their run, so that validation holds them out together.
    """
    neutrals = layout.neutral * np.isin(np.arange(layout.n_channels), layout.commands)
    stretches = cut_stretches(replace(log, values=log.values - neutrals), layout)
    random = np.random.default_rng(seed)
    drivetrain = _drivetrain(stretches, layout)
    n_windows = sum(np.ptp(part.time) for part in stretches) / layout.hop_seconds
    n_copies = min(_WANTED_WINDOWS / max(n_windows, 1), _MOST_VALUES / log.values.size)
    n_copies = min(math.ceil(n_copies), _MOST_COPIES)
    copies, runs, clock = [], [], 0.0
    for number, stretch in enumerate(stretches):
        for copy in range(n_copies):
            wheel = (number * n_copies + copy) % len(layout.commands)
            values, is_faulty = _inject(stretch, drivetrain, wheel, random)
            time = stretch.time - stretch.time.min() + clock
            clock = time.max() + 2 * layout.window_seconds  # a gap, which no window spans
            labels = codes[is_faulty * (wheel + 1)]
            copies.append(Log(time, values + neutrals, log.channels, labels))
            runs.append(np.asarray(stretch.runs))
    return replace(Log.from_runs(copies), runs=np.concatenate(runs))


def cut_stretches(log: Log, layout: Layout) -> list[Log]:
    """Each run in parts of about `STRETCH_WINDOWS` windows' lengths."""
    stretches: list[Log] = []
    for run in log.take(np.isfinite(log.time)).split_runs():
        seconds = np.diff(run.time).clip(0, layout.window_seconds).sum()
        count = max(round(seconds / (STRETCH_WINDOWS * layout.window_seconds)), 1)
        stretches += map(run.take, np.array_split(np.arange(len(run)), count))
    return stretches


def _drivetrain(stretches: list[Log], layout: Layout) -> Drivetrain:
    smooth = [_smoothed(part.time, filled_forward(part.values), 0.2) for part in stretches]
    values = np.vstack(smooth)[:: layout.hop_ticks]
    commands, count = values[:, layout.commands], len(layout.commands)
    links = np.array([[correlation(one, other) for one in commands.T] for other in commands.T])
    links[np.diag_indices(count)] = _LEAST_PARTNERSHIP if count > 2 else np.inf
    families = layout.wheel_sensors.reshape(-1, count)
    sensors = values[:, families.T].reshape(commands.size, -1)
    roughness = np.array([_roughness(values[:, family]) for family in families])
    is_speed = roughness < _SPEED_ROUGHNESS * _roughness(commands)
    inputs = np.column_stack([commands.ravel(), sensors[:, is_speed]])
    slopes = np.linalg.lstsq(inputs, sensors)[0][0] * ~is_speed
    top = float(layout.largest[layout.commands].max() - layout.neutral)
    return Drivetrain(layout.commands, top, links.argmax(axis=1), families, is_speed, slopes)


def _roughness(signals: Floats) -> float:
    return float(np.abs(np.diff(signals, axis=0)).sum() / (np.abs(signals).sum() or 1))


def _smoothed(time: Floats, signals: Floats, seconds: float) -> Floats:
    """Each column's mean over the last `seconds`, taken as zero before the first row."""
    rows = np.arange(len(time))
    span = max(round(seconds * (len(time) - 1) / (np.ptp(time) or 1)), 1)
    sums = np.cumsum(np.vstack([np.zeros_like(signals[:1]), signals]), axis=0)
    return (sums[1:] - sums[np.maximum(rows + 1 - span, 0)]) / span


def _inject(
    stretch: Log, drivetrain: Drivetrain, wheel: int, random: np.random.Generator
) -> tuple[Floats, Bools]:
    """A stretch's values with a fault from about its middle on, and which rows have it."""
    commands, top, partners, families, is_speed, slopes = drivetrain
    time, values, uniform = stretch.time, stretch.values.copy(), random.uniform
    held = filled_forward(values[:, commands])
    is_faulty = np.arange(len(time)) >= uniform(0.3, 0.7) * len(time)
    is_driven = np.abs(held).max(axis=1, keepdims=True) > 0.02 * top
    # What all wheels have in common mostly balances their back EMF. The rest makes torque.
    efforts = held - uniform(0.6, 1) * held.mean(axis=1, keepdims=True)

    kind = random.choice(list(_KINDS), p=list(_KINDS.values()))
    own, shared = _pushes(
        kind, time, held[:, wheel] / top, efforts[:, wheel] / top, is_faulty, random
    )
    pushes = np.zeros_like(held)
    pushes[:, partners[wheel]] = shared
    pushes[:, wheel] = own
    pushes = _smoothed(time, top * pushes * is_faulty[:, None] * is_driven, uniform(0.1, 0.6))
    pushes += _smoothed(time, efforts, 0.1) * (
        uniform(-1, 1) * _FLOOR + _MOTORS * uniform(-1, 1, len(commands))
    )
    gains = (1 + _BATTERY * uniform(-1, 1)) * (1 + _MOTORS * uniform(-1, 1, len(commands)))
    limit = top * uniform(1, 1.2)
    values[:, commands] = np.clip(gains * (values[:, commands] + pushes), -limit, limit)
    pushes = np.clip(gains * (held + pushes), -limit, limit) / gains - held

    for family, is_a_speed, slope in zip(families, is_speed, slopes, strict=True):
        if is_a_speed:
            left = 0.0 if kind == "blind" else 1 - uniform(0, 0.15) * int(random.integers(2))
        else:
            values[:, family] += slope * pushes
            values[:, family] *= 1 + _SENSORS * uniform(-1, 1, len(commands))
            left = {"dead": uniform(0, 0.1), "weak": min(uniform(0.2, 1.8), 1)}.get(kind, 1)
        values[is_faulty, family[wheel]] *= left
    return values, is_faulty


def _pushes(
    kind: str,
    time: Floats,
    command: Floats,
    effort: Floats,
    is_faulty: Bools,
    random: np.random.Generator,
) -> tuple[Floats, Floats]:
    """What a fault adds to its wheel's command and to the partner's, as shares of the largest."""
    uniform = random.uniform
    grip = random.triangular(0, 1, 1)  # tyres that hardly slip keep a side's two loops in step
    if kind == "weak":  # the same torque takes more effort
        own = uniform(0.3, 1.5) * effort
        return own, grip * own
    if kind == "dragging":  # friction opposes the wheel, whatever its speed
        own = 0.5 * 0.1 ** uniform() * np.tanh(20 * (command - uniform(0, 0.7) * effort))
        return own, grip * own
    # The loop never gets the speed that it asks for, so its integrator winds up.
    error = (command if kind == "blind" else effort) * is_faulty
    wound = _smoothed(time, error[:, None], uniform(0.5, 5))[:, 0]
    if kind == "blind":  # the wheel races, and its partner brakes
        own = np.clip(uniform(0.5, 2) * error + uniform(1, 6) * wound, -1 - command, 1 - command)
        return own, -uniform(0, 1.3) * _smoothed(time, own[:, None], uniform(0.5, 3))[:, 0]
    shared = uniform(0, 1) * effort  # the partner takes over
    return shared + uniform(0.1, 0.6) * effort + uniform(1, 6) * wound, shared
