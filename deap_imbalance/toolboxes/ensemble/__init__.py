"""The evolved ensemble's genome: a recipe for one member."""

from ._toolbox import cxRecipes, ensemble_members, initRecipe, mutRecipe

__all__ = ["cxRecipes", "ensemble_members", "initRecipe", "mutRecipe"]
