"""Evolved subsets of a table's columns."""

import lazy_loader

from ... import register

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register.method(
    "features",
    summary="a few of the columns, and a classifier on them",
    study_name="evolved-features",
)(f"{__name__}:EvolvedFeatureSelector")
