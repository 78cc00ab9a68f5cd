"""A short SIMD vector for kernels, with one lane for each outcome.

Numba does not vectorise a gather over a handful of columns, and that gather is the inner loop of
everything here. A kernel takes a tuple ``lanes`` whose length fixes the vector width at compile
time. LLVM maps the vectors to whatever the processor has.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, overload, register_model

_CACHE_LINE = 64
# An intrinsic is called without the first parameter of its definition, which types cannot express.
intrinsic: Any = extending.intrinsic


def lanes_for(columns: int) -> tuple[int, ...]:
    """Return the ``lanes`` tuple with room for this many columns."""
    return (0,) * (-(-columns // 4) * 4)


def aligned_zeros(rows: int, lanes: tuple[int, ...], dtype: Any) -> Any:
    """Allocate one vector for each row, starting on a cache line."""
    size = rows * len(lanes) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, dtype=np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(rows, len(lanes))


class Vector(types.Type):
    """The Numba type of ``width`` floats in registers."""

    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(name=f"Vector({dtype}, {width})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.width))


def _address(context: Any, builder: Any, signature: Any, args: Any, vector: Vector) -> Any:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    row = context.cast(builder, args[1], signature.args[1], types.intp)
    first = builder.gep(array.data, [builder.mul(row, row.type(vector.width))], inbounds=True)
    return builder.bitcast(first, context.get_value_type(vector).as_pointer())


def _coerce(context: Any, builder: Any, value: Any, source: Any, vector: Vector) -> Any:
    """Convert a vector's precision, or copy a scalar to every lane."""
    target = context.get_value_type(vector)
    if source == vector:
        return value
    if isinstance(source, Vector):
        widen = source.dtype.bitwidth < vector.dtype.bitwidth
        return (builder.fpext if widen else builder.fptrunc)(value, target)
    scalar = context.cast(builder, value, source, vector.dtype)
    single = builder.insert_element(target(ir.Undefined), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), vector.width)(None))


@intrinsic
def load(typer: Any, array: Any, row: Any, lanes: Any) -> Any:
    """Read a row of a C-ordered array that has one column for each lane."""
    vector = Vector(array.dtype, len(lanes))

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args, vector), align=4)

    return vector(array, row, lanes), build


@intrinsic
def store(typer: Any, array: Any, row: Any, value: Any) -> Any:
    """Write a vector to a row, in the array's precision."""
    vector = Vector(array.dtype, value.width)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        converted = _coerce(context, builder, args[2], value, vector)
        builder.store(converted, _address(context, builder, signature, args, vector), align=4)
        return context.get_dummy_value()

    return types.none(array, row, value), build


@intrinsic
def like(typer: Any, value: Any, array: Any, lanes: Any) -> Any:
    """Turn a scalar or a vector into a vector in the precision of an array."""
    vector = Vector(array.dtype, len(lanes))

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _coerce(context, builder, args[0], value, vector)

    return vector(value, array, lanes), build


@intrinsic
def lane(typer: Any, value: Any, index: Any) -> Any:
    """Take one number out of a vector."""
    return value.dtype(value, index), lambda _, builder, __, args: builder.extract_element(*args)


@intrinsic
def prefetch(typer: Any, array: Any, index: Any) -> Any:
    """Ask for a row or an element ahead of its use. Any index is safe."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        view = context.make_array(array)(context, builder, args[0])
        offset = builder.mul(
            context.cast(builder, args[1], index, types.intp),
            builder.extract_value(view.strides, 0),
        )
        address = builder.gep(builder.bitcast(view.data, cgutils.voidptr_t), [offset])
        flag = ir.IntType(32)
        declared = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, declared, "llvm.prefetch.p0")
        builder.call(function, [address, flag(0), flag(3), flag(1)])
        return context.get_dummy_value()

    return types.none(array, index), build


def _lanewise(emit: Any) -> Any:
    """Make an operation on two operands. The first vector among them sets the precision."""

    @intrinsic
    def operation(typer: Any, left: Any, right: Any) -> Any:
        vector = left if isinstance(left, Vector) else right

        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            first = _coerce(context, builder, args[0], left, vector)
            return emit(builder, first, _coerce(context, builder, args[1], right, vector))

        return vector(left, right), build

    return operation


def _magnitude(builder: Any, value: Any) -> Any:
    zero = value.type(None)
    return builder.select(builder.fcmp_ordered("<", value, zero), builder.fsub(zero, value), value)


def _peak(builder: Any, largest: Any, value: Any) -> Any:
    size = _magnitude(builder, value)
    keep = builder.or_(
        builder.fcmp_ordered(">=", largest, size), builder.fcmp_unordered("uno", largest, largest)
    )
    return builder.select(keep, largest, size)


def _flush(builder: Any, value: Any, floor: Any) -> Any:
    small = builder.fcmp_ordered("<", _magnitude(builder, value), floor)
    return builder.select(small, value.type(None), value)


def _ratio(builder: Any, top: Any, bottom: Any) -> Any:
    zero = top.type(None)
    return builder.select(builder.fcmp_ordered("==", bottom, zero), zero, builder.fdiv(top, bottom))


#: ``peak(largest, value)``: the larger of ``largest`` and ``|value|``. NaN sticks.
peak = _lanewise(_peak)
#: ``flush(value, floor)``: 0 in the lanes where ``|value| < floor``.
flush = _lanewise(_flush)
#: ``ratio(top, bottom)``: the quotient, or 0 in the lanes where ``bottom`` is 0.
ratio = _lanewise(_ratio)


def _define(operators: tuple[Any, ...], instruction: str) -> None:
    # "contract" allows fused multiply-add and nothing else: NaN and order are respected.
    operation = _lanewise(lambda b, x, y: getattr(b, instruction)(x, y, flags=("contract",)))

    def choose(left, right):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
        if isinstance(left, Vector) or isinstance(right, Vector):
            return lambda left, right: operation(left, right)
        return None

    for symbol in operators:
        overload(symbol)(choose)


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub, operator.isub), "fsub")
_define((operator.mul, operator.imul), "fmul")
