"""The ``deap-imbalance`` command. Each subcommand imports its libraries only when it runs."""

from ._call import run_method
from ._main import main

__all__ = ["main", "run_method"]
