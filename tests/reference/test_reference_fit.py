"""The default fit against its NumPy reference, from the samples to the curves and their bands.

Curves are compared by their rms distance in the reference's standard deviations, and bands by their
largest ratio either way. The two differ in grid, in hats and in pooling.
"""

from functools import cache

import numpy as np
import pytest

import driftgp
from driftgp import reference
from models import MODELS, central_points, rms

STEPS = {"sine": 0.1, "multiplicative": 0.15, "ou": 0.5}
KERNELS = {  # of a and of log b², as (ν, ℓ, σ)
    "given": ((2.5, 1.5, 3), (2.5, 3, 1)),
    "drift_learned": (None, (2.5, 3, 1)),
    "learned": (None, None),
}


@cache
def solved(name, kernels):
    x = MODELS[name].simulate(3000, STEPS[name], seed=3)
    xs = central_points(x, 50)
    priors = [each and reference.Matern(*each) for each in KERNELS[kernels]]
    return x, xs, reference.kolmogorov(reference.increments(x, STEPS[name]), *priors, xs)


def compare(name, kernels, **options):
    """The distances of a and of b, and the ratios of their bands to those of the reference."""
    x, xs, expected = solved(name, kernels)
    of_a, of_b = (each and driftgp.Matern(*each) for each in KERNELS[kernels])
    fit = driftgp.fit(x, STEPS[name], kernel=of_a, diffusion_kernel=of_b, **options)
    return (
        rms((fit.drift(xs) - expected.drift) / expected.drift_std),
        rms((fit.diffusion(xs) - expected.diffusion) / expected.diffusion_std),
        fit.drift.std(xs) / expected.drift_std,
        fit.diffusion.std(xs) / expected.diffusion_std,
    )


def widest(ratios):
    return max(ratios.max(), 1 / ratios.min())


# The shortest ℓ that the core tries for b follows its knots, and the bands follow that ℓ.
@pytest.mark.parametrize(
    ("kernels", "band"), [("given", 1.05), ("drift_learned", 1.1), ("learned", 1.2)]
)
@pytest.mark.parametrize("name", STEPS)
def test_equals_the_reference_without_a_sensor(name, kernels, band):
    a, b, a_band, b_band = compare(name, kernels, measurement_noise=0, exposure=0)
    assert a < 0.15
    assert b < 0.2
    assert widest(a_band) < band
    assert widest(b_band) < band


@pytest.mark.parametrize("kernels", ["given", "learned"])
@pytest.mark.parametrize("name", STEPS)
def test_the_doubt_of_the_sensor_leaves_the_default_fit_near_the_reference(name, kernels):
    a, b, a_band, b_band = compare(name, kernels)
    assert a < 0.25
    assert b < 0.8
    assert widest(a_band) < 1.4
    assert np.all((b_band > 0.85) & (b_band < 1.7))
