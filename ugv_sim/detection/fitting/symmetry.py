"""Mirror images of training runs, for robots that turn out to be symmetric.

Seen in a mirror, a run with a dead left wheel is one with a dead right wheel. Nothing is assumed
about the order of the commands or the names of the classes: a mirror counts only if a network
trained on real runs does as well on mirrored ones, under some swap of the classes.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Ints
from ugv_sim.detection.fitting.wheels import correlation, wheel_families
from ugv_sim.detection.runtime.features import motion_of_spans
from ugv_sim.detection.runtime.layout import POSE_SIGNALS, Layout
from ugv_sim.detection.runtime.windows import log_windows
from ugv_sim.log import Log

_PAIRINGS: dict[int, list[tuple[int, ...]]] = {
    2: [(0, 1), (1, 0)],
    4: [(1, 0, 3, 2), (2, 3, 0, 1), (3, 2, 1, 0)],
}
_TOLERANCE, _LUCK = 0.03, 0.35
"""The accuracy that a mirror may lose: the first, or the second over the root of the runs."""
_LEAST_LINK = 0.3

Classify = Callable[[Log], tuple[Ints, Ints]]
"""The true and the predicted class codes of a log's windows."""


class Mirror(NamedTuple):
    """A mirrored log's values are `values[:, channels] * signs`, and its codes `classes[codes]`."""

    channels: Ints
    signs: Ints
    classes: Ints

    def reflect(self, log: Log) -> Log:
        """The mirror image of a log whose labels are class codes."""
        values = log.values.take(self.channels, axis=1)
        values *= self.signs.astype(np.float64)
        return Log(log.time, values, log.channels, self.classes[log.labels], log.runs)

    def with_class(self, code: int) -> "Mirror":
        """With one more class, which is its own mirror image."""
        return self._replace(classes=np.r_[self.classes, code])

    def then(self, other: "Mirror") -> "Mirror":
        signs = self.signs[other.channels] * other.signs
        return Mirror(self.channels[other.channels], signs, other.classes[self.classes])


def may_be_symmetric(layout: Layout) -> bool:
    return layout.has_position and len(layout.commands) in _PAIRINGS


def find_mirrors(layout: Layout, held_out: Log, classify: Classify, n_classes: int) -> list[Mirror]:
    """Left-right, front-rear and both: those that hold."""
    tolerance = max(_TOLERANCE, _LUCK / len(held_out.run_rows) ** 0.5)
    least = _agreement(*classify(held_out), n_classes)[0] - tolerance
    wheels = np.vstack([layout.commands, wheel_families(held_out.channels, layout.commands)])
    found = []
    for signs in _signs(layout, held_out):
        trials = []
        for pairing in _PAIRINGS[len(layout.commands)]:
            channels = np.arange(layout.n_channels)
            channels[wheels] = wheels[:, pairing]
            mirror = Mirror(channels, signs, np.arange(n_classes))
            accuracy, classes = _agreement(*classify(mirror.reflect(held_out)), n_classes)
            trials.append((accuracy, mirror._replace(classes=classes)))
        accuracy, mirror = max(trials, key=lambda trial: trial[0])
        if accuracy >= least:
            found.append(mirror)
    return [*found, found[0].then(found[1])] if len(found) == 2 else found


def _signs(layout: Layout, log: Log) -> Ints:
    """(2, channels) each one's sign in the left-right mirror, and in the front-rear one.

    A sensor of the body takes the signs of the motion that it follows, as a gyro does the turning.
    """
    signs = np.ones((2, layout.n_channels), np.int64)
    x, y, heading = layout.pose
    signs[0, [y, heading]] = signs[1, [x, heading, *layout.wheel_channels]] = -1
    if not len(layout.sensors):
        return signs
    features = log_windows(layout, log).features.astype(np.float64)
    spans = motion_of_spans(layout, features)
    forward, _, turning = spans.mean(axis=1).T[:POSE_SIGNALS]
    motions = [
        (forward, (1, -1)),
        (spans[:, 0, 0] - spans[:, -1, 0], (1, -1)),  # the acceleration along the robot
        (turning, (-1, -1)),
        (forward * turning, (-1, 1)),  # and across it
    ]
    of_wheels = wheel_families(log.channels, layout.commands)
    for channel, means in zip(layout.sensors, features.T[layout.n_motion_features :], strict=False):
        link, parity = max((abs(correlation(means, motion)), sign) for motion, sign in motions)
        if link > _LEAST_LINK and channel not in of_wheels:
            signs[:, channel] = parity
    return signs


def _agreement(true: Ints, predicted: Ints, n_classes: int) -> tuple[float, Ints]:
    """Pair the classes that are most taken for each other. The accuracy then, and the pairs."""
    counts = np.bincount(true * n_classes + predicted, minlength=n_classes**2)
    counts = counts.reshape(n_classes, n_classes)
    twins = np.full(n_classes, -1)
    for place in np.argsort(-(counts + counts.T), axis=None, kind="stable"):
        one, other = divmod(place, n_classes)
        if twins[one] == twins[other] == -1:
            twins[one], twins[other] = other, one
    return counts[np.arange(n_classes), twins].sum() / max(len(true), 1), twins
