"""Prints the name, seconds and bytes of each feature: in_python SHAPE N SECONDS FEATURE..."""

import io
import multiprocessing
import re
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

import driftgp

from .data import DT, SPRING, file_of
from .features import FIELD_SAMPLES, PATHS, SEVERAL
from .running import wants_more

CHUNK, SHORT_CHUNK = 2**16, 1000


def prepared(feature: str, shape: str, x: np.ndarray, t: np.ndarray | None) -> Callable[[], object]:
    """The call to time. What it needs is made here, outside the timing."""
    n = len(x)
    if feature == "csv":
        dt = None if shape == "irregular" else DT
        return lambda: driftgp.fit(driftgp.read(file_of(shape, n, "csv")), dt)
    if feature == "simulate":
        return partial(simulated, n)
    if feature.startswith("field"):
        return of_field(feature, np.column_stack([x, x[::-1]]))
    dt = DT if t is None else None
    fit = partial(driftgp.fit, x, dt, t=t)
    given = partial(fit, kernel=driftgp.Matern(2.5, 1.2, 3.0), diffusion=1.0)

    times = None if t is None else np.array_split(t, SEVERAL)
    fit_many = partial(driftgp.fit_many, np.array_split(x, SEVERAL), dt, t=times)
    fit_windows = partial(driftgp.fit_windows, x, dt, n // 4, t=t)

    def stream(chunk: int) -> object:
        summary = driftgp.Summary(dt)
        for k in range(0, n, chunk):
            summary.extend(x[k : k + chunk], None if t is None else t[k : k + chunk])
        return summary

    match feature:
        case "fit":
            return fit
        case "fit_lag":
            return partial(fit, lag=5)
        case "fit_force":
            return partial(fit, force=-SPRING * x)
        case "euler":
            return partial(given, scheme="euler")
        case "ukf" | "ckf" | "iplf" | "ipls":
            return partial(given, scheme="ito15", method=feature)
        case "euler_learned":
            return partial(fit, scheme="euler")
        case "ipls_learned":
            return partial(fit, scheme="ito15")
        case "summarize":
            return lambda: driftgp.summarize(x, dt, t=t)
        case "stream":
            return partial(stream, CHUNK)
        case "short_chunks":
            return partial(stream, SHORT_CHUNK)
        case "save_summary":
            return partial(save_and_load, driftgp.summarize(x, dt, t=t))
        case "dask":
            import dask.array

            lazy = partial(dask.array.from_array, chunks=64 * CHUNK, name=False)
            return partial(driftgp.fit, lazy(x), dt, t=None if t is None else lazy(t))
        case "fit_many":
            return fit_many
        case "features":
            return fit_many().table
        case "compare":
            fits = fit_many()
            return partial(driftgp.compare, fits[::2], fits[1::2])
        case "fit_windows":
            return fit_windows
        case "trend":
            return fit_windows().trend
        case "score":
            return partial(fit().score, x, dt, t=t)
        case "diagnose":
            return partial(fit().diagnose, x, dt, t=t)
    return asked_of(fit(), feature, n)


def simulated(n: int) -> np.ndarray:
    return driftgp.simulate(lambda x: 3 * (x - x**3), 1.0, n, DT, 1.0, seed=0)


def save_and_load(result: driftgp.Fit | driftgp.Summary) -> object:
    result.save("result.driftgp")
    return driftgp.load("result.driftgp")


def of_field(feature: str, xy: np.ndarray) -> Callable[[], object]:
    def stream() -> object:
        summary = driftgp.summarize_field(xy[:CHUNK], DT)
        for k in range(CHUNK, len(xy), CHUNK):
            summary.extend(xy[k : k + CHUNK])
        return summary

    if feature == "field_stream":
        return stream
    if feature == "field":
        return partial(driftgp.fit_field, xy, DT)
    if feature == "field_answers":
        own = driftgp.fit_field(xy, DT)
        return lambda: (own.equilibria(), own.formula())
    x = simulated(FIELD_SAMPLES)
    field = driftgp.fit_field(np.column_stack([x, x[::-1]]), DT)
    return {
        "field_values": lambda: (field.drift(xy), field.diffusion(xy)),
        "field_diagnose": partial(field.diagnose, xy, DT),
        "field_simulate": partial(field.simulate, len(xy), DT, seed=0),
    }[feature]


def asked_of(fit: driftgp.Fit, feature: str, n: int) -> Callable[[], object]:
    low, high = fit.support
    start, target = (2 * low + high) / 3, (low + 2 * high) / 3
    points = partial(np.random.default_rng(0).uniform, low, high)
    match feature:
        case "curve":
            xs = points(n)
            return lambda: (fit.drift(xs), fit.drift.derivative(xs), fit.diffusion.interval(xs))
        case "curve_sample":
            return partial(fit.drift.sample, points(n), 10, seed=0)
        case "equilibria":
            return partial(fit.equilibria, min_probability=0.5)  # above it, a walk ends the search
        case "density":
            xs = points(200)
            return lambda: (fit.density(xs, level=0.95), fit.potential(xs, level=0.95))
        case "passage_time":
            return partial(fit.passage_time, start, target)
        case "wells":
            return fit.wells
        case "barrier":
            return partial(fit.barrier, start, target)
        case "rates":
            return lambda: (fit.restoring_rate(), fit.relaxation_time())
        case "forecast":
            return partial(fit.forecast, start, 1.0)
        case "test":
            return partial(fit.test, "cubic", "constant")
        case "formula":
            return fit.formula
        case "paths":
            return partial(fit.simulate, max(n // PATHS, 2), DT, seed=0, paths=PATHS)
        case "fit_simulate":
            return partial(fit.simulate, n, DT, seed=0)
        case "save_load":
            return partial(save_and_load, fit)
        case "plot":
            import matplotlib.pyplot

            matplotlib.pyplot.switch_backend("agg")
            return lambda: fit.plot()[0].figure.savefig(io.BytesIO())
    raise KeyError(feature)


def peak_bytes() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def report(feature: str, budget: float, *data: Any) -> None:
    call = prepared(feature, *data)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, times = peak_bytes(), []
    while wants_more(times, budget):
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
        if len(times) == 1:
            memory = peak_bytes() - before
    print(feature, min(times), memory, flush=True)


def main(shape: str, n: str, budget: str, *features: str) -> None:
    """The data is loaded once. Each feature runs in a child, so that its peak memory is its own."""
    warnings.simplefilter("ignore")
    x = np.load(file_of(shape, int(n), "x.npy"))
    t = np.load(file_of(shape, int(n), "t.npy")) if shape == "irregular" else None
    for feature in features:
        arguments = (feature, float(budget), shape, x, t)
        child = multiprocessing.get_context("fork").Process(target=report, args=arguments)
        child.start()
        child.join()


if __name__ == "__main__":
    main(*sys.argv[1:])
