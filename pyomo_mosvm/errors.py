"""What can go wrong, and helpers that word it."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """The data or the options cannot be used. The message names the cause and the remedy."""


class SolverMissing(InputError):
    """The solver is not installed, or has no licence."""


class Unsupported(InputError):
    """This solver cannot take this formulation, or a model of this size."""


class SolveError(RuntimeError):
    """A solver failed or refused a model."""


class VerificationError(Exception):
    """A front is not proven by its certificate. The message says which claim or which step fails."""


class MosvmWarning(UserWarning):
    """Something that changes how a result should be read."""


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listing(names: Iterable[object], most: int = 8) -> str:
    """Quote the first few names, and count the rest."""
    quoted = [repr(str(name)[:60]) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def unknown(kind: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest match if there is one."""
    choices = {str(choice).lower(): str(choice) for choice in known}
    near = get_close_matches(str(name).lower(), choices, n=1)
    remedy = f"Did you mean {choices[near[0]]!r}?" if near else f"Choose from {listing(choices.values(), 12)}."
    return InputError(f"Unknown {kind} {str(name)!r}. {remedy}")


def ranges(sizes: Iterable[float]) -> str:
    """Rising whole numbers as "1, 4 to 7"."""
    runs: list[list[float]] = []
    for size in sizes:
        if runs and size == runs[-1][-1] + 1:
            runs[-1].append(size)
        else:
            runs.append([size])
    return ", ".join(f"{run[0]:g}" if len(run) == 1 else f"{run[0]:g} to {run[-1]:g}" for run in runs)
