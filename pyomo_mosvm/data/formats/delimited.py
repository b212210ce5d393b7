"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice

from pyomo_mosvm.data.formats.grid import SAMPLE_ROWS, Layout, Line, common_width, table_of
from pyomo_mosvm.data.table import Table, check_size
from pyomo_mosvm.errors import InputError

_SEPARATORS = "\t;|, "
_NAMED = {"tab": "\t", "\\t": "\t", "space": " "}
_HINT = re.compile(r"sep=(.)\s*?[\r\n]")
"""A first line by which Excel is told the separator."""


def read_delimited(text: str, layout: Layout) -> Table:
    given = layout.reading.separator
    if hint := _HINT.match(text):
        given, text = given or hint[1], text[len("sep=,") :]
    if given is not None and len(_NAMED.get(given, given)) != 1:
        raise InputError(f"--separator takes one character, 'tab' or 'space', not {given!r}.")
    text = text.rstrip("\x1a")
    try:
        separator = _NAMED.get(given, given) if given else _separator(text, layout)
        check_size(text.count("\n"), common_width(list(islice(_lines(text, separator), SAMPLE_ROWS)))[0])
        lines = list(_lines(text, separator))
    except (csv.Error, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(f"{layout.path} is not a CSV file: {error}. Check its quotes, and --separator.") from None
    return table_of(lines, layout, "line")


def _lines(text: str, separator: str) -> Iterator[Line]:
    source = map(str.strip, io.StringIO(text, newline=None)) if separator == " " else io.StringIO(text, newline=None)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    for row in reader:
        if row:
            yield reader.line_num, [cell.strip() for cell in row]


def _separator(text: str, layout: Layout) -> str:
    """The first that splits most of the opening lines into the same number of fields."""
    best, chosen = 0.0, "\x1f"  # one that no text has: a single column
    for separator in _SEPARATORS:
        lines = list(islice(_lines(text[: 10**7], separator), SAMPLE_ROWS))
        if len(layout.expected) == 1 and lines and lines[0][1] == list(layout.expected) and separator == ",":
            return "\x1f"
        width, share = common_width(lines)
        if width > 1 and share > best:
            best, chosen = share, separator
            if best > 0.6:
                break
    return chosen
