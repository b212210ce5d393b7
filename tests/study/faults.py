"""Tasks that go wrong as solvers do. They import nothing heavy, so their processes start at once."""

import ctypes
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def answer(start_clock):
    start_clock()
    print("chatter")
    return os.getpid(), tempfile.mkdtemp()


def segfault(start_clock):
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    start_clock()
    os.write(2, b"about to go\n")
    ctypes.string_at(0)


def raise_error(start_clock):
    start_clock()
    raise ZeroDivisionError("a bug")


def hang_with_a_child(path, start_clock):
    """The child leaves the process group, as some solvers' launchers do."""
    child = subprocess.Popen(["sleep", "600"], start_new_session=True)
    Path(f"{path}.part").write_text(f"{os.getpid()} {child.pid}")
    Path(f"{path}.part").rename(path)
    start_clock()
    ctypes.PyDLL(None).sleep(600)  # holds the interpreter


def fill_memory_in_a_child(start_clock):
    start_clock()
    subprocess.run([sys.executable, "-c", "import time; held = b'x' * 400_000_000; time.sleep(600)"])


def prepare_slowly(start_clock):
    time.sleep(1.2)
    start_clock()
    return "ready"


def hold_memory_and_start_programs(start_clock):
    """Each child has its parent's memory until it becomes the program, which here takes a while."""
    held = b"x" * 200_000_000
    start_clock()
    for _ in range(15):
        subprocess.run(["true"], preexec_fn=lambda: time.sleep(0.02))
    return len(held)
