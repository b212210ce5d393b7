"""A folder holds one model for `predict`: a front, or a plane classifier."""

from pathlib import Path

from pyomo_mosvm.errors import InputError

FRONT_FILES = ("front.json", "front.csv", "front.png", "report.html")
PLANE_FILES = ("planes.json", "planes.png")


def set_aside(folder: Path, names: tuple[str, ...]) -> str | None:
    """Rename the files of a model that one of the other kind has replaced, and say so. It may have taken hours."""
    if not (folder / names[0]).is_file():
        return None
    for name in names:
        if (folder / name).is_file():
            (folder / name).replace(folder / f"replaced-{name}")
    return f"The folder held a model of another kind, which is now replaced-{names[0]}."


def holds_planes(run: Path) -> bool:
    """Whether RUN, a folder or a model's own file, is a plane classifier and not a front."""
    if not run.is_dir():
        return run.name.endswith(PLANE_FILES[0])
    front, planes = (run / names[0] for names in (FRONT_FILES, PLANE_FILES))
    if front.is_file() and planes.is_file():
        raise InputError(
            f"{run} holds both a front and a plane classifier. Name the one you mean: {front} or {planes}."
        )
    return planes.is_file()
