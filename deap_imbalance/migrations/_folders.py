"""What earlier run and study folders did not record, or kept in another place."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

REPLACED_RUN = ".replaced-run"
_METHODS_OF_FORMAT_1 = "mogasamp", "ddae", "sampler", "ensemble"
# How run.json worded each split, and the option behind it.
_SPLITS: dict[str, Any] = {
    r"(?:the latest )?([\d.e-]+)% .*": lambda percent: {"test_share": float(percent) / 100},
    r"nothing held out()": lambda _: {"test_share": 0},
    r"tested on (.*)": lambda file: {"test": file},
    r"fold (\d+) of .*": lambda number: {"fold": int(number)},
    r"(\d+)-fold .*": lambda count: {"cv": int(count)},
}


def upgraded_settings(stored: dict[str, Any]) -> dict[str, Any]:
    """Return the content of a run.json of any format, as today's would have it."""
    if stored["format"] > 2:
        return stored
    parameters = dict(stored["parameters"])
    if stored["method"] == "ensemble":
        parameters.pop("edition", None)  # The checkpoint says which it was.
    if stored["method"] in _METHODS_OF_FORMAT_1:
        parameters.setdefault("keep_copies", True)
    lacking = {"copies": 0, "splitting": _split_options(stored["split"])}
    return lacking | stored | {"parameters": parameters}


def _split_options(wording: str) -> dict[str, Any]:
    for pattern, options in _SPLITS.items():
        if match := re.fullmatch(pattern, wording):
            return options(match[1])
    return {}


def recover_replaced_run(folder: Path) -> None:
    """Bring back a run that ``--overwrite`` had moved aside when it was killed.

    If the new run got as far as a checkpoint of its own, both are left as they are.
    """
    aside = folder / REPLACED_RUN
    if aside.is_dir() and not all((each / "checkpoint.npz").exists() for each in (folder, aside)):
        for path in aside.iterdir():
            path.replace(folder / path.name)
        aside.rmdir()


def refuse_users_model_file(folder: Path) -> None:
    """Refuse to write where a model.npz is the user's, since that release's runs had none."""
    with suppress(FileNotFoundError, ValueError, KeyError):
        if json.loads((folder / "run.json").read_bytes())["format"] > 2:
            return
        metrics = folder / "metrics.json"
        is_ours = metrics.exists() and "model" in json.loads(metrics.read_bytes())
        if (folder / "model.npz").exists() and not is_ours:
            raise FileExistsError(f"the run would replace your {folder / 'model.npz'}; move it")


def kept_copies(plan: dict[str, Any]) -> bool:
    """Tell whether a stored study's splits ignore copies, as all of format 1 did."""
    return plan.get("keep_copies", True)


def objective_rows(objectives: list[str]) -> dict[str, str]:
    """Return the ``rows`` of a stored history that has none. Those of its PFC are not known."""
    rows = {"pfc": "", "merit": "training rows"}
    return {name: rows[name] for name in objectives if name in rows}
