"""The evolved ensemble's genome: a recipe for one member."""

from ._operators import cxRecipes, initRecipe, mutRecipe
from ._toolbox import ensemble_members

__all__ = ["cxRecipes", "ensemble_members", "initRecipe", "mutRecipe"]
