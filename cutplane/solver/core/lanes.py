"""Steps on short vectors whose length is a multiple of ``LANES``.

The compiler's own loops spend longer on checks and remainders than on so few numbers.
"""

import functools
from typing import Any

from cutplane.solver.core.jit import intrinsic

LANES = 8
CHAINS = 4  # sums that are kept apart, so that no addition waits for the last
FLAGS = ("contract",)


def padded(length: int) -> int:
    """The next multiple of ``LANES``."""
    return -(-length // LANES) * LANES


class _Vectors:
    """A contiguous 1-D array in the code that is being written, as vectors of one type."""

    def __init__(self, context: Any, builder: Any, array_type: Any, array: Any, dtype: Any) -> None:
        from llvmlite import ir

        self._builder = builder
        self._array = context.make_array(array_type)(context, builder, array)
        self._stored = ir.VectorType(context.get_data_type(array_type.dtype), LANES)
        self.type = ir.VectorType(context.get_data_type(dtype), LANES)
        self.count = builder.udiv(self._array.nitems, self._array.nitems.type(LANES))

    def _pointer(self, index: Any) -> Any:
        return self._builder.gep(self._builder.bitcast(self._array.data, self._stored.as_pointer()), [index])

    def load(self, index: Any) -> Any:
        vector = self._builder.load(self._pointer(index), align=1)
        return vector if self._stored == self.type else self._builder.fpext(vector, self.type)

    def store(self, index: Any, vector: Any) -> None:
        self._builder.store(vector, self._pointer(index), align=1)


@intrinsic
def add_scaled(_: Any, target: Any, factor: Any, source: Any) -> Any:
    """``target[: len(source)] += factor * source``."""
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils

    def write(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        sums = _Vectors(context, builder, target, arguments[0], target.dtype)
        terms = _Vectors(context, builder, source, arguments[2], target.dtype)
        factors = ir.Constant(sums.type, None)
        for lane in range(LANES):
            factors = builder.insert_element(factors, arguments[1], ir.IntType(32)(lane))
        with cgutils.for_range(builder, terms.count) as loop:
            product = builder.fmul(factors, terms.load(loop.index), flags=FLAGS)
            sums.store(loop.index, builder.fadd(sums.load(loop.index), product, flags=FLAGS))

    return types.void(target, target.dtype, source), write


@intrinsic
def lane_dot(_: Any, values: Any, weights: Any) -> Any:
    """``values @ weights[: len(values)]``, in the weights' type."""
    from llvmlite import ir
    from numba.core import cgutils

    def write(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        left = _Vectors(context, builder, values, arguments[0], weights.dtype)
        right = _Vectors(context, builder, weights, arguments[1], weights.dtype)
        sums = cgutils.alloca_once_value(builder, ir.Constant(right.type, None))
        with cgutils.for_range(builder, left.count) as loop:
            product = builder.fmul(left.load(loop.index), right.load(loop.index), flags=FLAGS)
            builder.store(builder.fadd(builder.load(sums), product, flags=FLAGS), sums)
        total = builder.load(sums)
        for half in (4, 2, 1):
            upper = ir.Constant(ir.VectorType(ir.IntType(32), LANES), [(lane + half) % LANES for lane in range(LANES)])
            total = builder.fadd(total, builder.shuffle_vector(total, total, upper))
        return builder.extract_element(total, ir.IntType(32)(0))

    return weights.dtype(values, weights), write


@intrinsic
def set_product(_: Any, target: Any, values: Any, table: Any) -> Any:
    """``target[:] = values @ table[: len(values)]``, for a contiguous table of the target's width and type."""
    from llvmlite import ir
    from numba import types
    from numba.core import cgutils

    def write(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        results = _Vectors(context, builder, target, arguments[0], target.dtype)
        factors = _Vectors(context, builder, values, arguments[1], target.dtype)
        lines = _Vectors(context, builder, table, arguments[2], target.dtype)
        whole = results.count.type
        sums = [cgutils.alloca_once(builder, results.type) for _ in range(CHAINS)]
        with cgutils.for_range(builder, results.count) as across:
            for total in sums:
                builder.store(ir.Constant(results.type, None), total)
            with cgutils.for_range(builder, factors.count) as down:
                some = factors.load(down.index)
                for lane in range(LANES):
                    line = builder.add(builder.mul(down.index, whole(LANES)), whole(lane))
                    weights = lines.load(builder.add(builder.mul(line, results.count), across.index))
                    factor = builder.shuffle_vector(
                        some, some, ir.Constant(ir.VectorType(ir.IntType(32), LANES), [lane] * LANES)
                    )
                    product = builder.fmul(factor, weights, flags=FLAGS)
                    builder.store(
                        builder.fadd(builder.load(sums[lane % CHAINS]), product, flags=FLAGS), sums[lane % CHAINS]
                    )
            results.store(across.index, functools.reduce(builder.fadd, map(builder.load, sums)))

    return types.void(target, values, table), write
