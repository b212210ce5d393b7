"""Marking what a kernel is made of. The marks are only lists, so a run that finds the kernel cached needs no Numba.

A kernel's state is named tuples of arrays, which its functions pass to each other by reference. `dialect.py` gives the
marks their meaning.
"""

from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeVar

F = TypeVar("F", bound=Callable[..., Any])
Result = Literal["lanes", "float", "int", "none"]

FUNCTIONS: dict[Callable[..., Any], None] = {}
OPERATIONS: dict[Callable[..., Any], Result] = {}
BARE: set[Any] = set()


def compiled(function: F) -> F:
    """Make a function callable from compiled code. It may not allocate, which spares all reference counting."""
    FUNCTIONS[function] = None
    return function


def share_with_kernels(functions: Iterable[Callable[..., Any]]) -> None:
    """The same for functions that also run as plain Python."""
    FUNCTIONS.update(dict.fromkeys(functions))


def bare(kind: F) -> F:
    """Make a named tuple's arrays C pointers in compiled code. Without lengths or negative indices, loops are short."""
    BARE.add(kind)
    return kind


def operation(result: Result) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make a function that writes LLVM instructions callable from compiled code.

    It is given llvmlite's builder, and then the call's arguments as LLVM values. An array in the first place and the
    index after it come as one address.
    """

    def mark(emit: Callable[..., Any]) -> Callable[..., Any]:
        OPERATIONS[emit] = result
        return emit

    return mark


@operation("none")
def keep_apart(builder: Any) -> None:
    """Keep the calling function from being inlined."""
    builder.function.attributes.add("noinline")
