"""Reading cells as numbers."""

import re
from typing import Any

import numpy as np

from pyomo_mosvm.data.dataset import Floats
from pyomo_mosvm.data.table import Table
from pyomo_mosvm.errors import InputError

LARGEST = 1e100
_MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "nat"})
_NUMBER = re.compile(r"[-+−]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+−]?inf(inity)?", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+−]?[1-9]\d{0,2},\d{3}")
_TRUTH = {"true": 1.0, "false": 0.0}


def is_missing(cell: Any) -> bool:
    return str(cell).strip().lower() in _MISSING


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def numbers(table: Table, name: str) -> Floats:
    """A column as finite numbers, with NaN where a value is missing."""
    column = table.cells[name]
    if column.dtype.kind in "biuf":
        values = column.to_numpy(dtype=float, na_value=np.nan)
    else:
        values = _parsed(table, name, [str(cell).strip() for cell in column])
    too_large = np.flatnonzero(np.abs(values) > LARGEST)
    if too_large.size:
        value = values[too_large[0]]
        fault = "an infinite value" if np.isinf(value) else f"{value:g}, beyond the limit of {LARGEST:g},"
        raise InputError(
            f"Column {name!r} has {fault} in {table.place(too_large[0])}. "
            "Replace the value, or leave the column out with --exclude."
        )
    return np.asarray(values, dtype=float)


def _parsed(table: Table, name: str, texts: list[str]) -> Floats:
    values = np.full(len(texts), np.nan)
    for position, text in enumerate(texts):
        if is_number(text) and (table.decimal_comma or "," not in text):
            values[position] = float(text.replace(",", ".").replace("−", "-"))
        elif text.lower() in _TRUTH:
            values[position] = _TRUTH[text.lower()]
        elif not is_missing(text):
            raise InputError(
                f"Column {name!r} has {text[:60]!r} in {table.place(position)}, which is not a number. "
                "Replace it, leave the column out with --exclude, or name it with --label if it holds the classes."
            )
    with_comma = [position for position, text in enumerate(texts) if "," in text]
    if with_comma and (any("." in text for text in texts) or all(_THOUSANDS.fullmatch(texts[i]) for i in with_comma)):
        raise InputError(
            f"Column {name!r} has {texts[with_comma[0]]!r} in {table.place(with_comma[0])}, whose comma may mark "
            "decimals or thousands. Save the file with decimal points and no thousands separators."
        )
    return values
