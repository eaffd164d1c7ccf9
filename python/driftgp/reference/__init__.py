"""The estimators in plain NumPy, written to be read and to check the C++ core against.

Nothing here is fast, checks its input or is imported by the rest of the package.

    data = reference.increments(x, dt=0.1)
    prior = reference.Matern(nu=2.5, lengthscale=1.2, sigma=3.0)
    reference.smooth(data, prior, b=1.0, at=xs, method="ipls").mean
    reference.kolmogorov(data, None, None, xs).drift  # the default fit, with both kernels learned
"""

from .data import Increments, Posterior, increments
from .kolmogorov import GridPosterior, kolmogorov, transition_moments
from .matern import Matern
from .regression import batch_gp, sparse_gp
from .smoother import smooth

__all__ = [
    "GridPosterior",
    "Increments",
    "Matern",
    "Posterior",
    "batch_gp",
    "increments",
    "kolmogorov",
    "smooth",
    "sparse_gp",
    "transition_moments",
]
