import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from rosbags import rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from faultscout import read_table
from faultscout.robot_logs.reading import Choice, Columns, read_training_log
from faultscout.tables import refuse_interleaving
from faultscout.tables.formats.messages import flatten

STORE = get_typestore(Stores.ROS2_HUMBLE)
DEFINITIONS = {"Motor": "float32 current", "Motors": "int8 OFF=0\nMotor left\nMotor right"}
for name, text in DEFINITIONS.items():
    STORE.register(get_types_from_msg(text, f"cart/msg/{name}"))
TYPES = {kind.rpartition("/")[2]: made for kind, made in STORE.types.items()}
SECOND, START = 10**9, 1_700_000_000 * 10**9


def make(kind, *fields):
    return TYPES[kind](*fields)


def header(nanoseconds):
    return make("Header", make("Time", *divmod(nanoseconds, SECOND)), "")


def imu(nanoseconds, value, covariance=0.0):
    vector, spread = make("Vector3", value, 0, 0), np.full(9, covariance)
    turn = make("Quaternion", 0, 0, 0, 1)
    return make("Imu", header(nanoseconds), turn, spread, vector, np.zeros(9), vector, np.zeros(9))


def pose(x):
    return make("Pose", make("Point", x, 0, 0), make("Quaternion", 0, 0, 0, 1))


def write_bag(path, messages, storage=rosbag2.StoragePlugin.SQLITE3):
    """`messages` are (topic, nanoseconds, message)."""
    with rosbag2.Writer(path, version=9, storage_plugin=storage) as bag:
        kinds = {topic: message.__msgtype__ for topic, _, message in messages}
        links = {t: bag.add_connection(t, kind, typestore=STORE) for t, kind in kinds.items()}
        for topic, time, message in sorted(messages, key=lambda each: each[1]):
            bag.write(links[topic], time, STORE.serialize_cdr(message, kinds[topic]))
    return path


def cart_bag(path, sql="", **options):
    motors = make("Motors", make("Motor", 1.5), make("Motor", 2.5))
    both = {"/motors": motors, "/battery": make("Float64", 12), "/log": make("String", "hello")}
    write_bag(
        path, [(t, START + n * SECOND, m) for n in range(4) for t, m in both.items()], **options
    )
    for file in path.glob("*.db3"):
        with closing(sqlite3.connect(file)) as database:
            database.executescript(sql)
    return path


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM message_definitions",
        "UPDATE message_definitions SET encoded_message_definition = ''",
        "UPDATE message_definitions SET encoding = 'unknown' WHERE topic_type LIKE 'cart%'",
    ],
)
def test_a_topic_with_no_definition_is_named_and_then_read_from_msg_files(tmp_path, sql):
    bag = cart_bag(tmp_path / "bag", sql)
    table = read_table(bag)
    assert table.columns == ["time", "/battery/data"]
    assert "'/motors'" in table.notes[0]
    assert "'/log'" in table.notes[1]
    for name, text in DEFINITIONS.items():
        (tmp_path / f"{name}.msg").write_text(text)
    assert read_table(bag).columns[2:] == ["/motors/left/current", "/motors/right/current"]


@pytest.mark.parametrize("storage", rosbag2.StoragePlugin)
def test_a_bag_with_no_metadata_under_an_awkward_path_is_read(tmp_path, storage):
    bag = shutil.move(cart_bag(tmp_path / "bag", storage=storage), tmp_path / "run #2")
    assert read_table(bag)["/motors/right/current"].tolist() == [2.5] * 4
    (bag / "metadata.yaml").unlink()
    assert read_table(bag)["/motors/right/current"].tolist() == [2.5] * 4


def test_an_mcap_topic_whose_definition_is_unknown_spoils_no_other(tmp_path):
    (file,) = cart_bag(tmp_path / "bag", storage=rosbag2.StoragePlugin.MCAP).glob("*.mcap")
    known = b"cart/msg/Motors\7\0\0\0ros2msg"
    file.write_bytes(file.read_bytes().replace(known, known.replace(b"ros2msg", b"unknown")))
    table = read_table(file.parent)
    assert table.columns == ["time", "/battery/data"]
    assert "'/motors'" in table.notes[0]


def test_messages_in_a_killed_recorders_journal_are_read_and_left_as_they_are(tmp_path):
    (file,) = cart_bag(tmp_path / "bag").glob("*.db3")
    with closing(sqlite3.connect(file)) as recorder:
        recorder.executescript(
            "PRAGMA journal_mode = WAL; INSERT INTO messages (topic_id, timestamp, data) "
            f"SELECT topic_id, timestamp + {4 * SECOND}, data FROM messages"
        )
        killed = shutil.copytree(file.parent, tmp_path / "killed")
    (killed / "metadata.yaml").unlink()
    before = {each: each.read_bytes() for each in killed.iterdir()}
    assert len(read_table(killed)) == 8
    assert {each: each.read_bytes() for each in killed.iterdir()} == before


def test_damaged_messages_are_counted(tmp_path):
    table = read_table(
        cart_bag(tmp_path / "bag", "UPDATE messages SET data = x'0001' WHERE id = 1")
    )
    assert "left out 1 messages of '/motors'" in table.notes[0]


def test_no_message_is_lost_under_a_coarse_simulated_clock(tmp_path):
    ticks = [(n, 5 * SECOND + n * 10**7, 5 * SECOND + n // 10 * 10**8) for n in range(50)]
    messages = [("/imu", coarse, imu(fine, n)) for n, fine, coarse in ticks]
    messages += [("/volts", coarse, make("Float64", n)) for n, _, coarse in ticks]
    table = read_table(write_bag(tmp_path / "bag", messages))
    assert table.seconds("time") == pytest.approx(5 + np.arange(50) / 100)
    assert (
        table["/imu/angular_velocity/x"].tolist() == table["/volts/data"].tolist() == [*range(50)]
    )


def test_the_pose_is_odometry_and_what_tells_time_or_place_stays_out(tmp_path):
    noise = np.random.default_rng(0).normal(size=100)
    messages = [("/goal_pose", START, pose(9))]
    for n, value in enumerate(noise):
        time, angle = START + (n + 20) * SECOND // 10, np.array([5 * np.sin(n / 20)])
        joints = make("JointState", header(time), ["wheel"], angle, np.array([value]), np.empty(0))
        messages += [("/amcl_pose", time, pose(n)), ("/odom", time + 1000, pose(n))]
        messages += [
            ("/joints", time + 2000, joints),
            ("/count", time + 3000, make("Int32", n % 64)),
        ]
        messages += [("/flat", time + 4000, make("Pose2D", n % 50, 0.1 * n, angle[0]))]
        messages += [("/imu", time + 5000, imu(time, value, covariance=-1.0))]
    (ranges := tmp_path / "ranges.csv").write_text("start,end,label\n5,99,jam\n")
    bags, columns = (
        [write_bag(tmp_path / "bag", messages)],
        Columns(None, None, None, None, ranges, "ok"),
    )
    data = read_training_log(bags, columns, Choice())
    assert data.pose == ["/odom/position/x", "/odom/position/y", "/odom/orientation/yaw"]
    others = [
        name for name in data.log.channels if not name.startswith(("/odom", "/imu/", "/amcl"))
    ]
    assert others == ["/joints/wheel/velocity"]
    log = read_training_log(bags, columns, Choice(["/imu"])).log
    assert not any("orientation" in name for name in log.channels)
    assert log.time[log.labels == "jam"][0] - START / SECOND == pytest.approx(5, abs=0.01)


def test_a_live_message_is_flattened_by_the_fields_that_rclpy_lists():
    class Quaternion:
        __slots__ = ("_w", "_x", "_y", "_z")
        x = y = z = property(lambda self: 0.0)
        w = property(lambda self: 1.0)
        get_fields_and_field_types = classmethod(lambda cls: dict.fromkeys("xyzw", "double"))

    assert dict(flatten("/q", Quaternion())) == {
        "/q/x": 0,
        "/q/y": 0,
        "/q/z": 0,
        "/q/w": 1,
        "/q/yaw": 0,
    }


def test_topics_recorded_nanoseconds_apart_are_no_robots_that_take_turns(tmp_path):
    times = START + np.arange(60) * SECOND // 100
    messages = [("/imu", time, imu(time, time % 7)) for time in times.tolist()]
    messages += [("/battery", time + 5, make("Float64", 12)) for time in times[::2].tolist()]
    table = read_table(write_bag(tmp_path / "bag", messages))
    assert len(set(table["time"])) < len(table)
    refuse_interleaving(table, "time", None)
