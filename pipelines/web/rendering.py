"""Renders the templates, which escape every value."""

import re
from collections.abc import Mapping
from pathlib import Path

import humanize
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.responses import HTMLResponse

from pipelines.common.records import format_count

CODE_SPAN = re.compile(r"`([^`]+)`")


def is_web_url(url: str | None) -> bool:
    return bool(re.match(r"(?i)https?://", url or ""))


def format_number(number: float) -> str:
    """Return `number` to three significant digits, or in full from 100 up."""
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def format_user(user_id: str) -> str:
    return f"User {user_id}" if user_id.isdigit() else user_id


_environment = Environment(
    loader=FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_environment.tests["web_url"] = is_web_url
_environment.filters |= {
    "count_of": format_count,
    "intcomma": humanize.intcomma,
    "naturalsize": humanize.naturalsize,
    "naturaltime": humanize.naturaltime,
    "significant": format_number,
    "split_at_code": CODE_SPAN.split,
    "user_name": format_user,
}


def render_template(name: str, values: Mapping[str, object], status_code: int = 200) -> HTMLResponse:
    return HTMLResponse(_environment.get_template(name).render(values), status_code)
