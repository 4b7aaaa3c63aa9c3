"""Where independent jobs run: here, or on a Dask cluster."""

from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager

from faultscout_base.checks import InputError

_SECONDS_TO_WAIT = 10


@contextmanager
def cluster_executor(scheduler: str | None) -> Iterator[Executor | None]:
    """An executor on the Dask scheduler at this address, or None, to run here, for no address.

    The workers need the same version of FaultScout. Jobs travel as pickles, so use only a cluster
    that you trust.
    """
    if scheduler is None:
        yield None
        return
    if not scheduler.strip():  # Given no address, Dask would start a cluster of its own.
        raise InputError("--scheduler needs an address, such as tcp://HOST:8786.")
    from distributed import Client

    try:
        client = Client(scheduler, timeout=_SECONDS_TO_WAIT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler!r} ({error}). Give the address that "
            "`dask scheduler` prints, or leave --scheduler out to run on this machine."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_SECONDS_TO_WAIT)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler at {scheduler!r} has no workers. Start one with `dask worker`."
            ) from None
        yield client.get_executor(pure=False)
