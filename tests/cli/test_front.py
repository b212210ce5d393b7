import json
import signal
import subprocess

import pytest

from pyomo_mosvm import load_front
from tests.truth import WINE, brute_force, close, command, instance, write_csv


def test_the_table_names_the_features(mosvm, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = mosvm("front", "wine", "--max-features", 2)
    assert result.status == 0
    assert "positive class 'class_1' (71 rows)" in result.err
    assert any(f"{WINE[2]}" in line and "color_intensity, proline" in line for line in result.out.splitlines())
    assert list(tmp_path.iterdir()) == []


def test_json_is_alone_on_standard_output_and_equals_the_saved_file(mosvm, tmp_path):
    X, y = instance("opposite rows", 0)
    options = ["--include", "x1", "--exclude", "x5", "--group", "g=x2,x3", "--class-weight", "-1=2,1=2", "--l1", 0.5]
    result = mosvm("front", write_csv(tmp_path / "d.csv", X, y), *options, "--json", "--out", tmp_path / "run")
    printed = json.loads(result.out)
    assert printed == json.loads((tmp_path / "run/front.json").read_text())
    truth = brute_force(X, y, groups=[[0], [1, 2], [3]], forced=[0], cost=2 * abs(y), l1=0.5)
    assert [bound["upper"] for bound in printed["bounds"]] == close(truth)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere.csv"], "nowhere.csv"),
        (["tp1", "--label", "kind"], "'kind'"),
        (["tp1", "--exclude", "x9"], "'x9'"),
        (["tp1", "--include", "x9"], "'x9'"),
        (["tp1", "--solver", "simplexx"], "'simplexx'"),
        (["tp1", "--solver-option", "mip_gap=0"], "'mip_gap'"),
        (["tp1", "--solver-option", "presolve"], "NAME=VALUE"),
        (["tp1", "--time-limit", "-1"], "--time-limit"),
        (["tp1", "--out", __file__], "it is a file"),
    ],
)
def test_bad_input_gets_one_message(mosvm, arguments, cause):
    result = mosvm("front", *arguments)
    assert (result.status, result.out) == (2, "")
    assert cause in result.err
    assert result.err.count("\n") == 1


@pytest.mark.parametrize("engine", ["milp", "tree"])
def test_ctrl_c_prints_and_saves_what_was_found(tmp_path, engine):
    arguments = command("front", "wdbc", "--engine", engine, "--json", "--out", tmp_path)
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "gap" in line)
        process.send_signal(signal.SIGINT)
        printed = json.loads(process.communicate(timeout=120)[0])
    assert process.returncode == 130
    assert (printed["status"], printed["stopped"], len(printed["bounds"])) == ("feasible", "interrupted", 31)
    front = load_front(tmp_path)
    assert len(front.points) > 5
    assert front.bounds[4].lower <= 36.91592 <= front.bounds[4].upper + 1e-5


def test_in_one_log_a_notice_follows_the_table(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    arguments = command("front", "tp1", "--out", tmp_path)
    log = subprocess.run(arguments, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=True).stdout
    assert [line.split()[0] for line in log.splitlines()[-2:]] == ["Status:", "Saved"]


def test_a_reader_that_leaves_early_causes_no_traceback(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    with subprocess.Popen(command("solvers", "--json"), stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
