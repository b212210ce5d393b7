"""Files that a release saved still open whole, and mean the same.

tests/saved has a folder for each release that changed a format. Add to them, and never make them again.
"""

import io
import json
import shutil

import pandas as pd
import pytest

from pyomo_mosvm import compute_front, load_front, load_pareto_front, verify
from pyomo_mosvm.planes import load_plane_model
from tests.truth import ROOT, close, uppers

FRONTS = ["certified", "big_m", "l1", "twin", "fit", "selected"]
PLANES = ["planes", "kernel_planes"]


@pytest.fixture(params=sorted((ROOT / "tests/saved").iterdir()), ids=lambda folder: folder.name)
def saved(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "saved")


def assert_kept(old, new):
    """Fields may have been added, but none is lost or changed."""
    if isinstance(old, dict):
        for key, value in old.items():
            assert_kept(value, new[key])
    elif isinstance(old, list):
        for pair in zip(old, new, strict=True):
            assert_kept(*pair)
    else:
        assert old == new


@pytest.mark.parametrize(
    ("load", "file"),
    [
        *((load_front, f"{run}/front.json") for run in [*FRONTS, "stopped"]),
        *((load_plane_model, f"{run}/planes.json") for run in PLANES),
        (load_pareto_front, "pareto/front.json"),
    ],
)
def test_every_field_is_read(saved, load, file):
    assert_kept(json.loads((saved / file).read_bytes()), load((saved / file).parent).model_dump(mode="json"))


@pytest.mark.parametrize("run", FRONTS + PLANES)
def test_a_model_predicts_as_it_did(saved, run, mosvm):
    then = pd.read_csv(saved / run / "predictions.csv")
    now = pd.read_csv(io.StringIO(mosvm("predict", saved / run, saved / "data.csv").out))
    assert list(now.prediction) == list(then.prediction)
    assert list(now.score) == close(list(then.score))


@pytest.mark.parametrize("run", ["selected", "twin", "fit"])
def test_a_front_makes_a_report(saved, run, mosvm):
    assert mosvm("report", saved / run).status == 0
    assert load_front(saved / run).best().support[0] in (saved / run / "report.html").read_text("utf-8")


def test_a_certificate_still_proves_its_front(saved):
    assert verify(saved / "certified", saved / "data.csv").unproven == []
    assert verify(saved / "stopped", saved / "data.csv").unproven != []


def test_a_checkpoint_is_taken_up(saved):
    data, seen = saved / "data.csv", []
    options = {"exclude": "importance", "certify": True, "resume": True, "progress": seen.append}
    front = compute_front(data, out=saved / "stopped", **options)
    assert any(progress.activity.startswith("Resuming after") for progress in seen)
    assert verify(saved / "stopped", data).unproven == []
    assert uppers(front) == close(uppers(compute_front(data, exclude="importance")))


def test_exported_data_give_the_same_front(saved):
    direct = compute_front(saved / "data.csv", exclude="importance", class_weight="balanced")
    exported = compute_front(saved / "exported.dat")
    assert uppers(exported) == close(uppers(direct))
    assert exported.chosen.support == direct.chosen.support


def test_a_study_keeps_its_runs(saved, mosvm):
    before = {path: path.read_bytes() for path in saved.glob("study/runs/*.json")}
    runs = json.loads(mosvm("study", saved / "study.toml", "--out", saved / "study", "--json").out)["runs"]
    assert [(run["status"], bool(run["flag"])) for run in runs] == [("optimal", False), ("feasible", True)]
    assert {path: path.read_bytes() for path in saved.glob("study/runs/*.json")} == before


def test_a_front_of_another_model_is_no_classifier(saved, mosvm):
    result = mosvm("report", saved / "pareto")
    assert (result.status, "is from `mosvm pareto`" in result.err) == (2, True)
