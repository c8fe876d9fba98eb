"""The examples write their files into a temporary folder."""

from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def in_a_temporary_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """Start each page there."""
    monkeypatch.chdir(tmp_path)
