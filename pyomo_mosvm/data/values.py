"""The cells of a table as the values of a `Column`."""

from typing import Any

import numpy as np

from pyomo_mosvm.data import cells
from pyomo_mosvm.data.categories import layout_key, unique_places
from pyomo_mosvm.data.dataset import Floats
from pyomo_mosvm.data.encoding import YES_NO, Column
from pyomo_mosvm.data.labels import label_key
from pyomo_mosvm.data.table import Table


def column_values(column: Column, table: Table) -> Floats:
    """One number a row; NaN where the cell is empty, or holds a category that the column does not know."""
    if column.kind == "number":
        return cells.numbers(table.doubting_points if column.decimal_comma else table, column.name)
    stored = table.cells[column.name]
    keys = [(type(cell), str(cell)) for cell in stored.values]
    distinct = dict(zip(keys, stored.values, strict=True))
    codes = dict(zip(distinct, _codes(column, list(distinct.values())), strict=True))
    return np.where(stored.is_gap, np.nan, np.array([codes[key] for key in keys], dtype=float))


def _codes(column: Column, values: list[Any]) -> list[float]:
    """The answer that each value gives, or its place in `levels`."""
    if column.kind == "yes_no":
        answers = {label_key(word): answer for word, answer in (YES_NO | {"1": 1.0, "0": 0.0}).items()}
        return [answers.get(label_key(value), np.nan) for value in values]
    by_text, by_layout, by_meaning = (unique_places(column.levels, key) for key in (str, layout_key, label_key))

    def place(value: Any) -> float:
        text = cells.text_of(value)
        # A model saved by 0.1.0 knows the byte string b"red" as the text "b'red'".
        for spelling in (text, text.strip(), str(value)):
            if spelling in by_text:
                return by_text[spelling]
        if column.exact and isinstance(value, str | bytes):
            return by_layout.get(layout_key(text), np.nan)
        return by_meaning.get(label_key(str(value)), np.nan)

    return list(map(place, values))
