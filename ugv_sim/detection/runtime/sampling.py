"""One sample at a time into the rings that windows are made of, in constant time and memory."""

from typing import NamedTuple

import numpy as np

from faultscout_base.arrays import Float32s, Floats, Ints
from faultscout_base.jit.kernels import kernel
from faultscout_base.monitoring import outcomes, sensor_checks
from faultscout_base.monitoring.sensor_checks import RESTING, SILENT, SUSPECT, SensorMemory
from nn_lite.scaling import standardise
from ugv_sim.detection.runtime.arithmetic import HALF, ONE, ZERO, cosine, nearest_whole, sine, wrap
from ugv_sim.detection.runtime.layout import POSE_SIGNALS, Layout

# The outcomes of a sample that ends a window, in a robot's terms.
PARKED, PARTLY_DRIVEN, DRIVEN = outcomes.BLIND, outcomes.PARTIAL, outcomes.COMPLETE

_TICKS, _HOPS, _RING_TICK, _RING_HOP, _HAS_FIX = range(5)  # the places in `SamplingMemory.counts`
_DUE, _TRAVEL_SECONDS, _PACE = range(3)  # the places in `SamplingMemory.clocks`
_LARGEST_HEADING = 1e9
PULL = np.float32(0.9)
"""The share of the ticks' offset from the samples that is left after each sample."""
GAPS_IN_A_ROW = 4
"""After so many, samples come too slowly ever to fill a window."""


class SamplingMemory(NamedTuple):
    """All that sampling keeps between samples."""

    checks: SensorMemory
    time: Floats
    """(1,) the last sample's."""
    counts: Ints
    gaps: Ints
    """(1,) how many samples in a row have come after a gap, up to GAPS_IN_A_ROW."""
    clocks: Float32s
    fix: Floats
    """The x, y and heading in turns that the next move is measured from."""
    travel: Float32s
    """The move since the last hop."""
    wheel_sums: Float32s
    """(wheel channels,) over the ticks of this hop."""
    idle: Ints
    """(commands,) ticks since each was last driven."""
    motion: Float32s
    """(hops, signals), a ring."""
    readings: Float32s
    """(ticks, sensors), a ring, standardised."""
    sensor_values: Floats


def empty_memory(layout: Layout) -> SamplingMemory:
    return SamplingMemory(
        time=np.full(1, np.nan),
        checks=sensor_checks.empty_sensor_memory(layout.checks),
        counts=np.zeros(5, np.int64),
        gaps=np.zeros(1, np.int64),
        clocks=np.zeros(3, np.float32),
        fix=np.zeros(POSE_SIGNALS),
        travel=np.zeros(POSE_SIGNALS, np.float32),
        wheel_sums=np.zeros(len(layout.wheel_channels), np.float32),
        idle=np.zeros(len(layout.commands), np.int64),
        motion=np.zeros((layout.window_hops, layout.n_motion), np.float32),
        readings=np.zeros((layout.ring_ticks, len(layout.sensors)), np.float32),
        sensor_values=np.zeros(len(layout.sensors)),
    )


@kernel(inline=True)
def oldest_tick(memory: SamplingMemory) -> int:
    return memory.counts[_RING_TICK]


@kernel(inline=True)
def window_ticks(layout: Layout) -> int:
    return layout.hop_ticks * layout.window_hops


@kernel(inline=True)
def end_of_readings(layout: Layout, memory: SamplingMemory) -> int:
    """The place in the ring just after the sensors' latest window. A negative one wraps round."""
    age = layout.lead_ticks + memory.counts[_TICKS] if layout.lead_ticks else 0
    return memory.counts[_RING_TICK] - age


@kernel(inline=True)
def _hops_to_fill(layout: Layout) -> int:
    return layout.window_hops + (layout.lead_ticks > 0)


@kernel(inline=True)
def oldest_hop(memory: SamplingMemory) -> int:
    return memory.counts[_RING_HOP]


@kernel(inline=True, allocates=False)
def take_sample(layout: Layout, memory: SamplingMemory, time: float, values: Floats) -> int:
    """Take in a sample, and say what it came to.

    A sample that is a little late, or says nothing new, is dropped. After a gap, a reset of the
    clock or a jump of the position, the window starts again. So it does when a sensor has failed,
    and while one is suspect no window is given.
    """
    if not abs(time) < sensor_checks.LARGEST_READING:
        return outcomes.DROPPED
    checks, elapsed = memory.checks, np.float32(time - memory.time[0])
    window_seconds = layout.tick * np.float32(window_ticks(layout))
    if -window_seconds < elapsed < 0:
        return outcomes.DROPPED
    memory.time[0] = time
    if not 0 <= elapsed <= window_seconds:
        sensor_checks.forget_readings(checks)
        memory.clocks[_PACE] = ONE
        elapsed = ZERO
    fix_age = checks.ages[layout.pose[0]] + elapsed if len(layout.pose) else ZERO
    any_new, had_gap, seen = sensor_checks.check_sample(layout.checks, checks, elapsed, values)
    has_failed = seen >= 1 << SILENT
    if had_gap or has_failed:
        _restart(layout, memory)
        elapsed = layout.tick
    if has_failed:
        return outcomes.PAUSED if _only_commands_are_silent(layout, memory) else outcomes.NO_DATA
    if not any_new and elapsed == 0:
        return outcomes.DROPPED
    memory.gaps[0] = min(memory.gaps[0] + 1, GAPS_IN_A_ROW) if had_gap else 0
    if memory.gaps[0] == GAPS_IN_A_ROW:
        return outcomes.NO_DATA
    if len(layout.pose) and not _follow_pose(layout, memory, fix_age):
        _restart(layout, memory)
    outcome = _advance(layout, memory, elapsed)
    if outcome >= PARKED and seen & 1 << SUSPECT:
        return outcomes.PENDING
    return PARTLY_DRIVEN if outcome == DRIVEN and seen & 1 << RESTING else outcome


@kernel(inline=True, allocates=False)
def _only_commands_are_silent(layout: Layout, memory: SamplingMemory) -> bool:
    """As when a robot parks, and its controller stops publishing."""
    n_others = 0
    for status in memory.checks.statuses:
        n_others += status >= SILENT
    for channel in layout.commands:
        n_others -= memory.checks.statuses[channel] == SILENT
    return n_others == 0


@kernel(inline=True, allocates=False)
def _restart(layout: Layout, memory: SamplingMemory) -> None:
    for place in range(len(memory.counts)):
        memory.counts[place] = 0
    memory.clocks[_DUE] = memory.clocks[_TRAVEL_SECONDS] = ZERO
    for signal in range(POSE_SIGNALS):
        memory.travel[signal] = ZERO
    for place in range(len(memory.wheel_sums)):
        memory.wheel_sums[place] = ZERO
    for command in range(len(memory.idle)):
        memory.idle[command] = window_ticks(layout)


@kernel(inline=True, allocates=False)
def _follow_pose(layout: Layout, memory: SamplingMemory, seconds: np.float32) -> bool:
    """Add the move since the last fix, if this sample has a new one. False for a jump."""
    if memory.counts[_HAS_FIX] and (memory.checks.ages[layout.pose[0]] > 0 or seconds == 0):
        return True
    x, y = memory.checks.held[layout.pose[0]], memory.checks.held[layout.pose[1]]
    if layout.pose[0] == layout.pose[2]:
        x = y = 0.0
    heading = _in_turns(memory.checks.held[layout.pose[2]], layout.turn)
    east, north = np.float32(x - memory.fix[0]), np.float32(y - memory.fix[1])
    turned = wrap(heading - np.float32(memory.fix[2]))
    memory.fix[0], memory.fix[1], memory.fix[2] = x, y, heading
    if not memory.counts[_HAS_FIX]:
        memory.counts[_HAS_FIX] = 1
        return True
    if max(abs(east), abs(north)) > layout.top_speed * max(seconds, layout.tick):
        return False
    if not layout.is_raw:
        cos, sin = cosine(heading - HALF * turned), sine(heading - HALF * turned)
        east, north = cos * east + sin * north, cos * north - sin * east
    memory.travel[0] += east
    memory.travel[1] += north
    memory.travel[2] += turned
    memory.clocks[_TRAVEL_SECONDS] += seconds
    return True


@kernel(inline=True, allocates=False)
def _in_turns(heading: float, turn: Float32s) -> np.float32:
    """Whole turns come off in two steps, so that none of the heading's precision is lost."""
    heading = max(min(heading, _LARGEST_HEADING), -_LARGEST_HEADING)
    rounded = np.float32(heading)
    whole = nearest_whole(rounded * turn[2])
    rest = (rounded - whole * turn[0]) - whole * turn[1]
    return wrap((rest + np.float32(heading - rounded)) * turn[2])


@kernel(inline=True, allocates=False)
def _advance(layout: Layout, memory: SamplingMemory, elapsed: np.float32) -> int:
    """Give the latest values to each tick that is nearest to this sample."""
    pace = elapsed / layout.tick
    due, ends_hop = memory.clocks[_DUE] + pace, False
    while due >= HALF:
        ends_hop |= _tick(layout, memory)
        due -= ONE
    # Near the training rate the ticks lock on to the samples, so that jitter repeats none.
    memory.clocks[_DUE] = due * PULL if abs(pace - ONE) < HALF else due
    memory.clocks[_PACE] += sensor_checks.PACE_MEMORY * (pace - memory.clocks[_PACE])
    if len(layout.bands) > 1 and memory.clocks[_PACE] > sensor_checks.SLOWEST_PACE:
        _restart(layout, memory)  # repeated values would give a false spectrum
        return outcomes.NO_DATA
    if memory.counts[_HOPS] < _hops_to_fill(layout):
        return outcomes.WARMING_UP
    return _how_driven(layout, memory) if ends_hop else outcomes.PENDING


@kernel(inline=True, allocates=False)
def _tick(layout: Layout, memory: SamplingMemory) -> bool:
    """Whether this tick ends a hop."""
    for command in range(len(layout.commands)):
        value = np.float32(memory.checks.held[layout.commands[command]]) - layout.neutral
        memory.wheel_sums[command] += value
        idle = min(memory.idle[command] + 1, window_ticks(layout))
        memory.idle[command] = 0 if abs(value) > layout.driven_above[command] else idle
    for place, channel in enumerate(layout.wheel_sensors):
        memory.wheel_sums[len(layout.commands) + place] += np.float32(memory.checks.held[channel])
    for sensor in range(len(layout.sensors)):
        memory.sensor_values[sensor] = memory.checks.held[layout.sensors[sensor]]
    place = memory.counts[_RING_TICK]
    standardise(memory.sensor_values, layout.sensor_scaling, memory.readings[place])
    memory.counts[_RING_TICK] = place + 1 if place + 1 < len(memory.readings) else 0
    memory.counts[_TICKS] += 1
    ends_hop = memory.counts[_TICKS] == layout.hop_ticks
    if ends_hop:
        _end_hop(layout, memory)
    return ends_hop


@kernel(inline=True, allocates=False)
def _end_hop(layout: Layout, memory: SamplingMemory) -> None:
    place = memory.counts[_RING_HOP]
    if len(layout.pose):
        _note_motion(layout, memory, memory.motion[place], memory.motion[place - 1])
    for channel in range(len(memory.wheel_sums)):
        memory.wheel_sums[channel] = ZERO
    memory.counts[_TICKS] = 0
    memory.counts[_RING_HOP] = place + 1 if place + 1 < layout.window_hops else 0
    memory.counts[_HOPS] = min(memory.counts[_HOPS] + 1, _hops_to_fill(layout))


@kernel(inline=True, allocates=False)
def _note_motion(
    layout: Layout, memory: SamplingMemory, motion: Float32s, before: Float32s
) -> None:
    """A hop with no new fix keeps the speeds of the hop before."""
    seconds = memory.clocks[_TRAVEL_SECONDS]
    for signal in range(POSE_SIGNALS):
        if layout.is_raw:
            motion[signal] = memory.travel[signal]
        elif seconds > 0:
            motion[signal] = memory.travel[signal] / seconds
        else:
            motion[signal] = before[signal] if memory.counts[_HOPS] else ZERO
        memory.travel[signal] = ZERO
    memory.clocks[_TRAVEL_SECONDS] = ZERO
    for axis in range(len(layout.command_axes)):
        total = ZERO
        for place in range(len(memory.wheel_sums)):
            total += layout.command_axes[axis, place] * memory.wheel_sums[place]
        motion[POSE_SIGNALS + axis] = total


@kernel(inline=True, allocates=False)
def _how_driven(layout: Layout, memory: SamplingMemory) -> int:
    n_driven = 0
    for idle in memory.idle:
        n_driven += idle < window_ticks(layout)
    if n_driven == len(memory.idle):
        return DRIVEN
    return PARTLY_DRIVEN if n_driven else PARKED
