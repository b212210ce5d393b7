"""Reading CSV and TSV files into a `Table` of text."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import charset_normalizer
import pandas as pd

from pyomo_mosvm.data.cells import is_missing, is_number
from pyomo_mosvm.data.table import Table, check_size, default_names
from pyomo_mosvm.errors import InputError

MAX_BYTES = 500_000_000
_SEPARATORS = "\t;|, "
_SAMPLE_LINES = 50


def read_delimited(path: Path) -> Table:
    text = _text(path)
    try:
        separator, width = _layout(text)
        check_size(text.count("\n"), width)
        records = list(_records(text, separator))
    except csv.Error as error:
        raise InputError(f"{path} is not a CSV file: {error}. Check its quotation marks.") from None
    if not records:
        raise InputError(f"{path} is empty. It needs one row for each example, with its features and its class.")
    if width < 2:
        raise InputError(f"{path} has only one column. Separate features and class by commas, semicolons or tabs.")

    records = _without_titles(records, width)
    for line, row in records:
        if len(row) < width or any(row[width:]):
            raise InputError(
                f"Line {line} of {path} has {len(row)} fields where the other lines have {width}. "
                "Mend or remove that line."
            )
    cells = pd.DataFrame([row[:width] for _, row in records], index=[line for line, _ in records], dtype=object)
    cells = cells.loc[:, (cells != "").any()]
    names = default_names(cells.shape[1])
    if _starts_with_header(cells):
        names = [name or default for name, default in zip(cells.iloc[0], names, strict=True)]
        cells = cells.iloc[1:]
    return Table(cells.set_axis(names, axis=1), row_word="line", decimal_comma=True)


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB. Take a sample of its rows.")
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give the path of a CSV file.") from None
    decoded = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise InputError(f"{path} is not a text file. Save the table as CSV in UTF-8.")
    return text.removeprefix("\ufeff")


def _records(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not blank, each with its line number."""
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        if any(cells):
            yield reader.line_num, cells


def _layout(text: str) -> tuple[str, int]:
    """The first separator that splits most of the opening lines into the same number of fields, and that number."""
    best, layout = 0.0, (",", 1)
    for separator in _SEPARATORS:
        widths = [len(row) for _, row in islice(_records(text, separator), _SAMPLE_LINES)]
        if not widths:
            return layout
        width, count = Counter(widths).most_common(1)[0]
        if width > 1 and count / len(widths) > best:
            best, layout = count / len(widths), (separator, width)
            if best > 0.6:
                break
    return layout


def _without_titles(records: list[tuple[int, list[str]]], width: int) -> list[tuple[int, list[str]]]:
    """Skip opening lines that hold a single piece of text, or a comment."""
    for position, (_, row) in enumerate(records[:_SAMPLE_LINES]):
        filled = [cell for cell in row if cell]
        sparse = len(row) < width or (len(filled) == 1 and width > 2)
        if not sparse or len(filled) > max(1, width // 2) or all(map(is_number, filled)):
            return records[position:]
    return records


def _starts_with_header(cells: pd.DataFrame) -> bool:
    """Whether the first row names the columns. It does if it has text above numbers, or counts 0, 1, 2, …."""
    first, below = list(cells.iloc[0]), cells.iloc[1:_SAMPLE_LINES]
    numeric = [any(map(is_number, below[column])) for column in below]
    worded = [not is_number(cell) and not is_missing(cell) for cell in first]
    if not any(numeric) or any(word and number for word, number in zip(worded, numeric, strict=True)):
        return any(worded)
    # Features named by numbers (years, wavelengths): the label's name then occurs nowhere else in its column.
    labels = cells.iloc[1:, -1]
    if worded[-1] and first[-1] not in set(labels) and labels.nunique() > 1:
        return True
    return len(first) > 3 and first == [str(number) for number in range(len(first))]
