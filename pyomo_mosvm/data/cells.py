"""What a cell's text means: a number as people write them, a date, or nothing."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np

from pyomo_mosvm.data.dataset import Floats
from pyomo_mosvm.data.table import Table
from pyomo_mosvm.errors import InputError

LARGEST = 1e100
_MISSING = frozenset({"", "?", "na", "n/a", "#n/a", "n.a.", "nan", "null", "<na>", "nat"})
_NO_NUMBER = _MISSING | {"none", "-", "–", "—", "."}
"""Among categories these may be names; among numbers they are gaps."""
_GAP = " '’\u00a0\u202f"


def _number_pattern(mark: str, thousands: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?P<gap>[{thousands}{_GAP}])\d{{3}}(?:(?P=gap)\d{{3}})*"
    digits = rf"(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+"
    return re.compile(
        rf"(?:[$€£¥]\s?)?(?P<sign>[-+−]?)[$€£¥]?(?P<digits>{digits}|inf|infinity)(?P<power>e[-+]?\d{{1,4}})?"
        r"(?:\s?(?:[$€£¥]|(?P<percent>%)))?",
        re.IGNORECASE,
    )


_NUMBERS = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}
_GROUPED_AMOUNT = re.compile(r"[-+−(]?[$£¥]")
"""After these signs, a comma before three digits groups thousands. After € it may well be a decimal mark."""
_MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?"
    r"|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?)\.?"
)
_TIME = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?( ?[ap]m)?( ?(z|utc|[-+]\d\d:?\d\d))?"
_DATE = re.compile(
    rf"(\d{{1,4}}([-/.])\d{{1,2}}\2\d{{1,4}}|(19|20)\d\d-(0\d|1[0-2])|(\d{{1,2}}\.?[- ])?{_MONTH}[- ]\d{{2,4}}"
    rf"|{_MONTH} \d{{1,2}}(st|nd|rd|th)?,? \d{{4}})([ t,]+{_TIME})?|{_TIME}",
    re.IGNORECASE,
)


def text_of(cell: Any) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return "" if cell is None else str(cell)


def is_missing(text: str) -> bool:
    return text.strip().lower() in _MISSING


def lacks_number(text: str) -> bool:
    return text.lower() in _NO_NUMBER


def is_date(text: str) -> bool:
    return _DATE.fullmatch(text) is not None


def read_number(text: str, mark: str) -> float | None:
    """The text as a number with this decimal mark. It may have thousands separators, a currency or a percent sign."""
    is_bracketed = text.startswith("(") and text.endswith(")")  # a negative amount, in accounts
    match = _NUMBERS[mark].fullmatch(f"-{text[1:-1]}" if is_bracketed else text)
    if match is None or (match["power"] and match["digits"][0] in "iI"):
        return None
    digits = match["digits"].replace(match["gap"] or "_", "").replace(",", ".")
    plain = f"{match['sign'].replace('−', '-')}{digits}{match['power'] or ''}"
    return float(Decimal(plain).scaleb(-2) if match["percent"] else plain)


def is_number(text: str) -> bool:
    return any(read_number(text, mark) is not None for mark in _NUMBERS)


def usual_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark of the numbers that can be read in only one way, if they agree."""
    readings = {tuple(mark for mark in _NUMBERS if read_number(text, mark) is not None) for text in set(texts)}
    certain = [marks[0] for marks in readings if len(marks) == 1]
    return certain[0] if len(certain) == 1 else None


def texts_of(table: Table, name: str) -> list[str]:
    return [(cell if type(cell) is str else text_of(cell)).strip() for cell in table.cells[name].values]


def numbers(table: Table, name: str) -> Floats:
    """A column as finite numbers, with NaN where a value is missing."""
    values = table.plain_numbers.get(name)
    if values is None:
        values = _parsed(table, name, texts_of(table, name))
    if too_large := (np.abs(values) > LARGEST).nonzero()[0].tolist():
        value = values[too_large[0]]
        fault = "an infinite value" if np.isinf(value) else f"{value:g}, beyond the limit of {LARGEST:g},"
        raise InputError(
            f"Column {name!r} has {fault} in {table.place(too_large[0])}. "
            "Replace the value, or leave the column out with --exclude."
        )
    return values


def _parsed(table: Table, name: str, texts: list[str]) -> Floats:
    distinct = [text for text in dict.fromkeys(texts) if not lacks_number(text)]
    readings = {mark: {text: read_number(text, mark) for text in distinct} for mark in table.decimal_marks}

    def where(text: str) -> str:
        return f"Column {name!r} has {text[:60]!r} in {table.place(texts.index(text))}"

    for text in distinct:
        if all(reading[text] is None for reading in readings.values()):
            raise InputError(
                f"{where(text)}, which is not a number. Correct or empty that cell; or, if the column holds "
                "categories, say so with --categorical; or leave it out with --exclude."
            )
    marks = [mark for mark, reading in readings.items() if None not in reading.values()]
    if not marks:
        odd = min(([text for text in distinct if reading[text] is None] for reading in readings.values()), key=len)[0]
        raise InputError(f"{where(odd)}, with another decimal mark than the rest. Use one mark throughout.")
    unclear = [text for text in distinct if "," in text or ("." in text and table.doubts_points)]
    is_money = not table.doubts_points and all(_GROUPED_AMOUNT.match(text) for text in unclear)
    if len(marks) > 1 and table.usual_mark is None and unclear and not is_money:
        raise InputError(
            f"{where(unclear[0])}, whose mark may stand for decimals or thousands. "
            "Name the decimal mark, with --decimal , or --decimal ."
        )
    reading = readings[table.usual_mark if table.usual_mark in marks else marks[0]]
    return np.array([reading.get(text, np.nan) for text in texts], dtype=float)
