import os
import subprocess
import sys
import zipfile

from tests.truth import ROOT, command


def test_the_wheel_finds_its_instances_away_from_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    assert (tmp_path / "site/pyomo_mosvm/py.typed").exists()
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    result = subprocess.run(command("front", "tp2"), cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert "12.000000" in result.stdout
    study = command("study", "small", "--dry-run")
    assert b"planted" in subprocess.check_output(study, cwd=tmp_path, env=environment)


def test_the_model_file_runs_under_the_pyomo_command(tmp_path):
    solve = [sys.executable, "-m", "pyomo.scripting.pyomo_main", "solve", "--solver=highs"]
    files = [ROOT / "models/l0.py", ROOT / "instances/tp1.dat"]
    result = subprocess.run([*solve, *files], cwd=tmp_path, capture_output=True, text=True)
    assert "error = 0, features = 1" in result.stdout
