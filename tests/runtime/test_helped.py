import multiprocessing
import operator
import os
import time
from functools import partial

import pytest

from pyomo_mosvm.errors import SolveError
from pyomo_mosvm.runtime.helped import run_with_help

MAKE = partial(partial, operator.call)
"""Each task is a function and its arguments."""


def results(tasks, jobs=2):
    taken = []
    run_with_help(MAKE, iter(tasks), taken.append, jobs)
    return taken


def test_results_keep_their_order_though_this_process_overtakes_the_worker(sent_to_workers):
    taken = results([(time.sleep, 0.2), (os.getpid,), *((abs, -n) for n in range(20)), (os.getpid,)])
    assert taken[2:-1] == list(range(20))
    assert taken[1] != os.getpid()
    assert multiprocessing.active_children() == []


def test_the_earliest_exception_wins_over_those_of_later_tasks_and_of_the_stream(sent_to_workers):
    def tasks():
        yield from [(time.sleep, 0.2), (int, "first"), *[(int, "later")] * 5]
        raise OSError

    with pytest.raises(ValueError, match="first"):
        results(tasks())


def test_a_worker_that_dies_is_named(sent_to_workers):
    with pytest.raises(SolveError, match="worker process was killed"):
        results([(os._exit, 1)])


def test_one_job_or_a_daemon_starts_no_process(sent_to_workers, monkeypatch):
    assert results([(os.getpid,)], jobs=1) == [os.getpid()]
    monkeypatch.setattr(multiprocessing.current_process(), "daemon", True)
    assert results([(os.getpid,)]) == [os.getpid()]


def test_short_work_starts_no_process(monkeypatch):
    monkeypatch.setattr("pyomo_mosvm.runtime.helped._SECONDS_ALONE", 3600)
    assert results([(multiprocessing.active_children,)] * 3) == [[]] * 3
