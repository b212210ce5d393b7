"""What Numba has to be taught to compile a kernel: vectors, and named tuples behind a pointer.

Numba would pass a named tuple as every word of every array in it, some 600 words here. Behind a pointer the same named
state costs one word, which makes calls cheaper and compiling several times faster.
"""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr, infer_global
from numba.extending import lower_builtin, lower_getattr_generic, models, register_jitable, register_model

from pyomo_mosvm.engines.tree.compiled.lanes import VECTOR, vector
from pyomo_mosvm.engines.tree.compiled.native import kind_of, words_of
from pyomo_mosvm.engines.tree.compiled.reference import BARE, FUNCTIONS, OPERATIONS

OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
_WORD = ir.IntType(64)
ARRAY_FIELDS = ("meminfo", "parent", "nitems", "itemsize", "data", "shape", "strides")
"""The order in which `words_of` lays out an array."""
_ARITHMETIC = {
    operator.add: "fadd",
    operator.iadd: "fadd",
    operator.sub: "fsub",
    operator.isub: "fsub",
    operator.mul: "fmul",
    operator.imul: "fmul",
    operator.truediv: "fdiv",
}


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _Lanes()
_RESULTS = {"lanes": _lanes, "float": types.float64, "int": types.int64, "none": types.none}


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Any) -> None:
        super().__init__(manager, lanes, VECTOR)


class _Field(NamedTuple):
    kind: Any
    offset: int
    """In words, from the start of its tuple."""


class _Reference(types.Type):
    """A pointer to the words of a named tuple, as `words_of` lists them."""

    def __init__(self, example: Any) -> None:
        self.fields: dict[str, _Field] = {}
        offset = 0
        for name, value in example._asdict().items():
            if isinstance(value, np.ndarray) and type(example) in BARE:
                self.fields[name] = _Field(
                    types.CPointer(numba.from_dtype(value.dtype)), offset + ARRAY_FIELDS.index("data")
                )
            else:
                self.fields[name] = _Field(type_of(value), offset)
            offset += len(list(words_of(value)))
        self._key = f"{type(example)} {self.fields}"
        super().__init__(f"&{type(example).__name__}")

    @property
    def key(self) -> str:
        return self._key


@register_model(_Reference)
class _ReferenceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: Any) -> None:
        super().__init__(manager, reference, _WORD.as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: Any, name: str) -> Any:
        return reference.fields[name].kind if name in reference.fields else None


@lower_getattr_generic(_Reference)
def _field(context: Any, builder: Any, reference: Any, pointer: Any, name: str) -> Any:
    kind, offset = reference.fields[name]
    address = builder.gep(pointer, [_WORD(offset)], inbounds=True)
    if isinstance(kind, _Reference):
        return address
    value = builder.load(builder.bitcast(address, context.get_value_type(kind).as_pointer()), align=8)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))  # a tuple never changes
    return value


def type_of(argument: Any) -> Any:
    if isinstance(argument, tuple):
        return _Reference(argument)
    return types.int64 if kind_of(argument) == "int" else numba.typeof(argument)


def teach() -> None:
    """Tell Numba of all that has been marked. Operations are written in place, so none is compiled on its own."""
    for function in FUNCTIONS:
        register_jitable(**OPTIONS)(function)
    for emit, result in OPERATIONS.items():
        _teach_operation(emit, _RESULTS[result])
    for operation, instruction in _ARITHMETIC.items():
        _teach_arithmetic(operation, instruction)


def _declare(function: Callable[..., Any], result: Any, takes: Callable[[Any], bool]) -> None:
    @infer_global(function)
    class Template(AbstractTemplate):
        def generic(self, arguments: Any, _keywords: Any) -> Any:
            return result(*map(types.unliteral, arguments)) if takes(arguments) else None


def _teach_operation(emit: Callable[..., Any], result: Any) -> None:
    _declare(emit, result, lambda _: True)

    @lower_builtin(emit, types.VarArg(types.Any))
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if values and isinstance(signature.args[0], types.Array | types.CPointer):
            values = [_address(context, builder, signature.args, values), *values[2:]]
        value = emit(builder, *values)
        return context.get_dummy_value() if value is None else value


def _address(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    if isinstance(kinds[0], types.CPointer):
        return builder.gep(values[0], [values[1]])
    array = context.make_array(kinds[0])(context, builder, values[0])
    indices = cgutils.unpack_tuple(builder, values[1]) if isinstance(kinds[1], types.BaseTuple) else [values[1]]
    return cgutils.get_item_pointer(context, builder, kinds[0], array, indices)


def _teach_arithmetic(operation: Any, instruction: str) -> None:
    _declare(operation, _lanes, lambda arguments: _lanes in arguments)

    @lower_builtin(operation, _Lanes, _Lanes)
    @lower_builtin(operation, _Lanes, types.float64)
    @lower_builtin(operation, types.float64, _Lanes)
    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*(vector(builder, value) for value in values), flags=["contract"])
