"""A run's report.html, with the command that repeats the run."""

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .._replacing import replacing
from ..data import NAMES
from ..estimators import METHODS, method_named, rebuild
from ..runs import PAGE, RunFolder, Settings
from ._options import FLAGS
from ._report import is_early

# The options behind each wording of run.json's split.
_SPLITS = {
    r"(?:the latest )?([\d.e-]+)% .*": lambda percent: f"--test-share={float(percent) / 100:g}",
    r"nothing held out()": lambda _: "--test-share=0",
    r"tested on (.*)": "--test={}".format,
    r"fold (\d+) of .*": "--fold={}".format,
    r"(\d+)-fold .*": "--cv={}".format,
}


def write_page(folder: RunFolder, out: Path, said: list[str], model: Any = None) -> Path:
    """Write the page. `said` is this command's list of warnings, which rebuilding may add to."""
    from ..report import run_page

    settings, results = folder.settings(), folder.results()
    if model is None and results:
        model = rebuild(folder, settings, folder.rows())
    words = _arguments(settings, results[0] if results else None)
    command = shlex.join(["deap-imbalance", "evolve", *words])
    page = run_page(folder, model, command, list(dict.fromkeys([*folder.warnings(), *said])))
    with replacing(out / PAGE) as path:
        path.write_bytes(page)
    return out / PAGE


def _arguments(settings: Settings, summary: dict[str, Any] | None) -> Iterator[str]:
    """Yield the arguments of an unbroken run to the same result."""
    reading, parameters = dict(settings.reading), dict(settings.parameters)
    yield from [reading.pop("data", settings.data), f"--method={settings.method}"]
    for wording, option in _SPLITS.items():
        if "test" not in reading and (match := re.fullmatch(wording, settings.split)):
            yield option(match[1])
    if settings.reading.get("data", settings.data) in NAMES and "test" not in reading:
        del reading["target"]  # A bundled table takes no options.
    for name, values in reading.items():
        if name == "header":
            yield "--header" if values else "--no-header"
        elif values is not None:
            yield from (f"--{name}={v}" for v in (values if isinstance(values, list) else [values]))
    defaults = METHODS[method_named(settings.method)].defaults()
    if "keep_copies" in defaults:
        parameters.setdefault("keep_copies", True)  # As in format 1.
    if summary and is_early(summary, parameters):
        parameters["generations"] = summary["generation"]
    for name, value in parameters.items():
        is_limit = name == "generations" and parameters.get("max_evaluations")
        if name in FLAGS and value is not None and (is_limit or value != defaults.get(name)):
            yield f"{FLAGS[name]}={value}"
        elif name not in FLAGS and value != defaults.get(name):
            yield f"--set={name}={json.dumps(value, ensure_ascii=False)}"
