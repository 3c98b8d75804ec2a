"""Threads, signals and forks. Each case has a process of its own, so that a deadlock fails it."""

import subprocess
import sys
from textwrap import dedent

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they fork, and look in /proc")

START = '''
import os, pathlib, signal, sys, threading, time, warnings
import numpy as np
import vicini

warnings.simplefilter("ignore")
rng = np.random.default_rng(0)
X, y = rng.random((100_000, 16)), rng.random(100_000)

def during(method, handler):
    """Sends a signal just after the native `method` is next called."""
    def watch(_frame, event, function):
        if event == "c_call" and function.__qualname__ == f"TableModel.{method}":
            sys.setprofile(None)
            signal.setitimer(signal.ITIMER_REAL, 0.005)
    signal.signal(signal.SIGALRM, lambda *_: handler())
    sys.setprofile(watch)

def is_interrupted(method, call):
    during(method, lambda: signal.default_int_handler(signal.SIGINT, None))
    try:
        call()
        time.sleep(60)
    except KeyboardInterrupt:
        return True

def helpers():
    names = [path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")]
    return sum(name.startswith("vicini-") for name in names)
'''


def run(code, folder=None):
    command = [sys.executable, "-c", f"{START}{dedent(code)}\nos._exit(0)"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stderr


def test_ctrl_c_stops_a_call_and_leaves_the_model_whole():
    run("""
        model = vicini.Regressor(n_jobs=2)
        assert is_interrupted("fit", lambda: model.fit(rng.random((1500, 150)), y[:1500]))
        assert not hasattr(model, "k_")

        model = vicini.Regressor(k=1).fit(X, y)
        assert is_interrupted("remove", lambda: model.remove(np.arange(30_000)))
        assert len(model.row_ids_) in (100_000, 70_000)
        assert model.predict(X[-1:]) == y[-1]
    """)


def test_a_signal_handler_may_use_the_model(tmp_path):
    code = """
        model = vicini.Regressor(k=1).fit(X[:10], y[:10])
        during("add", lambda: model.save("during.vicini"))
        model.add(X[10:60_000], y[10:60_000])
        assert len(vicini.load("during.vicini").row_ids_) in (10, 60_000)

        during("add", lambda: model.remove([0]))
        model.add(X[60_000:], y[60_000:])
        during("predict", lambda: model.remove([1]))
        model.predict(rng.random((3000, 16)))
        while signal.getitimer(signal.ITIMER_REAL)[0]:
            pass
        assert model.row_ids_.tolist() == list(range(2, 100_000))
    """
    run(code, tmp_path)


def test_nothing_waits_for_another_threads_long_prediction():
    run("""
        model, has_begun = vicini.Regressor(k=3000, n_jobs=2).fit(X, y), threading.Event()
        during("predict", has_begun.set)
        queries = rng.random((500_000, 16))

        def meanwhile():
            has_begun.wait()
            model.predict(X[:50])
            if (child := os.fork()) == 0:
                signal.signal(signal.SIGALRM, signal.SIG_DFL)
                signal.alarm(100)
                model.add(X[:1] + 1, [1.0])
                os._exit(len(model.predict(X[:50])))
            assert model.add(X[:1] + 2, [1.0]) == 100_000
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 50
            os._exit(0)

        threading.excepthook = lambda failure: (print(failure, file=sys.stderr), os._exit(1))
        threading.Thread(target=meanwhile).start()
        model.predict(queries)
        os._exit(1)
    """)


def test_edits_from_many_threads_all_count():
    run("""
        from concurrent.futures import ThreadPoolExecutor

        model = vicini.Regressor(k=1).fit(X[:10], y[:10])

        def add_and_find(rows):
            ids = model.add(X[rows], y[rows])
            assert (model.predict(X[rows][:20]) == y[rows][:20]).all()
            return ids

        parts = np.split(np.arange(10, 6050), np.cumsum([1, 3, 1500, 6] * 4)[:-1])
        with ThreadPoolExecutor(4) as pool:
            ids = np.concatenate(list(pool.map(add_and_find, parts)))
        assert sorted(ids) == model.row_ids_[10:].tolist() == list(range(10, 6050))
    """)


def test_threadpoolctl_limits_the_threads():
    run("""
        from threadpoolctl import threadpool_info, threadpool_limits

        def threads():
            (own,) = [pool for pool in threadpool_info() if pool["internal_api"] == "vicini"]
            return own["num_threads"]

        usual = threads()
        with threadpool_limits(1):
            model = vicini.Regressor(k=1).fit(X, y)
            model.predict(X[:500])
            vicini.neighbors.NearestNeighbors().fit(X).kneighbors(X[:500])
            assert (threads(), helpers()) == (1, 0)
        model.predict(X[:500])
        assert (threads(), helpers() > 0) == (usual, usual > 1)
    """)
