"""When two errors count as equal, and when a complexity is within a limit."""

from typing import Any

RELATIVE = 1e-6
_ROUNDING = 1e-13
"""By how much of itself a limit may be exceeded. A front can jump, so this is no more than the rounding of a sum."""


def tolerance(error: float) -> float:
    return RELATIVE * max(1.0, abs(error))


def beats(error: float, other: float) -> bool:
    """Whether `error` is less than `other`, by more than the tolerance."""
    return error < other - tolerance(error)


def is_within(complexity: Any, limit: Any) -> Any:
    return complexity <= limit + _ROUNDING * abs(limit)
