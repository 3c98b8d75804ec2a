"""The estimators inside other tools, other threads and other processes."""

import multiprocessing
import os
import pickle
import pickletools
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
import sklearn.neighbors as theirs
import vicini.neighbors as ours
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.ensemble import BaggingRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

rng = np.random.default_rng(0)
X, Q = np.split(rng.random((24_000, 6)), [20_000])
y = X.sum(axis=1) + rng.random(len(X))


def test_a_pipeline_in_a_parallel_grid_search():
    def scores(module):
        pipeline = make_pipeline(StandardScaler(), module.KNeighborsRegressor())
        grid = {"kneighborsregressor__n_neighbors": [1, 9], "kneighborsregressor__p": [1, 2]}
        return (
            GridSearchCV(pipeline, grid, n_jobs=2)
            .fit(X[:500], y[:500])
            .cv_results_["mean_test_score"]
        )

    assert_allclose(scores(ours), scores(theirs))


def test_bagging():
    def predict(module):
        return (
            BaggingRegressor(module.KNeighborsRegressor(), random_state=0)
            .fit(X[:300], y[:300])
            .predict(Q[:50])
        )

    assert_allclose(predict(ours), predict(theirs))


@pytest.mark.parametrize(
    ("model", "form"),
    [
        (ours.KNeighborsRegressor(), np.asarray),
        (ours.KNeighborsRegressor(metric="cosine", weights="distance"), np.float32),
        (ours.KNeighborsClassifier(p=3, metric_params={"w": np.arange(6)}), np.asarray),
        (ours.RadiusNeighborsClassifier(outlier_label=0), csr_array),
    ],
)
def test_pickles_hold_data_and_give_the_same_answers(model, form, tmp_path):
    model.fit(form(X[:900]), y[:900].round())
    pickled = pickle.dumps(model)
    names = {text for _, text, _ in pickletools.genops(pickled) if str(text).startswith("vicini")}
    assert names == {"vicini.neighbors"}
    joblib.dump(model, tmp_path / "model")
    for copy in (pickle.loads(pickled), joblib.load(tmp_path / "model", mmap_mode="r")):
        assert_array_equal(copy.predict(Q[:99]), model.predict(Q[:99]))
        assert copy._fit_X.dtype == form(X).dtype


def test_several_threads_share_one_model():
    model = ours.KNeighborsRegressor().fit(X, y)
    with ThreadPoolExecutor(6) as pool:
        parts = list(pool.map(model.predict, np.split(np.tile(Q, (6, 1)), 12)))
    assert_array_equal(np.concatenate(parts), np.tile(model.predict(Q), 6))


def fit_and_predict(_):
    return ours.KNeighborsRegressor(n_jobs=3).fit(X, y).predict(Q)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_threads_of_its_own():
    expected = fit_and_predict(0)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert_array_equal(pool.map_async(fit_and_predict, [0, 1]).get(60), [expected, expected])


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_long_call(n_jobs):
    # Hours of work. The timer's thread can send the signal only if the GIL is released.
    wide = rng.random((200_000, 40), dtype="f4")
    model = ours.KNeighborsRegressor(metric="braycurtis", n_jobs=n_jobs).fit(wide, wide[:, 0])
    queries = np.tile(wide, (5, 1))
    # A job that a script starts in the background inherits an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.predict(queries)
    assert model.predict(wide[:1]).shape == (1,)


def run_python(code, **environment):
    prelude = "import os, numpy as np, vicini.neighbors as v\n"
    prelude += "X = np.arange(6e5).reshape(-1, 3) ** 2 % 9973\n"
    command = [sys.executable, "-c", prelude + code]
    return subprocess.run(
        command, env={**os.environ, **environment}, capture_output=True, text=True
    )


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_omp_num_threads_limits_the_default_only():
    code = """
for n_jobs in (None, 3):
    v.NearestNeighbors(n_jobs=n_jobs).fit(X).kneighbors(X)
    names = [open(f'/proc/self/task/{task}/comm').read() for task in os.listdir('/proc/self/task')]
    print(sum(name.startswith('vicini-') for name in names))"""
    assert run_python(code, OMP_NUM_THREADS="1").stdout.split() == ["0", "2"]


def test_the_simd_level_can_be_forced():
    code = "print(hash(tuple(v.NearestNeighbors().fit(X).kneighbors(X[:99] + 0.1)[0].flat)))"
    assert int(run_python(code, VICINI_SIMD="baseline").stdout) == int(run_python(code).stdout)
    assert "VICINI_SIMD must be one that this CPU has" in run_python(code, VICINI_SIMD="mmx").stderr
