"""A DEAP plugin that evolves classifiers for data with a rare class."""

import lazy_loader

# The names in __init__.pyi load on first use, so that the command's --help starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
