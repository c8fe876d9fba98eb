"""The one self-contained page that a run or a study writes."""

from ._pages import study_page
from ._run import run_page

__all__: list[str] = []
