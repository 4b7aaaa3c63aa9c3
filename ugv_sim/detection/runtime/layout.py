"""How a detector turns samples into windows: every constant that its kernels need.

Samples are resampled to *ticks*, a *hop* is a few ticks, and a *window* is the last few hops. Each
hop ends a window. Channels play up to three parts:

- The *pose* gives forward, sideways and turning speed, whatever the place and heading.
- *Commands* say whether each wheel is driven. With a pose, they join its speeds as *motion*,
  which is kept as one mean a hop. So do the *wheel sensors*, such as each wheel's speed.
- *Sensors* are the rest, and are kept tick by tick for their spectra.
"""

from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Float32s, Floats, Ints
from faultscout_base.checks import MAX_COLUMNS, require
from faultscout_base.monitoring.sensor_checks import SensorLimits
from nn_lite.scaling import Scaling

MAX_CHANNELS = 400
MAX_WINDOW_TICKS = 16_384
POSE_SIGNALS = 3
LEVEL_FEATURES = 4
"""What each sensor gives besides its bands."""
MEAN, DECORRELATED, TREND, VARIANCE = range(LEVEL_FEATURES)


class Layout(NamedTuple):
    checks: SensorLimits
    sensor_scaling: Scaling

    tick: np.float32
    """Seconds."""
    hop_ticks: int
    window_hops: int
    is_raw: bool
    """The vehicle paper's windows: each tick as it is, and the pose from the window's start."""
    largest: Floats
    """(channels,) the largest size in training, by which an export chooses its precision."""

    pose: Ints
    """The channels of x, y and heading; the heading's three times if it is alone; or none."""
    turn: Float32s
    """A whole turn of the heading, as a short float and a remainder, and its reciprocal."""
    top_speed: np.float32
    """A faster move is a jump of the position fix."""

    commands: Ints
    neutral: np.float32
    """The command for no drive. All that follows counts commands from it."""
    driven_above: Float32s
    wheel_sensors: Ints
    """One for each command, family after family: all the speeds, say, and then all the currents."""
    command_axes: Float32s
    """(axes, wheel channels) the principal directions, in which those join the motion."""
    spans: Ints
    """Motion is averaged between these ages, in hops."""

    sensors: Ints
    whitening: Float32s
    """(sensors, sensors) what decorrelates the sensors' means."""
    taper: Float32s
    """(ticks of a window,)"""
    roots: Float32s
    """See `arithmetic.twiddles`."""
    bands: Ints
    """Power is summed between these bins of the spectrum."""
    lead_ticks: int
    """The sensors' window ends this long before the hop does. A chip spends those ticks on their
    spectra, a few sensors at each, so that no one sample has all the work."""

    @property
    def n_channels(self) -> int:
        return len(self.checks.patience)

    @property
    def window_ticks(self) -> int:
        return self.hop_ticks * self.window_hops

    @property
    def ring_ticks(self) -> int:
        """The sensors' readings that are kept. One sample can run on past the end of a hop."""
        return self.window_ticks + (self.lead_ticks + self.hop_ticks - 1 if self.lead_ticks else 0)

    @property
    def window_seconds(self) -> float:
        return float(self.tick) * self.window_ticks

    @property
    def hop_seconds(self) -> float:
        return float(self.tick) * self.hop_ticks

    @property
    def wheel_channels(self) -> Ints:
        return np.r_[self.commands, self.wheel_sensors]

    @property
    def has_position(self) -> bool:
        return len(set(self.pose.tolist())) == POSE_SIGNALS

    @property
    def n_motion(self) -> int:
        return POSE_SIGNALS + len(self.command_axes) if len(self.pose) else 0

    @property
    def n_features(self) -> int:
        if self.is_raw:
            return self.window_hops * (self.n_motion + len(self.sensors))
        per_sensor = LEVEL_FEATURES + len(self.bands) - 1
        return self.n_motion_features + len(self.sensors) * per_sensor

    @property
    def n_motion_features(self) -> int:
        return self.n_motion * (len(self.spans) - 1) + 1 if self.n_motion else 0

    def check(self) -> None:
        lists = (self.pose, self.commands, self.wheel_sensors, self.spans, self.sensors, self.bands)
        require(all(array.ndim == 1 for array in lists), "bad window layout")
        require(self.hop_ticks >= 1 and 1 <= self.window_hops <= self.window_ticks, "bad window")
        require(self.window_ticks <= MAX_WINDOW_TICKS and 0 < self.tick < np.inf, "bad window")
        require(0 <= self.lead_ticks < self.hop_ticks and self.ring_ticks < 2**15, "bad window")
        require(self.hop_ticks == 1 or not self.is_raw, "bad window")
        require(1 <= self.n_channels <= MAX_CHANNELS, "bad channels")
        require(self.largest.shape == (self.n_channels,), "bad channels")
        for channels in (self.pose, self.wheel_channels, self.sensors):
            require(len(channels) <= self.n_channels, "bad channels")
            require(np.isin(channels, np.arange(self.n_channels)).all(), "bad channels")
        self._check_motion()
        self._check_sensors()
        require(1 <= self.n_features <= MAX_COLUMNS, "bad number of features")

    def _check_motion(self) -> None:
        require(len(self.pose) in (0, POSE_SIGNALS) and self.turn.shape == (3,), "bad pose")
        require(np.isfinite(self.turn).all() and np.abs(self.turn[2]) <= 1, "bad pose")
        require(self.command_axes.shape[1:] == self.wheel_channels.shape, "bad commands")
        require(np.isfinite(self.neutral), "bad commands")
        require(self.driven_above.shape == self.commands.shape, "bad commands")
        require(len(self.command_axes) <= len(self.wheel_channels), "bad commands")
        require(len(self.spans) > 1 and _rises(self.spans, 0, self.window_hops), "bad spans")

    def _check_sensors(self) -> None:
        count, size = len(self.sensors), 2 * self.roots.shape[-1]
        require(len(self.sensor_scaling.gain) == count, "bad sensors")
        require(self.whitening.shape == (count, count), "bad sensors")
        require(self.taper.shape == (self.window_ticks,), "bad taper")
        require(self.roots.shape == (2, size // 2) and size.bit_count() == 1, "bad spectrum")
        require(self.window_ticks <= size <= MAX_WINDOW_TICKS, "bad spectrum")
        require(_rises(self.bands, 1, size // 2 + 1), "bad bands")


def _rises(edges: Ints, lowest: int, highest: int) -> bool:
    inside = len(edges) > 0 and edges.min() >= lowest and edges.max() <= highest
    return bool(inside and (np.diff(edges) > 0).all())
