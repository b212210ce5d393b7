"""Keeping BLAS to one thread where matrices are too small for more.

NumPy and SciPy each bring a thread pool, whose idle threads spin. On modest matrices that takes several times as long
as the work, and it takes cores from the tree engine's own threads.
"""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from pyomo_mosvm.runtime.lazy import linalg

_before_scipy: list[ExitStack] = []
"""The limits in force that began before SciPy's pool was loaded, and so do not cover it."""


@cache
def _controller(_has_scipy: bool) -> Any:
    """It knows only the pools that were loaded when it was made."""
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    has_scipy = hasattr(sys.modules.get("scipy.linalg"), "qr")
    with ExitStack() as limits:
        limits.enter_context(_controller(has_scipy).limit(limits=1, user_api="blas"))
        if not has_scipy:
            _before_scipy.append(limits)
        try:
            yield
        finally:
            _before_scipy[:] = [other for other in _before_scipy if other is not limits]


def scipy_linalg() -> Any:
    """`scipy.linalg`, loaded on first use. A limit that is in force extends to its pool."""
    loaded = linalg.loaded()
    for outermost in _before_scipy[:1]:
        _before_scipy.clear()
        outermost.enter_context(_controller(True).limit(limits=1, user_api="blas"))
    return loaded
