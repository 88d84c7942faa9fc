"""SIMD intrinsics: a vector of numbers, in lanes, that a kernel can keep in CPU registers.

Numba vectorises a loop over an array, but writes the running result back to memory on every pass.
Keeping it in registers is what brings the filter kernels near the hardware's limit. LLVM maps these
operations to whatever vector instructions the CPU has; each lane is computed on its own, so a
result does not depend on its position in the row.

Indices count elements from the start of a C-contiguous array, whatever its shape. A number of lanes
must be a constant, and at most `MOST_LANES`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, codegen, config
from numba.extending import intrinsic, models, register_model

# The features that Numba compiles for and keys its cache on, which a user may set below the host's.
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
_FLAGS = _FEATURES.split(",")
# How many float32 numbers all of the CPU's vector registers hold. Kernels size their lanes by it.
CAPACITY = 512 if "+avx512f" in _FLAGS else 128 if {"+avx", "+neon"} & set(_FLAGS) else 64
MOST_LANES = 64

_INT = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(name=f"lanes({dtype}, {count})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _Lanes) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _address(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [index]), kind.as_pointer())


def _broadcast(builder: Any, value: Any, lanes: int) -> Any:
    empty = ir.Constant(ir.VectorType(value.type, lanes), None)
    first = builder.insert_element(empty, value, _INT(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(_INT, lanes), None))


def _call(builder: Any, name: str, result: Any, args: list[Any]) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


@intrinsic(prefer_literal=True)
def load(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`array.flat[index : index + lanes]`."""
    result = _Lanes(array.dtype, lanes.literal_value)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = context.get_value_type(result)
        return builder.load(_address(context, builder, signature, args, kind), align=4)

    return (result(array, index, lanes), generate) if array.layout == "C" else None


@intrinsic
def store(typing: Any, array: Any, index: Any, lanes: Any, count: Any) -> Any:
    """`array.flat[index : index + count] = lanes[:count]`; a larger count stores them all."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind, n = args[2].type, lanes.count
        address = _address(context, builder, signature, args, kind)
        count = context.cast(builder, args[3], signature.args[3], types.int32)
        with builder.if_else(builder.icmp_signed(">=", count, _INT(n))) as (whole, part):
            with whole:
                builder.store(args[2], address, align=4)
            with part:
                places = ir.Constant(ir.VectorType(_INT, n), list(range(n)))
                mask = builder.icmp_signed("<", places, _broadcast(builder, count, n))
                name = f"llvm.masked.store.v{n}{kind.element.intrinsic_name}.p0"
                _call(builder, name, ir.VoidType(), [args[2], address, _INT(4), mask])

    fits = array.layout == "C" and array.dtype == lanes.dtype
    return (types.void(array, index, lanes, count), generate) if fits else None


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Ask the CPU to start fetching the cache line of `array.flat[index]`, which need not exist."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        line = _address(context, builder, signature, args, ir.IntType(8))
        _call(builder, "llvm.prefetch.p0", ir.VoidType(), [line, _INT(0), _INT(3), _INT(1)])

    return types.void(array, index), generate


@intrinsic(prefer_literal=True)
def splat(typing: Any, value: Any, lanes: Any) -> Any:
    """`value` in every lane."""
    result = _Lanes(value, lanes.literal_value)
    return result(value, lanes), lambda _, builder, __, args: _broadcast(
        builder, args[0], result.count
    )


@intrinsic
def add(typing: Any, a: Any, b: Any) -> Any:
    """a + b."""
    return a(a, a), lambda context, builder, _, args: builder.fadd(*args)


@intrinsic
def multiply_add(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in float32."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _call(builder, f"llvm.fmuladd.v{a.count}f32", args[0].type, list(args))

    return a(a, a, a), generate


@intrinsic
def where_greater(typing: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`np.where(a > b, then, otherwise)`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", args[0], args[1]), args[2], args[3])

    return then(a, a, then, then), generate


def round_up(count: int) -> int:
    """`count` rounded up to a multiple of `MOST_LANES`."""
    return -(-count // MOST_LANES) * MOST_LANES


def aligned_zeros(*shape: int) -> np.ndarray:
    """float32 zeros that start on a cache line, followed by enough slack for one `load`."""
    size = int(np.prod(shape))
    memory = np.zeros(size + MOST_LANES + 16, np.float32)
    skip = -memory.ctypes.data % 64 // 4
    return memory[skip : skip + size].reshape(shape)


def pad_columns(matrix: np.ndarray) -> np.ndarray:
    """A copy with zero columns added up to a multiple of `MOST_LANES`."""
    out = aligned_zeros(len(matrix), round_up(matrix.shape[1]))
    out[:, : matrix.shape[1]] = matrix
    return out
