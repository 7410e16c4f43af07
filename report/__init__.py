"""Figures and the HTML report, drawn from a study.

The public names are listed in ``__init__.pyi``; each module is imported on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
