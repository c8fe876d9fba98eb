"""Digests that tell whether data, a learner or an operator is the same as last time."""

from ._describing import Describer
from ._generators import refuse_shared_generators
from ._reading import Fingerprint, Reader, changed_names, fingerprint, package_digest
from ._toolbox import BREEDING, as_operator, toolbox_parts
