"""What evolve and resume share: running on a backend, and showing the outcome."""

import argparse
import json
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ..runs import CHECKPOINT, PAGE, Rows, RunFolder, Settings
from ..workflow import carry_out, draw, write_page
from ._backend import open_backend
from ._command import command_of, plugin_flags


def finish(folder: RunFolder, settings: Settings, rows: Rows, args: argparse.Namespace) -> None:
    """Carry a run out and print it, and then draw the figures, which can take longer."""
    advice = _advising(folder, "resume", "continues from the last generation saved")
    with advice, open_backend(args) as pool:
        options = {"time_budget": args.time_budget, "quiet": args.quiet}
        outcome = carry_out(folder, settings, rows, pool, args.warnings, **options)
    print(json.dumps(outcome.summary, indent=2) if args.json else f"{outcome.report}\n", flush=True)
    if not args.no_plots:
        if not args.quiet:
            print("drawing the figures", file=sys.stderr)
        with _advising(folder, "plot", "draws the figures of the finished run"):
            write_page(folder, folder.root, outcome.model, command_of(folder), args.warnings)
            draw(folder, folder.root, "png", outcome.model)
    if not args.json:
        print(f"Saved in {folder.root}" + ("" if args.no_plots else f"; open {PAGE} there"))
    elif not args.quiet:
        print(f"saved in {folder.root}", file=sys.stderr)


@contextmanager
def _advising(folder: RunFolder, command: str, effect: str) -> Iterator[None]:
    """Tell whoever loses a run to a signal or to the machine how to go on."""
    try:
        yield
    except (KeyboardInterrupt, OSError, MemoryError) as error:
        if isinstance(error, KeyboardInterrupt) or (folder.path / CHECKPOINT).exists():
            words = ["deap-imbalance", command, str(folder.root), *plugin_flags(folder.settings())]
            error.add_note(f"`{shlex.join(words)}` {effect}")
            if folder.replacement:
                error.add_note("the earlier result stays in use until this run is finished")
        raise
