"""A ROS 2 node that takes samples from topics, and reports on /diagnostics."""

import math
import socket
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from importlib import import_module
from itertools import accumulate
from typing import Any

import rclpy
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String

from faultscout.console import json_line
from faultscout.links.diagnostics import status_of
from faultscout.links.link import STOPPED, Link, Message, Wanted
from faultscout.links.scans import ARRIVAL, Scans
from faultscout.links.simulated_time import SimulatedTime
from faultscout.tables.formats.messages import SKIPPED_TYPES, flatten
from faultscout.tables.formats.records import FlatRecord
from faultscout.tables.parsing.names import quote, quote_all
from faultscout_base.checks import InputError, require

_CLOCK = "/clock"
_REPORT_SECONDS = 1.0
_SEARCH_SECONDS = 0.05  # between looks for topics that have not appeared yet
_SECONDS_TO_APPEAR = 5.0  # after which the user is told what the node still waits for
_REST_SECONDS = 0.002  # so that fast topics are taken several messages at a time
_SECONDS_TO_SAY_STOPPED = 0.3  # for listeners to take the last report, while its publisher exists
_BYTES_A_READING = 100
_WAITING = STOPPED | {"reason": "waiting for the first sample"}
# Best effort matches publishers of either kind, and never makes one wait for us. Being volatile,
# it is sent no latched message from the past.
_SAMPLES_QOS = QoSProfile(depth=2_000, reliability=ReliabilityPolicy.BEST_EFFORT)
_EVENTS_QOS = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class RosLink(Link):
    """Subscribes to the topics that the channels are named after, as each appears.

    A message is timed by its arrival, as a bag's recorder times it.

    Parameters
    ----------
    wanted : Wanted
    events_topic : str or None
        Where each event is also published, as JSON in a std_msgs/String.
    arguments : sequence of str
        ROS's own, from "--ros-args" on.
    warn : callable
        Takes each message to the user.
    """

    def __init__(
        self,
        wanted: Wanted,
        events_topic: str | None,
        arguments: Sequence[str],
        warn: Callable[[str], None],
    ) -> None:
        super().__init__("ros2", warn)
        self._channels, self._unheard = set(wanted.channels), set(wanted.channels)
        self._optional = set(wanted.optional)
        self._events_topic, self._arguments = events_topic, list(arguments)
        self._scans = Scans(wanted) if wanted.hold or not wanted.time else None
        self._subscriptions: dict[str, Any] = {}
        self._arrivals: list[Message] = []
        self._simulated = SimulatedTime()
        self._standing, self._reporting = _WAITING, threading.Lock()
        self._thread = threading.Thread(target=self._spin, daemon=True)

    def __enter__(self) -> None:
        try:
            rclpy.init(args=self._arguments, signal_handler_options=SignalHandlerOptions.NO)
            self._node = node = rclpy.create_node("faultscout")
            topic = self._events_topic
            self._events = topic and node.create_publisher(String, topic, _EVENTS_QOS)
        except Exception as error:  # rclpy's errors have no common base
            raise InputError(f"ros2: cannot start the node: {str(error).strip()}") from None
        self._diagnostics = node.create_publisher(DiagnosticArray, "/diagnostics", 100)
        self._topics = dict(self._possible_topics())
        require(
            self._topics,
            f"The model's channels, {quote_all(sorted(self._channels))}, are not named after ROS "
            "topics. Fit it on a bag.",
        )
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self.is_stopped = True
        self._thread.join()
        self.publish(STOPPED)
        time.sleep(_SECONDS_TO_SAY_STOPPED)
        self._node.destroy_node()
        rclpy.shutdown()

    def publish(self, event: dict[str, Any]) -> None:
        self._standing = event
        self._report()
        if self._events:
            self._events.publish(String(data=json_line(event)))

    def rows(self, message: Message) -> Iterator[FlatRecord]:
        if self._scans:
            yield from self._scans.add(*message)
        else:
            yield message.payload | {ARRIVAL: message.arrived}

    def _possible_topics(self) -> Iterator[tuple[str, str]]:
        """Each start of a channel's name that could be a topic, and what it is remapped to."""
        for channel in self._channels:
            for name in accumulate(channel.split("/"), "{}/{}".format):
                with suppress(RuntimeError, ValueError):  # no topic can have such a name
                    yield name, self._node.resolve_topic_name(name)

    def _report(self) -> None:
        with self._reporting:  # lest the timer send an old state after a new one
            level, message, values = status_of(self._standing)
            status = DiagnosticStatus(
                level=getattr(DiagnosticStatus, level),
                name=self._node.get_name(),
                message=message,
                hardware_id=socket.gethostname(),
                values=[KeyValue(key=key, value=value) for key, value in values],
            )
            report = DiagnosticArray(status=[status])
            report.header.stamp = self._node.get_clock().now().to_msg()
            self._diagnostics.publish(report)

    # The node's thread runs the rest.

    def _spin(self) -> None:
        """The node's loop: subscribe to new topics, report each second, and queue what arrives.

        Reports keep to real time, so that they go on while a simulation is paused.
        The thread wakes for a message, since Cyclone DDS stamps one only when it is taken.
        """
        executor = SingleThreadedExecutor()
        report_due = search_due = time.monotonic()
        complaint_due = report_due + _SECONDS_TO_APPEAR
        executor.add_node(self._node)
        try:
            while not self.is_stopped:
                now = time.monotonic()
                if self._unheard and now >= search_due:
                    self._subscribe_to_new_topics()
                    search_due = now + _SEARCH_SECONDS
                if now >= report_due:
                    self._report()
                    report_due = now + _REPORT_SECONDS
                if now >= complaint_due:
                    self._name_what_is_silent()
                    complaint_due = math.inf
                executor.spin_once(timeout_sec=min(_SEARCH_SECONDS, report_due - now))
                self._pass_on_arrivals()
                time.sleep(_REST_SECONDS)
        except Exception as error:
            self.put(error)
        finally:
            executor.shutdown()

    def _name_what_is_silent(self) -> None:
        if silent := sorted(self._unheard - self._optional):
            self.warn(
                f"ros2: still waiting for {quote_all(silent)}. If a topic has another name here, "
                "add --ros-args -r OLD:=NEW."
            )
        if _CLOCK in self._subscriptions and not self._simulated.has_ticked:
            self.warn(f"ros2: still waiting for {quote(_CLOCK)}, since use_sim_time is set.")

    def _subscribe_to_new_topics(self) -> None:
        types = dict(self._node.get_topic_names_and_types())
        for name, topic in self._topics.items():
            if topic in types and name not in self._subscriptions:
                package, _, kind = types[topic][0].rpartition("/")
                if kind not in SKIPPED_TYPES:
                    self._subscribe(name, _message_class(package, kind, topic))

    def _subscribe(self, name: str, kind: Any) -> None:
        def receive(message: Any, info: dict[str, int]) -> None:
            self._receive(name, message, info)

        self._subscriptions[name] = made = self._node.create_subscription(
            kind, name, receive, _SAMPLES_QOS
        )
        self.warn(f"ros2: subscribed to {quote(made.topic_name)}.")

    def _receive(self, name: str, message: Any, info: dict[str, int]) -> None:
        arrived = (info.get("received_timestamp") or time.time_ns()) / 1e9
        self._arrivals.append(Message(name, message, arrived))

    def _pass_on_arrivals(self) -> None:
        """Empty every subscription, and queue its messages in the order of their arrival.

        The executor would take one from each topic in turn, out of order and far more slowly.
        """
        is_simulated = self._node.get_parameter("use_sim_time").value
        if is_simulated and _CLOCK not in self._subscriptions:
            self._subscribe(_CLOCK, Clock)
        earlier, now = len(self._arrivals), time.time()
        for name, subscription in self._subscriptions.items():
            for _ in range(_SAMPLES_QOS.depth):
                with subscription.handle:
                    taken = subscription.handle.take_message(subscription.msg_type, False)
                if taken is None:
                    break
                self._receive(name, *taken)
        # What came while we were taking waits a round, since older messages may yet be taken.
        ready, fresh = self._arrivals[:earlier], self._arrivals[earlier:]
        ready += [message for message in fresh if message.arrived <= now]
        self._arrivals = [message for message in fresh if message.arrived > now]
        for message in sorted(ready, key=lambda message: message.arrived):
            for timed in self._timed(message, is_simulated):
                self.put(timed, _BYTES_A_READING * len(timed.payload))

    def _timed(self, message: Message, is_simulated: bool) -> list[Message]:
        """The messages whose time is now known, each as its channels' values."""
        name, content, arrived = message
        if name == _CLOCK:
            return self._simulated.tick(content.clock.sec + content.clock.nanosec / 1e9, arrived)
        fields = dict(flatten(name, content))
        if f"{name}/data" in fields:  # a bare number, as in std_msgs/Float64
            fields[name] = fields[f"{name}/data"]
        if readings := {key: float(fields[key]) for key in fields if key in self._channels}:
            self._unheard -= readings.keys()
            if not is_simulated:
                return [Message(name, readings, arrived)]
            self._simulated.wait(Message(name, readings, arrived))
        return []


def _message_class(package: str, kind: str, topic: str) -> Any:
    try:
        return getattr(import_module(package.replace("/", ".")), kind)
    except (ImportError, AttributeError):
        raise InputError(
            f"ros2: {quote(topic)} has the type {quote(f'{package}/{kind}')}, which is not "
            "installed here. Source the setup.bash of the workspace that defines it."
        ) from None
