"""The histogram of a forced recording shows the force, and no answer may rest on it."""

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

import driftgp

DT = 0.01


@pytest.fixture(scope="module")
def fit():
    """a = -x - x³ and D = 1/2, held by forces on either side, where it is far stiffer."""
    forces = [-16.0, -4.0, 0.0, 4.0, 16.0, 30.0]
    paths = [
        driftgp.simulate(lambda x, f=f: f / 2 - x - x**3, 1.0, 20_000, DT, np.cbrt(f / 2), seed=k)
        for k, f in enumerate(forces)
    ]
    return driftgp.fit(paths, DT, force=forces)


def stationary_mean(function):
    x = np.linspace(-4, 4, 2001)
    return np.average(function(x), weights=np.exp(-(x**2) - x**4 / 2))


def test_averages_are_over_the_density_without_the_force(fit):
    rate = stationary_mean(lambda x: 1 + 3 * x**2)
    assert fit.restoring_rate().value == pytest.approx(rate, rel=0.15)
    assert abs(driftgp.Fits([fit]).table()["mean"][0]) < 0.08
    starts = fit.simulate(1, DT, seed=0, paths=2000)
    assert starts.var() == pytest.approx(stationary_mean(np.square), rel=0.2)


def test_the_fit_says_so_and_draws_the_free_energy(fit):
    assert "recorded under a known force" in repr(fit)
    matplotlib.use("agg")
    panel = fit.plot()[2]
    x, energy = panel.lines[0].get_data()
    assert not panel.patches
    pyplot.close("all")
    near = abs(x) < 1.5
    np.testing.assert_allclose(energy[near], x[near] ** 2 + x[near] ** 4 / 2, atol=0.4)
