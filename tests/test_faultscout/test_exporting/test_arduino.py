"""Libraries built by the Arduino IDE's own builder for an Uno, and run in simavr."""

import json
from pathlib import Path

import numpy as np
import pytest

import faultscout
from faultscout.exporting.generation import c_text
from faultscout.exporting.verification.compiling import run_tool
from tests.test_faultscout.test_exporting.building import need_tools, run_on_avr
from tests.test_gcdt_core.test_watching.plants import STEP, healthy_only, rows_of
from ugv_sim import Fault, Rosbot, circle, simulate

HARDWARE = Path("/usr/share/arduino/hardware")
# simavr has no terminal to type at, so the sketch's serial input comes out of flash.
TYPIST = """#include <avr/sleep.h>
static const char typed[] PROGMEM = %s;
struct Typist : Print {
    const char *next = typed;
    void begin(long rate) { Serial.begin(rate); }
    operator bool() { return true; }
    size_t write(uint8_t letter) { return Serial.write(letter); }
    int available() { return 0; }
    int read() {
        if (!pgm_read_byte(next)) { Serial.flush(); cli(); sleep_mode(); }
        return pgm_read_byte(next++);
    }
} typist;
#define Serial typist
"""


@pytest.fixture(scope="module")
def run_sketch(tmp_path_factory):
    need_tools("arduino-builder", "simavr")
    cache = tmp_path_factory.mktemp("core")

    def run(model, typed, int8=False, use="serial"):
        folder = tmp_path_factory.mktemp("sketchbook")
        library = folder / "libraries" / "pump"
        faultscout.export(model, library, "pump", format="arduino", int8=int8, chip="uno")
        sketch = library / "examples" / f"pump_{use}" / f"pump_{use}.ino"
        text = sketch.read_text().replace("void loop()\n{\n}", "void loop() { Serial.read(); }")
        sketch.write_text(TYPIST % c_text.string(typed) + text)
        (build := folder / "build").mkdir()
        options = {
            "hardware": HARDWARE,
            "tools": "/usr/share/arduino-builder",
            "libraries": folder / "libraries",
            "fqbn": "arduino:avr:uno",
            "build-path": build,
            "build-cache": cache,
            "prefs": "compiler.cpp.extra_flags=-DDECIMAL_DIG=9",  # Debian's core needs it
        }
        flags = [f"-{name}={value}" for name, value in options.items()]
        run_tool(
            ["arduino-builder", "-hardware=/usr/share/arduino-builder", *flags, sketch], folder
        )
        return run_on_avr(build / f"pump_{use}.ino.elf", "atmega328p")

    return run


def as_lines(rows):
    return "".join(",".join(f"{value:.10g}" for value in row) + "\r\n" for row in rows)


def gist(event):
    return event["time"], event["state"], event["label"]


def test_the_default_int8_detector_passes_its_selftest_on_an_uno(run_sketch, default_detector):
    assert run_sketch(default_detector, "", int8=True, use="selftest") == ["passed"]


def test_the_default_int8_detector_reports_events_on_an_uno(run_sketch, default_detector):
    log = simulate(Rosbot(), circle(1, 0.3, 2.1), [Fault("front_left")]).log
    times, values = (log.time + 86_400).round(2), log.values.round(4)
    values[190:, 0] = np.nan
    # Zeros before a point, and cells that are NaN, are left out to save the typist's flash.
    typed = as_lines(np.c_[times, values]).replace("nan", "").replace(",0.", ",.")
    expected, *events = map(json.loads, run_sketch(default_detector, typed, int8=True))
    assert expected == {"expected": ["time", *log.channels]}
    wanted = default_detector.monitor(int8=True).push_many(times, values)
    assert len(wanted) >= 2
    assert list(map(gist, events)) == [(e.time, e.state, e.label) for e in wanted]


def test_a_plant_of_healthy_data_is_watched_on_an_uno(run_sketch):
    model, stretches = healthy_only(), [("normal", 10), ("leak", 15), ("normal", 8)]
    rows = np.vstack([rows_of(*stretch) for stretch in stretches]).round(3)
    rows[:18, 3:] = rows[25:, 3:] = np.nan
    rows[25:, 1] = -9999
    times = 1_700_000_000 + STEP * np.arange(len(rows))
    expected, *events = map(json.loads, run_sketch(model, as_lines(np.c_[times, rows])))
    assert expected == {"expected": ["time", *model.variable_names]}
    wanted = model.monitor().push_many(times, rows)
    assert list(map(gist, events)) == [(e.time, e.state, e.label) for e in wanted]
    by_state = {pair[0].state: pair for pair in zip(wanted, events, strict=True)}
    assert {"healthy", "inspect", "fault"} < set(by_state)
    event, printed = by_state["inspect"]
    assert printed["request"] == event.requests[0]["variable"]
    assert printed["suspect"] in [suspect.name for suspect in event.suspects]
    assert by_state["no_data"][1]["failed"] == model.variable_names[1]


def test_a_tree_answers_each_row_and_skips_what_is_not_one(run_sketch, tree, table):
    rows = table[0].to_numpy()[:8].round(3)
    rows[0, :4] = np.nan
    typed = ",".join(table[0].columns) + "\n1,2\n" + "1" * 40 + ",1" * 7 + "\n" + as_lines(rows)
    lines = list(map(json.loads, run_sketch(tree, typed)))
    assert ["error" in line for line in lines[1:4]] == [True] * 3
    assert [line["label"] for line in lines[4:]] == tree.predict(rows).tolist()


def test_an_inspection_asks_as_python_does(run_sketch, plant, table):
    row = table[0].row(3, named=True)
    monitored = {name: row[name] for name in ("tag0", "tag1")}
    inspection, asked = plant.start(monitored, confidence=0.95, max_steps=10), []
    while request := inspection.request:
        asked.append(request.variable)
        inspection.tell(request.variable, row[request.variable])
    typed = as_lines([monitored.values(), *([row[name]] for name in asked)])
    _, *requests, last = map(json.loads, run_sketch(plant.exporting_watch(False), typed))
    assert asked
    assert [line["request"] for line in requests] == asked
    assert last["diagnosis"] == inspection.diagnosis


def test_a_library_has_the_layout_that_the_ide_expects(run, tree, tmp_path):
    faultscout.save(tree, tmp_path / "my pump.npz")
    for _ in range(2):  # the second replaces the first
        run("export", tmp_path / "my pump.npz", "--format", "arduino", "--out", tmp_path / "out")
    arguments = "--format", "arduino", "--out", tmp_path / "out", "--name", "Binary"
    assert "header binary.h" in run("export", tmp_path / "my pump.npz", *arguments, code=None).err
    found = {path.relative_to(tmp_path / "out").as_posix() for path in tmp_path.glob("out/**/*.*")}
    assert found == {
        "library.properties",
        *(f"src/my_pump{end}" for end in (".h", ".c", "_selftest.c")),
        *(f"examples/my_pump_{use}/my_pump_{use}.ino" for use in ("serial", "selftest")),
    }
