"""Fitting the healthy baseline to a detector's windows, and the threshold of its alarm."""

import math
from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Bools, Float32s, Ints
from faultscout_base.monitoring.alarm_tuning import rarely_reached
from faultscout_base.monitoring.alarms import AlarmFilter
from faultscout_base.monitoring.baseline import (
    FEWEST_ROWS,
    MAX_VARIABLES,
    Baseline,
    fit_baseline,
    replay,
)
from faultscout_base.monitoring.baseline.model import DYNAMICS
from faultscout_base.monitoring.outcomes import COMPLETE
from faultscout_base.series import every_nth_block
from ugv_sim.detection.runtime.layout import LEVEL_FEATURES, MEAN, TREND, VARIANCE, Layout
from ugv_sim.detection.runtime.novelty import DOUBT, Judge, Novelty
from ugv_sim.log import Log

_RECOVERY_WINDOWS = 3
"""For this many windows' lengths after a fault, a robot's controllers are still settling."""
_MOST_VARIABLES = 256
_VALUES_FITTED, _ROWS_FITTED, _BLOCK_ROWS = 400_000, (3_000, 12_000), 100
_RELEASE = 0.8
"""An alarm ends only under this share of the limit, so that a fault near it does not flicker."""
_HEADROOM = 1.3
"""The limit is at least this times the usual held-out score, which many variables push up."""
_USUAL_SHARE = 0.7
"""Of healthy windows, this many are not strange. The rest seldom come enough in a row to count."""
_LEAST_LEAD = -3.0
"""However sure of health the network was in training, a fault this far behind is no doubt."""
_NEVER = np.float32(-1e30)
_LEAST_THRESHOLD = 3 * DOUBT
"""A plain fault takes 21 windows to reach it."""
_WINDOWS_TUNED, _WINDOWS_SCORED, _FOLDS = 250_000, 2_000, 3


class Health(NamedTuple):
    """Healthy windows in their order."""

    features: Float32s
    logits: Float32s
    """From networks that had not seen them."""
    runs: Ints
    begins: Bools
    """Whether each is the first of its run, or the first after a fault."""
    knows_injected_faults: bool
    """Whether each logit is the log odds of its class against an injected fault."""


class Role(NamedTuple):
    """How novelty detection is set, which depends on what the network has learnt."""

    sensor_rows: slice
    """The baseline's features of each sensor, besides the mean. Its cost is their square."""
    score_limit: float
    is_refitted: bool
    """Whether the threshold is set on baselines that were fitted without each window's fold."""
    alarm_share: float
    """Of the allowed false alarms."""
    most_threshold: float
    caution: float
    """What each unit of the threshold adds to the score that an alarm needs. A high threshold means
    that some healthy robots stay just over the limit, and others will do so for longer."""
    lenience: float


ALONE = Role(slice(TREND, None), 0.85, False, 1, 20 * float(DOUBT), 0, 0)
"""The baseline answers for its own limits, and must raise alarms even if one healthy run is odd."""
BESIDE_LABELS = Role(slice(VARIANCE, LEVEL_FEATURES), 1.4, True, 0.1, math.inf, 0.003, 0)
"""As a backup it must fit a small chip and add few false alarms. It can wait in "cannot tell"."""
BESIDE_INJECTION = BESIDE_LABELS._replace(alarm_share=1, caution=0.002, lenience=2)
"""A network that learnt mild faults is too unsure of them, and of health, for the alarm filter."""


def settled_health(log: Log, layout: Layout, healthy: int) -> Bools:
    """Which rows are healthy, and come well after any fault of their run."""
    is_settled, wait = np.empty(len(log), np.bool_), _RECOVERY_WINDOWS * layout.window_ticks
    for rows in log.run_rows:
        is_faulty = np.asarray(log.labels)[rows] != healthy
        places = np.arange(len(is_faulty))
        is_settled[rows] = (
            places - np.maximum.accumulate(np.where(is_faulty, places, -wait)) >= wait
        )
    return is_settled


def fit_novelty(
    layout: Layout, alarm: AlarmFilter, health: Health, role: Role, false_alarms_per_hour: float
) -> Novelty:
    features, logits, runs, begins, knows_injected_faults = health
    variables = _variables(layout, role)
    fitted = _blocks(len(features), int(np.clip(_VALUES_FITTED // len(variables), *_ROWS_FITTED)))

    def baseline_of(windows: Ints) -> Baseline:
        rows = features[windows][:, variables]
        return _levels_only(fit_baseline(rows, runs[windows], max_modes=1))  # each takes much flash

    baseline, tuned = baseline_of(fitted), _blocks(len(features), _WINDOWS_TUNED)
    folds, scores = [], []
    for held in np.array_split(tuned, _FOLDS):
        is_held = (held[0] <= fitted) & (fitted <= held[-1])
        of_rest = baseline_of(fitted[~is_held]) if np.sum(~is_held) >= FEWEST_ROWS else baseline
        folds.append((held, of_rest if role.is_refitted else baseline))
        some = held[:_WINDOWS_SCORED]
        scores.append(replay(of_rest, features[some][:, variables], runs[some]).scores)
    limit = max(role.score_limit, _HEADROOM * float(np.median(np.hstack(scores))))

    unknown_logit = np.float32(0) if knows_injected_faults else _NEVER
    rivals = np.delete(logits, alarm.healthy, axis=1).max(axis=1, initial=unknown_logit)
    leads = rivals - logits[:, alarm.healthy]
    lead = np.float32(max(np.quantile(leads, _USUAL_SHARE), _LEAST_LEAD))
    limits = np.array([limit, _RELEASE * limit], np.float32)
    settings = limits, unknown_logit, lead, -_NEVER, limits[0], np.float32(role.lenience)
    novelty = Novelty(baseline, variables, *settings)

    peaks = []
    for held, of_fold in folds:
        trial = novelty._replace(baseline=of_fold)
        for spell in np.split(held, np.flatnonzero(begins[held[1:]]) + 1):
            judge = Judge(alarm, trial, logits.shape[1])
            samples = np.full(len(spell), COMPLETE, np.int8)
            sums = np.r_[0, judge.take(samples, features[spell], logits[spell]).sums]
            peaks.append(np.maximum.reduceat(sums, np.flatnonzero(sums == 0)))
    allowed = false_alarms_per_hour * len(tuned) * layout.hop_seconds / 3600
    threshold = rarely_reached(np.hstack(peaks), role.alarm_share * allowed)
    # Minutes of driving show only some manoeuvres, and the rest will look strange for a while.
    shortness = max(-math.log(allowed), 0) if len(layout.command_axes) else 0
    least = _LEAST_THRESHOLD + DOUBT * shortness
    height = np.float32(np.clip(threshold, least, role.most_threshold))
    return novelty._replace(threshold=height, alarm_score=limits[0] + role.caution * height)


def _variables(layout: Layout, role: Role) -> Ints:
    """The latest motion, and as many rows of the sensors' features as there is room for.

    The decorrelated means are left out, since the baseline works out the correlations itself.
    """
    of_sensors = np.arange(layout.n_motion_features, layout.n_features)
    if len(of_sensors):
        rows = of_sensors.reshape(-1, len(layout.sensors))
        rows = np.vstack([rows[MEAN], rows[role.sensor_rows]])
        of_sensors = rows[: max(_MOST_VARIABLES // len(layout.sensors), 3)].ravel()
    return np.r_[np.arange(layout.n_motion), of_sensors][:MAX_VARIABLES]


def _blocks(n_windows: int, at_most: int) -> Ints:
    """Stretches of consecutive windows from all over a log."""
    return np.flatnonzero(every_nth_block(n_windows, _BLOCK_ROWS, n_windows // at_most + 1))


def _levels_only(baseline: Baseline) -> Baseline:
    """Windows overlap, so each is nearly forecast by the last, and the dynamics add little."""
    lasting_limits = baseline.lasting_limits.copy()
    lasting_limits[DYNAMICS] = 0
    means = np.where(np.abs(baseline.means) < 1e-5, 0, baseline.means)  # zeros take no flash
    return baseline._replace(lasting_limits=lasting_limits, means=means)
