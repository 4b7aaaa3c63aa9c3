"""`robot fit`, `evaluate` and `sweep` on the simulator's own logs."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

import faultscout
from faultscout.robot.sweep import sweep
from tests.test_faultscout.test_robot.cart import cart_rows, write_log
from ugv_sim import Detector, PaperVehicle, simulate_fleet


@pytest.fixture(scope="module")
def folder(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("robot")
    for name, runs, seed in ("train", 100, 0), ("test", 16, 1):
        size = ["--runs", runs, "--seconds", 12, "--seed", seed]
        run("robot", "simulate", "--vehicle=paper", *size, "--out", folder / f"{name}.csv")
    run("robot", "fit", folder / "train.csv", "--label=label", "--out", folder / "model.npz")
    return folder


def test_a_simulated_log_needs_no_description(run, folder):
    report = folder / "report.html"
    arguments = [folder / "model.npz", folder / "test.csv", "--json", "--report", report]
    figures = run("robot", "evaluate", *arguments).json()
    assert figures["accuracy_driving"] > 0.9
    assert 0.5 < figures["balanced_accuracy"] <= 1
    assert 0.5 < figures["driving_share"] < 1
    assert figures["median_delay_s"] < 1
    assert figures["false_alarms"] <= 1
    assert figures["n_parameters"] <= 2_000
    assert report.read_text(encoding="utf-8").count("<figure>") == 3
    channels = faultscout.load(folder / "model.npz").channels_
    assert channels == ("x", "y", "theta", "u1", "u2", "u3", "u4")


def test_a_log_without_labels_gives_a_model_that_finds_faults(run, folder):
    healthy, model = folder / "healthy.csv", folder / "health.npz"
    log = pl.read_csv(folder / "train.csv").filter(pl.col("label") == "normal", pl.col("run") < 16)
    log.drop("label").write_csv(healthy)
    fitted = run("robot", "fit", healthy, "--out", model)
    assert "every row is taken as healthy" in fitted.out + fitted.err
    assert "at least 5 minutes" in fitted.out + fitted.err
    figures = run("robot", "evaluate", model, folder / "test.csv", "--label=label", "--json").json()
    assert figures["classes"][:5] == ["normal", "u1", "u2", "u3", "u4"]
    assert figures["missed_faults"] < figures["n_faults"]
    assert figures["faulty_called_healthy_share"] < 0.15


def test_the_papers_recipe_has_its_parameter_count(run, folder):
    options = ["--label=label", "--preset=paper-simulation", "--out", folder / "paper.npz"]
    short = folder / "short.csv"
    pl.read_csv(folder / "test.csv").gather_every(20).write_csv(short)
    assert "158,211 parameters" in run("robot", "fit", short, *options).out


@pytest.mark.parametrize("precision", [[], ["--int8"]])
def test_max_flash_gives_a_model_that_fits_or_names_the_least(run, folder, precision):
    model = folder / "small.npz"
    fit = ["robot", "fit", folder / "test.csv", "--label=label", "--out", model, *precision]
    least = int(run(*fit, "--max-flash=100", code=1).err.split("--max-flash ")[1].split()[0])
    assert not model.exists()
    run(*fit, "--max-flash", least + 800)
    exported = run("export", model, "--out", folder, "--json", *precision).json()
    assert least + 400 < exported["flash_bytes"] <= least + 800
    model.unlink()


def test_a_sweep_writes_its_table_and_picture(run, folder):
    sizes = ["--hidden=2", "--hidden=24,24"]
    run("robot", "sweep", folder / "train.csv", "--label=label", *sizes, "--out", folder)
    small, large = pl.read_csv(folder / "sweep.csv").to_dicts()
    for figure in "parameters", "accuracy", "flash_bytes", "flash_bytes_int8", "instructions":
        assert small[figure] < large[figure]
    assert 0 < large["median_latency_us"] <= large["p99_latency_us"]
    assert (folder / "sweep.png").read_bytes().startswith(b"\x89PNG")


def test_a_sweep_is_the_same_here_on_threads_and_on_a_cluster(run, folder, scheduler, monkeypatch):
    monkeypatch.setattr("faultscout.robot.sweep.find_spec", lambda name: None)  # no emulator
    log = simulate_fleet(PaperVehicle(), 8, seconds=8)
    with ThreadPoolExecutor(2) as pool:
        here, there = (sweep(Detector(), log, [(4,), (8,)], where) for where in (None, pool))
    assert [row["accuracy"] for row in here] == [row["accuracy"] for row in there]

    def table(*options):
        command = ["robot", "sweep", folder / "test.csv", "--label=label", "--hidden=6"]
        run(*command, "--out", folder, *options)
        return pl.read_csv(folder / "sweep.csv").drop("median_latency_us", "p99_latency_us")

    assert table("--scheduler", scheduler).equals(table())


def test_a_model_of_another_kind_is_refused(run, folder):
    from gcdt_core import DecisionTree

    faultscout.save(DecisionTree().fit([[0.0]], [0]), folder / "tree.npz")
    assert "not a detector" in run("robot", "watch", folder / "tree.npz", code=1).err


@pytest.mark.parametrize(
    ("clock", "remedy"),
    [((pl.col("time") * 1000).round(), "Add the unit"), (pl.col("time").floor(), "--rate")],
)
def test_a_clock_that_hides_the_rate_is_refused(run, folder, clock, remedy):
    pl.read_csv(folder / "test.csv").with_columns(clock).write_csv(folder / "clock.csv")
    fit = ["robot", "fit", folder / "clock.csv", "--label=label", "--out", folder / "clock.npz"]
    assert remedy in run(*fit, code=1).err
    assert "100 Hz" in run(*fit, "--rate=100").out


def test_one_run_claims_no_figures_and_places_are_no_channels(run, folder):
    table = pl.read_csv(folder / "test.csv").filter(run=0).with_columns(latitude=pl.col("x"))
    table.write_csv(folder / "one.csv")
    said = run("robot", "fit", folder / "one.csv", "--label=label", "--out", folder / "one.npz")
    assert "One run cannot show" in said.out
    assert "latitude" not in faultscout.load(folder / "one.npz").channels_


def test_zero_in_a_column_of_fault_flags_is_health(run, tmp_path):
    rows = [{"anomaly": int(row.pop("label") != "normal"), **row} for row in cart_rows()]
    log = write_log(tmp_path / "log.csv", rows)
    healthy = write_log(tmp_path / "healthy.csv", [row for row in rows if not row["anomaly"]])
    for training in [healthy], [log, "--label=anomaly"]:
        run("robot", "fit", *training, "--out", tmp_path / "cart.npz")
        figures = run("robot", "evaluate", tmp_path / "cart.npz", log, "--json").json()
        assert (figures["n_faults"], figures["missed_faults"]) == (6, 0)
