"""DDAE, and the evolved partition of its negative rows into blocks."""

import lazy_loader

from ... import register

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register.method(
    "ddae",
    summary="DDAE on an evolved block partition",
    study_name="evolved-ddae",
    individual="{genes:,} rows of the common class, dealt into {values:,} blocks that vote",
)(f"{__name__}:EvolvedDDAEClassifier")
