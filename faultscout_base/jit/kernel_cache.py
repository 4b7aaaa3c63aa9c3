"""Numba's disk cache, made safe against edits to other files and against other processes."""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable, Iterator
from enum import Enum, EnumType
from numbers import Number
from types import CodeType, ModuleType
from typing import Any

import numpy as np
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.core.runtime import rtsys


class KernelCache(FunctionCache):
    """The machine code of one kernel, on disk."""

    def __init__(self, compiled: Any) -> None:
        super().__init__(compiled.py_func)
        name = f"{compiled.__module__}.{compiled.__name__}"
        self._impl.reduce = _without_environments
        self._cache_file = _Entries(self._cache_path, name, lambda: _ingredients(compiled, set()))

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """Numba would first import all that it can compile, of which machine code needs none."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


def _without_environments(compiled: Any) -> tuple[Any, ...]:
    """What to save. Numba's last item has each linked function's Python constants, if any.

    Loading even an empty set of them imports the function's module, and much of Numba with it.
    """
    *code, environments = compiled._reduce()
    return *code, tuple(each for each in environments if each.consts)


class _Entries(IndexDataCacheFile):
    """A file for each signature, named by it and stamped with all that it was compiled from.

    Numba numbers its files in an index, so that two processes which compile at once can leave one
    signature with the machine code of another. And it watches only the kernel's own source file,
    though it compiles in the kernels and constants that come from others.
    """

    def __init__(self, folder: str, name: str, ingredients: Callable[[], Iterator[Any]]) -> None:
        super().__init__(folder, name, None)
        self._ingredients = ingredients

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name(key), (self._stamp(key), data))

    def load(self, key: Any) -> Any:
        try:
            stamp, data = self._load_data(self._name(key))
        except Exception:  # absent, damaged, or it names a class that has since moved
            return None
        return data if stamp == self._stamp(key) else None

    def _name(self, key: Any) -> str:
        return self._data_name(int(_digest(self._version, sys.version, key)[:12], 16))

    def _stamp(self, key: Any) -> str:
        return _digest(_field_names(key[0]), *self._ingredients())


def _digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def _field_names(types: Any) -> list[Any]:
    """The fields of the named tuples among some Numba types, which a signature leaves out."""
    return [
        (getattr(kind, "fields", ()), _field_names(getattr(kind, "types", ()))) for kind in types
    ]


def _ingredients(value: Any, seen: set[Any]) -> Iterator[Any]:
    """What Numba compiles in for a kernel, or for a value that a kernel names."""
    if isinstance(value, Dispatcher) and value not in seen:
        seen.add(value)
        function = value.py_func
        yield value.targetoptions, function.__defaults__
        scope = function.__globals__ | dict(inspect.getclosurevars(function).nonlocals)
        yield from _code_ingredients(function.__code__, scope, seen)
    elif isinstance(value, Dispatcher):
        yield value.py_func.__module__, value.py_func.__name__
    elif isinstance(value, _Intrinsic):
        yield inspect.getsource(inspect.getmodule(value))  # type: ignore[arg-type]
    elif isinstance(value, EnumType):
        yield list(value)
    elif isinstance(value, Number | np.generic | np.ndarray | tuple | str | Enum):
        yield pickle.dumps(value)
    else:  # such as a NumPy function, or a named tuple's class
        yield [getattr(value, name, None) for name in ("__name__", "_fields", "_field_defaults")]


def _code_ingredients(code: CodeType, scope: dict[str, Any], seen: set[Any]) -> Iterator[Any]:
    yield code.co_code, code.co_names, code.co_varnames
    for constant in code.co_consts:
        is_code = isinstance(constant, CodeType)
        yield from _code_ingredients(constant, scope, seen) if is_code else [constant]
    named = [scope[name] for name in code.co_names + code.co_freevars if name in scope]
    for module in [value for value in named if isinstance(value, ModuleType)]:
        named += [vars(module)[name] for name in code.co_names if name in vars(module)]
    for value in named:
        yield from _ingredients(value, seen)
