from ._estimator import EvolvedEnsembleClassifier as EvolvedEnsembleClassifier
from ._operators import cxRecipes as cxRecipes
from ._operators import initRecipe as initRecipe
from ._operators import mutRecipe as mutRecipe
from ._toolbox import ensemble_members as ensemble_members
