from .methods.ddae import block_partitions as block_partitions
from .methods.ensemble import ensemble_members as ensemble_members
from .methods.features import feature_subsets as feature_subsets
from .methods.mogasamp import balanced_samples as balanced_samples
from .methods.scorecard import scorecards as scorecards
from .methods.search import hyperparameters as hyperparameters
