"""A stream of tasks of unknown length, which this process begins by itself and shares only if it proves long."""

import pickle
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future
from contextlib import ExitStack, contextmanager
from functools import cache, lru_cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from pyomo_mosvm.errors import SolveError
from pyomo_mosvm.runtime.workers import available_cores, may_start_processes, processes

T = TypeVar("T")

_SECONDS_ALONE = 0.5
_TASKS_A_WORKER = 3
_pools = cache(ThreadpoolController)


def run_with_help(
    make: Callable[[], Callable[..., T]], tasks: Iterator[tuple[Any, ...]], take: Callable[[T], None], jobs: int | None
) -> None:
    """Call `take(make()(*task))` for each task. Results and exceptions come in the tasks' order, for any `jobs`.

    Each process calls `make` once. This one never waits for another to start, and does a task whenever all are busy.
    """
    others = min(jobs or available_cores(), available_cores()) - 1
    may_start = others > 0 and may_start_processes()
    function, begin, pending, started = make(), time.monotonic(), deque[Future[T]](), list[Future[None]]()
    with _pools().limit(limits=1, user_api="blas"), _naming_lost_workers(), ExitStack() as stack:
        while (task := _attempt(next, tasks, None)).exception() is None and task.result() is not None:
            if may_start and not started and time.monotonic() - begin >= _SECONDS_ALONE:
                pool, recipe = stack.enter_context(processes(others)), pickle.dumps(make)
                started = [pool.submit(_prepare, recipe) for _ in range(others)]
            if sum(not it.done() for it in pending) < _TASKS_A_WORKER * sum(it.done() for it in started):
                pending.append(pool.submit(_call, recipe, task.result()))
            else:
                pending.append(_attempt(function, *task.result()))
            while pending and pending[0].done():
                take(pending.popleft().result())
        for future in pending:
            take(future.result())
        task.result()


def _attempt(function: Callable[..., Any], *arguments: Any) -> Future[Any]:
    """The result or the exception, kept until its turn comes."""
    future = Future[Any]()
    try:
        future.set_result(function(*arguments))
    except Exception as error:
        future.set_exception(error)
    return future


@contextmanager
def _naming_lost_workers() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor as error:
        raise SolveError("A worker process was killed, perhaps for lack of memory. Try fewer --jobs.") from error


@lru_cache(1)
def _made(recipe: bytes) -> Any:
    function = pickle.loads(recipe)()
    _pools().limit(limits=1, user_api="blas")
    return function


def _prepare(recipe: bytes) -> None:
    _made(recipe)


def _call(recipe: bytes, task: tuple[Any, ...]) -> Any:
    return _made(recipe)(*task)
