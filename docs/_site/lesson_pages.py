"""A lesson as a page: its text and code, with what each cell prints and draws when it is run."""

import contextlib
import io
import re
import tempfile
from pathlib import Path
from typing import Any

import jupytext
import matplotlib
import matplotlib.pyplot as plt


def setup(app: Any) -> None:
    app.connect("builder-inited", _write_pages)
    app.connect("source-read", _link_to_pages)


def _write_pages(app: Any) -> None:
    """Into docs/lessons, which git ignores."""
    folder = Path(app.srcdir) / "lessons"
    folder.mkdir(exist_ok=True)
    for lesson in sorted(folder.parents[1].glob("lessons/*.py")):
        page, pictures = _run(lesson)
        (folder / f"{lesson.stem}.md").write_text(page, encoding="utf-8")
        for name, content in pictures.items():
            (folder / name).write_bytes(content)


def _link_to_pages(_app: Any, _page: str, source: list[str]) -> None:
    source[0] = re.sub(r"\]\(\.\./(lessons/\w+)\.py\)", r"](\1.md)", source[0])


def _run(path: Path) -> tuple[str, dict[str, bytes]]:
    """The page, and its pictures by file name."""
    matplotlib.use("agg")
    parts: list[str] = []
    pictures: dict[str, bytes] = {}
    names: dict[str, Any] = {"__name__": "__main__"}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for cell in jupytext.read(path).cells:
            if cell.cell_type == "markdown":
                parts.append(cell.source)
                continue
            with contextlib.redirect_stdout(io.StringIO()) as printed:
                exec(compile(cell.source, path, "exec"), names)
            parts.append(f"```python\n{cell.source}\n```")
            if printed.getvalue():
                parts.append(f"```text\n{printed.getvalue().rstrip()}\n```")
            for number in plt.get_fignums():
                name, picture = f"{path.stem}_{len(pictures) + 1}.png", io.BytesIO()
                plt.figure(number).savefig(picture, dpi=110)
                pictures[name] = picture.getvalue()
                parts.append(f"![The picture that this cell draws]({name})")
            plt.close("all")
    return "\n\n".join(parts), pictures
