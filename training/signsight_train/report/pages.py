"""Render the Jinja templates of the reports and the model card.

Values in HTML templates are escaped automatically, so a user's class names stay plain text.
"""

from typing import Any

import jinja2

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("signsight_train.report"),
    autoescape=jinja2.select_autoescape(),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    keep_trailing_newline=True,
)
_templates.filters["percent"] = lambda share: "" if share is None else f"{share:.2%}"
_templates.filters["count"] = "{:,}".format
_templates.filters["box"] = lambda box: ",".join(str(round(number)) for number in box)


def render(template: str, **content: Any) -> str:
    """Fill the named file of the templates folder with `content`, and return the text."""
    return _templates.get_template(template).render(content)
