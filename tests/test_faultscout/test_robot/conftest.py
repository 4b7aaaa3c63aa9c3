import pytest
from distributed import LocalCluster


@pytest.fixture(scope="package")
def scheduler():
    """The address of a Dask cluster of one worker process, on loopback."""
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        yield cluster.scheduler_address
