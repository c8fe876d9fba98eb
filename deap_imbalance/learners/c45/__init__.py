"""Quinlan's C4.5 decision tree."""

from ._classifier import C45Classifier

__all__ = ["C45Classifier"]
