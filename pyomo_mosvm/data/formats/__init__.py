"""Reading a file into a `Table`. Its content decides the format, since files are often misnamed."""

import contextlib
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

from pyomo_mosvm.data.builtin import BUILT_IN
from pyomo_mosvm.data.formats import delimited, structured
from pyomo_mosvm.data.formats.grid import Layout
from pyomo_mosvm.data.table import Table
from pyomo_mosvm.errors import InputError, listing
from pyomo_mosvm.settings import Reading

MAX_BYTES = 500_000_000
_ARFF_SIGN = re.compile(r"^[ \t]*+@attribute[ \t]", re.IGNORECASE | re.MULTILINE)
_DAT_COMMANDS = (
    r"(?:set|param)\s++\w[^;=]{0,200}:=",
    r"param\s++x\s*+[:(][^;=]{0,100000}:=",
    r"param\s*+:[\w\s:]{0,1000}:=",
    r"table\s[\w\s={},]{1,1000}\([\w\s={},():]{1,1000}:=",
    r"""include\s++["']?[\w./\\-]+\.dat["']?\s*+;""",
    r"""load\s++["']?[\w./\\-]+\.(?:tab|csv)\b[^;\n]{0,200}:""",
)
_DAT_SIGN = re.compile(rf"(?:^|[;{{]|\*/)[ \t]*+(?:{'|'.join(_DAT_COMMANDS)})", re.MULTILINE)
_LIBSVM_SIGN = re.compile(r"^[-+.\d]++([eE][-+]?\d+)?([ \t]++(\d+|qid):[-+.\deE]++)++[ \t]*+(#|$)", re.MULTILINE)


def read_table(source: Any, reading: Reading, expected: Collection[str] = ()) -> Table:
    """A path, a built-in name, a DataFrame, an array or a sparse matrix.

    `expected` names columns to look for, in rows that are to be classified. None of those rows is ever skipped.
    """
    if isinstance(source, Table):
        return source
    if not isinstance(source, str | os.PathLike):
        from pyomo_mosvm.data.frames import table_from

        return table_from(source)
    path = Path(source)
    if source in BUILT_IN and not os.path.isfile(path):
        return BUILT_IN[str(source)]()
    if not os.path.exists(path):
        raise InputError(f"There is no file {str(path)!r}. Give a data file, or a built-in name: {listing(BUILT_IN)}.")
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB. Take a sample of its rows.")
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Give the path of a data file.") from None

    layout = Layout(path, reading, frozenset(expected))
    if content.startswith(b"PK\x03\x04"):
        return structured.read_xlsx(content, layout)
    if content.startswith(b"PAR1") and b"\0" in content:  # A text may start so too, but has no zero byte.
        from pyomo_mosvm.data.formats.parquet import read_parquet

        return read_parquet(content, layout)
    return _read_text(_text(content, layout).replace("\r\n", "\n").replace("\r", "\n"), layout)


def _read_text(text: str, layout: Layout) -> Table:
    """The formats with typed columns need pandas, so each reader is loaded only for its own files."""
    if _ARFF_SIGN.search(text, 0, 10**6):
        from pyomo_mosvm.data.formats.arff import read_arff

        return read_arff(text, layout)
    if _DAT_SIGN.search(text, 0, 10**6):
        from pyomo_mosvm.data.formats.dat import read_dat

        return read_dat(text, layout)
    if _LIBSVM_SIGN.search(text, 0, 10**6):
        return structured.read_libsvm(text, layout)
    return delimited.read_delimited(text, layout)


def _text(content: bytes, layout: Layout) -> str:
    if (encoding := layout.reading.encoding) is not None:
        try:
            return content.decode(encoding).removeprefix("\ufeff")
        except (LookupError, ValueError) as error:
            raise InputError(f"Cannot read {layout.path} with --encoding {encoding}: {error}.") from None
    # The first that fits, in this order: statistical detection takes short UTF-8 files for Windows-1252.
    for encoding in ("utf-8", "utf-16") if content[:2] in (b"\xff\xfe", b"\xfe\xff") else ("utf-8", "cp1252"):
        with contextlib.suppress(UnicodeError):
            if "\0" not in (text := content.decode(encoding)):
                return text.removeprefix("\ufeff")
    raise InputError(
        f"{layout.path} is not a text file, an xlsx workbook or a Parquet file. Save the table as one of those, "
        "or name its text encoding with --encoding."
    )
