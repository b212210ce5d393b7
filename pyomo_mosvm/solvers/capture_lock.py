"""The lock under which Pyomo captures a solver's output."""

import threading


def keep_the_lock_private() -> None:
    """For a worker. Pyomo's own lock is a named semaphore, which is reported as leaked when the process is ended."""
    from pyomo.common import dependencies

    dependencies.capture_output_lock = threading.Lock()
