"""Workers that share a generation of SVMs: each fits some, and applies all to some of the rows.

Machines share support vectors, whose kernel every worker would otherwise compute again.
"""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any
from uuid import UUID, uuid4

import numpy as np

from ...models.svm import Machines, SVMCommittee, SVMTrainer
from ...parallel import equal_batches

# Applying machines to fewer rows costs little more than asking for it.
_ROWS_WORTH_A_TASK = 1000
_MOST_TURNS = 6


class Share:
    """A worker's side. It keeps the latest machines, so that they travel to it only once."""

    def __init__(self, trainer: SVMTrainer) -> None:
        self.trainer = trainer
        self._latest: dict[UUID, SVMCommittee] = {}

    def solve(self, samples: list[np.ndarray], tasks: list[Any]) -> Machines:
        return self.trainer.solve(samples, tasks)

    def votes(self, name: UUID, machines: Machines | None, rows: slice) -> np.ndarray | None:
        """Return the packed votes of the machines with this name, unless they never came here."""
        if machines is None:
            committee = self._latest.get(name)
        else:
            self._latest = {name: (committee := self.trainer.committee(machines))}
        return None if committee is None else committee.packed_votes(self.trainer.X[rows])


def shared_votes(
    map: Callable[..., list[Any]],
    n_workers: int,
    n_rows: int,
    samples: Sequence[np.ndarray],
    tasks: list[Any],
) -> list[tuple[Machines, np.ndarray]]:
    """Return the machines and their packed votes. `map` calls the methods of a `Share`."""
    groups = [tasks[span] for span in equal_batches(len(tasks), n_workers)]
    needed = [{member for member, *_ in group} for group in groups]
    own = [[rows if n in some else rows[:0] for n, rows in enumerate(samples)] for some in needed]
    machines, name = Machines.joined(map(own, groups, method="share.solve")), uuid4()

    spans = _halving_spans(n_rows, n_workers)
    votes: dict[int, Any] = {}
    # Idle workers take the first spans, one each. Any other is asked again, with the machines.
    carrying = n_workers
    while missing := [n for n in range(len(spans)) if votes.get(n) is None]:
        sent = [machines if n < carrying else None for n in missing]
        answers = map([name] * len(sent), sent, [spans[n] for n in missing], method="share.votes")
        votes.update(zip(missing, answers, strict=True))
        carrying = len(spans)
    return [(machines, np.hstack([votes[n] for n in range(len(spans))]))]


def _halving_spans(n_rows: int, n_workers: int) -> list[slice]:
    """Cut the rows at whole bytes, ever finer, so that slow and fast workers end together."""
    halvings = int(math.log2(max(1, n_rows / (n_workers * _ROWS_WORTH_A_TASK))))
    shares = 0.5 ** np.arange(1, min(halvings + 1, _MOST_TURNS))
    shares = np.append(shares, 1 - shares.sum()).repeat(n_workers) / n_workers
    cuts = {0, *(8 * int(end * n_rows / 8) for end in shares.cumsum()[:-1]), n_rows}
    return [slice(*ends) for ends in pairwise(sorted(cuts))]
