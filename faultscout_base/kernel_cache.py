"""Numba's disk cache, but quicker to open, and never stale after an upgrade or an edit."""

import re
import sys
import zlib
from collections.abc import Callable
from functools import cache
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

_ENGINE_IMPORT = re.compile(
    rb"^ *from ((?:faultscout_base|gcdt_core|nn_lite|ugv_sim)[\w.]*) import ([\w, ]*)", re.MULTILINE
)


class KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        """Numba watches only a kernel's own file, though it compiles in what that imports."""
        super().__init__(function)
        self._cache_file._source_stamp = _stamp(function.__module__)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Machine code needs only Numba's runtime, not the compiler that takes 0.3 s to import."""
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


@cache
def _stamp(module: str) -> list[int]:
    """Checksums of a module and of all that it imports from the engines, however indirectly."""
    found = [module]
    for name in found:
        found += [other for other in _survey(name)[1] if other not in found]
    return sorted(_survey(name)[0] for name in found)


@cache
def _survey(module: str) -> tuple[int, list[str]]:
    """A module's checksum, and the modules that it imports. Packages only pass names on."""
    loaded_from: Any = sys.modules[module]
    source = loaded_from.__loader__.get_data(loaded_from.__file__)
    imported = []
    for home, names in _ENGINE_IMPORT.findall(source):
        imported += [home.decode(), *(f"{home.decode()}.{n}" for n in names.decode().split(", "))]
    loaded = [name for name in imported if name in sys.modules]
    return zlib.crc32(source), [
        name for name in loaded if not hasattr(sys.modules[name], "__path__")
    ]
