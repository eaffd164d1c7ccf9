"""What the pictures show, and the demo."""

import subprocess
import sys
import warnings

import numpy as np
import pytest
from matplotlib import image
from matplotlib.figure import Figure

import driftgp
from driftgp.cli import _demo
from models import MODELS

X = MODELS["double_well"].simulate(20_000, 0.1)


def lines(panel):
    return {line.get_label(): line.get_xydata().T for line in panel.lines}


def test_a_fit_is_drawn_on_the_given_axes():
    fit, figure = driftgp.fit(X, 0.1), Figure()
    given = figure.subplots(3)
    drift, diffusion, density = axes = fit.plot(given, level=0.9, label=r"cost in $\oops$")
    assert list(axes) == list(given)
    for panel, curve in ((drift, fit.drift), (diffusion, fit.diffusion)):
        x, value = lines(panel)["fit, 90% band"]
        np.testing.assert_allclose(value, curve(x))
        band = panel.collections[0].get_paths()[0].vertices[:, 1]
        assert band.max() == pytest.approx(curve.interval(x, 0.9)[1].max())
    np.testing.assert_allclose(lines(drift)["stable"][0], [-1, 1], atol=0.1)
    x, value = lines(density)["stationary"]
    np.testing.assert_allclose(value, fit.density(x))
    assert sum(bar.get_height() * bar.get_width() for bar in density.patches) == pytest.approx(1)
    figure.draw_without_rendering()  # It would fail if the label were read as mathematics.
    with pytest.raises(driftgp.InputError, match="needs 3 axes"):
        fit.plot(given[0])


def test_the_band_of_a_sparse_tail_does_not_flatten_the_curve():
    prior = driftgp.Matern(2.5, 2.0, 100.0)
    fit = driftgp.fit(
        [X, [5.0, 5.0]], 0.1, scheme="euler", kernel=prior, diffusion=1.0, outliers="keep"
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", driftgp.ModelWarning)  # of equilibria in the hole
        bottom, top = fit.plot(Figure().subplots(3))[0].get_ylim()
    table = fit.table()
    assert bottom < table["drift"].min()
    assert table["drift"].max() < top < table["drift_high"].max()


def test_a_missing_density_is_said_and_not_drawn():
    fit = driftgp.fit(np.cumsum(np.random.default_rng(0).normal(1, 1, 1000)), 1.0)
    density = fit.plot(Figure().subplots(3))[2]
    assert density.get_title() == "no stationary density"
    assert not density.lines


@pytest.mark.parametrize("x", [X, X[:25], X + 100])
def test_a_diagnosis_is_drawn_however_little_it_holds(x):
    diagnosis, figure = driftgp.fit(X, 0.1).diagnose(x, 0.1), Figure()
    panel = diagnosis.plot(figure.subplots(2, 2))[0]
    np.testing.assert_array_equal(lines(panel)["recording"], diagnosis.autocorrelation[:2])
    figure.draw_without_rendering()


def test_matplotlib_is_imported_only_on_use():
    code = "import sys, driftgp; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_demo_reports_and_draws(tmp_path, capsys):
    _demo.run(str(tmp_path / "demo.png"))
    report = capsys.readouterr().out
    well, sunspots = report.split("Monthly sunspots")
    assert (well.count(": stable at"), well.count(": unstable at")) == (2, 1)
    assert "Fitted 3,126 samples in" in sunspots
    assert image.imread(tmp_path / "demo.png").std() > 0.05


def test_the_demo_reports_without_matplotlib(tmp_path, capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    _demo.run(str(tmp_path / "demo.png"))
    assert "install the extra `plot`" in capsys.readouterr().out
    assert not (tmp_path / "demo.png").exists()


def test_the_diffusion_coefficient_is_drawn_and_tabled_on_request():
    fit, windows = driftgp.fit(X, 0.1), driftgp.fit_windows(X, 0.1, 10_000, 10_000)
    panel = fit.plot(Figure().subplots(3), diffusivity=True)[1]
    np.testing.assert_allclose(lines(panel)["fit, 95% band"][1], 0.5, rtol=0.1)
    assert np.isin(lines(panel)["naive bins"][1], fit.bins["diffusion"] ** 2 / 2).all()
    over_time = windows.plot(Figure().subplots(2), diffusivity=True)[1]
    np.testing.assert_allclose(over_time.lines[0].get_ydata(), 0.5, rtol=0.1)
    assert panel.get_ylabel() == over_time.get_ylabel() == "diffusion coefficient D"
    for result in (fit, windows, driftgp.Fits([fit])):
        table = result.to_frame(diffusivity=True)
        assert "diffusivity" not in result.table()
        np.testing.assert_allclose(table["diffusivity_high"], table["diffusion_high"] ** 2 / 2)


def test_a_long_axis_title_stays_in_the_picture():
    figure = Figure(figsize=(11.4, 3.1), layout="constrained")
    driftgp.fit(X, 0.1, time_unit="millisecond").plot(figure.subplots(1, 3), diffusivity=True)
    figure.draw_without_rendering()
    title = figure.axes[1].yaxis.label
    assert "millisecond" in title.get_text()
    assert title.get_window_extent().y1 < figure.bbox.y1
