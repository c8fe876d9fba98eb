from ._estimator import EvolvedDDAEClassifier as EvolvedDDAEClassifier
from ._operators import cxWholeBlocks as cxWholeBlocks
from ._operators import initPartition as initPartition
from ._operators import mutSwapRows as mutSwapRows
from ._plain import DDAEClassifier as DDAEClassifier
from ._toolbox import block_partitions as block_partitions
