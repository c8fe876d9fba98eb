"""The evolved ensemble, whose genome is a recipe for one member."""

import lazy_loader

from ... import register

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register.method(
    "ensemble",
    summary="evolved recipes for SVMs, trees and linear models",
    study_name="evolved-ensemble",
)(f"{__name__}:EvolvedEnsembleClassifier")
