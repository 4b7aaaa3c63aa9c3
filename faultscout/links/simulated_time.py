"""The time of a ROS message under `use_sim_time`."""

from collections import deque

from faultscout.links.link import Message

_MOST_WAITING = 10_000


class SimulatedTime:
    """Times each message between the ticks of /clock that arrived before and after it.

    A simulator or a bag's player may tick less often than sensors publish. By the latest tick
    alone, several samples would share a time, and all but one would be dropped.

    Examples
    --------
    >>> clock = SimulatedTime()
    >>> clock.tick(5.0, arrived=100.0)
    []
    >>> clock.wait(Message("/imu", {}, arrived=100.25))
    >>> clock.tick(7.0, arrived=101.0)
    [Message(topic='/imu', payload={}, arrived=5.5)]
    """

    def __init__(self) -> None:
        self._waiting: deque[Message] = deque(maxlen=_MOST_WAITING)
        self._last_tick: tuple[float, float] | None = None

    @property
    def has_ticked(self) -> bool:
        return self._last_tick is not None

    def wait(self, message: Message) -> None:
        """Keep a message until the next tick. Before the first there is no time to give it."""
        if self.has_ticked:
            self._waiting.append(message)

    def tick(self, seconds: float, arrived: float) -> list[Message]:
        """The messages since the last tick, in simulated seconds."""
        before, arrived_before = self._last_tick or (seconds, arrived)
        self._last_tick = seconds, arrived
        # A bag that is played in a loop jumps back, and nothing lies between those two ticks.
        speed = max(seconds - before, 0) / max(arrived - arrived_before, 1e-9)
        timed = [
            message._replace(arrived=before + speed * (message.arrived - arrived_before))
            for message in self._waiting
        ]
        self._waiting.clear()
        return timed
