"""Fitting a detector's stages in turn: the network, its alarm filter and novelty detection.

What the network learns depends on what the log holds:

- Labelled faults: those. Where there are commands, it also learns to tell injected faults from
  them, so that it does not take every other fault for health.
- Health alone, with commands: injected faults, one class for each command.
- Health alone, without commands: nothing. The healthy baseline does all the work.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from faultscout_base.checks import require
from faultscout_base.monitoring.alarms import NO_CLASS, AlarmFilter
from faultscout_base.monitoring.baseline import FEWEST_ROWS
from faultscout_base.monitoring.outcomes import BLIND
from faultscout_base.progress import Progress
from nn_lite import MLP
from ugv_sim.detection.fitting.coverage import find_lacks
from ugv_sim.detection.fitting.injection import with_injected_faults
from ugv_sim.detection.fitting.learning import Lessons, episodes_of, learn
from ugv_sim.detection.fitting.novelty import (
    ALONE,
    BESIDE_INJECTION,
    BESIDE_LABELS,
    Health,
    Role,
    fit_novelty,
    settled_health,
)
from ugv_sim.detection.fitting.presets import PLENTY_OF_WINDOWS
from ugv_sim.detection.fitting.validation import Validation, validate
from ugv_sim.detection.runtime.layout import Layout
from ugv_sim.detection.runtime.novelty import Novelty
from ugv_sim.detection.runtime.windows import Windows, log_windows
from ugv_sim.log import Log


class Stages(NamedTuple):
    network: MLP
    alarm: AlarmFilter
    novelty: Novelty | None
    validation: Validation


class Job(NamedTuple):
    """All that fitting needs besides the log."""

    layout: Layout
    healthy: int
    untrained: Callable[[int], MLP]
    """The network to train on a given number of windows."""
    false_alarms_per_hour: float
    seed: int
    n_jobs: int | None
    progress: Progress


def fit_to_labels(job: Job, log: Log, windows: Windows) -> Stages:
    """The log's labels are class codes."""
    layout, fault_copies = job.layout, None
    has_room = len(windows.rows) < PLENTY_OF_WINDOWS or len(layout.wheel_sensors)
    if job.healthy != NO_CLASS and len(layout.commands) and has_room and not layout.is_raw:
        is_settled = settled_health(log, layout, job.healthy)
        if is_settled[windows.rows].sum() >= FEWEST_ROWS:
            health = replace(log, runs=episodes_of(log)).take(is_settled)
            codes = np.r_[
                job.healthy, np.full(len(layout.commands), np.asarray(log.labels).max() + 1)
            ]
            fault_copies = with_injected_faults(health, layout, codes, job.seed)
    return _fit(job, Lessons(log, windows, fault_copies), BESIDE_LABELS)


def fit_to_health(job: Job, log: Log, windows: Windows) -> Stages:
    """The log's labels are all 0. The classes will be health, and then each command."""
    layout, n_driven = job.layout, int(np.sum(windows.outcomes > BLIND))
    require(
        n_driven >= FEWEST_ROWS,
        f"The log has {n_driven} windows of a robot at work, and learning what is healthy takes "
        f"at least {FEWEST_ROWS}. Record some minutes of it.",
    )
    lessons = Lessons(log, windows)
    if len(layout.commands):
        codes = np.arange(1 + len(layout.commands))
        copies = with_injected_faults(replace(log, runs=episodes_of(log)), layout, codes, job.seed)
        lessons = Lessons(copies, log_windows(layout, copies, n_jobs=job.n_jobs), is_injected=True)
        require(
            np.isin(codes, np.asarray(copies.labels)[lessons.windows.rows]).all(),
            "The log is too short to learn a fault of every actuator. Record some minutes.",
        )
    stages = _fit(job, lessons, BESIDE_INJECTION if lessons.is_injected else ALONE)
    validation = stages.validation._replace(
        healthy_minutes=len(windows.rows) * layout.hop_seconds / 60,
        from_health_alone=True,
        lacks=find_lacks(layout, windows, log.run_numbers()),
    )
    return stages._replace(validation=validation)


def _fit(job: Job, lessons: Lessons, role: Role) -> Stages:
    layout, healthy, (log, windows, *_) = job.layout, job.healthy, lessons
    learnt = learn(job.untrained(len(windows.rows)), layout, lessons, job.n_jobs, job.progress)
    alarm, validation = validate(learnt, layout, healthy, job.false_alarms_per_hour)
    rows, novelty = windows.rows, None
    is_settled = settled_health(log, layout, healthy)[rows]
    is_healthy = is_settled & (windows.outcomes[rows] > BLIND)
    if is_healthy.sum() >= FEWEST_ROWS and not layout.is_raw:
        job.progress("learning what is healthy", 0, 1)
        features, logits = windows.features[is_healthy], learnt.logits[is_healthy]
        runs = log.run_numbers()[rows[is_healthy]]
        spells = np.cumsum(~is_settled)[is_healthy]
        begins = (np.diff(runs, prepend=-1) != 0) | (np.diff(spells, prepend=-1) != 0)
        health = Health(features, logits, runs, begins, learnt.knows_injected_faults)
        novelty = fit_novelty(layout, alarm, health, role, job.false_alarms_per_hour)
    return Stages(learnt.network, alarm, novelty, validation)
