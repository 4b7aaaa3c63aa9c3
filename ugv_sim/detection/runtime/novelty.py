"""Novelty detection: whether the robot is in a condition that training never showed.

A window is *strange* if the healthy baseline scores it high, or if the network finds health less
likely than it usually does. A CUSUM sums the strangeness. A little of it withholds the verdict
"healthy". A lot raises an alarm: for the likeliest fault, or else "unknown condition".

A mild fault shows only in some manoeuvres. In the others the network cannot tell, and the sum
carries the doubt through them.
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
from ugv_sim.detection.runtime.arithmetic import ZERO

MOST_GAIN = np.float32(4)
"""A window moves the sum by at most this much."""
SCORE_GAIN = np.float32(16)
"""The gain for each unit by which the baseline's score is over its limit."""
LEAK = np.float32(1 / 64)
"""This share of the sum comes off the network's lead, so that a slight one never fills it."""
DOUBT = np.float32(MOST_GAIN * alarms.TRUSTED_WINDOWS)
"""From this sum on the verdict is never health. An alarm stands until the sum is under it again."""
MOST_WHILE_NAMED, RECOVERED = np.float32(3 * DOUBT), np.float32(2 * DOUBT)
"""During a named alarm the sum stops at the first. Under the second, lenience ends that alarm."""
SETTLING_WINDOWS = 100
"""A robot that has recovered from a named fault may look strange for this long without an alarm."""


class Novelty(NamedTuple):
    baseline: Baseline
    features: Ints
    """The window's features that are the baseline's variables."""
    score_limits: Float32s
    """(2,) the baseline's score above which a window is strange, and below which alarms fade."""
    unknown_logit: np.float32
    """What the network's logits must beat: 0 if it learnt from injected faults, else very low."""
    usual_lead: np.float32
    """A window is strange if any other logit leads that of health by more than this."""
    threshold: np.float32
    alarm_score: np.float32
    """At a full sum, the baseline raises an alarm only from above this score."""
    lenience: np.float32
    """Comes off each gain during a named alarm, as a robot that has recovered is for some seconds
    not quite its usual self. With 0, only the alarm filter ends such an alarm."""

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
    sums: Float32s
    """(windows,) of the strangeness, after each that is not blind."""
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
        out = Verdicts(np.empty(len(samples), np.int32), np.zeros(len(logits), np.float32), room)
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
    sums: Float32s,
    residuals: Float32s,
) -> None:
    window = 0
    for sample, outcome in enumerate(samples):
        row = logits[window] if outcome >= outcomes.BLIND else cusum.evidence
        verdict = next_verdict(alarm, cusum, row, int(outcome))
        if outcome > outcomes.BLIND:
            score = _baseline_score(novelty, memory, features[window], residuals[window])
            is_named = verdict >= 0 and verdict != alarm.healthy
            is_complete = outcome == outcomes.COMPLETE
            label = _weigh(novelty, memory, score, row, alarm.healthy, is_named, is_complete)
            if label != alarms.NO_CLASS:
                cusum.evidence[label] = alarm.threshold + alarm.cap  # it takes over if still ahead
            sums[window] = memory.evidence[0]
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
def _weigh(
    novelty: Novelty,
    memory: NoveltyMemory,
    score: np.float32,
    logits: Float32s,
    healthy: int,
    is_named: bool,
    is_complete: bool,
) -> int:
    """Add a window to the sum. Return the class that the sum now calls for, if any."""
    rival, suspect = novelty.unknown_logit, alarms.NO_CLASS
    for label in range(len(logits)):
        if label != healthy and logits[label] > rival:
            rival, suspect = logits[label], label
    lead, total = rival - logits[healthy], memory.evidence[0]
    gain = SCORE_GAIN * (score - novelty.score_limits[0])
    gain = max(gain, lead - novelty.usual_lead - LEAK * total)
    gain = gain - novelty.lenience if is_named else gain
    may_fade = is_complete and not (memory.is_unknown[0] and score > novelty.score_limits[1])
    if gain > 0 or may_fade or not (is_named or memory.is_unknown[0]):
        total = max(total + min(max(gain, -MOST_GAIN), MOST_GAIN), ZERO)
    memory.evidence[0] = min(total, MOST_WHILE_NAMED if is_named else novelty.threshold)
    if is_named or total < DOUBT:
        memory.is_unknown[0] = False
    if is_named:
        tracking.restart(memory.tracker)  # the fault explains its running means
        memory.settling[0] = SETTLING_WINDOWS
        return healthy if novelty.lenience and total < RECOVERED else alarms.NO_CLASS
    alarm_lead = max(novelty.usual_lead + LEAK * novelty.threshold, ZERO)  # keeps the sum full
    if memory.settling[0]:
        memory.settling[0] -= 1
    elif total >= novelty.threshold and (lead > alarm_lead or score > novelty.alarm_score):
        if lead > 0 and suspect != alarms.NO_CLASS:
            return suspect
        memory.is_unknown[0] = True
    return alarms.NO_CLASS
