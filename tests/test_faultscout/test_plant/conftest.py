"""A plant small enough to reason about.

The monitored `heat` is high in a fire. Otherwise the robot must read `flow`, which is low for a
clog, and then `drip`, which is high for a leak. `noise` says nothing.
"""

import csv
import io

import numpy as np
import pytest

CLASSES = {"fire": (90, 5, 0), "clog": (20, 1, 0), "leak": (20, 5, 8), "normal": (20, 5, 0)}
VARIABLES = """name,role,unit,seconds,location,x,y
heat,monitored,°C,,,,
flow,measurable,l/s,2,pump,3,4
drip,measurable,ml,1,sump,3,10
noise,measurable,dB,1,roof,30,0
"""


def plant_rows(seed=0, episodes=9):
    """Clogs are twice as common as the rest, so that a tree asks for the flow first."""
    random = np.random.default_rng(seed)
    rows = []
    for episode, fault in enumerate([*CLASSES, "clog"] * episodes):
        for _ in range(6):
            values = np.add((*CLASSES[fault], 0), random.uniform(-0.5, 0.5, 4).round(3))
            readings = dict(zip(("heat", "flow", "drip", "noise"), values.tolist(), strict=True))
            rows.append({"episode": episode, "fault": fault, **readings})
    return rows


def write_rows(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def diagnoses(outcome, column="diagnosis"):
    return [row[column] for row in csv.DictReader(io.StringIO(outcome.out))]


@pytest.fixture(scope="session")
def plant(tmp_path_factory, run):
    """A folder with train.csv, test.csv, variables.csv, ldt.npz and auto.npz."""
    folder = tmp_path_factory.mktemp("plant")
    write_rows(folder / "train.csv", plant_rows())
    write_rows(folder / "test.csv", plant_rows(seed=1, episodes=2))
    (folder / "variables.csv").write_text(VARIABLES, encoding="utf-8")
    data = [folder / "train.csv", "--label", "fault", "--variables", folder / "variables.csv"]
    run("plant", "fit", *data, "--model", "ldt", "--out", folder / "ldt.npz")
    run("plant", "fit", *data, "--out", folder / "auto.npz")
    return folder
