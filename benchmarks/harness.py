"""What every benchmark shares: optional peers, side-by-side timing, and recorded results."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

from faultscout.console import say


@dataclass(frozen=True)
class Result:
    part: str
    name: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    def __str__(self) -> str:
        line = f"{self.name}: {self.value:,.{0 if abs(self.value) >= 1000 else 3}f} {self.unit}"
        if self.at_least is not None:
            line += f" (at least {self.at_least:,g}: {_verdict(self.value >= self.at_least)})"
        if self.at_most is not None:
            line += f" (at most {self.at_most:,g}: {_verdict(self.value <= self.at_most)})"
        return line


@dataclass
class Bench:
    """One part's settings and results. Plots and tables go into the folder `out`."""

    part: str
    quick: bool
    data: Path | None
    out: Path
    results: list[Result] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)

    def peer(self, module: str) -> Any:
        """An optional module; None, and reported as missing, where it is not installed."""
        try:
            return import_module(module)
        except ImportError:
            self.report_missing(module)
            return None

    def data_set(self, name: str) -> Path | None:
        """The folder of a public data set; None, and reported as missing, without it."""
        if self.data and (self.data / name).is_dir():
            return self.data / name
        self.report_missing(f"data set {name}")
        return None

    def report_missing(self, what: str) -> None:
        if what not in self.missing:
            self.missing.append(what)
            say(f"  missing: {what}")

    def record(
        self,
        name: str,
        value: float,
        unit: str = "",
        *,
        at_least: float | None = None,
        at_most: float | None = None,
    ) -> None:
        """Keep and print a figure. Quick mode shrinks the jobs, so its figures have no targets."""
        targets = (None, None) if self.quick else (at_least, at_most)
        self.results.append(Result(self.part, name, float(value), unit, *targets))
        say(f"  {self.results[-1]}")

    def race(
        self,
        job: str,
        ours: Callable[[], object],
        peers: Mapping[str, Callable[[], object]],
        *,
        at_least: float | None = None,
        rounds: int = 5,
    ) -> None:
        """Time `ours` and each peer in turn, and record the ratio to the fastest peer."""
        times = median_seconds({"FaultScout": ours, **peers}, 1 if self.quick else rounds)
        for name, seconds in times.items():
            self.record(f"{job}, {name}", *_in_handy_unit(seconds))
        if peers:
            ratio = min(times[name] for name in peers) / times["FaultScout"]
            self.record(f"{job}, speed-up", ratio, "x", at_least=at_least)


def median_seconds(calls: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, float]:
    """The median wall time of each call. They take turns, so that all meet the same noise.

    The first call of each warms it up and is not counted; short calls are looped for 50 ms.
    """
    for call in calls.values():
        call()
    samples: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(rounds):
        for name, call in calls.items():
            samples[name].append(_seconds_a_call(call))
    return {name: median(times) for name, times in samples.items()}


def median_time(call: Callable[[], object], rounds: int) -> float:
    """`median_seconds` of a call that has no rival."""
    return median_seconds({"alone": call}, rounds)["alone"]


def _seconds_a_call(call: Callable[[], object]) -> float:
    loops = 1
    while True:
        start = time.perf_counter()
        for _ in range(loops):
            call()
        if (elapsed := time.perf_counter() - start) >= 0.05:
            return elapsed / loops
        loops *= 4


def _in_handy_unit(seconds: float) -> tuple[float, str]:
    if seconds >= 1:
        return seconds, "s"
    return (seconds * 1e3, "ms") if seconds >= 1e-3 else (seconds * 1e6, "us")


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"
