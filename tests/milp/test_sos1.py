import numpy as np
import pytest

from pyomo_mosvm import compute_front, fit
from tests.pareto.test_backends import installed
from tests.truth import assert_consistent, brute_force, close, instance, uppers

pytestmark = pytest.mark.parametrize("solver", installed("scip", "gurobi"))


@pytest.mark.parametrize("kind", ["opposite rows", "separable", "duplicate column", "constant column"])
def test_it_is_optimal_without_any_m(solver, kind, monkeypatch):
    monkeypatch.setattr("pyomo_mosvm.milp.stepwise.forward", lambda *_: [])
    monkeypatch.setattr("pyomo_mosvm.milp.stepwise.backward", lambda *_: [])
    X, y = instance(kind, 1, columns=4)
    front = compute_front(X, y, solver=solver, sos1=True)
    assert (uppers(front), front.status, front.model, front.big_m) == (close(brute_force(X, y)), "optimal", "l0", None)
    assert_consistent(front, X, y)


def test_groups_forced_features_weights_and_a_penalty(solver):
    X, y = instance("opposite rows", 2, columns=6)
    cost = np.random.default_rng(0).integers(1, 9, len(y)).astype(float)
    options = {"groups": {"g": ["x1", "x2"]}, "include": "x6", "sample_weight": cost, "l1": 0.7}
    front = compute_front(X, y, solver=solver, sos1=True, **options)
    truth = brute_force(X, y, cost=cost, l1=0.7, groups=[[0, 1], [2], [3], [4], [5]], forced=[4])
    assert (uppers(front), front.status) == (close(truth), "optimal")


def test_the_fit(solver):
    X, y = instance("opposite rows", 2, columns=4)
    point = fit(X, y, C=1, solver=solver, sos1=True)
    assert (point.objective, point.status) == (close(min(e + k for k, e in enumerate(brute_force(X, y)))), "optimal")


@pytest.mark.parametrize("fault", ["nearly dependent", "outlier"])
def test_where_tolerances_could_hide_huge_weights_nothing_is_claimed(solver, fault):
    X, y = instance("opposite rows", 0)
    if fault == "outlier":
        X[10, 0] = 1e10
    else:
        X[:, 1] = X[:, 0] + 1e-9 * y * np.where(np.arange(len(y)) % 7, 1, -1)
    front = compute_front(X, y, solver=solver, sos1=True)
    assert front.status == "feasible"
    assert "huge weight on 'x1'" in front.warnings[-1]
