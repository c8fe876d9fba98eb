"""Scorecards: whole points for evolved rules of up to three conditions."""

import lazy_loader

from ... import register

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register.method(
    "scorecard",
    summary="a few rules with whole points, to apply by hand",
    study_name="evolved-scorecard",
)(f"{__name__}:ScorecardClassifier")
