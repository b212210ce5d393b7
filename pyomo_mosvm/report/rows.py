"""Rows of named values as a table on standard output."""

from collections.abc import Mapping, Sequence

from pyomo_mosvm.report.terminal import new_table, plain, print_table


def print_rows(title: str, rows: Sequence[Mapping[str, object]]) -> None:
    table = new_table()
    for name, value in rows[0].items():
        table.add_column(name.replace("_", "\n"), justify="left" if isinstance(value, str | list) else "right")
    for row in rows:
        table.add_row(*(plain(_text(value)) for value in row.values()))
    print(title)
    print_table(table, wrap=False)


def _text(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_text, value))
    return f"{round(value, 4) + 0.0:.10g}" if isinstance(value, float) else "" if value is None else str(value)
