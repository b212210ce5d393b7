"""What is public is what docs/api.md lists: no more, since it has to keep working, and no less."""

import inspect
import re
from importlib import import_module

import pytest

from pyomo_mosvm.results.point import Record
from tests.truth import ROOT

SECTIONS = dict(
    re.findall(r"^## `?([\w.]+)`?\n(.*?)(?=^## |\Z)", (ROOT / "docs/api.md").read_text("utf-8"), re.M | re.S)
)
MODULES = ["pyomo_mosvm", "pyomo_mosvm.planes", "pyomo_mosvm.formulations"]
PUBLIC = {name: getattr(import_module(module), name) for module in MODULES for name in import_module(module).__all__}


def rows(section):
    """The names in each cell of the section's table."""
    lines = [line for line in SECTIONS[section].splitlines() if line.startswith("| `")]
    return [[re.findall(r"`(\w+)[^`]*`", cell) for cell in line.split(" | ")] for line in lines]


@pytest.mark.parametrize("module", MODULES)
def test_a_module_exports_what_is_listed(module):
    assert sorted(import_module(module).__all__) == sorted(name for row in rows(module) for name in row[0])


@pytest.mark.parametrize(
    "name", ["Front", "ParetoFront", "Point", "TwinPoint", "PlaneModel", "Verification", "Progress"]
)
def test_a_result_has_the_members_that_are_listed(name):
    ours = [base for base in PUBLIC[name].__mro__ if base.__module__.startswith("pyomo_mosvm")]
    members = {member for base in ours for member in vars(base) if not member.startswith(("_", "model_"))}
    assert members == {member for row in rows("Results") if name in row[0] for member in row[1]}


@pytest.mark.parametrize(
    "name", [n for n, value in PUBLIC.items() if inspect.isclass(value) and issubclass(value, Record)]
)
def test_every_field_of_a_result_is_in_the_manual(name):
    manual = "".join((ROOT / f"docs/{page}.md").read_text("utf-8") for page in ("results", "pareto", "planes"))
    assert [field for field in PUBLIC[name].model_fields if f"`{field}`" not in manual] == []


@pytest.mark.parametrize("name", PUBLIC)
def test_it_has_a_docstring(name):
    assert PUBLIC[name].__doc__
