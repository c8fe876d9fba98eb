"""The large-margin metric that DDAE's blocks and the IML baseline learn."""

from ._geometry import neighbour_margins, product
from ._transformer import LMNN, learn_map
