"""`plant watch`, and the commands on a model that learnt from healthy rows alone."""

import csv
import io
import json

import numpy as np
import pytest

from tests.test_gcdt_core.test_watching.plants import MONITORED, NAMES, STEP, rows_of, unread

LIVE = unread(np.vstack([rows_of("normal", 40, 5), rows_of("leak", 40, 6)]))


def as_csv(rows, start=0, **columns):
    text = io.StringIO()
    cells = [["" if np.isnan(cell) else f"{cell:.4f}" for cell in row] for row in rows]
    times = STEP * (start + np.arange(len(rows)))
    table = {"time": times, **dict(zip(NAMES, zip(*cells, strict=True), strict=True)), **columns}
    table = {name: column for name, column in table.items() if column is not None}
    csv.writer(text).writerows([table, *zip(*table.values(), strict=True)])
    return text.getvalue()


def states(outcome):
    return [event["state"] for event in outcome.json_lines()]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, run):
    folder = tmp_path_factory.mktemp("watch")
    healthy = rows_of("normal", 600, 1)
    rows = np.vstack([healthy, rows_of("leak", 200, 2), rows_of("wear", 200, 3)])
    labels = np.repeat(["normal", "leak", "wear"], [600, 200, 200])
    (folder / "healthy.csv").write_text(as_csv(healthy))
    (folder / "train.csv").write_text(as_csv(rows, fault=labels))
    monitored = f"--monitored={','.join(MONITORED)}"
    run("plant", "fit", folder / "healthy.csv", "--out", folder / "healthy.npz")
    run("plant", "fit", folder / "healthy.csv", monitored, "--out", folder / "gauges.npz")
    settings = "--label=fault", "--model=ldt", monitored
    run("plant", "fit", folder / "train.csv", *settings, "--out", folder / "labelled.npz")
    return folder


def test_readings_in_the_stream_end_a_trip_and_a_state_file_carries_it_over(run, folder, tmp_path):
    command = "plant", "watch", folder / "labelled.npz", "--state", tmp_path / "state.json"
    trip = run(*command, stdin=as_csv(LIVE)).json_lines()[-1]
    assert (trip["state"], trip["suspects"][0]["name"]) == ("inspect", "pressure")
    assert trip["requests"][0].keys() == {"robot", "variable", "place", "unit", "seconds"}
    rows = unread(rows_of("leak", 10))
    rows[5] = [np.nan, np.nan, np.nan, 8, 50]
    again, found = run(*command, stdin=as_csv(rows, len(LIVE))).json_lines()
    assert again == trip | {"time": STEP * len(LIVE)}
    assert (found["state"], found["label"]) == ("fault", "leak")
    other = run("plant", "watch", folder / "gauges.npz", *command[3:], stdin=as_csv(rows), code=1)
    assert "is not a saved watch of this model" in other.err


def test_long_form_and_json_lines_give_the_events_of_a_table(run, folder):
    command = "plant", "watch", folder / "labelled.npz"
    records = list(csv.DictReader(io.StringIO(as_csv(LIVE))))
    expected = run(*command, stdin=as_csv(LIVE)).out
    long = [f"{row['time']},{tag},{row[tag]}" for row in records for tag in MONITORED]
    assert run(*command, stdin="\n".join(["time,tag,value", *long])).out == expected
    lines = [json.dumps({key: float(row[key]) for key in ("time", *MONITORED)}) for row in records]
    assert run(*command, stdin="\n".join(lines)).out == expected


def test_healthy_rows_alone_give_an_unknown_condition_with_its_suspects(run, folder):
    rows = np.vstack([rows_of("normal", 40, 5), rows_of("leak", 40, 6)])
    *_, alarm = run("plant", "watch", folder / "healthy.npz", stdin=as_csv(rows)).json_lines()
    assert (alarm["state"], alarm["label"]) == ("fault", "unknown condition")
    assert alarm["suspects"][0]["name"] == "drip"
    assert alarm["suspects"][0]["value"] - alarm["suspects"][0]["expected"] > 2
    assert states(run("plant", "watch", folder / "gauges.npz", stdin=as_csv(LIVE)))[-1] == "inspect"


@pytest.mark.parametrize("name", ["healthy.npz", "gauges.npz"])
def test_a_model_of_health_finds_a_slight_lasting_shift_in_every_command(run, folder, name):
    rows = np.vstack([rows_of("normal", 100, 5), rows_of([0, 0.3, 0, 0, 0], 400, 6)])
    table = folder / "test.csv"
    table.write_text(as_csv(rows, fault=np.repeat(["ok", "drift"], [100, 400])))
    outcome = json.loads(run("plant", "evaluate", folder / name, table, "--json").out)["outcome"]
    assert outcome["faults_found"]["value"] == outcome["faults_named"]["value"] > 0.85
    assert outcome["healthy_called_faulty"]["value"] < 0.05
    last = list(csv.DictReader(io.StringIO(run("plant", "predict", folder / name, table).out)))[-1]
    assert last["diagnosis"] == "unknown condition"
    assert "nknown condition" in run("plant", "explain", folder / name, table, "--row=500").out
    assert "pressure is usually about" in run("plant", "explain", folder / name).out


def test_a_forgotten_label_is_not_taken_for_health(run, folder, tmp_path):
    outcome = run("plant", "fit", folder / "train.csv", "--out", tmp_path / "m.npz", code=1)
    assert "--label fault" in outcome.err


def test_a_label_that_is_always_healthy_is_no_label(run, folder, tmp_path):
    table = tmp_path / "ok.csv"
    table.write_text(as_csv(rows_of("normal", 100), fault=["ok"] * 100))
    said = run("plant", "fit", table, "--label=fault", "--out", tmp_path / "m.npz").out
    assert "healthy rows alone" in said
    assert "rest on 100 healthy rows" in said
    assert "record several hundred" in said


def test_an_unseen_word_is_an_unknown_condition_and_a_status_is_no_data(run, tmp_path):
    healthy, model = rows_of("normal", 400, 1), tmp_path / "model.npz"
    modes = np.tile(np.repeat(["auto", "manual"], 20), 10).tolist()
    run("plant", "fit", "-", "--out", model, stdin=as_csv(healthy, mode=modes))
    for word, state in ("tripped", "fault"), ("Scan Timeout", "no_data"):
        live = as_csv(healthy[:60], mode=modes[:40] + [word] * 20)
        last = run("plant", "watch", model, stdin=live).json_lines()[-1]
        assert (last["state"], last["suspects"][0]["name"]) == (state, "mode")
        assert last["suspects"][0]["expected"] in modes


def test_a_label_column_that_is_constant_in_health_is_no_input(run, folder, tmp_path):
    healthy = as_csv(rows_of("normal", 600, 1), anomaly=[0.0] * 600)
    fit = run("plant", "fit", "-", "--out", tmp_path / "model.npz", stdin=healthy)
    assert "Not used, as labels: 'anomaly'" in fit.err
    live = as_csv(rows_of("normal", 40, 5), anomaly=[1.0] * 40)
    assert states(run("plant", "watch", tmp_path / "model.npz", stdin=live))[-1] == "healthy"


@pytest.mark.parametrize("labels", [("0.000", "1.000"), ("False", "True"), None])
def test_a_model_of_health_is_scored_on_a_flag_or_on_no_labels(run, folder, labels):
    rows = np.vstack([rows_of("normal", 40, 5), rows_of("leak" if labels else "normal", 40, 6)])
    table = as_csv(rows, anomaly=labels and np.repeat(labels, 40))
    figures = run("plant", "evaluate", folder / "healthy.npz", "-", "--json", stdin=table).json()
    scores = figures["events"]["watch"]
    assert scores["faults"] == scores["caught"] == bool(labels)
    assert scores["false_trips"] == 0


def test_a_date_and_a_time_of_day_apart_are_one_clock(run, tmp_path):
    times = [f"{minute // 60:02}:{minute % 60:02}:00" for minute in range(200)]
    table = as_csv(rows_of("normal", 200, 1), time=None, Datum=["14.03.2026"] * 200, Uhrzeit=times)
    fit = run("plant", "fit", "-", "--out", tmp_path / "model.npz", stdin=table)
    assert "The clock is 'Datum' with 'Uhrzeit'." in fit.err
    assert "Not used" not in fit.err
    assert (
        ",14.03.2026 00:01:00,"
        in run("plant", "predict", tmp_path / "model.npz", "-", stdin=table).out
    )


def test_a_file_that_is_newest_first_gives_the_same_events(run, folder, tmp_path):
    live = np.vstack([rows_of("normal", 40, 5), rows_of("leak", 40, 6)])
    header, *lines = as_csv(live).splitlines()
    (tmp_path / "live.csv").write_text("\n".join([header, *lines[::-1]]))
    command = "plant", "watch", folder / "healthy.npz"
    expected = run(*command, stdin="\n".join([header, *lines]))
    assert "fault" in states(expected)
    assert run(*command, tmp_path / "live.csv").out == expected.out


def test_rows_that_share_the_ticks_of_a_coarse_clock_all_count(run, tmp_path):
    live = np.vstack([rows_of("normal", 40, 5), rows_of("leak", 40, 6)])
    outcomes = []
    for rows_a_tick in 1, 20:
        for name, rows in ("healthy.csv", rows_of("normal", 600, 1)), ("live.csv", live):
            ticks = STEP * rows_a_tick * (np.arange(len(rows)) // rows_a_tick)
            (tmp_path / name).write_text(as_csv(rows, time=ticks))
        run("plant", "fit", tmp_path / "healthy.csv", "--out", tmp_path / "model.npz")
        outcomes.append(run("plant", "watch", tmp_path / "model.npz", tmp_path / "live.csv"))
    assert outcomes[0] == outcomes[1]
    assert states(outcomes[0])[-1] == "fault"


def test_health_that_was_saved_long_ago_is_not_said_again(run, folder, tmp_path):
    command = "plant", "watch", folder / "healthy.npz", "--state", tmp_path / "state.json"
    assert states(run(*command, stdin=as_csv(rows_of("normal", 40, 5))))[-1] == "healthy"
    later = as_csv(rows_of("leak", 40, 6), start=5_000)
    assert "healthy" not in states(run(*command, stdin=later))


def test_rows_too_far_apart_are_explained_before_the_stream_ends(run, folder):
    command, rows = ("plant", "watch", folder / "healthy.npz"), rows_of("normal", 40, 5)
    times = STEP * np.r_[10 * np.arange(20), np.arange(20)]
    outcome = run(*command, stdin=as_csv(rows, time=times, run=["slow"] * 20 + ["usual"] * 20))
    assert states(outcome) == ["warming_up", "warming_up", "healthy"]
    assert outcome.err.count("apart as in training") == 1
    assert run(*command, stdin=as_csv(rows)).err == ""
