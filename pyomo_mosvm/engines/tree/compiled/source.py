"""How a node bound names its kernel."""

from collections.abc import Callable
from typing import Any, NamedTuple

Kernel = Callable[..., Any]


class KernelSource(NamedTuple):
    """What is needed to compile a kernel. Another process does that, so the functions have to be picklable."""

    entry_point: Callable[..., int]
    """It takes named tuples and whole numbers. A tuple may hold arrays, records, floats, whole numbers and tuples."""
    example: Callable[[], tuple[Any, ...]]
    """Makes arguments of the types that the function will be called with."""
    files: tuple[str, ...]
    """Patterns, from the package's folder, for the compiled code that lies outside walk.py and compiled/."""
