"""Learn Bayesian networks from tables, and ask them questions."""

# Names load on first use, so that importing arcwise costs none of Numba, pandas and scikit-learn.
# The stub beside this file is the one list of them.
import lazy_loader

__version__ = "0.1.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
