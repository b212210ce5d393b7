import math

import pytest

from pyomo_mosvm.plots.profiles import steps
from pyomo_mosvm.study.summary import caveats, compare, performance_ratios, shifted_geometric_mean
from pyomo_mosvm.study.tables import VERSIONS

INF = math.inf


def run(formulation, status, seconds=None, **more):
    return (
        {"comparison": "l0", "formulation": formulation, "solver": "s", "status": status, "seconds": seconds}
        | {"flag": None, "time_limit": 15.0, "gap": None, "nodes": None, "root_gap": None, "peak_memory_mb": None}
        | more
    )


def by_formulation(comparison):
    return {row["formulation"]: row for row in comparison.rows}


def test_shifted_geometric_means():
    assert shifted_geometric_mean([1, 7], 1) == pytest.approx(3)  # √(2·8) − 1
    assert shifted_geometric_mean([0, 30, 150], 10) == pytest.approx(30)  # ∛(10·40·160) − 10


def test_profiles():
    ratios = performance_ratios({"a": [1, 6, INF, INF], "b": [2, 2, 5, INF]})
    assert ratios == {"a": [1, 3, INF, INF], "b": [2, 1, 1, INF]}
    assert steps(ratios["a"], 10) == ([1, 3, 10], [0.25, 0.5, 0.5])
    assert steps(ratios["b"], 10) == ([1, 2, 10], [0.5, 0.75, 0.75])


def test_neither_a_flagged_run_nor_an_unproven_m_wins():
    runs = [run("sound", "optimal", 1.0), run("sound", "optimal", 7.0)]
    runs += [run("within", "optimal_within_bound", 0.0), run("within", "optimal_within_bound", 3.0)]
    runs += [run("wrong", "optimal", 0.1, flag="beaten"), run("wrong", "optimal", 8.0)]
    runs += [run("broken", "crashed"), run("broken", "feasible", 0.1, gap=0.5)]
    runs += [run("absent", "missing_solver"), run("absent", "unsupported")]
    (comparison,) = compare(runs, shift=1)
    rows = by_formulation(comparison)
    assert list(rows) == ["sound", "wrong", "within", "broken", "absent"]
    assert [row["wins"] for row in rows.values()] == [2, 0, 0, 0, 0]
    assert [row["mean_seconds"] for row in rows.values()] == pytest.approx([3, 11, 15, 15, None])  # √(16·9) − 1 = 11
    assert [row["mean_seconds_within_bound"] for row in rows.values()] == pytest.approx([3, 11, 1, 15, None])
    assert [row["times_best"] for row in rows.values()] == pytest.approx([1, 11 / 3, None, None, None])
    assert (rows["broken"]["failed"], rows["broken"]["unproven"], rows["wrong"]["flagged"]) == (1, 1, 1)
    assert (rows["broken"]["mean_gap"], rows["absent"]["mean_gap"]) == (0.75, None)
    assert comparison.ratios["wrong", "s"] == [INF, 8 / 7]
    assert ("absent", "s") not in comparison.ratios


def test_only_like_is_compared_with_like():
    runs = [run("a", "optimal", 3.0, nodes=0), run("a", "optimal", 3.0, nodes=300), run("a", "optimal", 3.0, nodes=9)]
    runs += [run("b", "optimal", 1.0, nodes=20), run("b", "optimal", 1.0, nodes=20), run("b", "feasible", 15, nodes=5)]
    runs += [run("a", "optimal", 0.1), run("b", "pending"), run("c", "optimal", 0.1, comparison="svm0")]
    l0, svm0 = compare(runs, shift=1)
    assert (l0.cases, l0.common_cases, svm0.cases) == (3, 2, 1)
    assert by_formulation(l0)["a"]["mean_seconds"] == pytest.approx(3)
    assert by_formulation(l0)["a"]["mean_nodes"] == pytest.approx(100)  # √(100·400) − 100
    assert by_formulation(l0)["b"]["mean_nodes"] == pytest.approx(20)


def test_unlike_machines_and_versions_are_pointed_out():
    usual = {f"{name}_version": "1" for name in VERSIONS} | {"cpu": "A", "backend": "highs"}
    usual = run("a", "optimal", 2.0, wall_seconds=2.0, cpu_seconds=2.0, **usual)
    assert caveats([usual, usual | {"backend": "scip", "solver_version": "9"}]) == []
    notes = " ".join(caveats([usual, usual | {"cpu": "B", "solver_version": "2", "cpu_seconds": 1.0}]))
    assert all(words in notes for words in ("processors: A; B", "versions of highs", "busy"))
