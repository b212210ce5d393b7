"""How worker processes start. Each test has a new interpreter, since the first pool of one also starts its trackers."""

import os
import subprocess
import sys

import pytest

from tests.truth import ROOT

POOL = """
import multiprocessing, os, signal
from pyomo_mosvm.runtime.workers import processes
with processes(1) as pool:
    future = pool.submit(abs, -7)
    {meanwhile}
    print(future.result(), os.environ.get("PYTHONSAFEPATH"))
"""


def outputs(folder, meanwhile="pass"):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONSAFEPATH"}
    done = subprocess.run(
        [sys.executable, "-P", "-c", POOL.format(meanwhile=meanwhile)],
        cwd=folder,
        env=environment | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    return done.stdout, done.stderr


def test_no_file_in_the_current_folder_is_run(tmp_path):
    for name in ("random", "signal", "loky"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('a script of the user was run')")
    assert outputs(tmp_path) == ("7 None\n", "")


@pytest.mark.skipif(sys.platform == "win32", reason="there is no mask for signals")
def test_the_first_worker_outlives_a_ctrl_c_that_comes_as_it_starts(tmp_path):
    meanwhile = "os.kill(multiprocessing.active_children()[0].pid, signal.SIGINT)"
    assert outputs(tmp_path, meanwhile) == ("7 None\n", "")
