"""Under a known force, the fit finds the free energy and D of the system without it."""

import pickle
from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgp
from forced_models import (
    CLAMPS,
    PULLS,
    RING,
    RING_UMBRELLAS,
    ROTOR,
    TORQUES,
    UMBRELLAS,
    WELLS,
    Protocol,
    System,
)

DT = 0.005
XS = np.linspace(-1.3, 1.3, 27)
seeded = settings(max_examples=8, deadline=None, derandomize=True, database=None)


@pytest.fixture(scope="module")
def windows():
    return WELLS.record(UMBRELLAS, np.arange(3000) * DT, seed=0)


@pytest.fixture(scope="module")
def pull():
    (x,), (force,) = WELLS.record([Protocol(-1.5, 40, speed=0.01)], np.arange(60_000) * DT, 0)
    return x, force


def assert_same_curves(fit, other, deviations=0.01):
    for name in ("drift", "diffusion"):
        one, two = getattr(fit, name), getattr(other, name)
        assert np.max(np.abs(one(XS) - two(XS)) / one.std(XS)) < deviations


@pytest.mark.parametrize(
    ("system", "protocols", "n", "dt"),
    [
        (WELLS, UMBRELLAS, 30_000, 0.001),
        (WELLS, UMBRELLAS, 15_000, 0.01),
        (RING, RING_UMBRELLAS, 10_000, 0.01),
        (WELLS, CLAMPS * 4, 200_000, 0.005),
        (WELLS, PULLS * 8, 2000, 0.005),
        (ROTOR, TORQUES, 100_000, 0.01),
    ],
    ids=["fine", "coarse", "circle", "clamps", "moving trap", "torque"],
)
def test_the_free_energy_and_d_are_found_and_covered(system, protocols, n, dt):
    fit = system.fit(protocols, n, dt, seed=1)
    scores = system.scores(fit)
    assert scores["energy_error"] < 0.1
    assert scores["d_error"] < 0.04
    assert max(scores["energy_worst"], scores["d_worst"]) < 3.5
    assert fit.lag == 1


def test_windows_too_coarse_for_d_give_the_free_energy_and_say_so():
    with pytest.warns(driftgp.ModelWarning, match="only bounds"):
        fit = WELLS.fit(UMBRELLAS, 1000, 0.1, seed=0)
    scores = WELLS.scores(fit)
    assert scores["energy_error"] < 0.1
    assert max(scores["energy_worst"], scores["d_worst"]) < 3.5
    low, high = fit.barrier(-1, 1).interval
    assert high - low < 0.8
    with pytest.raises(driftgp.InputError, match="only a bound"):
        fit.formula()


@pytest.mark.parametrize(
    ("sensor", "noise", "exposure"), [({"noise": 0.05}, 0.05, 0), ({"blur": 8}, 0, 1)]
)
def test_noise_and_blur_are_measured_and_taken_out(sensor, noise, exposure):
    fit = WELLS.fit(UMBRELLAS, 20_000, 0.001, seed=0, **sensor)
    assert fit.measurement_noise == pytest.approx(noise, abs=0.002)
    assert fit.exposure == pytest.approx(exposure, abs=0.05)
    assert WELLS.scores(fit)["d_error"] < 0.05


def test_rounded_samples(windows):
    xs = [np.round(x / 0.08) * 0.08 for x in windows[0]]
    forces = [-60 * (x - each.centre) for x, each in zip(xs, UMBRELLAS, strict=True)]
    scores = WELLS.scores(driftgp.fit(xs, DT, force=forces))
    assert scores["energy_error"] < 0.25
    assert scores["d_error"] < 0.06


def test_a_sensor_with_memory_gets_a_longer_lag():
    xs, forces = WELLS.record(UMBRELLAS[::2], np.arange(100_000) * 1e-4, seed=0)
    smooth = [[np.convolve(v, np.ones(5) / 5, "valid") for v in each] for each in (xs, forces)]
    fit = driftgp.fit(smooth[0], 1e-4, force=smooth[1])
    assert fit.lag >= 4
    assert WELLS.scores(fit)["d_error"] < 0.06


def test_uneven_times_and_a_pause():
    steps = np.random.default_rng(0).exponential(0.004, 10_000) + 1e-6
    steps[5000] = 30
    times = steps.cumsum()
    xs, forces = WELLS.record(UMBRELLAS, times, seed=0)
    scores = WELLS.scores(driftgp.fit(xs, t=[times] * len(xs), force=forces))
    assert scores["energy_error"] < 0.15
    assert scores["d_error"] < 0.04


@pytest.mark.parametrize("torques", [[1], [-2, 1]])
def test_a_motor_keeps_its_own_torque(torques):
    """A push of 1 is the system's own, so its landscape does not close."""
    flat = System(np.zeros_like, np.ones_like, period=2 * np.pi)
    xs, _ = flat.record([Protocol(clamp=f + 1) for f in torques], np.arange(100_000) * 0.01, 0)
    fit = driftgp.fit(xs, 0.01, force=torques, period=2 * np.pi)
    assert fit.drift(np.linspace(-3, 3, 30)).mean() == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("loads", [[-2], [-2, -4]])
def test_a_wall_under_clamps(loads):
    """A load against a reflecting wall gives an exponential histogram, and no drift of its own."""
    rng, paths = np.random.default_rng(0), []
    for load in loads:
        steps = rng.normal(load * 5e-4, 1e-3**0.5, 800_000).tolist()
        paths.append(np.fromiter(accumulate(steps, lambda x, y: abs(x + y), initial=0), float)[::4])
    fit = driftgp.fit(paths, 0.002, force=loads)
    xs = np.linspace(0.05, 1.5, 30)
    assert fit.walls[0] is not None
    assert np.abs(fit.drift(xs)).max() < 0.5
    np.testing.assert_allclose(fit.diffusion(xs), 2**0.5, rtol=0.03)


def test_a_force_of_zero_is_no_force(windows):
    x = windows[0][7]
    assert driftgp.fit(x, DT, force=0).drift(0.1) == driftgp.fit(x, DT).drift(0.1)


def test_a_steady_force_shifts_the_drift_by_d_times_itself():
    (x,), _ = WELLS.record([Protocol(clamp=2)], np.arange(20_000) * DT, seed=0)
    plain, fit = driftgp.fit(x, DT), driftgp.fit(x, DT, force=2)
    np.testing.assert_allclose(fit.drift(XS), plain.drift(XS) - plain.diffusion(XS) ** 2, atol=0.01)
    assert np.ptp(fit.potential(XS) - plain.potential(XS) - 2 * XS) < 0.01


def test_windows_too_far_apart_to_resolve_are_refused(windows):
    (x, *_), (force, *_) = windows
    with pytest.raises(driftgp.InputError, match="far apart"):
        driftgp.fit([x, x + 1000], DT, force=[force, force])


@seeded
@given(st.floats(-20, 20), st.floats(-20, 20), st.floats(-100, 100))
def test_units_do_not_matter(windows, log_length, log_time, offset):
    length, time = np.exp([log_length, log_time])
    xs, forces = windows
    plain = driftgp.fit(xs, DT, force=forces)
    scaled = driftgp.fit(
        [(x + offset) * length for x in xs], DT * time, force=[f / length for f in forces]
    )
    drift = scaled.drift((XS + offset) * length) * time / length
    assert np.max(np.abs(drift - plain.drift(XS)) / plain.drift.std(XS)) < 0.3


@seeded
@given(st.lists(st.integers(0, 60_000), max_size=6))
def test_chunks_give_the_fit_of_the_whole(pull, cuts):
    x, force = pull
    summary = driftgp.Summary(DT)
    for piece, its_force in zip(*(np.split(v, sorted(cuts)) for v in pull), strict=True):
        summary.extend(piece, force=its_force)
        summary = pickle.loads(pickle.dumps(summary))
    assert_same_curves(driftgp.fit(summary), driftgp.fit(x, DT, force=force), 0.2)


def test_summaries_add_and_threads_agree(windows):
    xs, forces = windows
    parts = [driftgp.summarize(x, DT, force=f) for x, f in zip(xs, forces, strict=True)]
    whole = driftgp.fit(xs, DT, force=forces)
    assert_same_curves(driftgp.fit(sum(parts[1:], parts[0])), whole, 0.2)
    one, two = (driftgp.fit(xs * 4, DT, force=forces * 4, threads=count) for count in (1, 2))
    assert one.drift(0.3) == two.drift(0.3)


def test_wild_values_and_a_frozen_sensor_are_gaps(pull):
    x, force = pull
    damaged, gapped = x.copy(), x.copy()
    damaged[[100, 30_000]], damaged[40_000:42_000] = 1e6, x[40_000]
    gapped[[100, 30_000]] = gapped[40_000:42_000] = np.nan
    with pytest.warns(driftgp.ModelWarning, match="wild"):
        fit = driftgp.fit(damaged, DT, force=force)
    assert_same_curves(fit, driftgp.fit(gapped, DT, force=force), 0.2)
    with pytest.raises(driftgp.InputError, match="fit the recordings themselves"):
        driftgp.fit(driftgp.summarize(damaged, DT, force=force))


@pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
@pytest.mark.parametrize("steady", [False, True])
def test_samples_of_unknown_force_are_gaps(pull, steady):
    x, force = pull[0], np.ones(60_000) if steady else pull[1]
    unknown = np.arange(len(x)) // 1000 % 3 == 1
    fit = driftgp.fit(x, DT, force=np.where(unknown, np.nan, force))
    gapped = driftgp.fit(np.where(unknown, np.nan, x), DT, force=force)
    assert fit.report.increments == gapped.report.increments
    assert_same_curves(fit, gapped)


def test_windows_in_time_each_take_their_own_force(pull):
    x, force = pull
    for k, fit in enumerate(driftgp.fit_windows(x, DT, window=20_000, step=20_000, force=force)):
        middle = np.median(x[20_000 * k : 20_000 * (k + 1)])
        assert fit.diffusion(middle) ** 2 / 2 == pytest.approx(WELLS.diffusivity(middle), rel=0.08)


def test_an_empty_chunk_with_a_force_leaves_a_summary_as_it_was(pull):
    x = pull[0]
    touched, plain = driftgp.summarize(x, DT), driftgp.summarize(x, DT)
    touched.extend(x[:0], force=1.0)
    for summary in (touched, plain):
        summary.extend(x)
    assert pickle.dumps(touched) == pickle.dumps(plain)


def test_an_angle_whose_turns_overflow_counts_as_any_other_wild_one():
    xs, forces = RING.record(RING_UMBRELLAS, np.arange(3000) * DT, seed=0)
    xs, forces = [x / 8 for x in xs], [8 * force for force in forces]
    fits = []
    for wild in (1e37, -np.finfo(float).max):
        xs[0][10] = wild
        fits.append(driftgp.fit(driftgp.summarize(xs, DT, force=forces, period=RING.period / 8)))
    assert fits[1].diffusion(XS) == pytest.approx(fits[0].diffusion(XS), rel=1e-3)


def test_bad_forces_are_refused(pull):
    x, force = pull
    with pytest.raises(driftgp.InputError, match="force at sample 7 is inf"):
        driftgp.fit(x, DT, force=np.where(np.arange(len(x)) == 7, np.inf, force))
    with pytest.raises(driftgp.InputError, match="only the default scheme"):
        driftgp.fit(x, DT, force=force, scheme="euler")
    with pytest.raises(driftgp.InputError, match="force of 0"):
        driftgp.summarize(x, DT, force=force) + driftgp.summarize(x, DT)
    with pytest.raises(driftgp.InputError, match="NaN"):
        driftgp.fit(x, DT, force=np.nan)


@pytest.mark.parametrize("factor", [-1, 2.494, 100])
def test_a_force_of_the_wrong_sign_or_unit_is_noticed(windows, factor):
    xs, forces = windows
    with pytest.warns(driftgp.ModelWarning, match="kT per unit of x"):
        driftgp.fit(xs, DT, force=[factor * force for force in forces])


def test_the_valine_windows_match_mbar(real_data):
    folder = real_data / "valine_umbrella"
    centres, springs = np.loadtxt(folder / "centers.dat").T
    xs = [np.loadtxt(folder / f"prod{k}_dihed.xvg", comments=["#", "@"])[:, 1] for k in range(26)]
    forces = [
        -spring / 2.494 * np.radians(1) ** 2 * ((x - centre + 180) % 360 - 180)
        for x, centre, spring in zip(xs, centres, springs, strict=True)
    ]
    with pytest.warns(driftgp.ModelWarning, match="only bounds"):
        fit = driftgp.fit(xs, 0.2, force=forces, period=360)
    angles, published = np.loadtxt(folder / "mbar.txt").T
    # The published values are those of a histogram with bins of 10 degrees.
    binned = fit.density(angles[:, None] + np.linspace(-4.5, 4.5, 10)).mean(axis=1)
    assert np.std(-np.log(binned) - published) < 0.35


def test_the_adaptive_bias_on_water_matches_its_reference(real_data):
    folder, kt = real_data / "water_abf", 0.61206
    runs = [np.loadtxt(folder / f"thermostat{k}.colvars.traj") for k in range(2)]
    forces = [run[:, 3] / kt for run in runs]
    fit = driftgp.fit([run[:, 1] for run in runs], 0.002, force=forces, period=28.5357)
    z, energy = np.loadtxt(folder / "energy_lanGrid.shift.dat").T
    assert np.std(fit.potential(z) - energy / kt) < 0.25
    assert 320 < np.mean(fit.diffusion(z) ** 2 / 2) < 430
