"""Finding the table in a grid of text: under titles, among blank rows, with or without a header."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from pyomo_mosvm.data.cells import is_date, is_missing, is_number, lacks_number, usual_mark
from pyomo_mosvm.data.labels import label_key
from pyomo_mosvm.data.table import Table, default_names
from pyomo_mosvm.errors import InputError, listing
from pyomo_mosvm.settings import Reading

SAMPLE_ROWS = 50
Line = tuple[int, list[str]]


class Layout(NamedTuple):
    """What is known about a file before it is read."""

    path: Path
    reading: Reading
    expected: frozenset[str]


def common_width(lines: list[Line]) -> tuple[int, float]:
    """The usual number of fields, and the share of the lines that have it."""
    counts = Counter(len(row) for _, row in lines if any(row))
    width = max(counts, key=lambda width: (counts[width], width), default=0)
    return width, counts[width] / max(1, counts.total())


def table_of(lines: list[Line], layout: Layout, row_word: str) -> Table:
    path, reading = layout.path, layout.reading
    width = common_width(lines[: 4 * SAMPLE_ROWS])[0] or common_width(lines)[0]
    if width == 0:
        raise InputError(f"{path} is empty. It needs one row for each example.")
    start = _first_row(lines, width, layout)
    titles = [number for number, row in lines[:start] if any(row)]
    lines = [line for line in lines[start:] if any(line[1]) or (layout.expected and len(line[1]) == width)]
    for number, row in lines:
        if any(row[width:]) or (len(row) < width and not _lacks_only_unnamed(row, lines[0][1])):
            raise InputError(
                f"{row_word.capitalize()} {number} of {path} has {len(row)} fields where the others have {width}. "
                "Mend or remove it, or name the separator with --separator."
            )
    rows = [row if len(row) == width else (row + [""] * width)[:width] for _, row in lines]
    cells = pd.DataFrame(rows, index=[number for number, _ in lines], dtype=object)
    has_header = _starts_with_header(cells, layout) if reading.header is None else reading.header
    used = (cells != "").any().to_numpy()
    cells = cells.loc[:, used if has_header else used.cumsum().astype(bool) & used[::-1].cumsum().astype(bool)[::-1]]
    names = default_names(cells.shape[1])
    if has_header:
        names = [" ".join(name.splitlines()) or default for name, default in zip(cells.iloc[0], names, strict=True)]
        cells = cells.iloc[1:]
    mark = reading.decimal or usual_mark(cells.iloc[: 1 + 20_000 // width].to_numpy().ravel())
    return Table(
        cells.set_axis(names, axis=1),
        row_word=row_word,
        decimal_marks=reading.decimal or ".,",
        usual_mark=mark,
        is_named=has_header,
        notices=(f"Skipped the title in {row_word} {', '.join(map(str, titles))}.",) if titles else (),
    )


def _lacks_only_unnamed(row: list[str], first: list[str]) -> bool:
    """Whether a short row lacks only what a separator at the end of the other rows adds."""
    return len(first) >= len(row) > 1 and not any(first[len(row) :])


def _first_row(lines: list[Line], width: int, layout: Layout) -> int:
    """Titles and comments fill far fewer cells than the table's rows do, and one of them is text."""
    filled = [[cell for cell in row if cell] for _, row in lines[:SAMPLE_ROWS]]
    most = max(map(len, filled), default=0)
    for position, cells in enumerate(filled):
        if layout.expected and layout.expected <= set(cells):
            return position
    for position, cells in enumerate(filled):
        is_comment = bool(cells) and cells[0].startswith("#") and len(lines[position][1]) != width
        is_sparse = len(cells) <= most // 2 and (len(lines[position][1]) != width or len(cells) <= min(2, most - 2))
        if cells and not is_comment and (not is_sparse or all(map(is_number, cells))):
            return position
    return 0


def _starts_with_header(cells: pd.DataFrame, layout: Layout) -> bool:
    first = list(cells.iloc[0])
    if layout.expected & set(first) or len(cells) == 1:
        return not all(map(is_number, first)) or layout.expected <= set(first)
    below = cells.iloc[1 : 40 * SAMPLE_ROWS]
    worded = [not is_number(cell) and not lacks_number(cell) and not is_date(cell) for cell in first]
    numeric = [any(is_number(cell) for cell in below[column].iloc[:SAMPLE_ROWS]) for column in below]
    above_numbers = [word for word, number in zip(worded, numeric, strict=True) if number]
    # A name does not come back among its column's values, as a category does. Numbers can be names too (years).
    recurs = [
        label_key(first[place]) in set(map(label_key, set(below.iloc[:, place])))
        for place in range(len(first))
        if worded[place] and not numeric[place] and not is_missing(first[place])
    ]
    if above_numbers and 2 * sum(above_numbers) >= len(above_numbers):
        return True
    if any(above_numbers):
        if not any(recurs) and (worded[-1] or sum(above_numbers) > 1):
            return True
        stray = [cell for cell, word, number in zip(first, worded, numeric, strict=True) if word and number]
        raise InputError(
            f"The first row of {layout.path} has {listing(stray)} among numbers, so it may be a header or a row with "
            "a mistake. Say which, with --header or --no-header."
        )
    if recurs and not any(recurs) and worded[-1] and not numeric[-1] and below.iloc[:, -1].nunique() > 1:
        return True
    return len(first) > 3 and first == [str(number) for number in range(len(first))]
