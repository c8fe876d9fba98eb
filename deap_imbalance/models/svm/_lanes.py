"""A numba type for `LANES` single-precision numbers that stay in vector registers.

The compiler vectorises a loop over rows, but then stores each partial sum between features.
Lanes add, subtract and multiply, with each other or a float32, exactly as their numbers would.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

# Four registers' worth, so that two sums and their input fit in 16. No result depends on it.
_CHOSEN = vars(config)["CPU_FEATURES"]
_FEATURES = get_host_cpu_features() if _CHOSEN is None else _CHOSEN
LANES = 64 if "+avx512f" in _FEATURES else 32

_FLOATS, _INTEGERS = (ir.VectorType(kind, LANES) for kind in (ir.FloatType(), ir.IntType(32)))


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="deap_imbalance.Lanes")


_lanes = _Lanes()
register_model(_Lanes)(partial(models.PrimitiveModel, be_type=_FLOATS))


def _spread(builder: Any, value: Any) -> Any:
    """Put a number in every lane."""
    if value.type == _FLOATS:
        return value
    first = builder.insert_element(_FLOATS(None), value, _INTEGERS.element(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _define(function: Callable[..., Any], instruction: Callable[..., Any]) -> None:
    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return instruction(builder, *(_spread(builder, each) for each in arguments))

    type_callable(function)(lambda _: lambda a, b: _lanes if _lanes in (a, b) else None)
    for pair in (_lanes, _lanes), (_lanes, types.float32), (types.float32, _lanes):
        lower_builtin(function, *pair)(lower)


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _FLOATS.as_pointer())


def _load(_: Any, array: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_address(context, builder, *call), align=4)

    return _lanes(array, types.intp), generate


def _store(_: Any, array: Any, start: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _lanes), generate


def _absolute(_: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(arguments[0], _INTEGERS)
        return builder.bitcast(builder.and_(bits, _INTEGERS(2**31 - 1)), _FLOATS)

    return _lanes(_lanes), generate


def _doubled(_: Any, values: Any, times: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits, n = (builder.bitcast(each, _INTEGERS) for each in arguments)
        return builder.bitcast(builder.add(bits, builder.shl(n, _INTEGERS(23))), _FLOATS)

    return _lanes(_lanes, _lanes), generate


# ``load(array, start)`` and ``store(array, start, lanes)`` index a contiguous float32 array as if
# it were flat, and check no bounds.
load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
absolute: Any = intrinsic(_absolute)
# ``doubled(x, n + 1.5 * 2**23)`` is x * 2**n, if that is a normal number: the last bits of the sum
# are n, and are added to the exponent field.
doubled: Any = intrinsic(_doubled)
