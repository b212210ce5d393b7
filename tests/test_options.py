"""An option is declared once, and every interface gets it from there in its own spelling."""

import inspect
import re

import pytest
from typer.main import get_command

from pyomo_mosvm import InputError, MosvmWarning, SparseSVC, SparseSVCCV, compute_front
from pyomo_mosvm.cli import app
from pyomo_mosvm.errors import flag, with_keywords
from pyomo_mosvm.report.command import repeating_command
from pyomo_mosvm.settings import OPTIONS
from pyomo_mosvm.study.plan import make_plan
from tests.truth import instance


@pytest.mark.parametrize("name", OPTIONS)
def test_it_reaches_its_commands_and_the_docstring(name):
    commands = get_command(app).commands
    for command in OPTIONS[name].commands.split():
        assert any(flag(name) in parameter.opts for parameter in commands[command].params)
    assert (f"\n{name} : " in inspect.getdoc(compute_front)) == ("front" in OPTIONS[name].commands.split())


@pytest.mark.parametrize(
    ("words", "keywords", "named"),
    [
        ("--max-features -1", {"max_features": -1}, "max_features"),
        ("--model l1 --big-m 5", {"model": "l1", "big_m": 5}, "big_m"),
        ("--error squared", {"error": "squared"}, "l2"),
        ("--l2 -1", {"l2": -1}, "l2"),
        ("--l2 nan", {"l2": float("nan")}, "l2"),
        ("--certify", {"certify": True}, "out"),
    ],
)
def test_python_names_keywords_and_the_command_names_flags(mosvm, words, keywords, named):
    result = mosvm("front", "tp1", *words.split())
    assert (result.status, flag(named) in result.err) == (2, True)
    with pytest.raises(InputError, match=named) as raised:
        compute_front("tp1", **keywords)
    assert "--" not in str(raised.value)


def test_estimators_and_warnings_name_keywords_too():
    X, y = instance("plain", 0)
    with pytest.raises(InputError, match=r"^max_features cannot"):
        SparseSVC(-1).fit(X, y)
    with pytest.warns(MosvmWarning, match=r"^local proves nothing"):
        compute_front(X, y, model="svm0", local=True, epsilon=1)


@pytest.mark.parametrize(
    ("message", "respelt"),
    [
        ("Use --max-features 3, or --missing median.", 'Use max_features=3, or missing="median".'),
        ("Say which, with --header or --no-header.", "Say which, with header or `header=False`."),
        ("--group and --solver-option (-C too)", "groups and solver_options (C too)"),
        ("Column '--l1' isn't in my--out or --out/a.csv; see `mosvm front --help`.", None),
    ],
)
def test_only_options_are_respelt(message, respelt):
    assert with_keywords(message) == (respelt or message)


def test_a_column_that_looks_like_a_flag_keeps_its_name():
    with pytest.raises(InputError, match=re.escape("'--big-m'")):
        compute_front("tp1", include="--big-m")


def without_times(text):
    return re.sub(r'"seconds": [^,\n]+', "", text)


@pytest.mark.parametrize(
    ("command", "name", "synonym", "value", "other"),
    [
        ("front tp1 --model twin --max-features 1 --json", "--twin-c", "-C", "2", "3"),
        ("export tp1 --model twin --max-features 1 --format lp", "--twin-c", "-C", "2", "3"),
        ("planes tp1 --folds 2 --json", "--classifiers", "--method", "psvm", "gepsvm"),
        ("select tp1 --folds 2 --max-features 1 --jobs 1 --json", "--l1-grid", "--l1", "0.5,2", "0.5"),
    ],
)
def test_an_option_s_two_names_give_one_result(mosvm, command, name, synonym, value, other):
    def run(*more):
        return mosvm(*command.split(), *more)

    results = [run(name, value), run(synonym, value), run(name, value, synonym, value)]
    assert {(each.status, without_times(each.out)) for each in results} == {(0, without_times(results[0].out))}
    assert without_times(run(name, other).out) != without_times(results[0].out)
    conflict = run(name, value, synonym, other)
    assert (conflict.status, f"{name} and {synonym} are one option" in conflict.err) == (2, True)


def test_out_file_names_the_file_of_export_and_report(mosvm, tmp_path):
    compute_front("tp1", max_features=1).save(tmp_path / "run")
    for command, file in ((("export", "tp1"), tmp_path / "a.dat"), (("report", tmp_path / "run"), tmp_path / "a.html")):
        assert mosvm(*command, "--out-file", file, "--out", file.with_stem("b")).status == 2
        assert not file.exists()
        assert (mosvm(*command, "--out-file", file).status, file.exists()) == (0, True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("front tp1 --twin-c 2", "--twin-c is for --model twin"),
        ("export tp1 --twin-c 2 --format lp", "--twin-c is for --model twin"),
        ("front tp1 --model twin --twin-c 0", "--twin-c cannot be 0"),
        ("select tp1 --l2-grid 1,-1", "--l2-grid cannot be"),
        ("select tp1 --l2-grid ,", "--l2-grid cannot be"),
        ("select tp1 --l1-grid auto", "--l1-grid cannot be"),
        ("select tp1 --l2-grid auto --l2 5", "--l2-grid and --l2 are one option"),
        ("study small --parallel-runs 0", "--parallel-runs cannot be 0"),
        ("study small --parallel-runs 2 --jobs 1", "--parallel-runs and --jobs are one option"),
    ],
)
def test_a_mistake_is_reported_under_the_name_that_was_given(mosvm, words, message):
    result = mosvm(*words.split())
    assert (result.status, message in result.err) == (2, True), result.err


def test_the_grids_of_the_estimator():
    X, y = instance("plain", 0)
    for grids in ({"l1_grid": [0.5, 2]}, {"l1": [0.5, 2]}, {"l1_grid": [0.5, 2], "l1": (2.0, 0.5)}):
        model = SparseSVCCV(1, cv=2, **grids).fit(X, y)
        assert {score.l1 for score in model.front_.selection.scores} == {0.5, 2}
    with pytest.raises(InputError, match=r"^l2_grid and l2 are one option"):
        SparseSVCCV(1, cv=2, l2=1, l2_grid="auto").fit(X, y)


def test_twin_c_is_the_same_run_as_c_in_a_study_and_in_python(tmp_path):
    keys = []
    for line in ("twin_c = 2", "C = 2", "C = 3"):
        (tmp_path / "s.toml").write_text(f'instances = ["tp1"]\n[formulations.a]\nmodel = "twin"\n{line}')
        keys.append(make_plan(tmp_path / "s.toml").runs[0].key)
    assert keys[0] == keys[1] != keys[2]
    assert "--twin-c 2.0" in repeating_command(compute_front("tp1", model="twin", twin_c=2, max_features=0))


@pytest.mark.parametrize("command", ["", *get_command(app).commands])
def test_no_help_shows_a_switch_as_taking_a_value(mosvm, command):
    result = mosvm(*command.split(), "--help")
    assert "--help" in result.out
    assert "<bool" not in result.out.lower()
