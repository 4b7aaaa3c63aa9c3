"""The channels behind an alarm, each against its expected value, in the user's names and units.

The baseline's variables are features, which mix the channels. A departure of one channel moves
them along a direction d. With the baseline's precision P and the window's deviation e, the best
estimate of that departure is d'P e / d'P d, with a variance of 1 / d'P d.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Float32s, Floats
from faultscout_base.monitoring.alarms import UNKNOWN
from faultscout_base.monitoring.events import Suspect
from ugv_sim.detection.pipeline import Pipeline
from ugv_sim.detection.runtime.layout import LEVEL_FEATURES, MEAN, POSE_SIGNALS, Layout

_MOST_SUSPECTS, _NEAR_THE_STRONGEST = 3, 0.5
_SPEEDS = ("forward speed", "sideways speed", "turning speed")


class _Measure(NamedTuple):
    """Something that a window shows of a channel."""

    strength: float
    """How far it is from its expected value, in standard deviations."""
    channel: int
    aspect: str
    """In words; empty for the channel's level."""
    value: float
    expected: float


def suspected_channels(pipeline: Pipeline, verdict: int) -> list[int] | None:
    """All for an unknown condition, and a wheel's own where the verdict names its command."""
    layout = pipeline.layout
    if verdict == UNKNOWN:
        return list(range(layout.n_channels))
    if verdict >= 0 and pipeline.novelty is not None:
        for wheel, command in enumerate(layout.commands):
            if pipeline.classes[verdict].item() == pipeline.channels[command]:
                return list(layout.wheel_channels[wheel :: len(layout.commands)])
    return None


def explain(
    pipeline: Pipeline, features: Float32s, residuals: Float32s, among: Collection[int]
) -> tuple[str, list[Suspect]]:
    """A reason, and the suspects `among` some channels, from one window."""
    assert pipeline.novelty is not None
    layout, (baseline, variables, *_) = pipeline.layout, pipeline.novelty
    gains, modes = baseline.gains.astype(np.float64), slice(baseline.n_modes)
    deviations = (features[variables] - baseline.centres) * gains - baseline.means[modes]
    distances = np.einsum("mi,mij,mj->m", deviations, baseline.precisions[modes], deviations)
    precision = baseline.precisions[np.argmin(baseline.costs[modes] + distances)] * np.outer(
        gains, gains
    )
    pulls, signals = residuals * precision.diagonal(), slice(layout.n_motion)
    measures = _of_motion(layout, features, precision[signals, signals], pulls[signals])
    for place, feature in list(enumerate(variables.tolist()))[layout.n_motion :]:
        row, sensor = divmod(feature - layout.n_motion_features, len(layout.sensors))
        pair = features[feature] - np.array([0.0, residuals[place]])
        strength = abs(pulls[place]) / np.sqrt(precision[place, place])
        measures.append(_Measure(strength, *_of_sensor(layout, row, sensor, pair)))
    strongest: dict[int, _Measure] = {}
    for measure in sorted(measures, reverse=True):
        if measure.channel in among:
            strongest.setdefault(measure.channel, measure)
    found = list(strongest.values())[:_MOST_SUSPECTS]
    found = [one for one in found if one.strength >= _NEAR_THE_STRONGEST * found[0].strength]
    names = [pipeline.channels[one.channel] for one in found]
    reason = "; ".join(
        f"{one.aspect and f'the {one.aspect} of '}{name!r} is {one.value:.4g}, "
        f"where {one.expected:.4g} was expected"
        for name, one in zip(names, found, strict=True)
    )
    pairs = ((float(f"{one.value:.6g}"), float(f"{one.expected:.6g}")) for one in found)
    return reason, [Suspect(name, *pair) for name, pair in zip(names, pairs, strict=True)]


def _of_motion(
    layout: Layout, features: Float32s, precision: Floats, pulls: Floats
) -> list[_Measure]:
    """The pose's speeds, and the wheels' channels over the latest span."""
    if not layout.n_motion:
        return []
    channels = [*layout.pose.tolist(), *layout.wheel_channels.tolist()]
    directions = np.zeros((layout.n_motion, len(channels)))
    directions[:POSE_SIGNALS, :POSE_SIGNALS] = np.diag([1, 1, layout.turn[2]])
    directions[POSE_SIGNALS:, POSE_SIGNALS:] = layout.command_axes * layout.hop_ticks
    directions *= features[layout.n_motion_features - 1]  # the sign that folding took out
    values = np.linalg.lstsq(directions, features[: layout.n_motion])[0]
    values[POSE_SIGNALS:][: len(layout.commands)] += layout.neutral
    spreads = 1 / np.sqrt(np.sum(directions * (precision @ directions), axis=0) + 1e-30)
    strengths = pulls @ directions * spreads
    aspects = [*_SPEEDS, *[""] * len(layout.wheel_channels)]
    parts = np.abs(strengths), channels, aspects, values, values - strengths * spreads
    measures = [_Measure(*each) for each in zip(*parts, strict=True)]
    return measures if layout.has_position else measures[POSE_SIGNALS - 1 :]


def _of_sensor(
    layout: Layout, row: int, sensor: int, pair: Floats
) -> tuple[int, str, float, float]:
    """The channel, the aspect, and a `pair` of features from this row in the channel's unit."""
    centre, gain = (part[sensor] for part in layout.sensor_scaling)
    size, unit = layout.roots.size, 1 / float(gain or np.inf)
    if row == MEAN:
        aspect, pair = "", centre + unit * pair / (1 - np.abs(pair)).clip(min=1e-3)
    elif row < LEVEL_FEATURES - 1:
        aspect, pair = "latest change", unit * pair
    else:
        aspect, power = "spread", 2 ** (pair - 127).clip(max=100)
        if row >= LEVEL_FEATURES:
            low, high = (layout.bands[row - LEVEL_FEATURES :][:2] - 0.5) / size / layout.tick
            aspect, power = f"spread at {low:.3g}-{high:.3g} Hz", 2 * power / size
        pair = unit * np.sqrt(power)
    return int(layout.sensors[sensor]), aspect, float(pair[0]), float(pair[1])
