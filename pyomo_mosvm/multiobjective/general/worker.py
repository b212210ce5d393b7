"""What a worker process runs. It takes pickled arguments, so that it can prepare itself before the slow imports."""

import pickle
from functools import cache
from typing import Any

from pyomo_mosvm.solvers.capture_lock import keep_the_lock_private


def answer(setup: bytes, query: bytes) -> Any:
    return _oracle(setup).answer(pickle.loads(query))


@cache
def _oracle(setup: bytes) -> Any:
    keep_the_lock_private()
    from pyomo_mosvm.multiobjective.general.oracle import Oracle

    return Oracle(*pickle.loads(setup))
