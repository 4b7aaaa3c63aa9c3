"""Numba's dispatcher, changed so that kernels compile and load in less time."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from numba import types
from numba.core.registry import CPUDispatcher

from faultscout_base.jit.kernel_cache import KernelCache


class Kernel(CPUDispatcher):
    """A compiled function, as Python calls it. Other kernels call its twin."""

    _cache: Any

    @property
    def _numba_type_(self) -> Any:
        return self._twin._numba_type_

    @cached_property
    def _twin(self) -> Any:
        """It lacks the wrapper that unpacks Python's arguments, which is most of a small kernel."""
        options = self.targetoptions | {"no_cpython_wrapper": True}
        return _Twin(self.py_func, targetoptions=options)

    def compile(self, sig: Any) -> Any:
        """Load or compile a signature. Only kernels that come this far look for a cache folder."""
        if not isinstance(self._cache, KernelCache):
            with suppress(RuntimeError):  # no writable folder: compile in each process
                self._cache = KernelCache(self)
        return super().compile(sig)

    def _compilation_chain_init_hook(self) -> None:
        """Numba would search every installed package for extensions, and kernels use none."""


class _Twin(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Numba would compile again for each constant that a caller passes, such as 0 and 1."""
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)
