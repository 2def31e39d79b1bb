"""Render a self-contained page. Every value is escaped, and the page may run and fetch nothing."""

import re
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from tactgate.report.formatting import per_thousand, percent, span

MAX_TEXT = 160


def _clip(text: Any) -> str:
    text = "(no answer)" if text is None else str(text)
    return text if len(text) <= MAX_TEXT else text[: MAX_TEXT - 1] + "…"


def _number(value: float | None, digits: int = 3) -> str:
    return "n/a" if value is None else f"{round(value, digits) + 0:.{digits}f}"


def _prose(text: str) -> Markup:
    """Escape a sentence for HTML, and set the commands and settings in backticks as code."""
    return Markup(re.sub(r"`([\w .:{}-]+)`", r"<code>\1</code>", str(escape(text))))


def render_page(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "span": span, "clip": _clip}
    environment.filters |= {"number": _number, "count": "{:,}".format, "thousand": per_thousand}
    environment.filters["prose"] = _prose
    return environment.get_template(template).render(values)
