"""The default fit on noisy data, and on data that no SDE explains."""

import warnings

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import driftgp
import faults
from driftgp import InputError, ModelWarning
from models import MODELS, Model, central_points, coverage, random_times, rms


def errors(name, fit, x):
    model, xs = MODELS[name], central_points(x)
    return rms(fit.drift(xs) - model.drift(xs)), rms(fit.diffusion(xs) / model.diffusion(xs) - 1)


@pytest.mark.parametrize(
    ("name", "bound"), [("double_well", 0.15), ("sine", 0.16), ("multiplicative", 0.15)]
)
def test_noise_is_estimated_and_corrected(name, bound):
    results = []
    for seed in range(6):
        x = MODELS[name].simulate(200_000, 0.01, seed=seed, noise=0.1)
        fit = driftgp.fit(x, 0.01)
        assert fit.measurement_noise == pytest.approx(0.1, rel=0.03)
        results.append(errors(name, fit, x))
    assert np.all(np.mean(results, axis=0) <= [bound, 0.03])


def test_noise_is_told_from_a_drift_that_acts_within_a_step():
    x = MODELS["ou"].simulate(200_000, 0.25, seed=0, noise=0.5)
    fit = driftgp.fit(x, 0.25)
    assert fit.measurement_noise == pytest.approx(0.5, rel=0.03)
    assert np.all(np.array(errors("ou", fit, x)) < [0.1, 0.03])


def test_noise_at_random_times():
    results = []
    for seed in range(4):
        t = random_times(100_000, seed=seed)
        x = MODELS["sine"].simulate_at(t, seed=seed, noise=0.15)
        fit = driftgp.fit(x, t=t)
        results.append([*errors("sine", fit, x), abs(fit.measurement_noise / 0.15 - 1)])
    assert np.all(np.mean(results, axis=0) < [0.2, 0.03, 0.05])


def test_noise_in_recordings_with_clocks_far_apart():
    clocks = [(50, 0.0001), (50_000, 0.005), (10_000, 0.3)]
    xs = [MODELS["ou"].simulate(n, dt, seed=n, noise=0.1) for n, dt in clocks]
    fit = driftgp.fit(xs, [dt for _, dt in clocks])
    assert fit.measurement_noise == pytest.approx(0.1, rel=0.02)
    assert fit.diffusion(0.0) == pytest.approx(1, abs=0.05)
    known = driftgp.fit(xs, [dt for _, dt in clocks], measurement_noise=fit.measurement_noise)
    assert fit.diffusion.std(0.0) > 1.001 * known.diffusion.std(0.0)


@pytest.mark.parametrize(("mean", "dt"), [(3, 0.1), (30, 0.02), (10, 0.01)])
def test_counts_are_not_taken_for_rounded_values(mean, dt):
    rng, survival, x = np.random.default_rng(0), np.exp(-dt), [mean]
    for births in rng.poisson(mean * (1 - survival), 50_000):
        x.append(rng.binomial(x[-1], survival) + births)
    fit = driftgp.fit(x, dt)
    assert fit.measurement_noise == 0
    assert fit.diffusion(mean) == pytest.approx(np.sqrt(2 * mean), rel=0.025)


def test_noise_that_grows_with_the_level():
    x = MODELS["cir"].simulate(200_000, 0.01, seed=0)
    z = x * (1 + 0.06 * np.random.default_rng(1).standard_normal(len(x)))
    assert np.all(np.array(errors("cir", driftgp.fit(z, 0.01), x)) < [0.2, 0.03])


def test_a_given_noise_is_used_and_zero_turns_the_correction_off():
    x = MODELS["double_well"].simulate(100_000, 0.01, seed=0, noise=0.1)
    fit = driftgp.fit(x, 0.01, measurement_noise=0.1)
    assert fit.measurement_noise == pytest.approx(0.1)
    assert errors("double_well", fit, x)[0] < 0.25
    naive = driftgp.fit(x, 0.01, measurement_noise=0)
    assert naive.diffusion(1.0) == pytest.approx(np.sqrt(1 + 2 * 0.1**2 / 0.01), rel=0.1)


@pytest.mark.parametrize("quantum", [0.02, 0.1])
def test_rounding_is_noise(quantum):
    x = MODELS["double_well"].simulate(200_000, 0.01, seed=0)
    fit = driftgp.fit(np.round(x / quantum) * quantum, 0.01)
    assert fit.measurement_noise == pytest.approx(quantum / np.sqrt(12), rel=0.05)
    assert np.all(np.array(errors("double_well", fit, x)) < [0.12, 0.006])


@pytest.mark.parametrize(("noise", "quantum"), [(0.03, 1e-9), (0.1, 1e-9), (0, 0.02)])
def test_a_wall_is_found_behind_noise_and_rounding(noise, quantum):
    model = MODELS["wall"]
    z = model.simulate(200_000, 0.01, seed=0, noise=noise)
    fit = driftgp.fit(np.round(z / quantum) * quantum, 0.01)
    assert fit.domain[0] == pytest.approx(0, abs=0.01)
    assert np.all(np.array(errors("wall", fit, model.simulate(200_000, 0.01))) < [0.2, 0.03])


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("limits", [(-1.4, 9), (-9, 1.1), (-1.2, 1.2)])
def test_a_sensor_that_saturates_does_no_harm_inside_its_limits(limits, noise):
    x = np.clip(MODELS["double_well"].simulate(200_000, 0.01, seed=0, noise=noise), *limits)
    fit = driftgp.fit(x, 0.01)
    assert np.all(np.array(errors("double_well", fit, x[np.abs(x) < 0.8])) < [0.3, 0.03])
    assert coverage(fit.drift, MODELS["double_well"].drift, central_points(x)) > 0.8
    assert fit.measurement_noise == pytest.approx(noise, rel=0.03)
    assert limits[0] <= fit.domain[0] < fit.domain[1] <= limits[1]
    assert fit.report.increments == len(x) - 1


def test_the_likelihood_counts_the_increments_from_a_floor():
    x = np.maximum(MODELS["ou"].simulate(20_000, 0.1), -1)
    change = driftgp.fit(1e6 * x, 0.1).log_likelihood - driftgp.fit(x, 0.1).log_likelihood
    assert change == pytest.approx(-(len(x) - 1) * np.log(1e6), abs=1)


@pytest.mark.parametrize("given", [1e-6, 1e-20])
def test_a_tiny_given_noise_beside_a_blurred_wall(given):
    x = MODELS["wall"].simulate(200_000, 0.01, noise=0.03)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ModelWarning)
        fit = driftgp.fit(x, 0.01, measurement_noise=given)
    assert fit.diffusion(0.5) == pytest.approx(np.sqrt(1 + 2 * 0.03**2 / 0.01), rel=0.01)  # in b


def test_rounding_coarser_than_the_steps_gives_b_and_at_lag_one_names_a_lag():
    x = np.round(4 * MODELS["ou"].simulate(500_000, 0.0025, seed=0)) / 4
    assert driftgp.fit(x, 0.0025).diffusion(0.0) == pytest.approx(1, abs=0.04)
    with pytest.warns(ModelWarning, match=r"rounded to about 5 times.*lag=2\d"):
        fit = driftgp.fit(x, 0.0025, lag=1)
    assert fit.diffusion(0.0) == pytest.approx(1, abs=0.06)


def test_noise_that_drowns_the_steps_is_seen_through_and_at_lag_one_names_a_lag():
    x = MODELS["random_walk"].simulate(200_000, 0.001, seed=0, noise=0.2)
    assert driftgp.fit(x, 0.001).diffusion(np.median(x)) == pytest.approx(1, abs=0.1)
    with pytest.warns(ModelWarning, match=r"noise is about \d times.*lag=\d\d"):
        fit = driftgp.fit(x, 0.001, lag=1)
    assert fit.diffusion.interval(np.median(x))[1] > 1
    assert driftgp.fit(x, 0.001, lag=40).diffusion(np.median(x)) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("name", "lag"), [("benes", 1), ("gbm", 1), ("double_well", 10)])
def test_clean_data_shows_no_noise(name, lag):
    model = MODELS[name]
    for seed in range(10):
        x = model.simulate(20_000, seed=seed)
        assert driftgp.fit(x, model.step(20_000), lag=lag).measurement_noise == 0


def test_clustered_volatility_widens_the_band_of_b_and_leaves_it_smooth():
    covered, variation = [], []
    for rng in map(np.random.default_rng, range(8)):
        volatility = np.repeat(np.exp(rng.normal(0, 0.5, 100)), 500)
        fit = driftgp.fit(x := np.cumsum(volatility * rng.standard_normal(50_000)), 1.0)
        xs = central_points(x)
        covered.append(coverage(fit.diffusion, lambda _: np.exp(0.25), xs))
        variation.append(np.abs(np.diff(np.log(fit.diffusion(xs)))).sum())
        assert fit.lag == 1
    assert covered[0] > 0.9
    assert np.mean(covered) > 0.65
    assert np.mean(variation) < 1


@pytest.mark.parametrize(
    "x",
    [
        faults.oscillator(20_000, seed=0),
        faults.splined(20_000, seed=0),
        np.sin(0.3 * np.arange(5000)),
        (-1.0) ** np.arange(5000) + np.random.default_rng(0).normal(0, 0.3, 5000),
    ],
    ids=["oscillator", "spline", "sinusoid", "alternating"],
)
def test_what_no_sde_explains_gets_finite_curves_and_one_warning(x):
    with pytest.warns(ModelWarning, match="explains this recording.*lag") as caught:
        fit = driftgp.fit(x, 0.01, lag=1)
    assert len(caught) == 1
    xs = np.linspace(*fit.support)
    assert np.isfinite([*fit.drift.interval(xs), *fit.diffusion.interval(xs)]).all()


@pytest.mark.parametrize("law", ["standard_normal", "random", "standard_exponential"])
def test_a_long_recording_without_memory_is_refused(law):
    x = getattr(np.random.default_rng(0), law)(50_000)
    for clock in ({"dt": 1.0}, {"t": random_times(len(x))}):
        with pytest.raises(InputError, match="no memory"):
            driftgp.fit(x, **clock)


@pytest.mark.parametrize(("n", "dt", "lag"), [(300, 10.0, 1), (20_000, 0.1, 100)])
def test_a_shorter_recording_without_memory_gets_a_warning(n, dt, lag):
    with pytest.warns(ModelWarning, match="no memory"):
        driftgp.fit(MODELS["ou"].simulate(n, dt), dt, lag=lag)


@pytest.mark.parametrize(("given", "word"), [(0.5, "larger"), (2.0, "smaller")])
def test_a_given_diffusion_that_the_data_denies_gets_a_warning(given, word):
    with pytest.warns(ModelWarning, match=f"{word} than the given diffusion.*about (2|1.9)"):
        driftgp.fit(MODELS["ou"].simulate(20_000, 0.1), 0.1, diffusion=given)


def test_more_detail_than_the_grid_holds_goes_to_the_smoother():
    washboard = Model("", lambda x: 0.7 - np.sin(x), lambda x: 0.8 + 0 * x, 0, limits=(-50, 900))
    x = washboard.simulate(100_000, 0.02)
    with pytest.warns(ModelWarning, match="more detail"):
        fit = driftgp.fit(x, 0.02)
    assert fit.scheme == "euler"
    assert coverage(fit.drift, washboard.drift, central_points(x, 2000)) > 0.9


@pytest.mark.parametrize("b", [0, 1e-5])
def test_a_decay_without_noise_has_its_rate(b):
    x = 10 * np.exp(-0.05 * np.arange(2000)) + b * MODELS["ou"].simulate(2000, 0.05)
    with pytest.warns(ModelWarning, match="nearly free of noise"):
        fit = driftgp.fit(x, 0.05)
    np.testing.assert_allclose(fit.drift([1, 5, 9]), [-1, -5, -9], rtol=0.02)


@pytest.mark.parametrize(("n", "copies"), [(2000, 500), (50_000, 20)])
def test_a_repeated_recording_counts_about_once(n, copies):
    x = MODELS["double_well"].simulate(n, 0.02)
    with pytest.warns(ModelWarning, match="repeated data"):
        fit = driftgp.fit([x] * copies, 0.02)
    once, xs = driftgp.fit(x, 0.02), np.linspace(-1, 1, 9)
    assert np.all(np.abs(fit.drift(xs) - once.drift(xs)) < 2 * once.drift.std(xs))
    np.testing.assert_allclose(fit.diffusion(xs), 1, atol=3 / np.sqrt(n) + 0.05)


def test_repeats_at_a_fine_step_are_not_taken_for_detail():
    with pytest.warns(ModelWarning, match="repeated data"):
        fit = driftgp.fit([MODELS["double_well"].simulate(200_000, 2e-4)] * 20, 2e-4)
    assert fit.scheme == "kolmogorov"


def test_memory_in_the_shortest_steps_alone_is_enough():
    steps = np.where(np.random.default_rng(0).random(4000) < 0.03, 0.1, 50.0)
    t = np.cumsum(steps)
    fit = driftgp.fit(MODELS["ou"].simulate_at(t, seed=0), t=t)
    assert fit.diffusion(0.0) == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("name", ["double_well", "random_walk"])
def test_pauses_in_a_noisy_recording_do_no_harm(name):
    t = np.cumsum(np.where(np.arange(200_000) % 500 == 0, 30.0, 0.01))
    x = MODELS[name].simulate_at(t, seed=0, noise=0.1)
    fit = driftgp.fit(x, t=t)
    assert fit.measurement_noise == pytest.approx(0.1, rel=0.05)
    assert np.all(np.array(errors(name, fit, x)) < [0.2, 0.03])


def test_a_ramp_has_its_slope_and_next_to_no_diffusion():
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ModelWarning)
        fit = driftgp.fit(np.arange(1000.0), 0.5)
    np.testing.assert_allclose(fit.drift([10, 500, 990]), 2, rtol=1e-3)
    assert fit.diffusion(500.0) < 1e-2


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@example(values=[], background=600, wander=1, irregular=False, outliers="drop", lag=1)
@given(
    values=st.lists(st.floats(allow_infinity=False) | st.integers(-3, 3), max_size=40),
    background=st.sampled_from([0, 30, 600]),
    wander=st.sampled_from([0, 1e-12, 1]),
    irregular=st.booleans(),
    outliers=st.sampled_from(["drop", "keep"]),
    lag=st.sampled_from([1, 3]),
)
def test_any_numbers_give_a_finite_fit_or_a_refusal(
    values, background, wander, irregular, **options
):
    rng = np.random.default_rng(0)
    x = np.append(wander * np.cumsum(rng.standard_normal(background)), values)
    clock = {"t": np.cumsum(np.exp(rng.normal(0, 3, len(x))))} if irregular else {"dt": 1.0}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ModelWarning)
        try:
            fit = driftgp.fit(x, **clock, **options)
        except InputError as refusal:
            if "not valid" in str(refusal) or (
                not values and background == 600 and wander == 1 and not irregular
            ):
                raise
            return
        xs = np.linspace(*fit.support, 7)
        assert np.isfinite([fit.drift(xs), fit.drift.std(xs), fit.diffusion(xs)]).all()
        assert np.isfinite(fit.log_likelihood)
