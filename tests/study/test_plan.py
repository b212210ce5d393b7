import json

import numpy as np
import pytest

from pyomo_mosvm.data.builtin import instance_file
from pyomo_mosvm.study.plan import make_plan
from tests.study.tools import write_study
from tests.truth import instance, write_csv

TP1, TREE = 'instances = ["tp1"]\n', "[formulations.tree]\n"


def plan_of(folder, text, data_folder=None):
    return make_plan(write_study(folder, text), data_folder)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("time_limt = 3\n" + TP1 + TREE, "Unknown key 'time_limt'. Did you mean 'time_limit'?"),
        ("time_limit = -1\n" + TP1 + TREE, "at time_limit: It cannot be -1: it should be greater than 0"),
        ('time_limit = "1h"\n' + TP1 + TREE, "at time_limit: It cannot be '1h'"),
        ("seeds = [1, 1]\n" + TP1 + TREE, "at seeds: A seed appears twice"),
        ("format = 2\n" + TP1 + TREE, "Upgrade pyomo-mosvm"),
        (TP1, "at formulations: It is missing"),
        (TP1 + "[formulations.a b]", "not valid TOML"),
        (TP1 + 'formulations = ["tree"]', "it should be a table"),
        (TP1 + TREE + "seeds = [1]", "at formulations.tree: seeds does not belong here. Put it at the top"),
        (TP1 + TREE + 'solver = "scip"', "Put it under [solvers.NAME]"),
        (TP1 + "[formulations.M0.5]\nbig_m = 0.5", 'Write [formulations."M0.5"]'),
        (TP1 + '[formulations."a b"]\nbig_m = -1', 'at formulations."a b": big_m cannot be -1'),
        (
            TP1 + TREE + 'engine = "tree"\nbig_m = 5',
            'big_m is for the MILP engine, so it does not go with engine="tree"',
        ),
        (TP1 + TREE + "C = 5", "A front has no C"),
        (TP1 + TREE + "[solvers.hihgs]", "at solvers.hihgs: Unknown solver 'hihgs'. Did you mean 'highs'?"),
        (TP1 + TREE + "[solvers.highs]\noptions = { presolv = 1 }", "Did you mean 'presolve'?"),
        (TP1 + TREE + "[solvers.highs]\noptions = { random_seed = 1 }", "Use `seeds` instead"),
        (TP1 + TREE + "[solvers.highs]\noptions = { a = [1] }", "at solvers.highs.options.a: It cannot be [1]"),
        (TREE + "[instances.mine]", "name the folder that holds the data with --data"),
        (TREE + '[instances.tp1]\nlabel = "clas"', "at instances.tp1: Unknown label column"),
        (TREE + '[instances.tp1]\ninclude = ["z"]', "Unknown feature to include"),
        (TREE + "l1 = 1\n[instances.tp1]\nl1 = 2", "l1 is also set by the formulation 'tree'"),
        (TREE + "[instances.g]\ngenerate = { row = 5 }", "at instances.g.generate: Unknown key 'row'"),
        (TREE + "[instances.g]\ngenerate = { rows = 5, features = 2, support = 3 }", "A support of 3 needs"),
        ("permutations = 3\n" + TP1 + TREE, "it should be a list, such as [0, 1, 2]"),
        ("permutations = [2, 2]\n" + TP1 + TREE, "A permutation appears twice"),
        ("shift\xa0= 1\n" + TP1 + TREE, "has a no-break space"),
        ("node_limit = 0\n" + TP1 + TREE, "at node_limit: It cannot be 0"),
        ('instances = ["none.mop"]', 'at instances."none.mop": Cannot read'),
        ('[instances."a.py"]\nlabel = "y"', "label is for data sets, and does not apply to a model file"),
        ('instances = ["a.py"]\nformulations.m.big_m = 5', "at formulations.m: big_m is for data sets"),
        (TREE + '[instances.tp1]\nobjectives = ["a"]', "objectives is for a model file"),
        (f"seeds = {list(range(10_001))}\n" + TP1 + TREE, "10,001 runs, and the limit is 10,000"),
    ],
    ids=range(33),
)
def test_a_mistake_is_named_before_anything_is_written(mosvm, tmp_path, text, words):
    result = mosvm("study", write_study(tmp_path, text), "--out", tmp_path / "out")
    assert result.status == 2
    assert words in result.err
    assert not (tmp_path / "out").exists()


def test_the_tree_engine_runs_once_for_all_solvers(mosvm, tmp_path):
    text = 'seeds = [4, 5]\nsolvers = ["highs", "scip"]\n' + TP1 + TREE + "[formulations.sos]\nsos1 = true"
    runs = json.loads(mosvm("study", write_study(tmp_path, text), "--dry-run", "--json").out)["runs"]
    each = [("tree", None), ("sos", "highs"), ("sos", "scip")]
    assert [(run["seed"], run["formulation"], run["solver"]) for run in runs] == [(s, *c) for s in (4, 5) for c in each]


@pytest.mark.parametrize(
    ("instance", "options", "solvers"),
    [
        ("", 'model = "svm0"', ["highs", "scip"]),
        ("", 'model = "l1", engine = "tree"', [None]),
        ("", "costs = { x1 = 1 }", ["highs", "scip"]),
        ("l2 = 1", 'formulation = "perspective"', ["highs", "scip"]),
        ("l2 = 1", 'error = "squared"', [None]),
    ],
)
def test_which_formulations_go_to_the_solvers(tmp_path, instance, options, solvers):
    write_csv(tmp_path / "a.csv", np.arange(3.0)[:, None], np.array([1, -1, 1]))
    text = f'solvers = ["highs", "scip"]\nformulations.f = {{ {options} }}\n[instances."a.csv"]\n{instance}'
    assert [run.configuration.solver for run in plan_of(tmp_path, text).runs] == solvers


def test_a_file_from_windows_is_the_same_study(tmp_path):
    plain = plan_of(tmp_path, TP1 + TREE)
    assert plan_of(tmp_path, "\ufeff" + (TP1 + TREE).replace("\n", "\r\n")).runs == plain.runs


def test_runs_are_known_by_content_and_not_by_name_or_place(tmp_path):
    def key(data="a.csv", name="one", top="", options="big_m = 5", solver="", folder=None):
        text = f'{top}\n[instances.{name}]\ndata = "{data}"\n[formulations.{name}]\n{options}\n'
        return plan_of(tmp_path, text + f'[solvers.{name}]\nsolver = "highs"\n{solver}', folder).runs[0].key

    X, y = instance("plain", 0)
    (tmp_path / "elsewhere").mkdir()
    write_csv(tmp_path / "a.csv", X, y), write_csv(tmp_path / "elsewhere/b.csv", X, y)
    original = key()
    assert key(name="two", top='title = "x"\nshift = 10\nclock = "cpu"') == original
    assert key("b.csv", folder=tmp_path / "elsewhere") == key(options="big_m = 5.0") == original
    others = [key(top=top) for top in ("time_limit = 5", "memory_limit = 500", "seeds = [2]", "threads = 2")]
    others += [key(top="permutations = [1]"), key(top="node_limit = 9")]
    others += [key(options="big_m = 6"), key(solver='options = { presolve = "off" }')]
    X[0, 0] += 1e-9
    write_csv(tmp_path / "a.csv", X, y)
    assert len({original, key(), *others}) == 10


def test_only_options_that_change_the_least_error_make_another_problem(tmp_path):
    alike = ["", "big_m = 1", "sos1 = true", 'scale = "none"', "max_features = 1", 'method = "epsilon"']
    others = ["l1 = 1", 'l1 = 1, scale = "none"', 'error = "count"', 'class_weight = "balanced"', 'model = "svm0"']
    others += ['model = "svm0", sigma = 2', 'include = ["x1"]', "costs = { x1 = 1, x2 = 2, x3 = 3 }"]
    write_csv(tmp_path / "a.csv", *instance("plain", 0, columns=3))
    tables = "".join(f"f{number} = {{ {options} }}\n" for number, options in enumerate(alike + others))
    runs = plan_of(tmp_path, f'instances = ["a.csv"]\n[formulations]\n{tables}').runs
    assert len({run.problem for run in runs[: len(alike)]}) == 1
    assert len({run.problem for run in runs}) == 1 + len(others)
    assert [run.comparison for run in runs[: len(alike)]] == ["l0"] * 4 + ["l0, max_features = 1", "l0"]


@pytest.mark.parametrize("path", sorted(instance_file("studies").glob("*.toml")), ids=lambda path: path.stem)
def test_every_included_study_can_be_planned(mosvm, tmp_path, path):
    for name in path.read_text(encoding="utf-8").split('"'):
        if name.endswith(".csv"):
            write_csv(tmp_path / name, *instance("plain", 0))
    result = mosvm("study", path.stem, "--data", tmp_path, "--dry-run")
    assert result.status == 0
    assert "pending" in result.out


@pytest.mark.parametrize(("costs", "problems"), [("", 1), ("costs = { x1 = 1, x2 = 2 }", 2)])
def test_with_costs_the_most_features_are_part_of_the_problem(tmp_path, costs, problems):
    write_csv(tmp_path / "a.csv", *instance("plain", 0, rows=12, columns=2))
    text = f'[instances."a.csv"]\n{costs}\n[formulations]\none.max_features = 1\ntwo.max_features = 2'
    assert len({run.problem for run in plan_of(tmp_path, text).runs}) == problems
