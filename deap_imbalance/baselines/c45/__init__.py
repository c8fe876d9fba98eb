"""Quinlan's C4.5 decision tree."""

from ._classifier import C45Classifier
