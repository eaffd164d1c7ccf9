"""`fit_field` against known laws, closed forms and the NumPy reference."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import linalg, signal

import driftgp
from driftgp import _core
from driftgp.reference import field as reference
from field_models import SYSTEMS, path, scores, truth

quick = settings(max_examples=5, deadline=None, derandomize=True, database=None)
SLOPE = np.array([[-1.0, -2.0], [1.5, -0.5]])
NOISE = np.array([[1.0, 0.5], [0.5, 0.8]])


def linear_path(n, dt, seed=0):
    """Exact samples of dx = SLOPE x dt + B dW, with BBᵀ = NOISE."""
    step, spread = linalg.expm(SLOPE * dt), linalg.solve_continuous_lyapunov(SLOPE, -NOISE)
    rng = np.random.default_rng(seed)
    kicks = rng.multivariate_normal([0, 0], spread - step @ spread @ step.T, n)
    rates, modes = np.linalg.eig(step)
    forcing = np.linalg.solve(modes, kicks.T)
    filtered = [signal.lfilter([1], [1, -r], f) for r, f in zip(rates, forcing, strict=True)]
    return (modes @ filtered).real.T


@pytest.mark.parametrize(
    ("name", "dt", "sensor", "most_error", "most_error_of_b"),
    [
        ("swirl", 0.1, {}, 0.06, 0.03),
        ("swirl", 0.02, {"noise": 0.15}, 0.12, 0.06),
        ("swirl", 0.05, {"exposure": 1.0}, 0.07, 0.05),
        ("toggle", 0.1, {}, 0.11, 0.02),
        ("hopf", 0.2, {}, 0.015, 0.02),
        ("lorenz", 0.02, {}, 0.012, 0.02),
        ("duffing", 0.2, {}, 0.04, 0.02),
        ("duffing", 0.05, {"noise": 0.01}, 0.07, 0.04),
        ("vdp", 0.2, {}, 0.025, 0.03),
        ("swimmer", 0.05, {}, 0.08, 0.06),
    ],
)
def test_known_laws_are_found_within_their_bands(name, dt, sensor, most_error, most_error_of_b):
    field = driftgp.fit_field(path(name, 50_000, dt, 11, **sensor), dt, order=SYSTEMS[name][1])
    error, coverage, error_of_b = scores(field, *truth(name))
    assert error < most_error
    assert coverage > 0.85
    assert error_of_b < most_error_of_b
    assert field.measurement_noise == pytest.approx(sensor.get("noise", 0), rel=0.1, abs=0.02)
    assert field.exposure == pytest.approx(sensor.get("exposure", 0), abs=0.15)
    assert (field.lag > 1) == ("noise" in sensor)


@pytest.mark.parametrize("dt", [0.02, 0.4])
def test_a_linear_system_gives_its_matrices_at_any_step(dt):
    field = driftgp.fit_field(linear_path(200_000, dt), dt)
    np.testing.assert_allclose(field.drift.jacobian([0, 0]), SLOPE, atol=0.08)
    np.testing.assert_allclose(field.covariance([0.3, -0.2]), NOISE, atol=0.02)
    (focus,) = field.equilibria()
    assert (focus.kind, focus.stable) == ("focus", True)
    assert (abs(focus.x) < 4 * focus.std).all()
    np.testing.assert_allclose(focus.eigenvalues, np.linalg.eigvals(SLOPE), atol=0.08)


def test_few_samples_in_a_cell_do_not_shrink_the_drift():
    fields = [driftgp.fit_field(linear_path(6000, 0.3, seed), 0.3) for seed in range(30)]
    points = linear_path(300, 1.0, 99)
    ratio = np.mean([field.drift.jacobian(points).mean(0).trace() for field in fields]) / -1.5
    assert 0.99 < ratio < 1.045  # A finite recording makes any estimate a little too strong.


@pytest.mark.parametrize(
    ("name", "dt", "sensor"),
    [("hopf", 0.1, {}), ("hopf", 0.05, {"exposure": 1.0}), ("vdp", 0.05, {})],
)
def test_the_reference_agrees(name, dt, sensor):
    x, order, points = path(name, 50_000, dt, 3, **sensor), SYSTEMS[name][1], truth(name)[0]
    field = driftgp.fit_field(x, dt, order=order)
    plain = reference.fit_cubic_field(x, dt, order, bool(sensor), cells=150)
    drift = field.drift(points)
    assert np.linalg.norm(plain.drift(points) - drift) < 0.025 * np.linalg.norm(drift)
    np.testing.assert_allclose(
        field.covariance(points).mean(0), plain.covariance, atol=0.04 * plain.covariance.max()
    )


def test_values_and_deviations_follow_from_the_saved_weights():
    field, points = driftgp.fit_field(path("toggle", 50_000, 0.1, 11), 0.1), truth("toggle")[0]
    state = field._native.state()
    features = reference.features(state["basis"], points)
    for i, surface in enumerate(state["drift"]):
        own = features[:, : len(surface["mean"])] * state["basis"]["scale"][i] / field.step
        spread = np.linalg.norm(own @ surface["root"].reshape(-1, own.shape[1]).T, axis=1)
        np.testing.assert_allclose(field.drift(points)[:, i], own @ surface["mean"], atol=1e-9)
        np.testing.assert_allclose(field.drift.std(points)[:, i], spread, rtol=1e-7)


def test_angles_need_no_unwrapping_and_may_be_cut_anywhere():
    x, (points, a, b) = path("torus", 50_000, 0.05), truth("torus")
    field = driftgp.fit_field(x % (2 * np.pi), 0.05, period=2 * np.pi)
    error, coverage, error_of_b = scores(field, points, a, b)
    assert error < 0.1
    assert coverage > 0.85
    assert error_of_b < 0.03
    turned = driftgp.fit_field((np.degrees(x) + 77) % 360 - 180, 0.05, period=[360, 360])
    drift = turned.drift(np.degrees(points) + 77 - 180)
    np.testing.assert_allclose(np.radians(drift), field.drift(points), atol=1e-5)
    found = field.formula().drift[1].coefficients
    assert found == pytest.approx({"sin(2 y)": -1.5, "sin(x - y)": 1}, abs=0.15)


def driven(n, dt, seed=0):
    """dx = (2 sin u - x) dt + 0.5 dW, for a slow input u."""
    rng = np.random.default_rng(seed)
    u = signal.lfilter([0.05], [1, -0.999], rng.normal(size=n))
    kicks = -np.expm1(-dt) * (np.sin(u) + np.sin(np.roll(u, 1)))
    kicks += 0.5 * np.sqrt(-np.expm1(-2 * dt) / 2) * rng.normal(size=n)
    return signal.lfilter([1], [1, -np.exp(-dt)], kicks), u


def test_an_input_moves_the_equilibrium():
    x, u = driven(60_000, 0.05)
    field = driftgp.fit_field(x, 0.05, inputs=u)
    assert field.names == ("x", "u")
    for held in (-1.0, 0.0, 0.7):
        (rest,) = field.equilibria([held])
        assert rest.x[0] == pytest.approx(2 * np.sin(held), abs=0.08)
        assert rest.eigenvalues[0] == pytest.approx(-1, abs=0.15)
    simulated = field.simulate(len(u), 0.05, seed=0, inputs=u)[:, 0]
    assert np.corrcoef(simulated, x)[0, 1] > 0.85
    assert field.diagnose(x, 0.05, inputs=u).ok


def test_time_as_an_input_follows_a_changing_law():
    rng, level = np.random.default_rng(1), np.linspace(-2, 2, 60_000)
    x = signal.lfilter([1], [1, -0.95], 0.05 * level + 0.2 * rng.normal(size=60_000))
    field = driftgp.fit_field(x, 0.05, inputs="time")
    rests = [field.equilibria([time])[0].x[0] for time in (750, 1500, 2250)]
    assert rests == pytest.approx([-1, 0, 1], abs=0.1)
    streamed = driftgp.FieldSummary(0.05, inputs="time").extend(x[:777]).extend(x[777:])
    at = [[0.3, 100], [-1, 2000]]
    np.testing.assert_allclose(driftgp.fit_field(streamed).drift(at), field.drift(at), rtol=1e-6)


def test_short_tracks_and_gaps_join_nothing():
    tracks = np.random.default_rng(0).permutation(path("swirl", 50_000, 0.1, 11).reshape(-1, 10, 2))
    field = driftgp.fit_field(list(tracks), 0.1)
    assert field.report.increments == 7 * len(tracks)
    assert scores(field, *truth("swirl"))[0] < 0.07
    coded = np.concatenate([tracks, np.full((len(tracks), 1, 2), [0.5, -99.0])], 1).reshape(-1, 2)
    joined = driftgp.fit_field(coded, 0.1, missing=-99)
    assert joined.report.increments == field.report.increments
    assert scores(joined, *truth("swirl"))[0] < 0.07


@quick
@given(
    st.lists(st.floats(-30, 30), min_size=3, max_size=3),
    st.floats(-1e3, 1e3),
    st.sampled_from([1, 2]),
)
def test_results_follow_a_change_of_units(exponents, origin, order):
    *units, second = 10 ** np.array(exponents)
    name = "swirl" if order == 1 else "vdp"
    x, points = path(name, 5000, 0.1, 2, noise=0.003), truth(name)[0][:50]
    units = np.array(units[: x.shape[1]])
    usual = driftgp.fit_field(x, 0.1, order=order)
    scaled = driftgp.fit_field((x + origin) * units, 0.1 * second, order=order)
    at = (
        (points + origin) * units
        if order == 1
        else np.add(points, [origin, 0]) * units / [1, second]
    )
    per_drift, per_b = units / second**order, units / second ** (order - 0.5)
    np.testing.assert_allclose(scaled.drift(at) / per_drift, usual.drift(points), atol=1e-4)
    np.testing.assert_allclose(scaled.drift.std(at) / per_drift, usual.drift.std(points), rtol=1e-3)
    np.testing.assert_allclose(scaled.diffusion(at) / per_b, usual.diffusion(points), rtol=1e-4)


@quick
@given(st.integers(0, 1000), st.integers(3, 4))
def test_the_covariance_is_positive_definite_everywhere(seed, d):
    rng = np.random.default_rng(seed)
    kicks = rng.normal(size=(d, 3000)) * 0.2 + rng.normal(size=3000)  # correlated by 0.96
    memories = rng.permutation([0.7, 0.9, 0.97, 0.99])[:d]
    x = np.transpose(
        [signal.lfilter([1], [1, -m], k) for m, k in zip(memories, kicks, strict=True)]
    )
    field, points = driftgp.fit_field(x, 1.0), x.std(0) * rng.standard_cauchy((300, d))
    covariance = field.covariance(points)
    assert np.linalg.eigvalsh(covariance).min() > 0
    np.testing.assert_allclose(np.einsum("nii->ni", covariance), field.diffusion(points) ** 2)


def test_draws_have_the_stated_spread():
    field, points = driftgp.fit_field(path("swirl", 5000, 0.1), 0.1), [[0, 0], [1, 0.5]]
    for surface in (field.drift, field.diffusion):
        draws = surface.sample(points, 4000, seed=0)
        np.testing.assert_allclose(draws.std(0), surface.std(points), rtol=0.06)
        low, high = surface.interval(points, 0.8)
        assert np.mean((low < draws) & (draws < high)) == pytest.approx(0.8, abs=0.02)
    assert np.isnan(field.drift.std([[np.nan, 0], [0, 0]])).tolist() == [[True] * 2, [False] * 2]


@pytest.mark.parametrize(("name", "dt"), [("swirl", 0.5), ("hopf", 0.5), ("duffing", 0.6)])
def test_a_coarse_step_is_never_met_with_confidence(name, dt):
    with pytest.warns(driftgp.ModelWarning, match="too coarse"):
        field = driftgp.fit_field(path(name, 20_000, dt), dt, order=SYSTEMS[name][1])
    assert scores(field, *truth(name))[1] > 0.75


def test_independent_samples_are_refused():
    with pytest.raises(driftgp.InputError, match="too coarse"):
        driftgp.fit_field(np.random.default_rng(0).normal(size=(5000, 2)), 1.0)


def test_inertia_in_a_fit_of_first_order_is_pointed_out():
    x = path("duffing", 50_000, 0.05, 11)
    with pytest.warns(driftgp.ModelWarning, match="order=2"):
        driftgp.fit_field(x, 0.05, lag=1)


def test_a_filter_is_averaged_away():
    x = signal.lfilter([0.3], [1, -0.7], linear_path(400_000, 0.004), axis=0)
    field = driftgp.fit_field(x, 0.004)
    assert field.lag >= 8
    assert field.report.notes[0].code == "field_lag_chosen"
    np.testing.assert_allclose(field.covariance([0, 0]), NOISE, atol=0.08)


def test_what_is_known_of_the_sensor_is_used():
    x = path("swirl", 50_000, 0.05, 11, noise=0.1, exposure=1.0)
    for known in ({"exposure": 1}, {"measurement_noise": [0.1, 0.1]}):
        field = driftgp.fit_field(x, 0.05, lag=1, **known)
        assert field.measurement_noise == pytest.approx([0.1, 0.1], rel=0.1)
        assert field.exposure == pytest.approx(1, abs=0.15)


def test_wild_values_are_dropped_with_a_warning():
    x = path("swirl", 50_000, 0.1, 11).copy()
    x[[500, 20_000], [0, 1]] = 1e6, -9999
    with pytest.warns(driftgp.ModelWarning, match="2 wild values"):
        field = driftgp.fit_field(x, 0.1)
    assert scores(field, *truth("swirl"))[0] < 0.06


def test_threads_change_no_bit_and_instruction_sets_only_rounding():
    x, points = linear_path(300_000, 0.05), [[0.1, 0.2], [-1, 1]]
    one, three = (driftgp.fit_field(x, 0.05, threads=n) for n in (1, 3))
    assert np.array_equal(one.drift.interval(points), three.drift.interval(points))
    assert np.array_equal(one.covariance(points), three.covariance(points))
    widest = _core.instruction_set()
    try:
        _core.use_instruction_set("baseline")
        plain = driftgp.fit_field(x, 0.05).drift(points)
    finally:
        _core.use_instruction_set(widest)
    np.testing.assert_allclose(plain, one.drift(points), atol=1e-6)


X = linear_path(2000, 0.1)


@pytest.mark.parametrize(
    ("x", "options", "cause"),
    [
        (X, {"dt": None, "t": np.cumsum(np.random.default_rng(0).random(2000))}, "irregular"),
        (X, {"dt": None}, "step is missing"),
        (X.T, {}, "too many variables.*transpose"),
        (np.tile(X, 2), {"order": 2}, "too many variables"),
        (np.column_stack([X, np.full(2000, 0.1)]), {}, "column 2 of x is constant"),
        (X, {"inputs": np.ones(2000)}, "input 0 is constant"),
        (X[:, [0, 1, 0]], {}, "column 2 of x duplicates"),
        (np.column_stack([X, X @ [2, -3] + 1]), {}, "linear combination"),
        (np.column_stack([X, np.arange(2000)]), {}, "as a clock does"),
        (X[:60], {}, "too little data"),
        (list(X.reshape(-1, 2, 2)), {}, "too little data"),
        (X * np.nan, {}, "too little data"),
        (np.where(X > 1.5, np.inf, X), {}, "is inf"),
        (X, {"inputs": X[1:, 0]}, "2000 samples, but inputs has 1999"),
        (X, {"inputs": "wind"}, "no column 'wind'"),
        ([X, X[:, 0]], {}, "same columns"),
        ([X, X], {"dt": [0.1, 0.2]}, "same step"),
        (X, {"order": 3}, "order must be 1 or 2"),
        (X, {"period": [360]}, "each of the 2"),
        (X, {"period": -1}, "positive"),
        (X, {"lag": 0}, "lag must lie"),
        (X, {"exposure": 2}, "exposure must lie"),
        (X, {"measurement_noise": [1, 2, 3]}, "each of the 2 variables"),
        (X.astype(complex), {}, "real numbers"),
    ],
)
def test_bad_input_is_refused_with_its_cause(x, options, cause):
    with pytest.raises(driftgp.InputError, match=cause):
        driftgp.fit_field(x, **{"dt": 0.1} | options)


def test_the_scalar_fit_points_here():
    with pytest.raises(driftgp.InputError, match="fit_field"):
        driftgp.fit(X, 0.1)
