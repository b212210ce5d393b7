"""Options with two names: one of their own, and one that means something else in other commands."""

from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from pyomo_mosvm.errors import InputError, flag
from pyomo_mosvm.settings import Amount, Factor, validated

Value = TypeVar("Value")


def _number_or_word(value: Any) -> Any:
    with suppress(TypeError, ValueError):
        return float(value)
    return str(value).lower()


class _OwnNames(BaseModel):
    """A bad value is refused here, under the name by which it was given."""

    model_config = ConfigDict(allow_inf_nan=False)

    twin_c: Factor = 1.0
    l1_grid: Annotated[list[Amount], Field(min_length=1)] = []
    l2_grid: Annotated[
        list[Annotated[Amount | Literal["auto"], BeforeValidator(_number_or_word)]], Field(min_length=1)
    ] = []


def either(name: str, value: Value | None, synonym: str, other: Value | None) -> Value | None:
    """The value that was given under one name or both. None stands for none."""
    if value is not None and other is not None and value != other:
        raise _conflict(name, value, synonym, other)
    return other if value is None else value


def with_twin_c(twin_c: Any = None, **options: Any) -> dict[str, Any]:
    """The options with `twin_c` as `C`, which is the name that results record."""
    if twin_c is None:
        return options
    if options.get("model") != "twin":
        raise InputError("--twin-c is for --model twin. Leave it out.")
    return options | {"C": either("twin_c", validated(_OwnNames, {"twin_c": twin_c}).twin_c, "C", options.get("C"))}


def penalties(name: Literal["l1", "l2"], plain: list[Any], grid: list[Any] | None) -> list[Any]:
    """Those to choose among: the list of `l1_grid` or `l2_grid`, or else that of `l1` or `l2`."""
    if grid is None:
        return plain
    validated(_OwnNames, {f"{name}_grid": grid})
    if plain and set(map(_number_or_word, plain)) != set(map(_number_or_word, grid)):
        raise _conflict(f"{name}_grid", grid, name, plain)
    return grid


def _conflict(name: str, value: Any, synonym: str, other: Any) -> InputError:
    one, two = (",".join(map(str, each)) if isinstance(each, list) else str(each) for each in (value, other))
    return InputError(
        f"{flag(name)} and {flag(synonym)} are one option here, but were given {one!r} and {two!r}. Leave one out."
    )
