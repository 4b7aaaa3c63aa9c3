"""Which of a log's channels a detector reads, and what part each plays."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Floats, Ints
from faultscout_base.checks import find_names, require
from faultscout_base.monitoring.sensor_checks import LARGEST_READING
from faultscout_base.monitoring.sentinels import Sentinels
from faultscout_base.names import NameIndex, name_key
from ugv_sim.detection.runtime.layout import MAX_CHANNELS
from ugv_sim.log import Log

_HEADINGS = ("theta", "yaw", "heading")
USUAL_POSES = [
    *(
        (f"{prefix}x", f"{prefix}y", name)
        for prefix in ("", "pos_", "position_", "pose_", "odom_")
        for heading in _HEADINGS
        for name in dict.fromkeys([prefix + heading, heading])
    ),
    *((heading,) for heading in _HEADINGS),
]
_COMMAND_COUNTS = range(8, 1, -1)
_NUMBERED_COMMANDS = [
    [f"{stem}{number + 1}" for number in range(count)]
    for count in _COMMAND_COUNTS
    for stem in ("u", "pwm")
]
_COMMAND_WORDS = "pwm|duty", "^(?=.*(cmd|command|throttle)).*(left|right)"


class Roles(NamedTuple):
    channels: tuple[str, ...]
    pose: Ints
    """Indices among `channels`."""
    commands: Ints


def assign_roles(
    log: Log, pose: Sequence[str] | None, commands: Sequence[str] | None, keeps_rates: bool
) -> Roles:
    """Frozen and empty channels are left out, unless they have a part.

    So are the pose's rates, such as `x_dot`, which would tell which way the robot points.
    """
    pose_names = _named(log, pose, USUAL_POSES, "pose")
    command_names = _named(log, commands, usual_commands(log.channels), "commands")
    parts = [*pose_names, *command_names]
    require(
        len(pose_names) in (0, 1, 3), "pose must name x, y and the heading, or the heading alone."
    )
    require(len(set(parts)) == len(parts), "The pose and commands must all be different channels.")
    rates = set() if keeps_rates else {f"{_stem(name)}dot" for name in pose_names}
    varies = [_varies(column) for column in log.values.T]
    channels = tuple(
        name
        for name, is_useful in zip(log.channels, varies, strict=True)
        if name in parts or (is_useful and _stem(name) not in rates)
    )
    require(channels, "No channel of the log ever changes, so there is nothing to learn from.")
    require(
        len(channels) <= MAX_CHANNELS,
        f"The log has {len(channels):,} channels; the limit is {MAX_CHANNELS}. Choose among them.",
    )
    pose_indices = _indices(pose_names * 3 if len(pose_names) == 1 else pose_names, channels)
    return Roles(channels, pose_indices, _indices(command_names, channels))


def without_false_readings(log: Log, roles: Roles) -> tuple[Log, Sentinels]:
    """Blank the sentinels and spikes in a log of the roles' channels, labelled with codes."""
    sentinels, values = Sentinels.learn(log.values, log.labels)
    if values is not log.values:  # a far position is no spike: the robot may have gone there
        values[:, roles.pose] = sentinels.blank(log.values)[:, roles.pose]
    if (is_huge := np.abs(values) >= LARGEST_READING).any():
        values = np.where(is_huge, np.nan, values)
    return replace(log, values=values), sentinels


def usual_commands(channels: Sequence[str]) -> list[Sequence[str]]:
    """Names that the commands may have, the likeliest first."""
    named = (
        [name for name in channels if re.search(words, name_key(name))] for words in _COMMAND_WORDS
    )
    return [*_NUMBERED_COMMANDS, *(names for names in named if len(names) in _COMMAND_COUNTS)]


def usual_channels(channels: Sequence[str], options: Sequence[Sequence[str]]) -> Sequence[str]:
    """The first of `options` whose names are all among `channels`; or no names."""
    index = NameIndex(channels)
    return next((names for names in options if all(map(index.matches, names))), ())


def _stem(name: str) -> str:
    """A name without its unit, case or separators: "X Dot [m/s]" is "xdot"."""
    return re.sub(r"[\[(].*|[\W_]", "", name_key(name))


def _varies(column: Floats) -> bool:
    """Whether it takes two values. The first rows are tried first, since they usually do."""
    parts = (part[np.isfinite(part)] for part in (column[:1_000], column))
    return any((part != part[:1]).any() for part in parts)


def _named(
    log: Log, names: Sequence[str] | None, usual: Sequence[Sequence[str]], part: str
) -> list[str]:
    require(not isinstance(names, str), f"{part} must be a list of names, not one string.")
    if names is None:
        names = usual_channels(log.channels, usual)
    return [log.channels[index] for index in find_names(names, log.channels, "channel")]


def _indices(names: Sequence[str], channels: Sequence[str]) -> Ints:
    return np.array([channels.index(name) for name in names], np.int64)
