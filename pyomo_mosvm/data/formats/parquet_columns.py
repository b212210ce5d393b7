"""A script that decodes the Parquet file on its standard input, and pickles the columns to its standard output.

It has a process to itself because the decoder, arro3, ends its process on some damaged files. To start quickly, it
imports nothing of this package. Its argument is the number of cells beyond which it gives up and writes None.
"""

import pickle
import sys
from typing import Any
from uuid import UUID

import numpy as np
from arro3.core import DataType, Table, dictionary_dictionary
from arro3.io import read_parquet

_TEXTS = (DataType.string(), DataType.large_string(), DataType.binary(), DataType.large_binary())


def decoded(content: bytes, most_cells: int) -> tuple[bytes | None, list[dict[str, Any]]] | None:
    """The notes that pandas has left in the file, and the columns."""
    schema = read_parquet(content).schema
    if any(DataType.is_dictionary(kind) and kind.value_type not in _TEXTS for kind in schema.types):
        # arro3 fails on some such categories. Without Arrow's notes it reads them as their plain values.
        content = b"arrow:schema".join(content.rsplit(b"ARROW:schema", 1))
    most_rows, batches = most_cells // max(1, len(schema)), []
    reader = read_parquet(content, batch_size=min(65_536, 1 + most_rows // 8))
    for batch in reader:
        batches.append(batch)
        if (most_rows := most_rows - batch.num_rows) < 0:
            return None
    columns = Table.from_batches(batches, schema=reader.schema).columns
    return schema.metadata.get(b"pandas"), [_column(schema.field(j), column) for j, column in enumerate(columns)]


def _column(field: Any, column: Any) -> dict[str, Any]:
    kind, categories = field.type, None
    if DataType.is_dictionary(kind):
        kind = kind.value_type
        if kind in _TEXTS:
            listed = map(dictionary_dictionary, column.chunks) if DataType.is_dictionary(column.type) else [column]
            categories = list(dict.fromkeys(text for part in listed for text in part.to_pylist() if text is not None))
    return {
        "name": field.name,
        "values": _values(column.cast(DataType.string() if DataType.is_interval(kind) else kind)),
        "categories": categories,
        "zone": kind.tz,
        "extension": [field.metadata.get(b"ARROW:extension:" + key, b"").decode() for key in (b"name", b"metadata")],
    }


def _values(column: Any) -> Any:
    """An array: of times, or of numbers without gaps. Otherwise a list, with None for each gap."""
    kind = column.type
    if DataType.is_timestamp(kind) or DataType.is_duration(kind):
        letter = "M" if DataType.is_timestamp(kind) else "m"
        return np.array(column.cast(DataType.int64()).to_pylist(), dtype=f"{letter}8[{kind.time_unit}]")
    if kind == DataType.binary(16):
        return [cell and UUID(bytes=cell) for cell in column.to_pylist()]
    is_plain = DataType.is_integer(kind) or DataType.is_floating(kind) or DataType.is_boolean(kind)
    return column.to_numpy() if is_plain and len(column) and not column.null_count else column.to_pylist()


if __name__ == "__main__":
    try:
        pickle.dump(decoded(sys.stdin.buffer.read(), int(sys.argv[1])), sys.stdout.buffer)
    except Exception as error:
        sys.exit(str(error) or type(error).__name__)
