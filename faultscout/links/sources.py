"""Opening a watch's SOURCE, which is a file, a pipe or a link, with its way out for events."""

import re
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from faultscout.announcer import Announcer, Emit
from faultscout.links.addresses import parse_address
from faultscout.links.link import Link, Wanted
from faultscout_base.checks import InputError, require

_URL = re.compile(r"[a-zA-Z][\w+]+://|mqtts?:")


class Source(NamedTuple):
    """Where a watch's samples come from, and where else its events go."""

    address: str
    """A path, "-", an MQTT address or "ros2"."""
    publish: str | None = None
    ros_arguments: Sequence[str] = ()

    @property
    def is_link(self) -> bool:
        return self.address == "ros2" or bool(_URL.match(self.address))


@contextmanager
def open_source(
    source: Source, wanted: Wanted, timeout: float, emit: Emit, warn: Callable[[str], None]
) -> Iterator[tuple[Path | Link, Announcer]]:
    """What to give `SampleStream`, and the announcer of its events.

    Parameters
    ----------
    source : Source
    wanted : Wanted
    timeout : float
        Seconds of silence after which a live source has `no_data`; 0 for never.
    emit : callable
        Takes each event.
    warn : callable
        Takes each message to the user.
    """
    require(
        source.address == "ros2" or not source.ros_arguments, "--ros-args needs the source ros2."
    )
    if not source.is_link:
        require(
            source.publish is None, "--publish needs the source mqtt://..., mqtts://... or ros2."
        )
        path = Path(source.address)
        with Announcer(emit, 0 if path.is_file() or path.is_dir() else timeout) as announcer:
            yield path, announcer
        return
    link = _link(source, wanted, warn)

    def emit_and_publish(event: dict[str, Any]) -> None:
        emit(event)
        link.publish(event)

    announcer = Announcer(emit_and_publish, timeout, is_expecting=True)
    link.on_outage = announcer.report_outage
    with _stopping_on_signals(link), link, announcer:
        try:
            yield link, announcer
        except InputError:
            if not link.is_stopped:  # else the stream only objects to having had no rows
                raise
        finally:
            for note in link.notes:
                warn(note)


def _link(source: Source, wanted: Wanted, warn: Callable[[str], None]) -> Link:
    address, publish, ros_arguments = source
    if address == "ros2":
        try:
            from faultscout.links.ros import RosLink
        except ImportError as error:
            raise InputError(
                f"This needs rclpy and the standard messages, which come with ROS 2 ({error}). "
                "Source ROS's setup.bash, and run FaultScout with the Python that ROS uses."
            ) from None
        return RosLink(wanted, publish, ros_arguments, warn)
    broker = parse_address(address)
    from faultscout.links.mqtt import MqttLink

    return MqttLink(broker, wanted, publish, warn)


@contextmanager
def _stopping_on_signals(link: Link) -> Iterator[None]:
    """Ctrl-C and SIGTERM end a link as the last line ends a file. A second one does not wait."""
    usual = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def stop(number: int, frame: object) -> None:
        link.is_stopped = True
        signal.signal(number, signal.SIG_DFL)

    for number in usual:
        signal.signal(number, stop)
    try:
        yield
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
