import os
import sys
from typing import Any, NamedTuple

import numpy as np
import pytest

from pyomo_mosvm import compute_front
from pyomo_mosvm.engines.tree.compiled import loading, store
from pyomo_mosvm.engines.tree.compiled.memory import record
from pyomo_mosvm.engines.tree.compiled.source import KernelSource
from pyomo_mosvm.engines.tree.hinge.kernel import driver
from tests.truth import brute_force, close, instance, python, uppers


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(loading, "_compilations", {})
    return tmp_path


def front_and_messages(**options):
    X, y, said = *instance("plain", 0), []
    front = compute_front(X, y, progress=said.append, **options)
    assert (uppers(front), front.status) == (close(brute_force(X, y)), "optimal")
    return " ".join(progress.activity for progress in said)


def test_a_second_process_finds_the_kernel_compiled(kernel):
    compute_front("tp1")
    assert (
        python(f"from {loading.__name__} import *; from {driver.__name__} import *; print(bool(cached_kernel(SOURCE)))")
        == "True\n"
    )


def test_a_short_run_does_not_wait_for_the_compiler(kernel, empty_cache, monkeypatch):
    monkeypatch.setattr(loading, "_COMMAND", ("-c", "import time; time.sleep(600)"))
    try:
        said = front_and_messages(time_limit=60)
    finally:
        loading.start_compiling(driver.SOURCE).kill()
    assert said.startswith("Compiling")
    assert said.endswith("the next run will be faster.")


def test_a_compiler_that_fails_is_quoted_and_costs_only_time(kernel, empty_cache, monkeypatch):
    monkeypatch.setattr(loading, "_COMMAND", ("-c", "raise SystemExit('No such instruction.')"))
    assert "far slower. No such instruction." in front_and_messages()


def test_a_kernel_that_cannot_be_cached_is_compiled_once_for_the_process(kernel, monkeypatch):
    compute_front("tp1")
    monkeypatch.setattr(loading, "_compilations", {})
    monkeypatch.setattr(store, "cache_file", lambda _: None)  # the compiler's process still finds it
    assert "NUMBA_CACHE_DIR" in front_and_messages()
    assert "Compiling" not in front_and_messages()


def test_without_the_compiler_the_front_is_the_same(kernel, monkeypatch):
    monkeypatch.setenv("NUMBA_DISABLE_JIT", "1")
    assert "NUMBA_DISABLE_JIT" in front_and_messages()


def test_the_cache_moves_on_from_a_folder_that_cannot_be_made(monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", os.path.join(sys.executable, "below a file"))
    assert store.cache_file(driver.SOURCE).parent.is_dir()


class Inner(NamedTuple):
    shift: float
    table: Any


class Outer(NamedTuple):
    rows: int
    inner: Inner
    at: Any


def add_up(state, column):
    for row in range(state.rows):
        state.at.total += state.inner.table[row, column] + state.inner.shift
    return state.inner.table.shape[1]


def example():
    return Outer(2, Inner(-0.25, np.arange(6.0).reshape(2, 3)), record(None, calls=int, total=float)), 0


def test_a_damaged_cache_is_filled_again_with_code_that_reads_and_writes_its_arguments(empty_cache):
    source = KernelSource(add_up, example, ())
    store.cache_file(source).write_bytes(store.sealed(source, b"machine code")[:-1])
    assert loading.cached_kernel(source) is None
    add_up_natively, state = loading.awaited_kernel(source), example()[0]
    assert store.cached_code(source) is not None
    assert (add_up_natively(state, 2), state.at.total) == (3, 2 + 5 - 0.5)
    for other in (state.inner.table.T, state.inner.table.astype(int), state.inner.table[0]):
        with pytest.raises(TypeError, match="other types"):
            add_up_natively(state._replace(inner=Inner(0.0, other)), 0)
