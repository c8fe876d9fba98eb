"""The command that repeats a run, for its page."""

import json
import shlex
from collections.abc import Iterator
from typing import Any

from ..data import NAMES
from ..register import METHODS, method_named, plugins_for
from ..runs import RunFolder, Settings
from ..workflow import is_early
from ._options import FLAGS, flag_of


def command_of(folder: RunFolder) -> str:
    """Return the command line of an unbroken run to the same result."""
    settings, results = folder.settings(), folder.results()
    parameters = dict(settings.parameters)
    if results and is_early(results[0], parameters):
        parameters["generations"] = results[0]["generation"]
    options = settings.splitting | settings.reading
    data = options.pop("data", settings.data)
    if data in NAMES and "test" not in options:
        del options["target"]  # A bundled table takes no options for reading.
    words = [data, *plugin_flags(settings), f"--method={settings.method}", *_data_flags(options)]
    words += _parameter_flags(parameters, METHODS[method_named(settings.method)].defaults())
    return shlex.join(["deap-imbalance", "evolve", *words])


def plugin_flags(settings: Settings) -> list[str]:
    """Return the ``--plugin`` options that the names in a run need."""
    names = json.dumps([settings.method, *settings.parameters.values()], ensure_ascii=False)
    return [f"--plugin={each}" for each in plugins_for(names)]


def _data_flags(options: dict[str, Any]) -> Iterator[str]:
    for name, given in options.items():
        if name == "header":
            yield "--header" if given else "--no-header"
        elif given is not None:
            values = given if isinstance(given, list) else [given]
            yield from (f"{flag_of(name)}={value}" for value in values)


def _parameter_flags(parameters: dict[str, Any], defaults: dict[str, Any]) -> Iterator[str]:
    if parameters.get("max_evaluations"):  # That alone would lift the limit on generations.
        defaults["generations"] = None
    for name, value in parameters.items():
        if value == defaults.get(name):
            continue
        if name not in FLAGS:
            yield f"--set={name}={json.dumps(value, ensure_ascii=False)}"
        elif value is not None:
            yield f"{FLAGS[name]}={value}"
