"""The one way to Numba. Where Numba is absent, the same source runs as plain Python."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, overload

try:
    import numba
except ImportError:
    COMPILED = False
else:
    from faultscout_base.jit import kernel_prefetch
    from faultscout_base.jit.kernel_dispatcher import Kernel

    COMPILED = not numba.config.DISABLE_JIT  # type: ignore[attr-defined]

prefetch: Any = kernel_prefetch.prefetch if COMPILED else lambda matrix, row, column: None

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

# Enough to vectorise sums. Full fastmath would also assume that no value is NaN or infinite.
_REORDER_SUMS = {"reassoc": True, "contract": True, "nsz": True}


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(
    *, inline: bool = False, fastmath: bool = False, allocates: bool = True
) -> Callable[[Function], Function]: ...
def kernel(
    function: Any = None, /, *, inline: bool = False, fastmath: bool = False, allocates: bool = True
) -> Any:
    """Compile a function on its first call: serial, free of the GIL, and cached on disk.

    Parameters
    ----------
    inline : bool, default False
        Paste its source into the kernels that call it. Only then is it specialised for their
        constant arguments. With `allocates=False` its machine code is inlined instead, which
        compiles much faster.
    fastmath : bool, default False
        Let sums be reordered.
    allocates : bool, default True
        If False, it can neither make nor return an array. In exchange it counts no references,
        which costs an atomic instruction for every array that is passed on.
    """
    if function is None:
        return partial(kernel, inline=inline, fastmath=fastmath, allocates=allocates)
    if not COMPILED:
        return function
    options = {
        "nopython": True,
        "nogil": True,
        "error_model": "numpy",
        "inline": "always" if inline and allocates else "never",
        "forceinline": inline and not allocates,
        "fastmath": _REORDER_SUMS if fastmath else False,
        "no_cfunc_wrapper": True,
        "_nrt": allocates,
    }
    return Kernel(function, targetoptions=options)


def bound(function: Callable[..., Result], *arguments: Any) -> Callable[[], Result]:
    """A kernel with all its arguments given, for calls that differ only in what the arrays hold.

    Numba then finds their types once. For records of many arrays, that is most of a short call.
    """
    if COMPILED:
        function = function.compile(tuple(map(numba.typeof, arguments)))  # type: ignore[attr-defined]
    return partial(function, *arguments)


def interpreted(function: Function) -> Function:
    """A kernel's plain Python source, for work so short that entering Numba would cost more."""
    return getattr(function, "py_func", function)
