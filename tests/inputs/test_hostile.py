"""Under every scheme, hostile numbers give a usable fit or an InputError, in any memory layout."""

import contextlib
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgp
from driftgp import InputError, Matern
from models import MODELS, random_times
from paper_cases import ITO_METHODS, NUS

pytestmark = [
    pytest.mark.filterwarnings("ignore::driftgp.ModelWarning"),
    pytest.mark.parametrize(
        "model",
        [{}, {"scheme": "euler"}, *({"scheme": "ito15", "method": m} for m in ITO_METHODS)],
        ids=["kolmogorov", "euler", *ITO_METHODS],
    ),
]
examples = settings(max_examples=40, deadline=None, derandomize=True, database=None)

PATH = MODELS["ou"].simulate(200, 0.1)
EXTREMES = [5e-324, 1e-310, 1e-300, 1e-70, 1e70, 1e300, -1e300, 1.7e308]
decades = st.integers(-13, 13).map(lambda power: 10.0**power)
extreme = decades | st.sampled_from(EXTREMES)
kernels = st.builds(Matern, st.sampled_from(NUS), st.none() | extreme, st.none() | extreme)


def assert_usable_or_refused(x, pooled=False, clock=None, **options):
    """Whatever is returned is finite, can be restored, and answers or refuses in turn."""
    clock = clock or {"dt": 0.1}
    try:
        summary = driftgp.summarize(x, **clock) if pooled else None
        fit = driftgp.fit(summary, **options) if pooled else driftgp.fit(x, **clock, **options)
    except InputError as refusal:
        if "not valid" in str(refusal):  # the fault is then ours, not the input's
            raise
        return False
    fit, _ = pickle.loads(pickle.dumps((fit, summary)))
    xs = np.linspace(*fit.support, 9)
    assert np.isfinite([fit.drift(xs), fit.drift.std(xs), fit.diffusion(xs)]).all()
    assert np.isfinite(fit.drift.sample(xs, 2, seed=0)).all()
    assert np.isfinite(fit.log_likelihood)
    with contextlib.suppress(InputError):
        assert all(np.isfinite(state.x) for state in fit.equilibria())
        assert np.isfinite(fit.simulate(5, fit.step, seed=0)).all()
    return True


def test_plain_samples_are_usable(model):
    assert assert_usable_or_refused(PATH, **model)


@examples
@given(
    scale=extreme,
    offset=st.sampled_from([0.0, 1.0, 1e15]),
    glitches=st.dictionaries(st.integers(0, 199), st.sampled_from(EXTREMES), max_size=3),
    clock=st.sampled_from([{"dt": 1e-40}, {"dt": 1e40}, {"t": random_times(200)}, None]),
    outliers=st.sampled_from(["drop", "keep"]),
    pooled=st.booleans(),
)
def test_denormal_and_huge_samples(model, scale, offset, glitches, **options):
    x = offset + PATH / np.abs(PATH).max() * scale
    x[list(glitches)] = list(glitches.values())
    assert_usable_or_refused(x, **model, **options)


@examples
@given(
    size=st.sampled_from([9, 100, 10_000]),
    tied=st.sampled_from([0.0, 1.0, -1e15]),
    where=st.floats(0, 1),
    difference=extreme,
    outliers=st.sampled_from(["drop", "keep"]),
    pooled=st.booleans(),
)
def test_all_ties_but_one(model, size, tied, where, difference, **options):
    x = np.full(size, tied)
    x[round(where * (size - 1))] += difference
    assert_usable_or_refused(x, **model, **options)


@examples
@given(
    st.one_of(
        st.fixed_dictionaries({"kernel": kernels}, optional={"diffusion": extreme}),
        st.fixed_dictionaries({"diffusion_kernel": kernels}, optional={"kernel": kernels}),
        st.fixed_dictionaries({"measurement_noise": extreme}, optional={"diffusion": extreme}),
    )
)
def test_extreme_given_values(model, options):
    assert_usable_or_refused(PATH, **model, **options)


@settings(examples, max_examples=10)
@given(stride=st.sampled_from([-7, -1, 2, 3]), dtype=st.sampled_from(["f8", "f4", "i2", ">f8"]))
def test_strided_and_read_only_arrays_equal_their_copies(model, stride, dtype):
    counts, times = np.round(1000 * PATH), random_times(200)

    def view(values, dtype):
        strided = np.zeros(abs(stride) * len(values), dtype)[::stride]
        strided[:] = values
        strided.flags.writeable = False
        return strided

    found = driftgp.fit(view(counts, dtype), t=view(times, "f8"), **model)
    expected = driftgp.fit(counts, t=times, **model)
    np.testing.assert_array_equal(found.drift(view(counts, dtype)), expected.drift(counts))
