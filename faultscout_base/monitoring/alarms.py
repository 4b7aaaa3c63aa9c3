"""The alarm filter: a CUSUM that turns each window's logits into a steady verdict."""

from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Float32s, Int8s, Int32s, Ints
from faultscout_base.checks import require
from faultscout_base.jit.kernels import kernel
from faultscout_base.monitoring import outcomes

ZERO = np.float32(0)

# A verdict is a class's code, or one of these.
WARMING_UP, NO_DATA, CANNOT_TELL = -1, -2, -3
UNKNOWN = -4
"""An alarm for a fault that is none of the classes. A healthy baseline raises it."""
NO_CLASS = -1
MAX_VOTE = 1_000_000
TRUSTED_WINDOWS = 7
"""The verdict is health only while one of this many latest windows has looked healthy."""
CLEAR_MARGIN, TRICKLE = np.float32(3.5), np.float32(0.0625)
"""A lead beyond this margin adds a trickle whatever the drift, so a steady fault is not lost."""

_VERDICT, _CURRENT, _SEEN = range(3)  # the places in `FilterMemory.status`


class AlarmFilter(NamedTuple):
    """Page's CUSUM for each rival of the current class. The likeliest takes over at the threshold.

        S = max(0, S + clip(rival's logit - current logit - drift, -cap, cap))

    A fault must beat health too, where that leads the current class.
    With `vote` above 0 it is instead the mode of that many windows (the vehicle paper's eq. 32).
    """

    healthy: int
    """The healthy class's code, or NO_CLASS."""
    drift: np.float32
    cap: np.float32
    threshold: np.float32
    vote: int
    latches: bool = True
    """Whether an alarm outlasts missing data, until a complete view shows health."""

    def check(self) -> None:
        require(0 <= self.vote <= MAX_VOTE and self.healthy >= NO_CLASS, "bad alarm filter")
        require(np.isfinite([self.drift, self.cap, self.threshold]).all(), "bad alarm filter")


class FilterMemory(NamedTuple):
    status: Ints
    evidence: Float32s
    """(classes,) the sums S, or the votes."""
    ballots: Int32s
    """(vote,) a ring."""


def empty_filter_memory(alarm: AlarmFilter, n_classes: int) -> FilterMemory:
    status = np.array([WARMING_UP, alarm.healthy, 0], np.int64)
    return FilterMemory(status, np.zeros(n_classes, np.float32), np.zeros(alarm.vote, np.int32))


@kernel(allocates=False)
def next_verdict(alarm: AlarmFilter, memory: FilterMemory, logits: Float32s, outcome: int) -> int:
    """The verdict after a sample with this outcome. `logits` count only if it ended a window."""
    status = memory.status
    if outcomes.NO_DATA <= outcome <= outcomes.WARMING_UP:
        if not alarm.latches or alarm.healthy == NO_CLASS:
            status[_CURRENT] = alarm.healthy
        status[_VERDICT] = WARMING_UP if outcome == outcomes.WARMING_UP else NO_DATA
        if outcome != outcomes.NO_DATA and status[_CURRENT] != alarm.healthy:
            status[_VERDICT] = status[_CURRENT]
        status[_SEEN] = 0
        memory.evidence[:] = ZERO
    elif outcome >= outcomes.BLIND:
        if alarm.vote:
            status[_VERDICT] = _vote(memory, int(np.argmax(logits)))
        else:
            status[_VERDICT] = _cusum_verdict(alarm, memory, logits, outcome)
    return status[_VERDICT]


@kernel(inline=True)
def cusum_step(evidence: np.float32, margin: np.float32, alarm: AlarmFilter) -> np.float32:
    """The sum S after a window in which the rival's logit leads by `margin`."""
    gain = margin - alarm.drift
    if margin > CLEAR_MARGIN:
        gain = max(gain, TRICKLE * (margin - CLEAR_MARGIN))
    return max(ZERO, evidence + max(min(gain, alarm.cap), -alarm.cap))


@kernel(inline=True, allocates=False)
def _cusum_verdict(alarm: AlarmFilter, memory: FilterMemory, logits: Float32s, outcome: int) -> int:
    """A blind window neither raises an alarm nor clears one."""
    status, evidence = memory.status, memory.evidence
    if outcome != outcomes.BLIND:
        likeliest = np.argmax(logits)
        current = likeliest if status[_CURRENT] == NO_CLASS else status[_CURRENT]
        for rival in range(len(logits)):
            to_beat = logits[current]
            if alarm.healthy != NO_CLASS and rival != alarm.healthy:
                to_beat = max(to_beat, logits[alarm.healthy])
            evidence[rival] = cusum_step(evidence[rival], logits[rival] - to_beat, alarm)
        if alarm.latches and outcome == outcomes.PARTIAL and alarm.healthy != NO_CLASS:
            evidence[alarm.healthy] = ZERO
        if evidence[likeliest] >= alarm.threshold:
            current = likeliest
            evidence[:] = ZERO
        status[_CURRENT] = current
        status[_SEEN] = TRUSTED_WINDOWS if likeliest == current else max(status[_SEEN] - 1, 0)
    if status[_CURRENT] != alarm.healthy:
        return status[_CURRENT]
    if outcome != outcomes.COMPLETE or alarm.healthy == NO_CLASS:
        return CANNOT_TELL
    return alarm.healthy if status[_SEEN] else CANNOT_TELL


@kernel(inline=True, allocates=False)
def _vote(memory: FilterMemory, ballot: int) -> int:
    """The mode. A tie keeps the verdict if that is among the tied, or else takes the first."""
    votes, seen, size = memory.evidence, memory.status[_SEEN], len(memory.ballots)
    if seen >= size:
        votes[memory.ballots[seen % size]] -= 1
    memory.ballots[seen % size] = ballot
    votes[ballot] += 1
    memory.status[_SEEN] = seen + 1
    if seen + 1 < size:
        return WARMING_UP
    mode, verdict = int(np.argmax(votes)), memory.status[_VERDICT]
    return verdict if verdict >= 0 and votes[verdict] == votes[mode] else mode


@kernel(allocates=False)
def fill_verdicts(
    alarm: AlarmFilter, memory: FilterMemory, logits: Float32s, samples: Int8s, out: Int32s
) -> None:
    """Write the verdict after each outcome into `out`. `logits` has a row for each window."""
    window = 0
    for sample in range(len(samples)):
        ends_window = samples[sample] >= outcomes.BLIND
        row = logits[window] if ends_window else memory.evidence
        out[sample] = next_verdict(alarm, memory, row, int(samples[sample]))
        window += ends_window
