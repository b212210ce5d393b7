import os
import sys
from types import SimpleNamespace

import pytest
from hypothesis import settings

from pyomo_mosvm.cli import main

os.environ.setdefault("MPLBACKEND", "agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture
def mosvm(monkeypatch, capfd):
    """Run the command in this process, and return its exit status and output."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["mosvm", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        out, err = capfd.readouterr()
        return SimpleNamespace(status=exit.value.code or 0, out=out, err=err)

    return run
