"""The lock under which Pyomo captures a solver's output."""

import multiprocessing
import threading


def keep_the_lock_private() -> None:
    """For a worker, before it imports Pyomo, which asks `multiprocessing` for that lock.

    It would get a named semaphore, which Python reports as leaked whenever the worker is ended.
    """
    vars(multiprocessing)["Lock"] = threading.Lock
