"""The options that choose where a command computes."""

import argparse
import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path

from ..parallel import DaskPool, LocalPool, ScoopPool, WorkerError
from ._options import bounded

_Pool = LocalPool | ScoopPool | DaskPool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add ``--jobs``, ``--scoop``, ``--dask`` and the options that go with them."""
    group = parser.add_argument_group("where to compute (the result is the same)")
    choice = group.add_mutually_exclusive_group()
    choice.add_argument(
        "--jobs",
        type=_count,
        metavar="N",
        help="use N processes on this machine; -1 is one for each core (default: 1)",
    )
    choice.add_argument(
        "--scoop",
        type=_count,
        metavar="N",
        help="use N SCOOP workers on the hosts of --hostfile, else of the SLURM, PBS or Grid "
        "Engine allocation, else on this machine; -1 is one for each slot",
    )
    choice.add_argument(
        "--dask",
        metavar="ADDRESS",
        help="use the workers of this Dask scheduler, as in tcp://node1:8786",
    )
    group.add_argument(
        "--task-timeout",
        type=bounded(float, math.ulp(0), math.inf, "seconds above 0"),
        metavar="SECONDS",
        help="with --jobs or --scoop, replace a worker that takes longer over one task, which is "
        "a study's cell or the worker's share of a generation (default: no limit)",
    )
    group.add_argument(
        "--hostfile",
        type=Path,
        metavar="FILE",
        help="hosts for --scoop, one a line with its slots, as in 'node1 8'; "
        "the network between them must be trusted",
    )
    group.add_argument(
        "--tunnel",
        action="store_true",
        help="carry SCOOP's traffic inside ssh, so that no host listens on the network",
    )
    group.add_argument(
        "--ssh",
        metavar="COMMAND",
        help="the command that reaches other hosts, with your own options "
        "(default: ssh, but a SLURM job uses srun)",
    )


@contextmanager
def open_backend(args: argparse.Namespace) -> Iterator[_Pool | None]:
    """Open the pool that the options ask for; None stands for a serial run."""
    try:
        with _choose_pool(args) or nullcontext() as pool:
            yield pool
    except Exception as error:
        # Bad input is reported in one line, but an error on a worker keeps its traceback.
        if isinstance(error.__cause__, WorkerError):
            raise error.__cause__ from None
        raise


def _choose_pool(args: argparse.Namespace) -> _Pool | None:
    timeout = args.task_timeout
    if args.scoop is not None:
        return ScoopPool(
            args.scoop, args.hostfile, tunnel=args.tunnel, ssh=args.ssh, timeout=timeout
        )
    for option in ("hostfile", "tunnel", "ssh"):
        if getattr(args, option):
            raise ValueError(f"--{option} needs --scoop N.")
    if timeout and args.jobs is None:
        raise ValueError("--task-timeout needs --jobs N or --scoop N.")
    if args.dask is not None:
        if not args.dask.strip():
            raise ValueError("--dask needs a scheduler's address, as in tcp://node1:8786.")
        if find_spec("distributed") is None:
            raise ValueError("--dask needs Dask: pip install 'deap-imbalance[dask]'")
        return DaskPool(args.dask)
    return LocalPool(args.jobs, timeout=timeout) if timeout or args.jobs not in (None, 1) else None


def _count(text: str) -> int:
    if not text.removeprefix("-").isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a number of workers or -1, not {text!r}")
    return int(text)
