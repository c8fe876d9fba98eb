"""DDAE's genome: a partition of the negative rows into blocks.

A genome has a gene for each negative row that is no copy, in the table's order, which holds the
number of its block. Under our operators, block sizes differ by at most one. So do their shares of
each stratum: the toolbox's two are the rows that blocks are fitted on, and those held out.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from deap.base import Toolbox

from ..._checks import check_positive
from ...base import adopt
from ...data import prepare, split
from ...learners.ddae import DDAEClassifier, settings_for
from ...tools import Objective, as_seed
from .._common import data_inputs, new_toolbox
from .._individuals import Container, individual_maker
from ._evaluation import PartitionEvaluator


def initPartition(
    container: Callable[[list[int]], Any],
    n_rows: int,
    n_blocks: int,
    strata: np.ndarray | None = None,
) -> Any:
    """Return an individual that deals rows at random into blocks of near-equal size.

    Parameters
    ----------
    container : callable
        Makes an individual from a list, as `Individual` and ``creator`` classes do.
    n_rows, n_blocks : int
    strata : ndarray of shape (n_rows,), optional
        The rows with each value are spread evenly too.

    Examples
    --------
    >>> sorted(initPartition(list, 7, 3))
    [0, 0, 0, 1, 1, 2, 2]
    """
    order = np.concatenate([np.random.permutation(rows) for rows in _rows_of(strata, n_rows)])
    partition = np.empty(n_rows, dtype=int)
    partition[order] = np.arange(n_rows) % n_blocks
    return adopt(container(partition.tolist()))


def cxWholeBlocks(ind1: Any, ind2: Any, strata: np.ndarray | None = None) -> tuple[Any, Any]:
    """Keep half of each parent's blocks whole, and regroup the rest after the other, in place.

    Every block keeps its size, and its count of each of any `strata`. Parents that are the same
    partition stay as they are. Both are returned.

    Examples
    --------
    >>> child, _ = cxWholeBlocks([0, 0, 1, 1, 2, 2], [0, 1, 2, 0, 1, 2])
    >>> sorted(child)
    [0, 0, 1, 1, 2, 2]
    """
    first, second = np.array(ind1), np.array(ind2)
    ind1[:] = _regrouped(first, second, strata).tolist()
    ind2[:] = _regrouped(second, first, strata).tolist()
    return ind1, ind2


def mutSwapRows(individual: Any, strata: np.ndarray | None = None) -> tuple[Any]:
    """Exchange up to half the rows of two random blocks, in place, leaving the others alone.

    With `strata`, a row is only exchanged for one of its own. It returns ``(individual,)``.

    Examples
    --------
    >>> (mutant,) = mutSwapRows([0, 0, 1, 1])
    >>> sorted(mutant[:2]), sorted(mutant[2:])
    ([0, 1], [0, 1])
    """
    partition = np.array(individual)
    blocks = np.unique(partition)
    if len(blocks) > 1:
        one, other = np.random.choice(blocks, 2, replace=False)
        for rows in _rows_of(strata, len(partition)):
            ours, theirs = (np.random.permutation(rows[partition[rows] == b]) for b in (one, other))
            if most := (min(len(ours), len(theirs)) + 1) // 2:
                count = np.random.randint(1, most + 1)
                partition[ours[:count]], partition[theirs[:count]] = other, one
        individual[:] = partition.tolist()
    return (individual,)


def _rows_of(strata: np.ndarray | None, n_rows: int) -> list[np.ndarray]:
    if strata is None:
        return [np.arange(n_rows)]
    return [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]


def _regrouped(keeper: np.ndarray, donor: np.ndarray, strata: np.ndarray | None) -> np.ndarray:
    """Return `keeper` with half its blocks emptied, and refilled with the donor's groupings."""
    blocks = np.unique(keeper)
    loose = ~np.isin(keeper, np.random.permutation(blocks)[: len(blocks) // 2])
    # The donor's largest groups of loose rows each inherit one of the emptied blocks.
    emptied, groups = _largest_first(keeper[loose]), _largest_first(donor[loose])
    nowhere = blocks[-1] + 1
    inherited = np.full(donor.max() + 1, nowhere)
    inherited[groups[: len(emptied)]] = emptied[: len(groups)]

    child = keeper.copy()
    for stratum in _rows_of(strata, len(keeper)):
        rows = np.random.permutation(stratum[loose[stratum]])
        rows = rows[np.argsort(inherited[donor[rows]], kind="stable")]
        wanted = inherited[donor[rows]]
        room = np.bincount(keeper[rows], minlength=nowhere + 1)
        place_in_queue = np.arange(len(rows)) - np.searchsorted(wanted, wanted)
        admitted = place_in_queue < room[wanted]
        room -= np.bincount(wanted[admitted], minlength=nowhere + 1)
        child[rows[admitted]] = wanted[admitted]
        child[rows[~admitted]] = np.repeat(np.arange(nowhere + 1), room)
    return child


def _largest_first(partition: np.ndarray) -> np.ndarray:
    blocks, first_rows, sizes = np.unique(partition, return_index=True, return_counts=True)
    return blocks[np.lexsort((first_rows, -sizes))]


def _key(individual: Sequence[int]) -> bytes:
    """Name each block by its first row, so that the blocks' order does not count."""
    _, first_rows, blocks = np.unique(individual, return_index=True, return_inverse=True)
    return first_rows[blocks].astype(np.uint32).tobytes()


def block_partitions(
    X: Any,
    y: Any,
    *,
    ddae: DDAEClassifier | None = None,
    objectives: Sequence[str | Objective] = ("roc_auc", "pfc"),
    validation_share: float = 0.25,
    tune_weights: bool = True,
    cache_size: float = 64,
    keep_copies: bool = False,
    groups: Any = None,
    positive: Any = None,
    container: Container | None = None,
    random_state: int | None = 0,
) -> Toolbox:
    """Return the toolbox that evolves which negative rows share a block in DDAE.

    Every block holds every positive row, so ``evaluate`` fits the blocks without some held-out
    rows and scores them on those. ``combine`` refits on all the rows, each negative one in the
    block that its gene names, and the blocks of all the given partitions vote together.

    Parameters
    ----------
    X : array-like or DataFrame of shape (rows, columns)
    y : array-like of shape (rows,)
        Of two classes.
    ddae : DDAEClassifier, optional
        Its parameters, but for ``random_state``, say how many blocks there are and how they are
        fitted. It is not changed.
    objectives : sequence of str or Objective, default=("roc_auc", "pfc")
        See `deap_imbalance.tools.Objectives`. Accuracy is that of the blocks' vote. ``"pfc"``,
        like any measure of failures, is the mean among one partition's own blocks.
    validation_share : float, default=0.25
        The share of each class that is held out.
    tune_weights : bool, default=True
        Weigh the votes so that the cut-off lies midway between the two classes' mean votes on
        the held-out rows. If False, the weights are those of `ddae`: adaptive, or equal.
    cache_size : float, default=64
        Megabytes, in each process, for the votes of blocks already fitted. No result depends
        on it.
    keep_copies : bool, default=False
        Treat copies of a row as rows of their own; see `deap_imbalance.data.originals`.
    groups : array-like of shape (rows,), optional
        Whole groups are then held out.
    positive : label, optional
        The rare class. By default it is that of `ddae`, or else found by count.
    container : class, optional
        Your own class of individuals, such as one of ``creator``: a list with a fitness.
    random_state : int, default=0
        Chooses the held-out rows.

    Returns
    -------
    deap.base.Toolbox
        Beside the aliases it has ``negative_rows``, the row that each gene stands for;
        ``fitted_genes``, the positions of the genes that a fitness depends on; ``n_blocks``; and
        ``validation_rows``. Any whole numbers from 0, one for each gene, are a valid partition.

    Examples
    --------
    >>> from deap_imbalance import data
    >>> toolbox = block_partitions(*data.load("spect"))
    >>> partition = toolbox.individual()
    >>> np.bincount(partition).tolist(), toolbox.evaluate(partition)[0] > 0.6
    ([53, 53, 53, 53], True)
    """
    ddae = DDAEClassifier() if ddae is None else ddae
    if not isinstance(ddae, DDAEClassifier):
        raise TypeError(f"ddae must be a DDAEClassifier, not {ddae!r}")
    if not ddae.vote:
        raise ValueError("ddae has vote=False, which uses one block and leaves no partition")
    check_positive("validation_share", validation_share)
    if validation_share >= 1:
        raise ValueError(f"validation_share must be below 1, not {validation_share!r}")
    if cache_size != 0:
        check_positive("cache_size", cache_size)
    positive = ddae.positive if positive is None else positive
    keep_copies = keep_copies or ddae.keep_copies
    table = prepare(X, y, positive=positive, groups=groups, keep_copies=keep_copies)
    training, row_numbers = table.without_copies(), np.flatnonzero(~table.is_copy)
    settings = settings_for(ddae, training)

    labels, seed = training.schema.classes[training.y], as_seed(random_state)
    _, validation_rows = split(labels, validation_share, groups=training.groups, random_state=seed)
    held_out = np.isin(np.arange(len(labels)), validation_rows)
    negative_rows = np.flatnonzero(training.y != training.schema.positive)
    strata = held_out[negative_rows]
    settings = replace(
        settings,
        n_blocks=min(settings.n_blocks, int(np.count_nonzero(~strata))),
        adaptive_weights=settings.adaptive_weights and not tune_weights,
    )

    evaluator = PartitionEvaluator(
        training, held_out, settings, objectives, tune_weights=tune_weights, cache_size=cache_size
    )
    container = individual_maker(container, evaluator.weights)
    inputs = {"ddae": ddae, "objectives": objectives, "tune_weights": tune_weights}
    toolbox = new_toolbox(
        individual=partial(initPartition, container, len(strata), settings.n_blocks, strata),
        decode=container,
        evaluate=evaluator,
        key=_key,
        objective_names=evaluator.names,
        inputs=data_inputs(table) | inputs | {"validation rows": validation_rows},
    )
    toolbox.negative_rows = row_numbers[negative_rows]
    toolbox.fitted_genes = np.flatnonzero(~strata).tolist()
    toolbox.n_blocks = settings.n_blocks
    toolbox.validation_rows = row_numbers[validation_rows]
    toolbox.memory = _memory(training.X.shape, len(strata), settings.n_blocks, len(validation_rows))
    toolbox.register("mate", cxWholeBlocks, strata=strata)
    toolbox.register("mutate", mutSwapRows, strata=strata)
    toolbox.register("combine", evaluator.combine)
    toolbox.register("held_out", evaluator.on_rows)
    return toolbox


def _memory(
    shape: tuple[int, ...], n_negative: int, n_blocks: int, n_held_out: int
) -> tuple[float, float]:
    """Return the bytes that a run needs beside its cache: in all, and for each individual."""
    rows, features = shape
    block_rows = rows - n_negative + n_negative / n_blocks
    refitted = 8 * n_blocks * (block_rows + features) * min(block_rows, features)
    diversity = n_blocks * (32 * n_blocks + 8 * n_held_out)
    return 24.0 * rows * features + diversity, refitted + 100 * n_negative
