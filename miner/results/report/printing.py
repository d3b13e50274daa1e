"""Values as the page prints them."""

import re
from datetime import datetime

from markupsafe import Markup, escape

WHOLE_FROM = 99.95
SMALLEST_DECIMAL = 0.001


def with_code(sentence: str) -> Markup:
    """What the terminal has between backticks is set as code. All of it stays text."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(sentence))))


def shown(value: object) -> str:
    if value is None:
        return "–"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d}"
    if isinstance(value, int | float):
        return with_minus(format(value, _number_format(value)))
    return str(value)


def in_unit(value: float | None, is_share: bool) -> str:
    return f"{shown(100.0 * value)}%" if is_share and value is not None else shown(value)


def with_minus(number: str) -> str:
    return number.replace("-", "−")


def _number_format(value: float) -> str:
    if isinstance(value, int) or abs(value) >= WHOLE_FROM:
        return ",.0f"
    return "#.3g" if abs(value) >= SMALLEST_DECIMAL else ".2g"
