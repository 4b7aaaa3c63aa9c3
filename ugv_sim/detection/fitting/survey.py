"""A window layout from a training log: its rates, units, ranges and correlations."""

import math

import numpy as np

from faultscout_base.arrays import Float32s, Floats, Ints
from faultscout_base.checks import MAX_COLUMNS, require
from faultscout_base.monitoring.sensor_limits import learn_sensor_limits
from faultscout_base.monitoring.sentinels import Sentinels
from faultscout_base.series import every_nth_block, filled_forward
from nn_lite.scaling import Scaling, fit_scaling
from ugv_sim.detection.fitting.channels import Roles
from ugv_sim.detection.fitting.wheels import driven_families
from ugv_sim.detection.headings import whole_turn
from ugv_sim.detection.runtime.arithmetic import twiddles
from ugv_sim.detection.runtime.layout import MAX_WINDOW_TICKS, POSE_SIGNALS, Layout
from ugv_sim.log import Log

DRIVEN_SHARE = 0.05
"""A command counts as driving above this share of its largest in training."""
_ROWS_SURVEYED = 200_000
_FEWEST_HOPS, _MOST_HOPS = 10, 20
_MOTION_FLOATS = 100
"""Motion is kept in as many hops as this holds, so that a detector fits in 1 KB of RAM."""
_SPAN_SHARES = (0, 0.05, 0.28, 1)
_BANDS = 12
_SERVO_PULSES, _LEAST_REST = (500, 1500, 2500), 0.02


def survey(
    log: Log, roles: Roles, sentinels: Sentinels, window_seconds: float | None, depth: int | None
) -> Layout:
    """The layout for a log whose labels are class codes, and whose sentinels are blanked.

    `depth` is the L of the vehicle paper's windows, or None for our own features.
    """
    if not isinstance(log.run_rows[0], slice):
        log = log.take(np.argsort(log.run_numbers(), kind="stable"))
    sample = _spread_over_runs(log)
    usual, long = np.array([_intervals(sample, name) for name in log.channels]).T
    is_raw = depth is not None
    families = driven_families(sample, roles.commands)
    wheels = np.vstack([roles.commands, families])
    moving = wheels.ravel()[: wheels.size if len(roles.pose) and not is_raw else 0]
    neutral, readings = _neutral(sample.values[:, roles.commands]), sample.values[:, wheels]
    readings[:, 0] -= neutral
    axes = _wheel_axes(readings)[: len(moving)]
    hops = _MOTION_FLOATS // (POSE_SIGNALS + len(axes)) if len(roles.pose) else _FEWEST_HOPS
    sensors = np.setdiff1d(np.arange(len(log.channels)), [*roles.pose, *moving])
    if window_seconds is None and not is_raw:
        window_seconds = max(_usual_window(len(axes), len(sensors)), 10 * usual.min())
        window_seconds = min(window_seconds, MAX_WINDOW_TICKS * usual.min())
    tick, hop_ticks, window_hops = _clock(usual.min(), window_seconds, depth, hops)
    window_ticks = hop_ticks * window_hops
    scaling = _robust_scaling(log.values[:, sensors], [log.channels[at] for at in sensors])
    size = max(2, 1 << (window_ticks - 1).bit_length())
    sizes = map(np.abs, log.values.T)
    largest = np.array([np.fmax.reduce(column, initial=0) for column in sizes])
    turn = whole_turn(sample.values[:, roles.pose])
    checks = learn_sensor_limits(
        log.time,
        log.values,
        np.asarray(log.labels),
        sentinels,
        patience=np.maximum(5 * long, max(2.5, 0.105 * window_ticks) * tick),
        cumulative=dict(zip(roles.pose.tolist(), (0, 0, turn), strict=False)),
        commands=roles.commands.tolist(),
        paced=() if is_raw else sensors.tolist(),  # a repeated value would give a false spectrum
    )
    layout = Layout(
        tick=np.float32(tick),
        hop_ticks=hop_ticks,
        window_hops=window_hops,
        is_raw=is_raw,
        checks=checks,
        largest=largest,
        pose=roles.pose,
        turn=_split_turn(turn),
        top_speed=np.float32(_top_speed(sample, roles.pose[:2], tick)),
        commands=roles.commands,
        neutral=np.float32(neutral),
        driven_above=(DRIVEN_SHARE * (largest[roles.commands] - neutral)).astype(np.float32),
        wheel_sensors=families.ravel(),
        command_axes=axes,
        spans=np.unique(np.ceil(np.multiply(_SPAN_SHARES, window_hops).round(6)).astype(np.int64)),
        sensors=sensors,
        sensor_scaling=scaling,
        whitening=_whitening(scaling.apply(sample.values[:, sensors]), window_ticks),
        taper=_taper(window_ticks),
        roots=twiddles(size),
        bands=_bands(size) if len(sensors) and not is_raw else np.ones(1, np.int64),
        lead_ticks=min(len(sensors), hop_ticks - 1),
    )
    require(
        layout.n_features <= MAX_COLUMNS,
        f"A window would have {layout.n_features:,} features; the limit is {MAX_COLUMNS:,}. "
        "Use fewer channels or a smaller depth.",
    )
    return layout


def _spread_over_runs(log: Log) -> Log:
    """Stretches of consecutive rows from all over the log."""
    return log.take(every_nth_block(len(log), 1_000, math.ceil(len(log) / _ROWS_SURVEYED)))


def _intervals(log: Log, channel: str) -> tuple[float, float]:
    """The mean time between a channel's values, gaps aside, and a time that is seldom exceeded."""
    steps = np.diff(log.time[np.isfinite(log[channel])])
    steps = steps[steps > 0]
    require(len(steps), f"Channel {channel!r} needs values at two or more rising times.")
    long = float(np.quantile(steps, 0.9, method="lower"))
    return float(steps[steps <= 3 * long].mean()), long


def _neutral(commands: Floats) -> float:
    """0, unless these are servo pulses in microseconds, which rest at the middle of their range."""
    low, middle, high = _SERVO_PULSES
    known = commands[np.isfinite(commands)]
    are_pulses = len(known) and low <= known.min() and middle < known.max() <= high
    return middle if are_pulses and np.mean(known == middle) > _LEAST_REST else 0


def _usual_window(n_axes: int, n_sensors: int) -> float:
    """The default window in seconds. Longer where two wheels of a side must be told apart."""
    if n_sensors or not n_axes:
        return 1.0
    return 0.5 if n_axes <= 2 else 1.4


def _clock(
    interval: float, window_seconds: float | None, depth: int | None, hops: int
) -> tuple[float, int, int]:
    """A tick's seconds, the ticks of a hop and the hops of a window."""
    if depth is not None:
        return window_seconds / depth if window_seconds else interval, 1, depth
    seconds = window_seconds or 0.0
    ticks = round(seconds / interval)
    require(
        2 <= ticks <= MAX_WINDOW_TICKS,
        f"Samples come every {interval:.3g} s, so a window of {seconds:g} s would hold {ticks:,}; "
        f"from 2 to {MAX_WINDOW_TICKS:,} are allowed. Choose another window or, if the times are "
        "those of bursts of samples, give the true rate (--rate).",
    )
    hop_ticks = max(int(ticks / min(max(hops, _FEWEST_HOPS), _MOST_HOPS) + 0.5), 1)
    return interval, hop_ticks, ticks // hop_ticks


def _split_turn(turn: float) -> Float32s:
    short = math.floor(turn * 32) / 32  # so few bits that its multiples are exact
    return np.array([short, turn - short, 1 / turn], np.float32)


def _top_speed(log: Log, position: Ints, tick: float) -> float:
    """The speed above which a move is a jump: ten times training's 95th percentile."""
    known = np.isfinite(log.values[:, position]).all(axis=1)
    moves = np.abs(np.diff(log.values[known][:, position], axis=0)).max(axis=1, initial=0)
    speeds = moves / np.maximum(np.diff(log.time[known]), tick)
    speeds = speeds[speeds > 0]
    return 10 * float(np.quantile(speeds, 0.95)) if len(speeds) else math.inf


def _wheel_axes(readings: Floats) -> Float32s:
    """The principal components of (rows, families, wheels), less those that never vary.

    Each family is first scaled to the size of the commands. The least components are then what a
    healthy robot keeps near zero: the differences within a side, and each motor's voltage balance.
    """
    count, n_families, n_wheels = readings.shape
    held = filled_forward(readings.reshape(count, n_families * n_wheels))
    sizes = np.linalg.norm(held.reshape(readings.shape), axis=(0, 2))
    if count <= held.shape[1] or not sizes.all():
        return np.eye(held.shape[1], dtype=np.float32)
    gains = np.repeat(sizes[0] / sizes, n_wheels)
    _, sizes, axes = np.linalg.svd(held * gains, full_matrices=False)
    return np.ascontiguousarray(gains * axes[sizes > 1e-6 * sizes[0]], np.float32)


def _robust_scaling(readings: Floats, names: list[str]) -> Scaling:
    """From the median and the quartiles, which rare extremes do not move."""
    plain = fit_scaling(readings, names)
    centre, gain = plain.centre.copy(), plain.gain.copy()
    for column in np.flatnonzero(gain):
        known = readings[:, column][~np.isnan(readings[:, column])]
        low, median, high = np.quantile(known[:: math.ceil(len(known) / 50_000)], [0.25, 0.5, 0.75])
        if (high - low) * gain[column] > 1e-3:
            gain[column] = 1 / (high - low)
            is_short = centre[column] == np.float32(centre[column])
            centre[column] = np.float32(median) if is_short else median
    return Scaling(centre, gain)


def _whitening(readings: Float32s, window_ticks: int) -> Float32s:
    """The symmetric matrix that gives the windows' standardised means unit covariance."""
    count, n_sensors = len(readings) // window_ticks, readings.shape[1]
    if count < 10 * n_sensors or n_sensors < 2:
        return np.eye(n_sensors, dtype=np.float32)
    means = readings[: count * window_ticks].reshape(count, window_ticks, -1).mean(1, np.float64)
    spread = means.std(axis=0) + 1e-12
    sizes, axes = np.linalg.eigh(np.cov((means / spread).T))
    matrix = axes / np.sqrt(sizes.clip(min=0) + 1e-4) @ axes.T / spread
    return np.ascontiguousarray(matrix * (spread > 1e-9), np.float32)


def _taper(n_ticks: int) -> Float32s:
    """Half a sine wave, scaled so that white noise has its variance as the power of each bin."""
    taper = np.sin(np.pi * (np.arange(n_ticks) + 0.5) / n_ticks)
    return (taper / np.linalg.norm(taper)).astype(np.float32)


def _bands(size: int) -> Ints:
    """Narrow at low frequencies, and wider further up."""
    return np.unique(1 + np.rint(size // 2 * np.linspace(0, 1, _BANDS + 1) ** 1.7)).astype(np.int64)
