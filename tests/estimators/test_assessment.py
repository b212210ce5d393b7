"""Choosing the ridge penalty, grouped folds, shared work, the nested estimate and the baselines."""

import json
import math
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from pyomo_mosvm import InputError, SparseSVC, SparseSVCCV, compute_front, load_front, verify
from pyomo_mosvm.api.fronts import read_problem, solve_front
from pyomo_mosvm.data.folds import stratified
from pyomo_mosvm.estimators import fold_fronts
from pyomo_mosvm.estimators.plan import make_plan
from pyomo_mosvm.runtime.budget import Budget
from pyomo_mosvm.runtime.progress import ignore
from pyomo_mosvm.settings import make_settings
from tests.truth import close, planted, uppers, write_csv

pytestmark = pytest.mark.usefixtures("kernel")
FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)


def selection(mosvm, *words):
    result = mosvm("select", *words, "--json")
    assert result.status == 0, result.err
    return json.loads(result.out)["selection"]


@pytest.fixture(scope="module")
def visits():
    """Each patient has a class and measurements of their own, which are unrelated."""
    rng, patient = np.random.default_rng(1), np.repeat(np.arange(16), 5)
    X = rng.standard_normal((16, 25))[patient] + 0.05 * rng.standard_normal((80, 25))
    return pd.DataFrame(X).add_prefix("v").assign(label=patient % 2, patient=patient)


def test_keeping_a_patient_in_one_fold_takes_the_score_down_to_chance(mosvm, visits, tmp_path):
    visits.to_csv(tmp_path / "d.csv", index=False)
    common = (tmp_path / "d.csv", "--max-features", 3, "--folds", 4)
    leaky, honest = (selection(mosvm, *common, option, "patient") for option in ("--exclude", "--fold-by"))
    assert leaky["scores"][3]["accuracy"] > 0.9
    assert honest["scores"][3]["accuracy"] < 0.75  # two standard deviations above chance, for 16 patients


def test_the_estimator_keeps_groups_together(visits):
    X, names = visits.filter(like="v"), "p" + visits.patient.astype(str)
    model = SparseSVCCV(2, cv=GroupKFold(4)).fit(X, visits.label, groups=names)
    truth = cross_val_score(SparseSVC(2), X, visits.label, groups=names, cv=GroupKFold(4))
    assert model.front_.selection.scores[2].accuracy == pytest.approx(truth.mean())
    truth = cross_val_score(SparseSVC(2), X, visits.label, groups=visits.patient, cv=StratifiedGroupKFold(4))
    model = SparseSVCCV(2, cv=4).fit(X, visits.label, groups=names)
    assert model.front_.selection.scores[2].accuracy == pytest.approx(truth.mean())
    with pytest.raises(InputError, match="only 3 groups, fewer than the 5 folds"):
        SparseSVCCV(2).fit(X, visits.label, groups=visits.patient % 3)


def test_each_penalty_has_the_scores_of_its_own_fits_and_the_run_verifies(mosvm, tmp_path):
    X, y = planted(0, rows=90, columns=6)
    data = tmp_path / "d.csv"
    pd.DataFrame(X).add_prefix("v").assign(label=y, row=range(90)).to_csv(data, index=False)
    found = selection(mosvm, data, "--exclude", "row", "--l2", "50,0.5", "--folds", 3, "--max-features", 2)
    for score in found["scores"]:
        truth = cross_val_score(SparseSVC(score["k"], l2=score["l2"]), X, y, cv=FOLDS, scoring="roc_auc")
        assert (score["auc"], score["proven_folds"]) == (pytest.approx(truth.mean()), 3)
    found = selection(
        mosvm, data, "--fold-by", "row", "--l2", "auto", "--folds", 2, "--certify", "--out", tmp_path / "run"
    )
    assert {score["l2"] for score in found["scores"]} == {0.09, 0.9, 9, 90}
    assert (load_front(tmp_path / "run").settings.l2, verify(tmp_path / "run", data).unproven) == (found["l2"], [])


def test_the_nested_estimate_and_the_baselines_equal_scikit_learns(mosvm, tmp_path):
    X, y = planted(2, rows=90, columns=6)
    found = selection(mosvm, write_csv(tmp_path / "d.csv", X, y), "--folds", 3, "--max-features", 3, "--nested")
    assert found["nested"]["accuracy"] == pytest.approx(
        cross_val_score(SparseSVCCV(3, cv=FOLDS), X, y, cv=FOLDS).mean()
    )
    everything = cross_val_score(make_pipeline(StandardScaler(), LinearSVC()), X, y, cv=FOLDS, scoring="roc_auc")
    assert found["baselines"]["all_features"]["auc"] == pytest.approx(everything.mean(), abs=0.005)
    assert found["baselines"]["constant"]["accuracy"] == pytest.approx(found["scores"][0]["accuracy"])
    assert 0 < found["baselines"]["l1"]["features"] <= found["nested"]["features"]


def wide_fronts(budget, solve=solve_front):
    settings = make_settings(max_features=4, jobs=1)
    problem = read_problem(*planted(0, rows=40, columns=300), settings)
    trains = [train for train, _ in stratified(problem.data, 2, 0)]
    plan = make_plan(problem, settings, l2=[0.5, 1])
    fronts = fold_fronts.FoldFronts(problem.data, trains, plan, budget, ignore, solve)
    fronts.compute()
    return fronts


def test_counted_work_repeats_and_no_support_crosses_into_a_fold(monkeypatch):
    monkeypatch.setattr(fold_fronts, "FOLD_WORK", 1)
    found = {}

    def solve(problem, *arguments, starts, **keywords):
        known = found.setdefault(problem.data.digest(), [])
        assert starts == known
        front = solve_front(problem, *arguments, starts=starts, **keywords)
        known += [point.support for point in front.points]
        return front

    first, again = (
        [front for stage in each.by_stage for front in stage]
        for each in (wide_fronts(Budget(), solve), wide_fronts(Budget()))
    )
    assert [front.points for front in first] == [front.points for front in again]
    assert {(front.stopped, front.status, len(front.points)) for front in first} == {("work_limit", "feasible", 5)}


def test_under_a_time_limit_every_fold_has_its_points_before_any_proof():
    def solve(problem, settings, budget, *arguments, **keywords):
        return solve_front(problem, settings, Budget(0) if budget.work == math.inf else budget, *arguments, **keywords)

    fronts = wide_fronts(Budget(1000), solve)
    assert {(front.stopped, len(front.points)) for stage in fronts.by_stage for front in stage} == {("time_limit", 5)}


@pytest.mark.parametrize("l2", [0, 0.1])
def test_a_search_is_at_least_as_good_as_its_starts(l2):
    """No single feature tells anything here, so a greedy pass misses the pair."""
    rng = np.random.default_rng(0)
    X, y = rng.standard_normal((60, 50)), np.arange(60) % 2
    X[:, 1] = X[:, 0] + 0.1 * (2 * y - 1)
    settings = make_settings(max_features=2, l2=l2 / 100)
    problem = read_problem(X, y, settings)
    front = solve_front(problem, settings, Budget().share(1, work=0), ignore, starts=[["x1", "x2"]])
    assert uppers(front)[2] == close(SparseSVC(2, l2=l2 / 100).fit(X[:, :2], y).front_.best().error)


def test_costs_signs_and_a_budget_hold_in_every_fold_and_verify(mosvm, tmp_path):
    X, y = planted(0, rows=90, columns=5)
    data = tmp_path / "d.csv"
    pd.DataFrame(X, columns=list("abcde")).assign(label=y).to_csv(data, index=False)
    options = {
        "costs": {"a": 2.5, "b": 0, "c": 1, "d": 0.5, "e": 3},
        "budget": 4,
        "signs": {"c": "-", "d": "+"},
        "l2": 2,
    }
    words = [
        "--costs",
        "a=2.5,b=0,c=1,d=0.5,e=3",
        "--budget",
        "4",
        "--sign",
        "c=-,d=+",
        "--l2",
        "2",
        "--metric",
        "auc",
        "--folds",
        "3",
        "--certify",
    ]
    found = selection(mosvm, data, *words, "--out", tmp_path / "run")
    table, front = pd.read_csv(data).drop(columns="label"), load_front(tmp_path / "run")
    folds = [(compute_front(table.iloc[train], y[train], **options), test) for train, test in FOLDS.split(X, y)]
    for score in found["scores"]:
        aucs = [roc_auc_score(y[test], each.at(score["cost"]).decision_function(X[test])) for each, test in folds]
        assert score["auc"] == pytest.approx(np.mean(aucs))
    assert (front.chosen.complexity, front.chosen.support) == (found["cost"], found["support"])
    assert uppers(front) == close(uppers(compute_front(table, y, **options)))
    assert verify(tmp_path / "run", data).unproven == []


def test_the_page_leads_with_a_rule_that_does_what_it_says_and_names_ties(mosvm, tmp_path):
    X, y = planted(0, rows=120, columns=4)
    table = pd.DataFrame(1e4 + 37 * X, columns=list("abcd")).assign(twin=lambda rows: rows.a, label=y)
    table.to_csv(tmp_path / "d.csv", index=False)
    found = selection(
        mosvm, tmp_path / "d.csv", "--l2", 1, "--max-features", 4, "--alternatives", 3, "--folds", 3, "--out", tmp_path
    )
    mosvm("report", tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8").replace("−", "-")
    points = {name: float(each) for name, each in re.findall(r'"row">(\w+)</th><td>([-+][\d.]+)</td>', page)}
    by_hand = table[list(points)] @ pd.Series(points) > float(re.search(r"is above <b>([-\d.]+)</b>", page)[1])
    changed = (by_hand != (load_front(tmp_path).chosen.decision_function(table) > 0)).sum()
    assert (changed, (by_hand != (y > 0)).sum()) == (found["rounded"]["changed"], found["rounded"]["misclassified"])
    assert (changed <= 1, found["rounded"]["digits"] <= 3) == (True, True)
    parts = ["The decision rule", "SVM on all features", "the best is tied", "What was proven"]
    assert sorted(parts, key=page.index) == parts


def test_an_estimators_weights_keep_their_signs():
    X, y = planted(0, rows=60, columns=4)
    free = SparseSVC(4).fit(X, y).coef_[0]
    signs = {f"x{j + 1}": "+" if weight < 0 else "-" for j, weight in enumerate(free[:2])}
    for model in (SparseSVC(4, signs=signs), SparseSVCCV(4, signs=signs, cv=2)):
        assert (model.fit(X, y).coef_[0, :2] * free[:2] <= 0).all()


def test_when_time_is_short_the_largest_ridge_gets_it_all():
    def solve(*arguments, **keywords):
        return solve_front(*arguments, **keywords).model_copy(update={"seconds": 1000.0})

    stages = wide_fronts(Budget(500), solve).by_stage
    assert [[(front.settings.l2, len(front.points)) for front in stage] for stage in stages] == [[(1, 5)]] * 3
