"""The exact value of a number: the shortest decimal that reads back as the same double, which is what a user typed."""

import math
from collections.abc import Iterable
from decimal import Decimal
from fractions import Fraction


def exact(value: float) -> Fraction:
    return Fraction(Decimal(repr(float(value))))


def exact_column(values: Iterable[float]) -> tuple[list[int], int]:
    """Integers, and the one denominator that turns them into the exact values."""
    cells = list(values)
    ratios = {value: Decimal(repr(float(value))).as_integer_ratio() for value in set(cells)}
    denominator = math.lcm(*{below for _, below in ratios.values()})
    integers = {value: above * (denominator // below) for value, (above, below) in ratios.items()}
    return [integers[value] for value in cells], denominator


def is_short(values: Iterable[float]) -> bool:
    """Whether the values are whole or have few enough digits to be meant exactly, and are no rounded calculation's."""
    return all((value % 1 == 0 and abs(value) < 2**53) or float(f"{value:.14g}") == value for value in values)
