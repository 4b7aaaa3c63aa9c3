"""Fitting a detector to a user's log, within a flash budget if there is one."""

from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from faultscout.robot_logs.reading import TrainingLog
from faultscout.tables import check_data
from faultscout.tables.parsing.names import quote_all
from faultscout_base.progress import Progress
from nn_lite import MLP
from ugv_sim import Detector

if TYPE_CHECKING:  # the exporters are imported only for a fit that has a budget
    from faultscout.exporting.budget import FlashBudget


def data_notes(data: TrainingLog) -> list[str]:
    log = data.log
    labels, runs, notes = log.labels, log.runs, list(data.notes)
    if labels is None:
        labels, runs = np.zeros(len(log), np.int64), None
        notes.append("No labels were given, so every row is taken as healthy.")
    notes += check_data(log.values, log.channels, labels, runs, "run")
    for part, names in ("Pose", data.pose), ("Commands", data.commands):
        notes.append(f"{part}: {quote_all(names) or 'none'}.")
    return notes


def fit(
    settings: Detector, data: TrainingLog, budget: "FlashBudget | None", progress: Progress
) -> Detector:
    detector = replace(settings, pose=data.pose, commands=data.commands)
    detector.fit(data.log, progress=progress)
    if budget and (hidden := _narrower(detector, budget)):
        detector.set_params(hidden=hidden).fit(data.log, progress=progress)
    detector.table_columns_ = data.columns
    return detector


def _narrower(detector: Detector, budget: "FlashBudget") -> tuple[int, ...] | None:
    """The widest hidden layers that fit; None if the detector fits as it is."""
    if budget.fits(detector):
        return None
    # Flash depends on the network's shape alone, so a barely trained one will do.
    codes = np.arange(len(detector.classes_))
    features = np.random.default_rng(0).normal(size=(len(codes), detector.layout_.n_features))
    stand_in, widths = copy(detector), detector.network_.hidden
    for most in range(max(widths, default=2), 1, -1):
        hidden = tuple(min(width, most) for width in widths)
        stand_in.network_ = MLP(hidden=hidden, epochs=1, learning_rate=1e-6).fit(features, codes)
        stand_in.network_.network_ = stand_in.network_.network_._replace(
            scaling=detector.network_.network_.scaling
        )
        if budget.fits(stand_in):
            break
    budget.require(stand_in)
    return hidden
