import pytest

from tests.test_ugv_sim.test_detection.logs import fleet, hums
from ugv_sim import Detector


@pytest.fixture(scope="session")
def detector():
    return Detector(window_seconds=1).fit(fleet())


@pytest.fixture(scope="session")
def listener():
    return Detector().fit(hums())


@pytest.fixture(scope="session")
def voter():
    return Detector(preset="paper-simulation", hidden=(16,), vote=9, epochs=3).fit(fleet(8))
