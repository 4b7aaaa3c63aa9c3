"""Novelty detection: whether the robot is in a condition that training never showed.

A window is *strange* if the healthy baseline scores it high, or if the network finds health less
likely than it does on nearly all healthy windows. A CUSUM sums the strangeness. A little of it
withholds the verdict "healthy", and a lot raises the alarm "unknown condition".
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from faultscout_base.arrays import Float32s, Floats, Int8s, Int32s, Ints
from faultscout_base.checks import require
from faultscout_base.jit.kernels import kernel
from faultscout_base.monitoring import alarms, outcomes
from faultscout_base.monitoring.alarms import AlarmFilter, FilterMemory, next_verdict
from faultscout_base.monitoring.baseline import Baseline, residuals, tracking
from ugv_sim.detection.runtime.arithmetic import ONE, ZERO

MOST_GAIN = np.float32(4)
"""A window adds at most this much to the sum, and takes at most 1 off."""
SCORE_GAIN = np.float32(16)
"""The gain for each unit by which the baseline's score is over its limit."""
DOUBT = np.float32(MOST_GAIN * alarms.TRUSTED_WINDOWS)
"""From this sum on the verdict is never health. An alarm stands until the sum is under it again."""
SETTLING_WINDOWS = 100
"""A robot that has recovered from a named fault may look strange for this long without an alarm."""
RECOVERED_WINDOWS = 30
"""A named alarm ends after this many complete windows in a row that are not strange. A network that
learnt mild faults is never so sure of health that the alarm filter would end it."""


class Novelty(NamedTuple):
    baseline: Baseline
    features: Ints
    """The window's features that are the baseline's variables."""
    score_limits: Float32s
    """(2,) the baseline's score above which a window is strange, and below which alarms fade."""
    unknown_logit: np.float32
    """What the network's logits must beat: 0 if it learnt from injected faults, else very low."""
    usual_lead: np.float32
    """In few healthy windows does any other logit lead that of health by more than this."""
    threshold: np.float32

    def check(self) -> None:
        require(self.features.shape == (self.baseline.n_variables,), "bad baseline")
        require(self.features.min() >= 0 and self.score_limits.shape == (2,), "bad baseline")
        require(np.isfinite(np.hstack(self[2:])).all(), "bad novelty filter")


class NoveltyMemory(NamedTuple):
    tracker: tracking.Memory
    work: residuals.Workspace
    variables: Floats
    findings: Float32s
    evidence: Float32s
    """(1,) the sum."""
    is_unknown: Ints
    """(1,) whether the alarm stands."""
    settling: Ints
    """(1,) for how many more windows it may not be raised."""
    verdict: Ints


class Verdicts(NamedTuple):
    """What the alarm filters made of a block of samples."""

    of_samples: Int32s
    gains: Float32s
    """(windows,) the strangeness. Above 0, the window does not look healthy."""
    residuals: Float32s
    """(windows, the baseline's variables) each one's value less its expected value."""


class Judge:
    """Gives the verdicts of one run: the network's, as far as novelty detection allows them."""

    def __init__(self, alarm: AlarmFilter, novelty: Novelty | None, n_classes: int) -> None:
        self.alarm, self.novelty = alarm, novelty
        self._filter = alarms.empty_filter_memory(alarm, n_classes)
        self._memory = None if novelty is None else _empty_memory(novelty.baseline)

    def take(self, samples: Int8s, features: Float32s, logits: Float32s) -> Verdicts:
        """`samples` are outcomes. `features` and `logits` have a row for each window among them."""
        fill, verdicts = self.prepare(samples, features, logits)
        fill()
        return verdicts

    def prepare(
        self, samples: Int8s, features: Float32s, logits: Float32s, bind: Any = partial
    ) -> tuple[Callable[[], None], Verdicts]:
        """A call that takes whatever these arrays then hold, and the verdicts that it fills in."""
        n_variables = 0 if self.novelty is None else len(self.novelty.features)
        room = np.zeros((len(logits), n_variables), np.float32)
        out = Verdicts(np.empty(len(samples), np.int32), np.full(len(logits), -ONE), room)
        if self.novelty is None:
            arguments = self.alarm, self._filter, logits, samples, out.of_samples
            return bind(alarms.fill_verdicts, *arguments), out
        state = self.alarm, self.novelty, self._filter, self._memory
        return bind(_judge, *state, samples, features, logits, *out), out


def _empty_memory(baseline: Baseline) -> NoveltyMemory:
    size = baseline.n_variables
    return NoveltyMemory(
        tracking.empty_memory(size),
        residuals.empty_workspace(baseline),
        variables=np.zeros(size),
        findings=np.zeros((2, size), np.float32),
        evidence=np.zeros(1, np.float32),
        is_unknown=np.zeros(1, np.int64),
        settling=np.zeros(1, np.int64),
        verdict=np.full(1, alarms.WARMING_UP),
    )


@kernel(allocates=False)
def _judge(
    alarm: AlarmFilter,
    novelty: Novelty,
    cusum: FilterMemory,
    memory: NoveltyMemory,
    samples: Int8s,
    features: Float32s,
    logits: Float32s,
    verdicts: Int32s,
    gains: Float32s,
    residuals: Float32s,
) -> None:
    window = 0
    for sample, outcome in enumerate(samples):
        row = logits[window] if outcome >= outcomes.BLIND else cusum.evidence
        verdict = next_verdict(alarm, cusum, row, int(outcome))
        is_named = verdict >= 0 and verdict != alarm.healthy
        if outcome > outcomes.BLIND:
            score = _baseline_score(novelty, memory, features[window], residuals[window])
            excess = score - novelty.score_limits[0]
            if memory.is_unknown[0] and score > novelty.score_limits[1]:
                excess = max(excess, ZERO)
            gain, is_claimed = _strangeness(novelty, excess, row, alarm.healthy)
            memory.settling[0] = max(memory.settling[0] - 1, 0)
            if is_named:
                looks_healthy = bool(gain < 0 and outcome == outcomes.COMPLETE)
                _count_recovery(alarm, cusum, memory, looks_healthy)
            _add_evidence(novelty, memory, gain, is_claimed, outcome)
            gains[window] = gain
            if is_named:  # that explains the evidence so far
                tracking.restart(memory.tracker)
                memory.evidence[0], memory.is_unknown[0] = ZERO, False
        window += outcome >= outcomes.BLIND
        if outcome == outcomes.DROPPED or outcome == outcomes.PENDING:
            verdict = memory.verdict[0]
        elif memory.is_unknown[0] and outcome != outcomes.NO_DATA:
            verdict = alarms.UNKNOWN
        elif verdict == alarm.healthy and memory.evidence[0] >= DOUBT:
            verdict = alarms.CANNOT_TELL
        verdicts[sample] = memory.verdict[0] = verdict


@kernel(inline=True, allocates=False)
def _baseline_score(
    novelty: Novelty, memory: NoveltyMemory, features: Float32s, residuals: Float32s
) -> np.float32:
    for variable, feature in enumerate(novelty.features):
        memory.variables[variable] = features[feature]
    score = tracking.take_row(
        novelty.baseline, memory.tracker, memory.work, memory.variables, memory.findings, np.nan
    )
    for variable in range(len(residuals)):
        residuals[variable] = memory.findings[1, variable]
    return score


@kernel(inline=True, allocates=False)
def _strangeness(
    novelty: Novelty, excess: np.float32, logits: Float32s, healthy: int
) -> tuple[np.float32, bool]:
    """The window's gain, and whether a fault that has a name is likelier than all else."""
    rival = novelty.unknown_logit
    for label in range(len(logits)):
        if label != healthy and logits[label] > rival:
            rival = logits[label]
    gain = max(SCORE_GAIN * excess, rival - logits[healthy] - novelty.usual_lead)
    is_claimed = rival > novelty.unknown_logit and rival > logits[healthy]
    return min(max(gain, -ONE), MOST_GAIN), bool(is_claimed)


@kernel(inline=True, allocates=False)
def _count_recovery(
    alarm: AlarmFilter, cusum: FilterMemory, memory: NoveltyMemory, looks_healthy: bool
) -> None:
    """During a named alarm, settling runs down only while the robot looks healthy."""
    if not looks_healthy or not memory.settling[0]:
        memory.settling[0] = SETTLING_WINDOWS
    elif memory.settling[0] <= SETTLING_WINDOWS - RECOVERED_WINDOWS:
        cusum.evidence[alarm.healthy] = alarm.threshold + alarm.cap


@kernel(inline=True, allocates=False)
def _add_evidence(
    novelty: Novelty, memory: NoveltyMemory, gain: np.float32, is_claimed: bool, outcome: int
) -> None:
    """Only a complete view works towards clearing an alarm."""
    if gain > 0 or outcome == outcomes.COMPLETE or not memory.is_unknown[0]:
        memory.evidence[0] = min(max(memory.evidence[0] + gain, ZERO), novelty.threshold)
    if memory.evidence[0] < DOUBT:
        memory.is_unknown[0] = False
    elif memory.evidence[0] >= novelty.threshold and not (is_claimed or memory.settling[0]):
        memory.is_unknown[0] = True
