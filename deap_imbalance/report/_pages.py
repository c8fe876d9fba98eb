"""Filling the templates, in which whatever is in a string stays text."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

# With a third more for base64, this leaves a megabyte of five for the rest.
_MOST_IMAGE_BYTES = 2_800_000


def render(template: str, **content: Any) -> bytes:
    """Return a page."""
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"kind": lambda block: type(block).__name__, "format_as": format}
    return environment.get_template(template).render(content, bokeh=_bokeh).encode()


def study_page(findings: Sequence[str], blocks: Sequence[Any], files: Mapping[str, Any]) -> bytes:
    """Return the page of a study's report, with as many of its PNG `files` as fit."""
    images, room = {}, _MOST_IMAGE_BYTES
    for name, content in files.items():
        if name.endswith(".png") and (room := room - len(content)) >= 0:
            images[name.removesuffix(".png")] = b64encode(content).decode()
    return render("study.html", findings=findings, blocks=blocks, images=images)


def _bokeh(bundle: str) -> str:
    """Return one of BokehJS's bundles. Importing Bokeh for it would take a second."""
    path = distribution("bokeh").locate_file(f"bokeh/server/static/js/{bundle}.min.js")
    return Path(str(path)).read_text("utf-8")
