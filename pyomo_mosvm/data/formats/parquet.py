"""Parquet, with the index and the types that pandas notes in a file of its own."""

import json
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from pyomo_mosvm.data.formats.grid import Layout
from pyomo_mosvm.data.formats.structured import parsing
from pyomo_mosvm.data.frames import table_from
from pyomo_mosvm.data.table import MAX_CELLS, Table
from pyomo_mosvm.errors import InputError
from pyomo_mosvm.runtime.workers import import_path

_ALLOWS_GAPS = re.compile(r"U?Int\d+|boolean|(u?int\d+|bool)\[pyarrow\]")
"""Without one of these types, a gap makes floats of whole numbers, and objects of truth values."""
_EXTENSIONS = {
    "pandas.interval": lambda cell, details: pd.Interval(**cell, closed=details["closed"]),
    "pandas.period": lambda cell, details: pd.Period(ordinal=cell, freq=details["freq"]),
}


def read_parquet(content: bytes, layout: Layout) -> Table:
    with parsing(layout, "Parquet"):
        noted, columns = _decoded(content, layout)
        notes = json.loads(noted or "{}")
        described = {str(each.get("field_name", each["name"])): each for each in notes.get("columns", [])}
        typed = [(each["name"], _series(each, described.get(each["name"], {}))) for each in columns]
        index = notes.get("index_columns", [])
        kept = [*_named_index(index, described, dict(typed)), *(pair for pair in typed if pair[0] not in index)]
        names = [name for name, _ in kept]
        # Parquet has only text for a name, where pandas may have had a column's number.
        is_numbered = [level["pandas_type"] for level in notes.get("column_indexes", [])] == ["int64"]
        is_unnamed = is_numbered and names == list(map(str, range(len(names))))
        return table_from(pd.DataFrame(dict(enumerate(values for _, values in kept))), None if is_unnamed else names)


def _decoded(content: bytes, layout: Layout) -> Any:
    done = subprocess.run(
        [sys.executable, "-P", Path(__file__).with_name("parquet_columns.py"), str(MAX_CELLS)],
        input=content,
        env=os.environ | {"PYTHONPATH": import_path(), "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
    )
    if done.returncode:
        said = done.stderr.decode(errors="replace")
        raise ValueError("its content is damaged" if "panicked" in said or not said else said)
    if (decoded := pickle.loads(done.stdout)) is None:
        raise InputError(f"{layout.path} has more than the limit of {MAX_CELLS:,} cells. Take a sample of its rows.")
    return decoded


def _named_index(levels: list[Any], described: dict[str, Any], typed: dict[str, Any]) -> list[tuple[str, Any]]:
    """The levels of the index as columns, if they all have names. A range is noted, and not stored."""
    rows, found = len(next(iter(typed.values()), ())), []
    for level in levels:
        if isinstance(level, str) and level in typed:
            found.append((described[level]["name"], typed[level]))
        elif isinstance(level, dict) and len(numbers := range(level["start"], level["stop"], level["step"])) == rows:
            found.append((level["name"], pd.Series(numbers)))
    is_named = all(name and not str(name).startswith("__index_level_") for name, _ in found)
    return [(str(name), values) for name, values in found] if is_named else []


def _series(column: dict[str, Any], note: dict[str, Any]) -> Any:
    values, (extension, details) = column["values"], column["extension"]
    if column["categories"] is not None:
        return pd.Series(pd.Categorical(values, categories=pd.Index(column["categories"], dtype=object)))
    if extension in _EXTENSIONS:
        make, keywords = _EXTENSIONS[extension], json.loads(details)
        return pd.Series([None if cell is None else make(cell, keywords) for cell in values])
    if isinstance(values, list) and _ALLOWS_GAPS.fullmatch(note.get("numpy_type", "")):
        return pd.Series(pd.array(values))
    series = pd.Series(values, dtype=None if len(values) else object)
    if column["zone"] is not None:
        series = series.dt.tz_localize("UTC").dt.tz_convert(column["zone"])
    is_category = note.get("pandas_type") == "categorical" and series.dtype.kind not in "mM"
    return series.astype("category") if is_category else series
