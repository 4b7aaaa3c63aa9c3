import numpy as np
import pytest

from faultscout import read_table
from faultscout.cli.robot_simulation import FaultKind, Wheel
from faultscout.robot.simulation.description import read_vehicle
from ugv_sim.vehicle import FAULT_KINDS, VEHICLES, WHEELS, Rosbot, simulate_fleet

SMALL = "--runs", 4, "--seconds", 3


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", VEHICLES)
def test_simulate_writes_the_fleet(run, name):
    outcome = run("robot", "simulate", "--vehicle", name, *SMALL, "--seed", 7, "--out", "log.csv")
    assert "Warning" not in outcome.err
    table, log = read_table("log.csv"), simulate_fleet(VEHICLES[name], 4, seconds=3, seed=7)
    assert table.columns == ["run", "label", "time", *log.channels]
    np.testing.assert_allclose(table.numbers(log.channels), log.values, atol=1e-6)
    assert table.labels("label").tolist() == log.labels.tolist()
    assert table.labels("run").tolist() == log.runs.tolist()


def test_the_options_offer_every_fault_and_wheel():
    assert (tuple(FaultKind), tuple(Wheel)) == ((*FAULT_KINDS, "none"), WHEELS)


def test_simulate_follows_a_users_route_into_a_pipe(run, tmp_path):
    (tmp_path / "route.csv").write_text("time,x,y\n0,500,0\n10,502,0\n")
    options = "--route", "route.csv", "--fault", "none", "--rate", 10, "--runs", 1
    outcome = run("robot", "simulate", "--vehicle", "rosbot", *options, "--out", "-")
    _, label, time, x, *_ = outcome.out.splitlines()[-1].split(",")
    assert (label, float(time)) == ("normal", 9.9)
    assert float(x) == pytest.approx(502, abs=0.1)


@pytest.mark.parametrize("name", VEHICLES)
def test_a_description_reads_back(run, tmp_path, name):
    (tmp_path / "robot.toml").write_text(run("robot", "describe", name).out)
    assert read_vehicle("robot.toml") == VEHICLES[name]


@pytest.mark.parametrize(("line", "height"), [("", 1.5), ("mass_height = 0", 0)])
def test_a_robot_of_another_size_has_load_transfer_unless_told(run, tmp_path, line, height):
    edited = run("robot", "describe", "rosbot").out.replace("= 0.0425", "= 0.05")
    (tmp_path / "robot.toml").write_text(f"{line}\n{edited}")
    assert read_vehicle("robot.toml") == Rosbot(wheel_radius=0.05, mass_height=height)
    (tmp_path / "again.toml").write_text(run("robot", "describe", "robot.toml").out)
    assert read_vehicle("again.toml") == read_vehicle("robot.toml")


def test_a_file_gives_only_what_differs(tmp_path):
    (tmp_path / "robot.toml").write_text('model = "rosbot"\nmass = 4\n[controller]\nperiod = 0.02')
    controller = Rosbot().controller._replace(period=0.02)
    assert read_vehicle("robot.toml") == Rosbot(mass=4.0, controller=controller)


@pytest.mark.parametrize(
    ("toml", "options", "message"),
    [
        (b"mass = 3", [], "robot.toml: Its first line must be model"),
        (b'model = "rosbot"\nmas = 3', [], "Did you mean 'mass'?"),
        (b'model = "rosbot"\nwheel_radius = 42.5', [], "wheel_radius (m) must be a number from"),
        (b'model = "rosbot"\nmass = nan', [], "mass (kg)"),
        (b'model = "rosbot"\nsensors = 3', [], "a group"),
        (b"\xff\xfe", [], "is not TOML"),
        (b"model = ", [], "is not TOML"),
        (b'model = "paper"', ["--fault", "stalled"], "no fault 'stalled'"),
        (b'model = "paper"', ["--fault", "none", "--fault", "dead"], "no other"),
        (b'model = "paper"', ["--route", "32"], "no route '32'"),
        (b'model = "paper"', ["--runs", "99999"], "the limit is"),
        (b'model = "paper"', ["--out", "robot.toml"], "is an input"),
    ],
)
def test_simulate_refuses(run, tmp_path, toml, options, message):
    (tmp_path / "robot.toml").write_bytes(toml)
    command = "robot", "simulate", "--vehicle", "robot.toml", "--out", "log.csv"
    assert message in run(*command, *options, code=1).err
    assert not (tmp_path / "log.csv").exists()


def test_a_robot_that_cannot_keep_up_is_pointed_out(run, tmp_path):
    (tmp_path / "robot.toml").write_text('model = "rosbot"\nsupply_voltage = 2')
    outcome = run("robot", "simulate", "--vehicle", "robot.toml", *SMALL, "--out", "log.csv")
    assert "Lower route_speed" in outcome.err


def test_a_cluster_writes_the_same_log(run, tmp_path, scheduler):
    command = "robot", "simulate", "--vehicle", "rosbot", *SMALL
    run(*command, "--out", "here.csv")
    run(*command, "--out", "there.csv", "--scheduler", scheduler)
    assert (tmp_path / "there.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()
