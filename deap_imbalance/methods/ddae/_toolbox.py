"""The toolbox of block partitions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from deap.base import Toolbox

from ..._checks import check_positive
from ...data import prepare, split
from ...models import Container, HeldOutEvaluator, data_inputs, individual_maker, new_toolbox
from ...tools import Objective, as_seed
from ._evaluation import PartitionEvaluator
from ._operators import cxWholeBlocks, initPartition, mutSwapRows
from ._plain import DDAEClassifier, settings_for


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
    X, y, keep_copies, groups, container
        As for `deap_imbalance.toolboxes.balanced_samples`. There must be two classes.
    ddae : DDAEClassifier, optional
        Its parameters, but for ``random_state``, say how many blocks there are and how they are
        fitted. It is not changed.
    objectives : sequence of str or Objective, default=("roc_auc", "pfc")
        See `deap_imbalance.tools.Objectives`. Accuracy is that of the blocks' vote. ``"pfc"``,
        like any measure of failures, is the mean among one partition's own blocks.
    validation_share : float, default=0.25
        The share of each class that is held out, in whole `groups` if there are any.
    tune_weights : bool, default=True
        Weigh the votes so that the cut-off lies midway between the two classes' mean votes on
        the held-out rows. If False, the weights are those of `ddae`: adaptive, or equal.
    cache_size : float, default=64
        Megabytes, in each process, for the votes of blocks already fitted. No result depends
        on it.
    positive : label, optional
        The rare class. By default it is that of `ddae`, or else found by count.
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
    container = individual_maker(container, evaluator.objectives.weights)
    inputs = {"ddae": ddae, "objectives": objectives, "tune_weights": tune_weights}
    toolbox = new_toolbox(
        individual=partial(initPartition, container, len(strata), settings.n_blocks, strata),
        decode=container,
        evaluate=evaluator,
        key=_key,
        objective_rows=evaluator.objectives.rows,
        loop_defaults={"mu": 12, "ngen": 7, "mutpb": 1.0},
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
    toolbox.register("held_out", HeldOutEvaluator, evaluator.answer, training.schema, ())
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
