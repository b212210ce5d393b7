import subprocess
import sys

import numpy as np
import pytest

from pyomo_mosvm.data.loading import load_dataset
from pyomo_mosvm.data.synthetic import Recipe, generate
from tests.truth import ROOT, least_error


def test_without_noise_the_planted_features_separate_the_classes():
    table, weights = generate(Recipe(rows=80, features=9, support=3, correlation=0.6, noise=0, seed=5))
    data = load_dataset(table)
    planted = [data.columns.index(name) for name in weights]
    assert len(planted) == 3
    assert data.y.sum() == 0
    assert least_error(data.X, data.y, planted)[0] == pytest.approx(0, abs=1e-6)
    assert least_error(data.X, data.y, planted[:2])[0] > 1


@pytest.mark.parametrize("correlation", [0.7, -0.7])
def test_correlation_and_noise_are_as_stated(correlation):
    table, weights = generate(Recipe(rows=40_000, features=5, support=4, correlation=correlation, noise=1))
    distances = np.abs(np.subtract.outer(range(5), range(5)))
    assert np.cov(table.iloc[:, :5].T) == pytest.approx(correlation**distances, abs=0.03)
    signal = sum(weight * table[name] for name, weight in weights.items())
    assert ((signal > 0) != table["class"]).mean() == pytest.approx(0.25, abs=0.01)  # arctan(noise) / π


def test_a_seed_gives_the_same_data_everywhere(tmp_path):
    options = {"rows": 50, "features": 6, "support": 2, "correlation": 0.5, "seed": 3}
    script = [sys.executable, ROOT / "instances/generate.py", *(f"--{name}={value}" for name, value in options.items())]
    (tmp_path / "data.csv").write_bytes(subprocess.check_output(script))
    digest = load_dataset(generate(Recipe(**options))[0]).digest()
    assert load_dataset(tmp_path / "data.csv").digest() == digest
    assert digest.startswith("7827892fd76cde3d")
    assert load_dataset(generate(Recipe(**options | {"seed": 4}))[0]).digest() != digest
