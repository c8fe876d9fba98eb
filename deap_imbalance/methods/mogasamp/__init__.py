"""MOGASamp: SVMs on evolved balanced samples."""

import lazy_loader

from ... import register

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register.method(
    "mogasamp",
    summary="SVMs on evolved balanced samples",
    individual="an SVM on a balanced sample of {genes:,} rows",
)(f"{__name__}:MOGASampClassifier")
