"""What the feedback pages and the report share: templates that escape unless told otherwise."""

from functools import cache, lru_cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from autograders.engine.notebook.markup import from_markdown, with_code_spans
from course_lib.language import _

TEMPLATES = Path(__file__).with_name("templates")


@cache
def environment() -> Environment:
    templates = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    templates.globals["_"] = _
    templates.filters["message"] = _message
    templates.filters["markdown"] = _comment
    templates.filters["points"] = lambda value: f"{round(value, 2):g}"
    return templates


@lru_cache(maxsize=1024)
def _message(text: str) -> Markup:
    return Markup(with_code_spans(text))


@lru_cache(maxsize=1024)  # most come from the rubric, and go to many students
def _comment(text: str) -> Markup:
    return Markup(from_markdown(text).strip())


def render(template: str, **values: object) -> bytes:
    return environment().get_template(template).render(values).encode(errors="replace")
