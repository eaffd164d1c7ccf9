"""Warnings and notes are sentences with a code and values, which each interface words its way."""

import copy
import pickle
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import driftgp
from driftgp import Remark
from driftgp.cli._messages import wording
from models import MODELS

pytestmark = pytest.mark.filterwarnings("ignore::driftgp.ModelWarning")
SOURCE = (Path(__file__).parents[2] / "cpp/src/wording/sentences.cpp").read_text(encoding="utf-8")
ENTRIES = re.findall(r'case (\w+):\s+return \{\s*"(\w+)",\s+"([\w ]*)"', SOURCE)


@pytest.fixture(scope="module")
def fit():
    x = MODELS["ou"].simulate(2000, 0.1)
    x[[500, 900]] = -9999
    return driftgp.fit(x, 0.1)


def test_a_warning_is_a_string_with_a_code_and_values(fit):
    (warning,) = fit.report.warnings
    assert warning.startswith("2 wild values lie")
    assert warning.code == "wild_values"
    assert warning.values == {"count": 2, "low": fit.support[0], "high": fit.support[1]}


def test_each_interface_names_its_own_options(fit):
    (warning,) = fit.report.warnings
    assert 'set outliers="keep" if' in warning
    assert "set --outliers keep if" in wording(warning)


def test_codes_survive_saving_and_copying(fit, tmp_path):
    fit.save(tmp_path / "fit")
    (own,) = fit.report.warnings
    loaded = driftgp.load(tmp_path / "fit").report.warnings[0]
    for other in (loaded, copy.deepcopy(own), pickle.loads(pickle.dumps(own))):
        assert (other, other.code, other.values) == (own, own.code, own.values)


@pytest.mark.parametrize("code", ["", "from_a_later_release", "wild_values"])
def test_a_remark_that_cannot_be_worded_anew_keeps_its_text(code):
    assert wording(Remark("try {lag} <lag=4>", code)) == "try {lag} <lag=4>"


@pytest.mark.parametrize(("lag", "text"), [(4, "4"), (1234567, "1234567"), (10**6, "1000000")])
def test_whole_numbers_are_written_in_full(lag, text):
    remark = Remark("", "strong_noise", {"increments": 2.71828, "lag": lag})
    assert re.search(rf"about 2\.7 times .* --lag {text}$", wording(remark))


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([0.0, 1.0]) | st.floats(), min_size=12, max_size=12))
def test_every_sentence_is_filled_in_whatever_its_values(numbers):
    assert len(ENTRIES) == SOURCE.count("    case ")
    for enumerator, code, names in ENTRIES:
        text = wording(Remark("", code, dict(zip(names.split(), numbers, strict=False))))
        assert enumerator == code
        assert re.fullmatch(r"[^{}<>|]+", text), code
