"""Formulas as MathML, which browsers draw with no script and no network."""

import re
from typing import Any

from docutils import nodes
from latex2mathml.converter import convert
from sphinx.util import logging


def setup(app: Any) -> None:
    app.add_html_math_renderer("mathml", (_render, None), (_render, None))


def _render(writer: Any, node: Any) -> None:
    formula = convert(node.astext(), display="block" if isinstance(node, nodes.math_block) else "inline")
    if unknown := re.search(r">(\\[^<]+|&)<", formula):
        logging.getLogger(__name__).warning("cannot render %s", unknown[1], location=node)
    # A bar is an absolute value here, and not an operator with space around it.
    writer.body.append(re.sub(r"<mo[^>]*>&#x0007C;</mo>", '<mo stretchy="false" lspace="0" rspace="0">|</mo>', formula))
    raise nodes.SkipNode
