import json

import pytest

from pyomo_mosvm import load_front
from pyomo_mosvm.report.terminal import rounded_up
from tests.truth import close


def test_fit_prints_one_point_with_its_objective_and_saves_it(mosvm, tmp_path):
    result = mosvm("fit", "tp1", "--model", "l1", "-C", 10, "--scale", "none", "--json", "--out", tmp_path)
    point = json.loads(result.out)
    assert point["weights"] == close({"x1": -0.75, "x2": -0.5, "x3": -4})
    assert (point["objective"], point["complexity"], point["status"]) == (close(5.25), close(5.25), "optimal")
    assert (point["settings"]["C"], point["classes"]) == (10, ["B", "A"])
    assert load_front(tmp_path).best().weights == point["weights"]


def test_fit_shows_the_weights(mosvm):
    lines = mosvm("fit", "tp2", "--model", "bm", "--scale", "none").out.splitlines()
    assert "w[x1] = -10" in lines
    assert "Objective at C = 10: -4 (at least -4)." in lines


def test_limits_may_be_negative_and_repeated(mosvm):
    result = mosvm("front", "tp1", "--model", "bm", "--epsilon=-2.5", "--epsilon=-3", "--json")
    assert [bound["limit"] for bound in json.loads(result.out)["bounds"]] == [-3, -2.5]


def test_a_convex_front_states_its_gap(mosvm):
    out = mosvm("front", "tp1", "--model", "l2", "--points", 3).out
    assert "Limits proven optimal: 3 of 3" in out
    assert "below the line through them" in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["fit", "tp1", "-C", "0"], "-C cannot be 0"),
        (["fit", "tp1", "--model", "l2", "--local"], "--local"),
        (["front", "tp1", "--error", "squared"], "--error"),
        (["front", "tp1", "--method", "simplex"], "--method"),
        (["reproduce", "--out", __file__], "it is a file"),
    ],
)
def test_bad_input_gets_one_message(mosvm, arguments, cause):
    result = mosvm(*arguments)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert cause in result.err


@pytest.mark.parametrize(("gap", "shown"), [(2.5641, "2.57"), (0.1, "0.1"), (1.0001e-7, "1.01e-07")])
def test_a_printed_gap_is_never_less_than_the_proven_one(gap, shown):
    assert rounded_up(gap) == shown
