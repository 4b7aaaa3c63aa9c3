import numpy as np
import polars as pl
import pytest

import faultscout
from gcdt_core import AutoModel, DecisionTree, MixedTree, Site
from gcdt_core.auto.search import FAMILIES
from nn_lite import MLP
from tests.test_faultscout.test_exporting.drives import COMMANDS, POSE, SENSORS, drives
from tests.test_gcdt_core.cavitation import fit_with_clock, runs_of
from tests.test_gcdt_core.test_watching.plants import healthy_only
from ugv_sim import Detector, Rosbot, simulate_fleet


@pytest.fixture(scope="session")
def table():
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 8))
    score = X[:, :6] @ np.linspace(1, 2, 6) + 0.3 * random.normal(size=len(X))
    labels = np.array(["leak", "normal", "wear"])[np.digitize(score, [-1.5, 1.5])]
    return pl.DataFrame(X, schema=[f"tag{column}" for column in range(8)]), labels


@pytest.fixture(scope="session")
def site():
    points = {"pump": (0, 30), "valve": (4, 0), "tank": (9, 9)}
    locations = [None, None, "pump", "pump", "valve", "tank", None, "tank"]
    return Site.from_coordinates(locations, points, seconds=np.arange(8.0))


@pytest.fixture(scope="session")
def tree(table):
    return DecisionTree(min_samples_leaf=2).fit(*table)


@pytest.fixture(scope="session")
def plant(table, site):
    return MixedTree([0, 1], site, min_samples_leaf=3, validation_share=0).fit(*table)


@pytest.fixture(scope="session")
def network(table):
    return MLP((10, 7), epochs=20).fit(*table)


@pytest.fixture(scope="session")
def auto(table, site):
    """{family: model}"""
    return {family: AutoModel([0, 1], site, families=[family]).fit(*table) for family in FAMILIES}


@pytest.fixture(scope="session")
def historian():
    """A plant model that uses its sensor's history."""
    return fit_with_clock(*runs_of([80] * 12, 0))


@pytest.fixture(scope="session")
def robot():
    return Detector(hidden=(9,), epochs=4).fit(drives(POSE + COMMANDS + SENSORS))


@pytest.fixture(scope="session")
def fleet():
    return simulate_fleet(Rosbot(), 30, seconds=12)


@pytest.fixture(scope="session")
def default_detector(fleet):
    return Detector(epochs=1).fit(fleet)


@pytest.fixture(scope="session")
def every_kind(table, tree, plant, network, auto, historian, robot):
    """{name: (model, int8)}"""
    models = {"tree": tree, "network": network, "robot": robot}
    models |= {"gaussians": auto["gaussians"], "history": historian, "healthy": healthy_only()}
    models["plant"] = plant.exporting_watch(False)
    models["histograms"] = auto["histograms"].exporting_watch(False)
    models["doubles"] = DecisionTree(max_depth=4).fit(table[0] - 1.7e9, table[1])
    integers = {"network8": (network, True), "robot8": (robot, True)}
    return {name: (model, False) for name, model in models.items()} | integers


@pytest.fixture(scope="session")
def folder(every_kind, tmp_path_factory):
    """Every kind, exported under its name."""
    folder = tmp_path_factory.mktemp("exports")
    for name, (model, int8) in every_kind.items():
        faultscout.export(model, folder, name, int8=int8)
    return folder
