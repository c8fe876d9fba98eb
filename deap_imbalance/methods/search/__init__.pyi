from ._estimator import ParetoSearchCV as ParetoSearchCV
from ._estimator import sampler_search as sampler_search
from ._operators import cxParameters as cxParameters
from ._operators import initLatinHypercube as initLatinHypercube
from ._operators import mutParameters as mutParameters
from ._toolbox import hyperparameters as hyperparameters
