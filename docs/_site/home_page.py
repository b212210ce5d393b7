"""The README, at the top of the home page."""

import re
from pathlib import Path
from typing import Any


def setup(app: Any) -> None:
    app.connect("source-read", _prepend_readme)


def _prepend_readme(app: Any, page: str, source: list[str]) -> None:
    if page == "index":
        readme = Path(app.srcdir).parent / "README.md"
        app.env.note_dependency(readme)
        # Its links start one folder further out.
        text = re.sub(r"\]\((?!\w+:|#)", "](../", readme.read_text(encoding="utf-8")).replace("](../docs/", "](")
        source[0] = f"{text}\n{source[0]}"
