"""The small matrix kernels give one fit, whatever the width of the registers."""

import numpy as np
import pytest

import driftgp
from models import MODELS, central_points
from paper_cases import instruction_set


# Sizes and length scales that give many numbers of knots, and so every remainder of a register.
@pytest.mark.parametrize("name", ["avx2", "avx512"])
@pytest.mark.parametrize(
    ("model", "size", "options"),
    [
        ("double_well", 500, {}),
        ("multiplicative", 10_000, {}),
        ("ou", 60_000, {}),
        ("sine", 3000, {"period": 2 * np.pi}),
        *[("ou", 2000, {"kernel": driftgp.Matern(1.5, 1 - k / 40)}) for k in range(8, 16)],
    ],
)
def test_instruction_sets_differ_only_by_rounding(name, model, size, options):
    x = MODELS[model].simulate(size, 0.1, seed=2)
    xs = central_points(x, 50)
    with instruction_set("baseline"):
        narrow = driftgp.fit(x, 0.1, **options)
    with instruction_set(name):
        wide = driftgp.fit(x, 0.1, **options)
    for curve, other in [(narrow.drift, wide.drift), (narrow.diffusion, wide.diffusion)]:
        assert np.max(np.abs(curve(xs) - other(xs)) / curve.std(xs)) < 1e-3
        np.testing.assert_allclose(curve.std(xs), other.std(xs), rtol=1e-3)
