"""The processor's prefetch instruction, which Numba does not offer."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def prefetch(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Start fetching a cell into the cache. It is only a hint, so the cell need not exist."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array = context.make_array(matrix)(context, builder, arguments[0])
        cell = cgutils.get_item_pointer(context, builder, matrix, array, arguments[1:])
        address = builder.bitcast(cell, cgutils.voidptr_t)
        to_read, to_keep, is_data = map(cgutils.int32_t, (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, to_read, to_keep, is_data])

    return types.void(matrix, types.intp, types.intp), generate
