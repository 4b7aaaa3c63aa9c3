"""Recipes for a detector: our own, and the vehicle paper's two."""

from typing import Any, NamedTuple

import numpy as np

from faultscout_base.arrays import Float32s
from nn_lite import MLP, count_parameters
from ugv_sim.detection.runtime.layout import LEVEL_FEATURES, Layout


class Preset(NamedTuple):
    depth: int | None = None
    """L, the samples of the paper's window. None for our own features and alarm filter."""
    tick: float | None = None
    """Seconds between those samples; None for the log's own."""
    vote_seconds: float = 0
    hidden: tuple[int, ...] = ()


PRESETS = {
    "default": Preset(),
    "paper": Preset(depth=20, tick=0.13, vote_seconds=13, hidden=(128, 128, 128)),
    "paper-simulation": Preset(depth=10, vote_seconds=1, hidden=(256, 256, 256)),
}
_SMALL: dict[str, Any] = {"learning_rate": 0.014, "weight_decay": 0.007}
_LESS = 0.3
_FOR_A_SMALL_CHIP = 32, 20
"""With these layers, a detector of pose and four separate commands takes 8 KB of flash in int8."""
PLENTY_OF_WINDOWS = 72_000
"""From this many on, what limits a network of pose and commands is its size."""


def untrained_network(
    preset: Preset, layout: Layout, n_classes: int, is_injected: bool, n_windows: int
) -> MLP:
    """`is_injected` says that all faults are injected ones, as for a log of health alone."""
    if layout.is_raw:
        return MLP(hidden=preset.hidden, dropout=0.3, optimizer="sgd", momentum=0.95, epochs=15)
    batch_size = min(max(n_windows // 250, 16), 256)
    if n_classes == 1:
        return MLP(hidden=(), epochs=1)
    if is_injected and (len(layout.sensors) or len(layout.wheel_sensors)):
        return MLP(hidden=(36, 24), **_SMALL, batch_size=batch_size, epochs=16)
    if len(layout.sensors):
        hidden = widest(layout.n_features, n_classes, 20_000)
        return MLP(hidden=hidden, dropout=0.15, weight_decay=0.05, batch_size=batch_size, epochs=25)
    hidden = widest(layout.n_features, n_classes, 2_000)
    network = MLP(hidden=hidden, **_SMALL, batch_size=batch_size, epochs=36)
    if len(layout.command_axes) > 2 and not len(layout.wheel_sensors):
        network.hidden = min(hidden, _FOR_A_SMALL_CHIP)
        if n_windows >= PLENTY_OF_WINDOWS and not is_injected:  # longer training makes up a little
            network.epochs, network.weight_decay = 54, 0.005
    return network


def widest(n_features: int, n_classes: int, max_parameters: int) -> tuple[int, int]:
    """Two hidden layers, the second two thirds as wide, from 96-64 down to 18-12."""
    for third in range(32, 5, -1):
        hidden = 3 * third, 2 * third
        if count_parameters([n_features, *hidden, n_classes]) <= max_parameters:
            break
    return hidden


def emphasis(layout: Layout, wheels_only: bool) -> Float32s:
    """Each feature's weight. The many noisy bands get less, lest they drown the levels.

    So do all sensors beside the wheels' motion. With `wheels_only`, as for injected faults, all but
    the levels of the wheels' channels get none.
    """
    if layout.is_raw or not len(layout.sensors):
        return np.ones(layout.n_features, np.float32)
    of_sensors = np.ones((LEVEL_FEATURES + len(layout.bands) - 1, len(layout.sensors)))
    of_sensors[LEVEL_FEATURES:] = _LESS
    if wheels_only:
        of_sensors *= np.isin(layout.sensors, layout.wheel_channels)
        of_sensors[LEVEL_FEATURES - 1 :] = 0
    elif len(layout.command_axes):
        of_sensors *= _LESS
    return np.r_[np.ones(layout.n_motion_features), of_sensors.ravel()].astype(np.float32)
