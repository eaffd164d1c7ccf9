"""Bad input is refused with its cause, and hostile numbers give a finite answer or a refusal."""

import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgp
from driftgp import InputError, Matern, reference
from paper_cases import (
    ITO_METHODS,
    NUS,
    assert_equals_truth,
    distance,
    double_well,
    fit,
    prior,
    probes,
)

PATH = double_well(200, 0.05)
SCHEMES = ["kolmogorov", "euler", "ito15"]
quick = settings(max_examples=150, deadline=None, derandomize=True, database=None)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(
    ("x", "clock", "cause"),
    [
        ([], {"dt": 1}, "empty"),
        ([1.0], {"dt": 1}, "too short"),
        (PATH[:5], {"dt": 1}, "too short"),
        (PATH, {"dt": 1, "lag": 500}, "too short"),
        (np.full(50, np.nan), {"dt": 1}, "no increment"),
        (np.where(np.arange(200) % 2, PATH, np.nan), {"dt": 1}, "no increment"),
        (np.full(50, 2.5), {"dt": 1}, "constant at 2.5"),
        ([np.zeros(20), np.ones(20)], {"dt": 1}, "every increment is zero"),
        (np.where(np.arange(200) == 77, -np.inf, PATH), {"dt": 1}, r"x\[77\] is infinite"),
        (PATH + 1j, {"dt": 1}, "complex"),
        (PATH.reshape(2, 100), {"dt": 1}, "fit_many"),
        (PATH * 1e200, {"dt": 1}, "unit"),
        (PATH * 1e-200, {"dt": 1}, "unit"),
        (PATH, {}, "dt"),
        (PATH, {"dt": 0}, "positive"),
        (PATH, {"dt": -1}, "positive"),
        (PATH, {"t": PATH}, "sort the samples by time"),
        (PATH, {"dt": 1, "lag": 0}, "lag"),
    ],
)
def test_bad_data_is_refused_with_its_cause(scheme, x, clock, cause):
    with pytest.raises(InputError, match=cause):
        driftgp.fit(x, scheme=scheme, **clock)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "kf"}, "belongs to scheme euler"),
        ({"scheme": "euler", "method": "ukf"}, "its method is kf"),
        ({"scheme": "ito15", "method": "kf"}, "not linear"),
        ({"scheme": "ito15", "kernel": Matern(1.5)}, "second derivative"),
        ({"diffusion": 0.0}, "positive"),
        ({"diffusion": np.inf}, "finite"),
        ({"diffusion": 1e-200}, "out of all proportion"),
        ({"diffusion": 1.0, "diffusion_kernel": Matern()}, "varies with x"),
        ({"diffusion_kernel": Matern(sigma=1e3)}, "at most"),
        ({"kernel": Matern(2.5, 1e-300)}, "lengthscale .* out of all proportion"),
        ({"kernel": Matern(2.5, sigma=1e300)}, "sigma .* out of all proportion"),
        ({"measurement_noise": -0.1}, "not negative"),
        ({"measurement_noise": 100.0}, "whole range"),
        ({"threads": -1}, "threads"),
    ],
)
def test_options_that_cannot_work_are_refused_with_their_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        driftgp.fit(PATH, 0.05, **options)


@pytest.mark.parametrize("method", ["kf", *ITO_METHODS])
@pytest.mark.parametrize("diffusion", ["constant", "function"])
def test_twenty_samples_fit(method, diffusion):
    found = fit(PATH[:20], 0.05, method, kernel=None, diffusion=diffusion)
    assert 0.5 < found.diffusion(PATH[10]) < 2
    assert 0 < found.drift.std(PATH[10]) < 30


def test_the_layout_and_type_of_the_samples_do_not_matter():
    counts = np.round(double_well(5000, 0.05) * 20)
    frozen = counts.copy()
    frozen.flags.writeable = False
    views = [frozen, np.repeat(counts, 3)[::3], counts[::-1].copy()[::-1]]
    expected = fit(counts, 0.05, diffusion=20.0)
    for x in [*views, counts.astype(np.float32), counts.astype(np.int8)]:
        assert distance(expected, fit(x, 0.05, diffusion=20.0), probes(counts)) == 0


def test_noise_too_small_for_the_arithmetic_is_reported():
    with pytest.warns(driftgp.ModelWarning, match="nearly free of noise"):
        found = fit(np.linspace(0, 1, 100), 1 / 99, diffusion=1e-9)
    assert found.drift(0.5) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("method", ["iplf", "ipls"])
def test_a_slow_fit_stops_when_its_progress_function_raises(method):
    x, shares = np.random.default_rng(0).standard_normal(400_000), []

    def progress(share):
        shares.append(share)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(x, 1.0, method, kernel=Matern(3.5, 0.01, 3.0), diffusion=0.01, progress=progress)
    assert len(shares) == 1
    assert 0 <= shares[0] <= 1


@pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
def test_samples_that_change_during_the_fit_do_no_harm():
    x, done = double_well(200_000, 0.01), threading.Event()

    def scribble():
        while not done.is_set():
            np.negative(x[::2], out=x[::2])

    writer = threading.Thread(target=scribble)
    writer.start()
    outcomes = []
    try:
        for _ in range(5):
            try:
                outcomes.append(np.isfinite(fit(x, 0.01).log_likelihood))
            except InputError as error:
                outcomes.append("changed while" in str(error))
    finally:
        done.set()
        writer.join()
    assert all(outcomes)


@quick
@given(
    st.lists(st.floats(-3, 3) | st.sampled_from([0.0, 1.0, 1 + 1e-15, 5e-324]), max_size=60),
    st.sampled_from(NUS),
    st.floats(-2, 2),
    st.floats(-1, 1),
)
def test_any_small_recording_equals_the_batch_gp(values, nu, log_lengthscale, log_sigma):
    x = np.concatenate([PATH[:10], values])
    kernel, xs = Matern(nu, 10**log_lengthscale, 10**log_sigma), probes(x, 30)
    truth = reference.batch_gp(reference.increments(x, 0.1), prior(kernel), 1.0, xs)
    assert_equals_truth(fit(x, 0.1, kernel=kernel, outliers="keep"), truth, xs)


decades = st.integers(-14, 14).map(lambda power: 10.0**power)
hostile = st.floats() | st.sampled_from([0.0, -0.0, 5e-324, 1e-300, 1e300, -1e308, 1e70, np.nan])


@quick
@given(
    values=st.lists(hostile | st.floats(-2, 2), max_size=12),
    background=st.sampled_from([PATH[:0], PATH[:30], np.zeros(30), np.arange(30.0)]),
    dt=decades,
    method=st.sampled_from(["kf", *ITO_METHODS]),
    kernel=st.builds(Matern, st.sampled_from([2.5, 3.5]), st.none() | decades, st.none() | decades),
    diffusion=st.just("constant") | decades,
    outliers=st.sampled_from(["drop", "keep"]),
    pooled=st.booleans(),
)
@pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
def test_hostile_numbers_give_a_finite_fit_or_a_refusal(values, background, dt, pooled, **options):
    x = np.concatenate([background, values])
    try:
        found = fit(driftgp.summarize(x, dt), **options) if pooled else fit(x, dt, **options)
    except InputError:
        return
    xs = np.linspace(*found.domain, 30)
    assert np.isfinite([found.drift(xs), found.drift.std(xs), found.diffusion(xs)]).all()
    assert np.isfinite(found.log_likelihood)
