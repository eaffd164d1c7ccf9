"""Learn the law of motion dx = a(x) dt + b(x) dW from a recording."""

import importlib
from typing import TYPE_CHECKING

from driftgp._core import __version__
from driftgp._errors import InputError, ModelWarning
from driftgp._fitting.single import fit
from driftgp._inputs.forces import HarmonicBias
from driftgp._inputs.options import Matern
from driftgp._loading import load
from driftgp._pooling.summary import Summary, summarize
from driftgp._results.answers import Answer, Band, Equilibrium, PassageTime, Well
from driftgp._results.curve import Curve
from driftgp._results.diagnosis import Diagnosis, Finding, Verdict
from driftgp._results.fit import Fit, Report
from driftgp._results.forecast import Forecast
from driftgp._results.remarks import Remark
from driftgp._simulation import simulate

if TYPE_CHECKING:
    from driftgp._fields.answers import FieldDiagnosis, FieldEquilibrium, FieldFormula
    from driftgp._fields.fit import FieldFit
    from driftgp._fields.fitting import fit_field
    from driftgp._fields.summary import FieldSummary, summarize_field
    from driftgp._fitting.groups import GroupComparison, compare
    from driftgp._fitting.many import fit_many
    from driftgp._fitting.windows import fit_windows
    from driftgp._results.fits import Fits
    from driftgp._results.forms import FormTest, Formula
    from driftgp._results.windows import Trend, Windows
    from driftgp.files import Recording, read, read_umbrellas
else:
    # What one fit of an array does not need is imported on first use.
    _HOMES = {
        **dict.fromkeys(["GroupComparison", "compare"], "_fitting.groups"),
        **dict.fromkeys(["FormTest", "Formula"], "_results.forms"),
        **dict.fromkeys(["Trend", "Windows"], "_results.windows"),
        **dict.fromkeys(["Recording", "read", "read_umbrellas"], "files"),
        **dict.fromkeys(["FieldDiagnosis", "FieldEquilibrium", "FieldFormula"], "_fields.answers"),
        **dict.fromkeys(["FieldSummary", "summarize_field"], "_fields.summary"),
        "FieldFit": "_fields.fit",
        "fit_field": "_fields.fitting",
        "fit_many": "_fitting.many",
        "fit_windows": "_fitting.windows",
        "Fits": "_results.fits",
    }

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'driftgp' has no attribute {name!r}")
        globals()[name] = getattr(importlib.import_module(f"driftgp.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = [
    "Answer",
    "Band",
    "Curve",
    "Diagnosis",
    "Equilibrium",
    "FieldDiagnosis",
    "FieldEquilibrium",
    "FieldFit",
    "FieldFormula",
    "FieldSummary",
    "Finding",
    "Fit",
    "Fits",
    "Forecast",
    "FormTest",
    "Formula",
    "GroupComparison",
    "HarmonicBias",
    "InputError",
    "Matern",
    "ModelWarning",
    "PassageTime",
    "Recording",
    "Remark",
    "Report",
    "Summary",
    "Trend",
    "Verdict",
    "Well",
    "Windows",
    "__version__",
    "compare",
    "fit",
    "fit_field",
    "fit_many",
    "fit_windows",
    "load",
    "read",
    "read_umbrellas",
    "simulate",
    "summarize",
    "summarize_field",
]
