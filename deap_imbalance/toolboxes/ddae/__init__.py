"""DDAE's genome: a partition of the negative rows into blocks."""

from ._toolbox import block_partitions, cxWholeBlocks, initPartition, mutSwapRows

__all__ = ["block_partitions", "cxWholeBlocks", "initPartition", "mutSwapRows"]
