"""The cache of machine code. One that is damaged or cannot be written costs time, and nothing else."""

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import llvmlite

from pyomo_mosvm.engines.tree.compiled.native import kind_of, processor
from pyomo_mosvm.engines.tree.compiled.source import KernelSource

_PACKAGE = Path(__file__).resolve().parents[3]
_COMMON_FILES = (
    "engines/tree/compiled/*.py",
    "engines/tree/staircase.py",
    "engines/tree/walk.py",
    "proof/format.py",
    "runtime/tolerance.py",
)
_SEAL_BYTES = 32


@cache
def argument_kinds(source: KernelSource) -> tuple[Any, ...]:
    return tuple(map(kind_of, source.example()))


@cache
def _version(source: KernelSource) -> bytes:
    """A digest of all that the machine code depends on."""
    files = sorted(path for pattern in (*_COMMON_FILES, *source.files) for path in _PACKAGE.glob(pattern))
    entry = source.entry_point.__module__, source.entry_point.__name__, argument_kinds(source)
    facts = entry, processor(), llvmlite.__version__, os.environ.get("NUMBA_BOUNDSCHECK")
    return hashlib.sha256(b"".join([repr(facts).encode(), *(path.read_bytes() for path in files)])).digest()


def sealed(source: KernelSource, code: bytes) -> bytes:
    return hashlib.sha256(_version(source) + code).digest() + code


def unsealed(source: KernelSource, content: bytes) -> bytes | None:
    """The machine code, if it is whole and of this very source."""
    code = content[_SEAL_BYTES:]
    return code if sealed(source, code) == content else None


def _folders() -> Iterator[Path]:
    if named := os.environ.get("NUMBA_CACHE_DIR"):
        yield Path(named)
    yield Path(__file__).with_name("__pycache__")
    if (users := Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))).is_absolute():
        yield users / "pyomo-mosvm"
    # For a user without a home. The cache holds code, so nobody else may be able to write there.
    with contextlib.suppress(OSError, AttributeError):
        private = Path(tempfile.gettempdir()) / f"pyomo-mosvm-{os.getuid()}"
        private.mkdir(mode=0o700, exist_ok=True)
        if (status := private.lstat()).st_uid == os.getuid() and not status.st_mode & 0o077:
            yield private


def cache_file(source: KernelSource) -> Path | None:
    """In the first folder that has it, or that can be written."""
    for folder in _folders():
        path = folder / f"kernel-{_version(source).hex()[:24]}.bin"
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK) or _read(source, path) is not None:
                return path
    return None


def cached_code(source: KernelSource) -> bytes | None:
    return None if (path := cache_file(source)) is None else _read(source, path)


def _read(source: KernelSource, path: Path) -> bytes | None:
    with contextlib.suppress(OSError):
        return unsealed(source, path.read_bytes())
    return None
