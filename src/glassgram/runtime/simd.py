"""SIMD intrinsics: a vector of `LANES` numbers that a kernel can keep in CPU registers.

Numba vectorises a loop over an array, but writes the running result back to memory on every pass.
Keeping it in registers is what brings the filter kernels near the hardware's limit. LLVM maps these
operations to whatever vector instructions the CPU has; each lane is computed on its own, so a
result does not depend on its position in the row.

Indices count elements from the start of a C-contiguous array, whatever its shape.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, models, register_model

# The features that Numba compiles for and keys its cache on, which a user may set below the host's.
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# Six rows of lanes and one more must fit the register file: see `matmul`.
LANES = 64 if "+avx512f" in _FEATURES.split(",") else 16

_INT = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"lanes({dtype})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, LANES))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, args[0]).data
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    vector = context.get_value_type(_Lanes(array.dtype))
    return builder.bitcast(builder.gep(data, [index]), vector.as_pointer())


def _broadcast(builder: Any, value: Any) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, LANES), None)
    first = builder.insert_element(empty, value, _INT(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT, LANES), None))


def _call(builder: Any, name: str, result: Any, args: list[Any]) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """`array.flat[index : index + LANES]`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4)

    return (_Lanes(array.dtype)(array, index), generate) if array.layout == "C" else None


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any, count: Any) -> Any:
    """`array.flat[index : index + count] = lanes[:count]`; a count past `LANES` stores them all."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args)
        count = context.cast(builder, args[3], signature.args[3], types.int32)
        with builder.if_else(builder.icmp_signed(">=", count, _INT(LANES))) as (whole, part):
            with whole:
                builder.store(args[2], address, align=4)
            with part:
                places = ir.Constant(ir.VectorType(_INT, LANES), list(range(LANES)))
                mask = builder.icmp_signed("<", places, _broadcast(builder, count))
                name = f"llvm.masked.store.v{LANES}{args[2].type.element.intrinsic_name}.p0"
                _call(builder, name, ir.VoidType(), [args[2], address, _INT(4), mask])

    fits = array.layout == "C" and array.dtype == lanes.dtype
    return (types.void(array, index, lanes, count), generate) if fits else None


def _prefetcher(size: int) -> Any:
    def prefetch(typing: Any, array: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
            address = _address(context, builder, signature, args)
            start = builder.bitcast(address, ir.IntType(8).as_pointer())
            for offset in range(0, size, 64):
                line = builder.gep(start, [_INT(offset)])
                _call(builder, "llvm.prefetch.p0", ir.VoidType(), [line, _INT(0), _INT(3), _INT(1)])

        return types.void(array, index), generate

    return intrinsic(prefetch)


# They ask the CPU to start fetching what `load(array, index)` will read; or only that one item.
prefetch, prefetch_item = _prefetcher(4 * LANES), _prefetcher(1)


@intrinsic
def splat(typing: Any, value: Any) -> Any:
    """`value` in every lane."""
    return _Lanes(value)(value), lambda context, builder, _, args: _broadcast(builder, args[0])


@intrinsic
def add(typing: Any, a: Any, b: Any) -> Any:
    """a + b."""
    return a(a, a), lambda context, builder, _, args: builder.fadd(*args)


@intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in float32."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.v{LANES}f32", args[0].type, list(args))

    return a(a, a, a), generate


@intrinsic
def where_greater(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(a > b, then, otherwise)`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], args[1]), args[2], args[3])

    return then(a, a, then, then), generate


def round_up(count: int) -> int:
    """`count` rounded up to whole rows of lanes."""
    return -(-count // LANES) * LANES


def aligned_zeros(*shape: int) -> np.ndarray:
    """float32 zeros that start on a cache line, followed by enough slack for one `load`."""
    size = int(np.prod(shape))
    memory = np.zeros(size + LANES + 16, np.float32)
    skip = -memory.ctypes.data % 64 // 4
    return memory[skip : skip + size].reshape(shape)


def pad_columns(matrix: np.ndarray) -> np.ndarray:
    """A copy with zero columns added up to whole lanes."""
    out = aligned_zeros(len(matrix), round_up(matrix.shape[1]))
    out[:, : matrix.shape[1]] = matrix
    return out
