"""The baseline of the speed figures solves the right problem, and a ratio is refused if its two sides disagree."""

from importlib import import_module

import pandas as pd
import pytest

from tests.truth import ROOT, brute_force, close, instance


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return import_module


@pytest.mark.parametrize("seed", range(2))
def test_the_textbook_loop_finds_what_enumeration_finds(script, seed):
    X, y = instance("plain", seed)
    table = pd.DataFrame(1000 * X + 7).assign(constant=1, label=["yes" if sign > 0 else "no" for sign in y])
    assert script("textbook").loop(table, 3).errors == close(brute_force(X, y, largest=3)[1:])


def test_a_loop_whose_m_cuts_off_the_optimum_fails_the_benchmark(script, monkeypatch, capsys):
    headline = script("headline")
    cases = [("small", headline.planted(30, 5), 2)]
    headline.against_the_loop(cases)
    assert "times as fast" in capsys.readouterr().out
    monkeypatch.setattr(script("textbook"), "M", 0.1)
    with pytest.raises(SystemExit, match="different errors"):
        headline.against_the_loop(cases)
