"""Spreading serial kernels over threads. No pool outlives its call, so forking stays safe."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import TypeVar

from faultscout_base.checks import require

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count(n_jobs: int | None) -> int:
    """Threads for `n_jobs`, where -1 is every core that this process may use and None is one."""
    if n_jobs == -1:
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1
    count = 1 if n_jobs is None else n_jobs
    require(
        isinstance(count, Integral) and count >= 1,
        f"n_jobs must be 1 or more, or -1 for every core, not {n_jobs!r}.",
    )
    return count


def thread_map(
    function: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> list[Result]:
    """`function` of each item, in the items' order whatever the number of threads."""
    work = list(items)
    threads = min(thread_count(n_jobs), len(work))
    if threads <= 1:
        return [function(item) for item in work]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, work))


def slices(length: int, count: int) -> list[slice]:
    """At most `count` slices, none empty, that cover `range(length)` evenly."""
    count = min(count, length)
    return [slice(length * part // count, length * (part + 1) // count) for part in range(count)]
