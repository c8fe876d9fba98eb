"""A search over hyperparameters: one gene from 0 to 1 for each dimension of a space."""

import lazy_loader

from ... import register

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register.method(
    "sampler", summary="a search over samplers and their parameters", study_name="sampler-search"
)(f"{__name__}:sampler_search")
