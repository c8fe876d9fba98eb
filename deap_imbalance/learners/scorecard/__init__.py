"""Scorecards: whole points for rules of up to three conditions."""

from ._card import Card, Scorecard
from ._conditions import Conditions
from ._fitting import BinnedRows, Rules
from ._points import MOST_RULES

__all__: list[str] = []
