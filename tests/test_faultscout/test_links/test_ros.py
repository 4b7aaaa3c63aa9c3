"""The ROS 2 node, with a real rclpy, in a network namespace that has only loopback.

FAULTSCOUT_ROS_PYTHON names a Python that has rclpy and FaultScout. `.ci/install-ros` makes one.
"""

import json
import os
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest

from faultscout import read_table
from faultscout.links.link import Wanted
from faultscout.links.sources import Source, open_source
from tests.conftest import need
from tests.test_faultscout.test_tables.test_formats.test_bags import (
    SECOND,
    START,
    header,
    imu,
    make,
    write_bag,
)

ROS_PYTHON = os.environ.get("FAULTSCOUT_ROS_PYTHON")
OK, WARN, ERROR, STALE = range(4)
TOPICS = ["/joint_states", "/imu/data", "/battery"]
REMAPS = [word for topic in TOPICS for word in ("-r", f"{topic}:=/robot{topic}")]


def cart_bag(path, seconds, jam, dead=np.inf):
    """Joints at 50 Hz, an IMU at 25 and a battery at 10. The left wheel jams at `jam` seconds."""
    random, messages = np.random.default_rng(seconds), []
    for tick in range(50 * seconds):
        at, effort = START + tick * SECOND // 50, random.normal(1.5, 0.2, 2)
        effort[0] = -9999 if tick >= 50 * dead else effort[0] + 2 * (tick >= 50 * jam)
        joints = make("JointState", header(at), ["left", "right"], *np.empty((2, 0)), effort)
        messages.append(("/joint_states", at, joints))
        if tick % 2 == 0:
            messages.append(("/imu/data", at + 10**6, imu(at, random.normal())))
        if tick % 5 == 0:
            messages.append(("/battery", at + 2 * 10**6, make("Float64", random.normal(12, 0.1))))
    return write_bag(path, messages)


@pytest.fixture(scope="module")
def model(tmp_path_factory, run):
    need(ROS_PYTHON, "FAULTSCOUT_ROS_PYTHON")
    folder = tmp_path_factory.mktemp("ros")
    (folder / "ranges.csv").write_text("start,end,label\n0,30,normal\n30,60,left_jam\n")
    options = ["--label-ranges", folder / "ranges.csv", "--out", folder / "cart.npz"]
    run("robot", "fit", cart_bag(folder / "bag", 60, jam=30), *options)
    return folder / "cart.npz"


def in_namespace(folder, *arguments):
    """Run ROS's Python where DDS can find no peers, nor share memory with another test."""
    script = 'ip link set lo up && mount -t tmpfs tmpfs /dev/shm && exec "$@"'
    unshare = ["unshare", "--map-root-user", "--net", "--mount", "sh", "-c", script, "sh"]
    settings = {"ROS_LOG_DIR": str(folder), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
    return subprocess.run(
        [*unshare, ROS_PYTHON, *map(str, arguments)],
        cwd=Path(__file__).parents[3],
        env=os.environ | settings,
        capture_output=True,
        text=True,
        check=False,
    )


def play(bag, speed, model, *arguments):
    watch = ["robot", "watch", model, "ros2", "--timeout=1.5", *arguments]
    done = in_namespace(bag.parent, "-m", f"{__package__}.ros_player", bag, speed, *watch)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def verdicts(events):
    return [event for event in events if event["state"] in ("healthy", "fault")]


def test_a_bag_played_under_a_coarse_clock_raises_the_alarms_of_the_file(model, tmp_path, run):
    bag = cart_bag(tmp_path / "bag", 9, jam=4, dead=7)
    expected = verdicts(run("robot", "watch", model, bag).json_lines())
    assert [event["label"] for event in expected] == ["normal", "left_jam"]
    ros = ["--ros-args", "-p", "use_sim_time:=true", "-r", "__node:=cart", *REMAPS, "--"]
    live = play(bag, 3, model, *ros, "--publish=/events")
    near = [event | {"time": pytest.approx(event["time"], abs=0.3, rel=0)} for event in expected]
    assert verdicts(live["events"]) == near
    assert live["code"] == 0

    reports = live["reports"]
    levels = [level for level, _ in groupby(report["level"] for report in reports)]
    assert levels == [STALE, WARN, OK, ERROR, STALE]
    assert {report["name"] for report in reports} == {"cart"}
    assert reports[-1]["stamp"] == pytest.approx(START / SECOND + 9, abs=0.5, rel=0)
    dead = [report["values"].get("/joint_states/left/effort", "") for report in reports]
    assert any(text.startswith("-9999 (expected ") for text in dead)
    assert live["published"][: len(live["events"])] == live["events"]
    assert live["offered"] == ["/diagnostics", "/events", "/parameter_events", "/rosout"]

    table = read_table(bag)
    from_disk = {name: table[name][~np.isnan(table[name])][-1] for name in table.columns[1:]}
    assert live["last values"] == from_disk


def test_without_simulated_time_messages_are_timed_as_they_arrive(model, tmp_path):
    live = play(cart_bag(tmp_path / "bag", 7, jam=4), 1, model, "--ros-args", *REMAPS)
    healthy, *_, fault = verdicts(live["events"])
    assert (healthy["label"], fault["label"]) == ("normal", "left_jam")
    assert 0 < live["reports"][-1]["stamp"] - fault["time"] < 60


def test_the_node_names_what_it_waits_for(model, tmp_path):
    watch = ["robot", "watch", str(model), "ros2", "--ros-args", "-p", "use_sim_time:=true"]
    script = f"""
from {__package__}.processes import WatchProcess
with WatchProcess(*{watch}) as watch:
    watch.await_remark("waiting for '/battery/data'")
    watch.await_remark("waiting for '/clock'")
"""
    done = in_namespace(tmp_path, "-c", script)
    assert done.returncode == 0, done.stderr


def test_a_bad_ros_argument_is_named(model, tmp_path):
    watch = ["robot", "watch", model, "ros2", "--ros-args", "--nonsense"]
    done = in_namespace(tmp_path, "-m", "faultscout", *watch)
    assert done.returncode == 1
    assert "cannot start the node" in done.stderr
    assert "--nonsense" in done.stderr


def test_without_rclpy_it_says_where_that_comes_from(monkeypatch):
    monkeypatch.setitem(sys.modules, "rclpy", None)
    source = open_source(Source("ros2"), Wanted(["/battery/data"]), 0, print, print)
    with pytest.raises(ValueError, match=r"needs rclpy.*setup\.bash"), source:
        pass
