"""A neural network with class weights in its loss."""

from ._classifier import WeightedMLPClassifier

__all__ = ["WeightedMLPClassifier"]
