"""Running Python as a whole process, for its time and its peak memory."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from benchmarks.harness import Bench, median_time

# A child's peak memory starts from its parent's, so a small process stands between.
_PEAK_SCRIPT = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class ProcessCost(NamedTuple):
    seconds: float
    megabytes: float


def faultscout_command(*arguments: object) -> list[object]:
    return ["-m", "faultscout", *arguments]


def warm_seconds(bench: Bench, arguments: Sequence[object]) -> float:
    """The median time of a process that has run once before."""
    return median_time(partial(python, *arguments), 1 if bench.quick else 3)


def record_growth(bench: Bench, job: str, small: ProcessCost, tenfold: ProcessCost) -> None:
    bench.record(f"{job}, time", tenfold.seconds / small.seconds, "x", at_most=13)
    bench.record(f"{job}, memory", tenfold.megabytes / small.megabytes, "x", at_most=11)


def measure(arguments: Sequence[object]) -> ProcessCost:
    start = time.perf_counter()
    peak = int(python("-c", _PEAK_SCRIPT, sys.executable, *arguments))
    return ProcessCost(
        time.perf_counter() - start, peak / (1e6 if sys.platform == "darwin" else 1e3)
    )


def python(*arguments: object) -> bytes:
    command = [sys.executable, *map(str, arguments)]
    # An installed package has its bytecode on disk, as the peers do. So must a source tree.
    usual = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    return subprocess.run(command, input=b"", capture_output=True, check=True, env=usual).stdout
