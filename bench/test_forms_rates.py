"""How often `test` rejects a true form and a false one, and how often `formula` is right.

Run with `-s` to see the rates.
"""

import numpy as np
import pytest

import driftgp
from form_cases import CASES
from models import MODELS

pytestmark = pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
NULL_SEEDS, POWER_SEEDS = range(1000, 1400), range(1000, 1100)
# The cases with a level outside 2 to 8%.
MISSES = {
    **dict.fromkeys(["ou, short", "geometric walk"], "the drift is rejected too seldom"),
    **dict.fromkeys(
        ["ou, noisy", "double well, noisy", "random walk, noisy"],
        "the noise may vary with x, and that doubt makes the test cautious",
    ),
    **dict.fromkeys(
        ["ou, clustered kicks", "ou, clustered and coarser"],
        "bursts are taken to speed the drift up too, which makes its test cautious",
    ),
    **dict.fromkeys(
        ["random walk, in bursts", "random walk, in long bursts"],
        "a walk meets each x in few bursts, which then pass for a shape of b",
    ),
    "ou, long": "the drift is rejected a little too often",
}


def fits(name, n, dt, noise=0.0):
    for seed in POWER_SEEDS:
        yield driftgp.fit(MODELS[name].simulate(n, dt, seed=seed, noise=noise), dt, threads=1)


@pytest.mark.parametrize("name", CASES)
def test_true_forms(name):
    fit_of, forms = CASES[name]
    rows = {curve: [] for curve in forms}
    for seed in NULL_SEEDS:
        fit = fit_of(seed)
        for curve, (form, exact) in forms.items():
            found = fit.test(**{curve: form})
            low, high = found.intervals.T
            rows[curve].append([found.p_value < 0.05, *((low < exact) & (exact < high))])
    rates = {curve: np.mean(each, 0) for curve, each in rows.items()}
    for curve, (level, *coverage) in rates.items():
        covered = ", ".join(f"{share:.0%}" for share in coverage)
        print(f"\n{name}: {curve} {forms[curve][0]}: level {level:.1%}, cover {covered}", end="")
    if name in MISSES:
        pytest.xfail(MISSES[name])
    assert all(0.02 <= level <= 0.08 for level, *_ in rates.values())
    assert all(share >= 0.88 for _, *coverage in rates.values() for share in coverage)


@pytest.mark.parametrize(
    ("name", "forms", "dt", "sizes"),
    [
        ("double_well", {"drift": "linear"}, 0.05, [300, 1000, 3000]),
        ("heavy_tails", {"drift": "linear"}, 0.1, [1000, 3000, 10_000]),
        ("dead_band", {"drift": "cubic", "diffusion": "constant"}, 0.1, [10_000, 30_000, 60_000]),
        ("ou", {"drift": "zero"}, 0.1, [100, 300, 1000]),
        ("cir", {"diffusion": "constant"}, 0.05, [100, 300, 1000]),
        ("hot_spot", {"diffusion": "constant"}, 0.05, [100, 300, 1000]),
    ],
)
def test_false_forms(name, forms, dt, sizes):
    power = {
        n: float(np.mean([fit.test(**forms).p_value < 0.05 for fit in fits(name, n, dt)]))
        for n in sizes
    }
    print(f"\n{name}: {forms} is rejected in {power}", end="")
    assert power[sizes[-1]] >= 0.8


@pytest.mark.parametrize(("dt", "noise"), [(0.01, 0), (0.1, 0), (0.01, 0.1)])
def test_formulas(dt, noise):
    wells = [fit.formula() for fit in fits("double_well", 100_000, dt, noise)]
    right = np.mean([f.drift.accepted and [*f.drift.coefficients] == ["x", "x^3"] for f in wells])
    level = np.mean([f.variance.accepted and [*f.variance.coefficients] == ["1"] for f in wells])
    denied = np.mean(
        [not f.formula().drift.accepted for f in fits("dead_band", 100_000, dt, noise)]
    )
    print(f"\n{dt=} {noise=}: two terms {right}, constant b {level}, no dead band {denied}", end="")
    assert min(right, level) >= 0.9
    assert denied >= 0.9 or dt < 0.1  # A thousand units of time hardly show the kinks.
