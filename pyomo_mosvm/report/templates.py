"""What all HTML pages share: escaping, number formats, and images inside the page."""

import base64
from pathlib import Path
from typing import Any

import jinja2


def render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = lambda value: f"{value:.9g}".replace("-", "−")
    environment.filters["percent"] = lambda value: f"{value:.1%}"
    return environment.get_template(template).render(**values)


def image_address(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()
