"""Progress, Ctrl-C, Python threads and fork."""

import io
import multiprocessing
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import driftgp
from models import MODELS

X = MODELS["ou"].simulate(100_000, 0.25)
# Hours of work in no memory: only an interruption can end these tests.
ENDLESS = np.broadcast_to(np.float32(1), 10**12)
LONG_CALLS = {
    "fit": lambda **how: driftgp.fit(ENDLESS, 1, **how),
    "extend": lambda **how: driftgp.Summary(1).extend(ENDLESS, **how),
    "many small": lambda **how: driftgp.fit_many([X] * 50_000, 1, **how),
    "few huge": lambda **how: driftgp.fit_many([X[:100], ENDLESS, ENDLESS], 1, **how),
    "windows": lambda **how: driftgp.fit_windows(ENDLESS, 1, 10**11, **how),
}


class StopError(Exception):
    pass


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("call", LONG_CALLS)
def test_ctrl_c_stops_long_work(call, threads):
    def once_under_way(share):
        if not timer.ident:
            timer.start()

    timer = threading.Timer(0.01, signal.raise_signal, [signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            LONG_CALLS[call](threads=threads, progress=once_under_way)
    finally:
        signal.signal(signal.SIGINT, previous)


def test_a_callback_sees_progress_and_may_cancel():
    shares, summary = [], driftgp.summarize(X, 1)

    def watch(share):
        shares.append(share)
        if len(shares) == 3:
            raise StopError

    with pytest.raises(StopError):
        summary.extend(ENDLESS, progress=watch)
    assert 0 <= shares[0] <= shares[1] <= shares[2] <= 1
    assert shares[2] > 0
    assert summary.samples == len(X)


@pytest.mark.parametrize(
    ("place", "option", "shown"),
    [
        ("terminal", None, True),
        ("ipykernel.iostream", None, True),
        ("file", None, False),
        ("file", True, True),
        ("terminal", False, False),
    ],
)
def test_the_bar_shows_only_where_it_is_watched(monkeypatch, place, option, shown):
    members = {"isatty": lambda self: place == "terminal", "__module__": place}
    monkeypatch.setattr(sys, "stderr", type("Stream", (io.StringIO,), members)())
    threads = threading.active_count()
    with driftgp._support.progress.Progress("fit", option) as report:
        report(0.1)
        assert not sys.stderr.getvalue()  # short work stays quiet
        monkeypatch.setattr(driftgp._support.progress, "_PATIENCE", 0)
        report(0.4)
    assert ("fit:  40%" in sys.stderr.getvalue()) == shown
    assert threading.active_count() <= threads


def test_python_threads_get_the_same_fit():
    expected = driftgp.fit(X, 0.25).drift(0.5)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: driftgp.fit(X, 0.25).drift(0.5), range(8))) == {expected}


def test_threads_extend_and_fit_one_summary():
    summary, sizes = driftgp.summarize(X, 0.25), [100_000, 10, 20_000] * 8
    kernel = driftgp.Matern(2.5, 5.0, 1.0)

    def work(size):
        summary.extend(X[:size])
        return driftgp.fit(summary, scheme="euler", kernel=kernel, diffusion=1.0).report.increments

    with ThreadPoolExecutor(4) as pool:
        seen = list(pool.map(work, sizes))
    assert summary.samples == len(X) + sum(sizes) == max(seen) + 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_fork_during_extend_leaves_the_child_a_whole_summary():
    summary = driftgp.summarize(X, 0.25)
    extending, forked = threading.Event(), threading.Event()

    def hold(share):
        extending.set()
        forked.wait()
        raise StopError

    def child():
        fits = [driftgp.fit(summary.extend(X)), *driftgp.fit_many([X, X], 0.25, threads=2)]
        assert [fit.report.increments + 1 for fit in fits] == [2 * len(X), len(X), len(X)]

    with ThreadPoolExecutor(1) as pool:
        pool.submit(summary.extend, ENDLESS, progress=hold)
        extending.wait(60)
        process = multiprocessing.get_context("fork").Process(target=child, daemon=True)
        process.start()
        forked.set()
    process.join(60)
    assert process.exitcode == 0


DAEMON = """
import sys, threading, time, numpy as np, driftgp
class SlowExit:
    def __del__(self, sleep=time.sleep):
        sleep(0.15)
sys.modules["slow"] = SlowExit()
x, endless = np.sin(np.arange(1e5) ** 2), np.broadcast_to(np.float32(1), 10**12)
def work():
    while True:
        {}
threading.Thread(target=work, daemon=True).start()
time.sleep(0.1)
"""


@pytest.mark.parametrize(
    "call",
    [
        "driftgp.summarize(x, 1.0)",
        "driftgp.fit(endless, 1.0, threads=2)",
        "driftgp.fit(endless, 1.0, threads=2, progress=lambda share: time.sleep(0.1))",
    ],
)
def test_python_exits_cleanly_while_a_daemon_thread_works(call):
    ended = subprocess.run(
        [sys.executable, "-c", DAEMON.format(call)], capture_output=True, timeout=60
    )
    assert (ended.returncode, ended.stderr) == (0, b"")
