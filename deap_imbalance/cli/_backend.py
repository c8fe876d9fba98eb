"""The options that choose where a command computes."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from ..parallel import LocalPool, ScoopPool, WorkerError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add ``--jobs``, ``--scoop`` and the options that go with it."""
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
        help="use N SCOOP workers on the hosts of --hostfile, else of the SLURM or PBS "
        "allocation, else on this machine; -1 is one for each slot",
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
        help="the command that reaches other hosts, with your own options (default: ssh)",
    )


@contextmanager
def open_backend(args: argparse.Namespace) -> Iterator[LocalPool | ScoopPool | None]:
    """Open the pool that the options ask for; None stands for a serial run."""
    try:
        with _choose_pool(args) or nullcontext() as pool:
            yield pool
    except Exception as error:
        # Bad input is reported in one line, but an error on a worker keeps its traceback.
        if isinstance(error.__cause__, WorkerError):
            raise error.__cause__ from None
        raise


def _choose_pool(args: argparse.Namespace) -> LocalPool | ScoopPool | None:
    if args.scoop is not None:
        return ScoopPool(args.scoop, args.hostfile, tunnel=args.tunnel, ssh=args.ssh or "ssh")
    for option in ("hostfile", "tunnel", "ssh"):
        if getattr(args, option):
            raise ValueError(f"--{option} needs --scoop N.")
    return None if args.jobs in (None, 1) else LocalPool(args.jobs)


def _count(text: str) -> int:
    if not text.removeprefix("-").isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"expected a number of workers or -1, not {text!r}")
    return int(text)
