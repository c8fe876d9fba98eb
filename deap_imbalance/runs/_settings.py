"""What a run was asked to do."""

import warnings
from dataclasses import dataclass, field
from typing import Any

from .._provenance import versions as current_versions
from ..data import Reading, TableEncoder
from ._rows import Rows


@dataclass(frozen=True)
class Settings:
    """What a run was asked to do: the content of run.json."""

    method: str
    parameters: dict[str, Any]
    data: str
    split: str
    positive: int | str
    reading: dict[str, Any]
    versions: dict[str, str] = field(default_factory=current_versions)
    copies: int = 0
    splitting: dict[str, Any] = field(default_factory=dict)

    def columns(self, estimator: Any, rows: Rows) -> dict[str, list[str]]:
        """Return the ``columns`` that a fitted estimator is given, and those ``left_out``."""
        try:
            encoder = estimator.model_.schema.encoder
        except AttributeError:  # The run is not finished, or its model is the user's own.
            with warnings.catch_warnings(action="ignore"):
                encoder = TableEncoder().fit(rows.training()[0])
        pairs = list(zip(encoder.column_names(), encoder.categories_, strict=True))
        unused = [name for name, values in pairs if values == []]
        return {
            "columns": [name for name, values in pairs if values != []],
            "left_out": [*self.for_new_rows().drop, *unused],
        }

    def for_new_rows(self) -> Reading:
        """Return what the model must know of how the training file was read."""
        splitting = filter(None, [self.reading["groups"], self.reading.get("time")])
        passed_over = [*self.reading["drop"], *splitting]
        return Reading(self.reading["missing"], self.reading["target"], passed_over)

    def changed_versions(self) -> str:
        """Name the libraries that are not those that the run began with."""
        return ", ".join(
            f"{name} {self.versions[name]} (now {now})"
            for name, now in current_versions().items()
            if name != "python" and self.versions.get(name, now) != now
        )
