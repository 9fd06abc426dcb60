"""Seeds, threads, forks and interrupts."""

import multiprocessing
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from problems import regression

import knockwise as kw
from knockwise._base.runtime import thread_count

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and signals")


def statistics(threads=2, binary=False, knockoffs=None):
    # Large enough for every step to be cut into several tiles.
    data = regression(900, 420, binary=binary)
    return kw.select(data.X, data.y, knockoffs=knockoffs, draws=3, rng=5, threads=threads).W


@pytest.mark.parametrize(
    "options", [{}, {"binary": True}, {"knockoffs": kw.FixedXKnockoffs("mvr")}]
)
def test_the_thread_count_changes_no_bit(options):
    one, two, eight = (statistics(threads, **options) for threads in (1, 2, 8))
    assert one.any()
    np.testing.assert_array_equal(one, two)
    np.testing.assert_array_equal(one, eight)


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_gets_the_same_result():
    before = statistics()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        np.testing.assert_array_equal(pool.apply_async(statistics).get(120), before)


def test_calls_from_several_python_threads_agree():
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(statistics, [2, 2, 1])
    for other in others:
        np.testing.assert_array_equal(other, first)


@pytest.mark.parametrize("rng", [None, 7, np.random.default_rng(7)])
def test_the_reported_seed_repeats_the_run(rng):
    data = regression()
    first = kw.select(data.X, data.y, rng=rng)
    np.testing.assert_array_equal(kw.select(data.X, data.y, rng=first.seed).W, first.W)
    assert not np.array_equal(kw.select(data.X, data.y, rng=first.seed + 1).W, first.W)


@posix_only
def test_ctrl_c_stops_a_long_run_and_the_next_call_works():
    data = regression(2000, 300, binary=True)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt) as stopped:
        kw.select(data.X, data.y, draws=19_999)
    assert stopped.traceback[-1].path.parent.name == "_statistics"
    assert statistics().any()


@pytest.mark.parametrize("name", ["OMP_NUM_THREADS", "RAYON_NUM_THREADS"])
def test_the_environment_limits_the_default_threads(monkeypatch, name):
    monkeypatch.setenv(name, "1")
    assert (thread_count(None), thread_count(3)) == (1, 3)


def test_progress_shows_only_on_request(capsys):
    data = regression()
    kw.select(data.X, data.y)
    assert capsys.readouterr().err == ""
    kw.select(data.X, data.y, progress=True)
    assert "/31" in capsys.readouterr().err


def test_a_job_too_large_for_memory_is_refused():
    X = np.broadcast_to(np.arange(3.0)[:, None], (3, 10**6))
    with pytest.raises(MemoryError, match="1,000,000 columns"):
        kw.debiased_lasso(X, [1, 2, 3], intercept=False)
    X = np.broadcast_to(np.int8(1), (10**6, 10**6))
    with pytest.raises(MemoryError, match="1,000,000 columns"):
        kw.select(X, np.arange(10**6))
