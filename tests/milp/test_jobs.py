"""`--jobs` for the MILP engine, with real worker processes."""

import io
import json
import multiprocessing
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from pyomo_mosvm import compute_front
from pyomo_mosvm.runtime import workers
from pyomo_mosvm.runtime.journal import keeping_journal
from pyomo_mosvm.solvers.backends import BACKENDS
from tests.milp.test_user_file import copy
from tests.study.tools import eventually, is_gone
from tests.truth import ROOT, brute_force, close, instance, uppers, write_csv

pytestmark = pytest.mark.filterwarnings("ignore::pyomo_mosvm.MosvmWarning")
X, y = instance("opposite rows", 3, rows=30, columns=5)
HARD = instance("plain", 0, rows=200, columns=50)
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT)}


def workers_of(process):
    return [child for child in process.children() if not is_gone(child) and "LokyProcess" in " ".join(child.cmdline())]


def numbers(front):
    rows = [(point.error, point.complexity) for point in front.points]
    rows += [(bound.limit, bound.lower, bound.lower_within_bound or 0) for bound in front.bounds]
    return [number for row in rows for number in row]


def installed(solver):
    if not BACKENDS[solver].is_installed:
        pytest.skip(f"{solver} is not installed")
    return solver


def test_two_jobs_give_the_front_though_a_worker_is_killed():
    killed = []

    def kill_one(progress):
        if "k ≤" in progress.activity and not killed:
            killed.extend(workers_of(psutil.Process()))
            killed[0].kill()

    front = compute_front(X, y, engine="milp", jobs=2, progress=kill_one)
    assert (uppers(front), front.status) == (close(brute_force(X, y)), "optimal")
    assert [warning.startswith("A worker was lost") for warning in front.warnings] == [True]
    assert all(map(is_gone, killed))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"trace": True}, "--trace"),
        ({"l2": 1.0}, "cutting planes"),
        ({"model": "l1"}, "convex"),
        ({"model": "svm0", "local": True, "points": 3}, "--local"),
        ({"solver_options": {"log_file": "highs.log"}}, "'log_file'"),
    ],
)
def test_a_run_that_keeps_to_one_process_says_why(monkeypatch, tmp_path, options, reason):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(workers, "processes", lambda _: pytest.fail("a worker was started"))
    heard = []
    front = compute_front(X[:, :3], y, engine="milp", jobs=2, progress=heard.append, **options)
    assert [reason in each.activity for each in heard if each.lasting and "one job" in each.activity] == [True]
    assert front.status == "optimal" or "local" in options


def test_a_daemonic_process_does_without_workers(monkeypatch):
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    front = compute_front(X[:, :3], y, engine="milp", jobs=2)
    assert (front.status, front.warnings) == ("optimal", [])


def test_a_study_keeps_every_solve_in_its_log(monkeypatch):
    monkeypatch.setattr(workers, "processes", lambda _: pytest.fail("a worker was started"))
    with keeping_journal(log := io.StringIO()):
        front = compute_front(X, y, engine="milp", jobs=2)
    assert log.getvalue().count("Solving report") == front.solves > 1


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"method": "epsilon", "include": "x2", "l1": 0.1},
        {"big_m": 0.05},
        {"costs": {"x1": 0.1, "x2": 0.2, "x3": 0.3, "x4": 12.56, "x5": 7}},
        {"error": "count"},
        {"model": "twin", "l1": 0.1},
        {"model": "svm0", "sigma": 3, "points": 12},
        {"model": "bm", "points": 6},
        {"solver": "scip", "sos1": True},
        {"solver": "scip", "l2": 1.0},
        {"solver": "gurobi"},
        {"solver": "cbc"},
        {"solver": "glpk"},
        {"formulation": "model.cut = pyo.Constraint(rule=lambda m: m.z['x1'] <= 1)"},
        {"formulation": "import beside\nmodel.cut = pyo.Constraint(rule=beside.rule)"},
    ],
    ids=str,
)
def test_two_jobs_give_what_one_gives(tmp_path, options):
    installed(options.get("solver", "highs"))
    if "formulation" in options:
        (tmp_path / "beside.py").write_text("def rule(m):\n    return m.complexity >= 2\n")
        options = {"formulation": copy(tmp_path, new=options["formulation"])}
    seen = set()
    one = compute_front(X, y, engine="milp", jobs=1, **options)
    two = compute_front(
        X, y, engine="milp", jobs=2, progress=lambda _: seen.update(workers_of(psutil.Process())), **options
    )
    assert (len(seen), two.warnings, two.status) == (2, one.warnings, one.status)
    assert [(bound.status, bound.cut_off) for bound in two.bounds] == [(it.status, it.cut_off) for it in one.bounds]
    assert numbers(two) == close(numbers(one))


@pytest.mark.slow
def test_a_script_needs_no_main_guard(tmp_path):
    script = "from pyomo_mosvm import compute_front\nprint(compute_front('wine', engine='milp', jobs=2).warnings[1:])"
    (tmp_path / "script.py").write_text(script)
    done = subprocess.run([sys.executable, "-Wignore", tmp_path / "script.py"], env=ENVIRONMENT, capture_output=True)
    assert (done.stdout, done.stderr) == (b"[]\n", b"")


@pytest.mark.slow
def test_a_time_limit_keeps_the_bounds_of_the_solves_under_way():
    data = instance("plain", 0, rows=300, columns=80)
    front = compute_front(*data, engine="milp", jobs=2, max_features=20, big_m=0.6, time_limit=20)
    assert (front.stopped, workers_of(psutil.Process())) == ("time_limit", [])
    assert all(bound.lower_within_bound > front.bounds[-1].lower for bound in front.bounds[1:])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("solver", "number", "send", "busy"),
    [
        *((solver, signal.SIGINT, os.killpg, 3) for solver in BACKENDS),
        ("highs", signal.SIGINT, os.killpg, 0),
        ("highs", signal.SIGTERM, os.killpg, 3),
        ("scip", signal.SIGTERM, os.kill, 3),
        ("highs", signal.SIGKILL, os.kill, 3),
    ],
)
def test_a_signal_keeps_the_work_and_leaves_no_process(tmp_path, solver, number, send, busy):
    """It comes when the workers have had `busy` seconds of CPU each, which with 0 is while they start."""
    command = [sys.executable, "-m", "pyomo_mosvm", "front", write_csv(tmp_path / "d.csv", *HARD), "--json"]
    command += ["--solver", installed(solver), "--jobs", "2", "--max-features", "16", "--big-m", "1"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with psutil.Popen(command, env=ENVIRONMENT, start_new_session=True, **pipes) as process:

        def cpu_seconds(worker):
            return sum(sum(each.cpu_times()[:4]) for each in (worker, *worker.children()))

        while len(started := workers_of(process)) < 2 or min(map(cpu_seconds, started)) < busy:
            assert process.poll() is None
            time.sleep(0.02)
        family = process.children(recursive=True)
        send(process.pid, number)
        out, err = process.communicate()
    eventually(lambda: all(map(is_gone, family)))
    if number != signal.SIGKILL:
        front = json.loads(out)
        assert (front["stopped"], process.returncode) == ("interrupted", 128 + number)
        assert not [word for word in ("Traceback", "leaked", "worker") if word in err + out]
        assert (front["bounds"][-1]["lower_within_bound"] is not None) == bool(busy)
