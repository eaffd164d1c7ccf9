"""A known force reaches the core beside its own samples, however these are given."""

import dataclasses
import inspect

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import driftgp
from driftgp import HarmonicBias, InputError, Summary, _core
from models import MODELS

N = 400
X, Y = (MODELS["ou"].simulate(N, 0.25, seed=seed) for seed in (0, 1))
DATES = pd.date_range("2024-01-01", periods=N, freq="h")
KEPT = np.delete(np.arange(N), [50, 51, 300])


def pull(x):
    """A force that shows which sample it belongs to."""
    return 3 - 2 * x


@pytest.fixture
def passed(monkeypatch):
    """Runs a call as far as the core, and returns the samples and the force of each recording."""

    class Reached(Exception):
        pass

    def stop(recordings, *_):
        listed = recordings if isinstance(recordings, list) else [recordings]
        raise Reached([(each[0], each[2]) for each in listed])

    for name in ("fit", "fit_many", "fit_windows", "summarize"):
        monkeypatch.setattr(_core, name, stop)

    def run(function, *arguments, **options):
        with pytest.raises(Reached) as reached:
            function(*arguments, **options)
        return reached.value.args[0]

    return run


def assert_follows(pairs):
    for x, force in pairs:
        np.testing.assert_allclose(force, pull(x), atol=1e-12)


ONE = {
    "array": (X, {"dt": 1, "force": pull(X)}),
    "list": (list(X), {"dt": 1, "force": list(pull(X))}),
    "bias": (X, {"dt": 1, "force": HarmonicBias(1.5, 2)}),
    "newest first": (X, {"t": DATES[::-1], "force": pull(X)}),
    "missed ticks": (X[KEPT], {"t": DATES[KEPT][::-1], "force": pull(X[KEPT])}),
    "repeated time": (X, {"t": np.sqrt([*range(9), *range(8, N - 1)]), "force": pull(X)}),
    "dated series": (pd.Series(X, DATES)[::-1], {"force": pd.Series(pull(X), DATES)}),
    "labelled": (
        xr.DataArray(X, {"t": DATES}),
        {"force": xr.DataArray(pull(X), {"t": DATES})[::-1]},
    ),
    "series and step": (pd.Series(X, DATES).iloc[KEPT], {"dt": 2, "force": pull(X[KEPT])}),
}


@pytest.mark.parametrize("case", ONE)
def test_a_force_follows_its_samples(passed, case):
    x, options = ONE[case]
    assert_follows(passed(driftgp.fit, x, **options))
    assert_follows(passed(driftgp.summarize, x, **options))
    assert_follows(passed(driftgp.fit_windows, x, window=100, **options))
    assert_follows(passed(driftgp.fit_many, [x, x], **options))


@pytest.mark.parametrize("function", [driftgp.fit, driftgp.summarize, driftgp.fit_many])
def test_each_recording_gets_its_own(passed, function):
    def forces(force, xs=(X, Y)):
        return [list(each) for _, each in passed(function, list(xs), 0.25, force=force)]

    assert forces(2) == [[2], [2]]
    for numbers in ([1, -1], np.array([1, -1]), pd.Series([1, -1], ["a", "b"]), [[1], [-1]]):
        assert forces(numbers) == [[1], [-1]]
    assert forces(np.array([X, Y])) == [list(X), list(Y)]
    assert forces([5, Y[:9]], (X, Y[:9])) == [[5], list(Y[:9])]
    assert_follows(passed(function, [X, Y], 0.25, force=[HarmonicBias(1.5, 2), pull(Y)]))


def test_a_masked_or_absent_force_is_a_gap(passed):
    hidden = np.arange(N) % 7 == 0
    whole = np.ma.array(np.arange(N), mask=hidden)
    for force in (whole, pd.Series(np.arange(N), dtype="Int64").mask(hidden)):
        ((_, found),) = passed(driftgp.fit, X, 0.25, force=force)
        np.testing.assert_array_equal(found, np.where(hidden, np.nan, np.arange(N)))


def test_a_bias_pulls_the_shortest_way_round(passed):
    angles = [170.0, -170.0, 185.0, 530.0]
    ((_, force),) = passed(driftgp.fit, angles, 1, period=360, force=HarmonicBias(-180, 0.5))
    np.testing.assert_allclose(force, [5, -5, -2.5, 5])


def test_a_column_follows_its_rows_into_tracks(passed):
    frames = np.r_[np.arange(N), 7 + KEPT]
    x = np.r_[X, Y[KEPT]]
    table = pd.DataFrame({"particle": np.arange(len(x)) >= N, "frame": frames, "x": x})
    table = table.astype({"particle": int}).assign(f=2.5 * pull(x)).sample(frac=1, random_state=0)
    tracks = driftgp.read(table, force="f", kT=2.5)
    assert tracks.x.shape == (2 * N + 1,)
    assert_follows(passed(driftgp.fit, tracks))
    assert_follows(passed(driftgp.fit_many, tracks))

    plain = dataclasses.replace(tracks, force=None)
    ((_, force),) = passed(driftgp.fit, plain, force=[1, 2])
    assert (set(force[:N]), set(force[N + 1 :])) == ({1}, {2})
    with pytest.raises(InputError, match=r"801 samples in 2 tracks.*name its column"):
        driftgp.fit(plain, force=table["f"])


@pytest.mark.parametrize("force", [pull(X), da.from_array(pull(X), 90), HarmonicBias(1.5, 2)])
def test_chunks_get_their_part(monkeypatch, force):
    seen = []
    monkeypatch.setattr(_core.Summary, "extend", lambda _, chunk, *rest: seen.append(chunk))
    driftgp.summarize(da.from_array(X, 150), 0.25, force=force)
    Summary(0.25).extend(da.from_array(X, 150), force=force).extend(X, force=force)
    assert sorted(len(chunk[0]) for chunk in seen) == [100, 100, 150, 150, 150, 150, N]
    assert_follows((chunk[0], chunk[2]) for chunk in seen)


NEWEST_FIRST = pd.DataFrame({"date": DATES[::-1], "x": X, "f": Y})
REFUSED = {
    "force has 399 values but x has 400": (X, Y[1:]),
    r"recording 1: force has 3 values": ([X, Y], [1, [1, 2, 3]]),
    "2 recordings, but force has 3 entries": ([X, Y], [1, 2, 3]),
    "transpose it": ([X, Y], np.column_stack([X, Y])),
    "each recording or for each sample": ([X[:3]] * 3, [1, 2, 3]),
    r"has shape \(2, 400\)": (X, np.array([X, Y])),
    "force must hold real numbers": (X, "f"),
    "different indexes": (pd.Series(X), pd.Series(Y, np.arange(N) + 1)),
    "a list with an entry for each": ([X, Y], pd.DataFrame({"a": X, "b": Y})),
    "a Summary carries its own force": (Summary(0.25), 1),
    r"force has shape \(399,\)": (da.from_array(X), Y[1:]),
    "order of the table": (driftgp.read(NEWEST_FIRST, "x"), Y),
    "or in that of the samples": (driftgp.read(pd.DataFrame({"frame": range(N), "x": X})[::-1]), Y),
    "apart from x": (X, driftgp.read(NEWEST_FIRST, "f")),
    "recording carries its own force": (driftgp.read(NEWEST_FIRST, force="f", kT=1), 1),
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_force_that_does_not_match_is_refused(words):
    x, force = REFUSED[words]
    with pytest.raises(InputError, match=words):
        driftgp.fit(x, 0.25, force=force)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"force": "f"}, "needs `kT=`"),
        ({"kT": 1}, "only scales a force"),
        ({"force": "f", "kT": 0}, "positive number"),
        ({"force": "x", "column": "x", "kT": 1}, "other than the values"),
        ({"force": "g", "kT": 1}, "no column 'g'"),
    ],
)
def test_a_column_of_force_needs_its_scale(options, words):
    with pytest.raises(InputError, match=words):
        driftgp.read(NEWEST_FIRST, **options)


@pytest.mark.parametrize("function", [driftgp.fit_many, driftgp.fit_windows, driftgp.summarize])
def test_the_shared_options_agree_with_those_of_fit(function):
    own, shared = (inspect.signature(each).parameters for each in (function, driftgp.fit))
    keywords = {name for name, each in shared.items() if each.kind is each.KEYWORD_ONLY}
    assert function is driftgp.summarize or keywords <= own.keys()
    assert all(own[name] == shared[name] for name in keywords & own.keys())


def test_a_function_or_many_centres_are_told_the_remedy():
    x = np.sin(np.arange(100.0))
    with pytest.raises(InputError, match=r"as force\(x\)"):
        driftgp.fit(x, 0.1, force=np.negative)
    with pytest.raises(InputError, match="a bias for each window"):
        HarmonicBias(x, 1.0)
