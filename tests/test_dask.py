"""vicini.dask against the single machine, bit for bit, mostly on a cluster of worker processes."""

import gc
import os
import signal
import subprocess
import sys
import time
import warnings
from multiprocessing import forkserver
from pathlib import Path

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import vicini
import vicini.dask
from distributed import Client, Event, LocalCluster, secede, wait
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from vicini import neighbors
from vicini.dask import KNeighborsClassifier, KNeighborsRegressor
from vicini.dask._shard import Shard

HOMES = Path(__file__).parents[1] / "examples/homes.csv"
# Empty, smaller than k, and more than are merged at once.
SHARDS = (0, 1, 2, 90, 0, 3, 60, 1, 40, 50, 33, 20, 0)
FEW_SHARDS = (2, 0, 198, 100)
PATIENCE = 60


@pytest.fixture(scope="module")
def cluster():
    # Workers are forked from a process that has done their imports, so each starts at once.
    forkserver.set_forkserver_preload(["vicini.dask", "dask.dataframe", "pytest"])
    forkserver.ensure_running()
    with (
        dask.config.set({"distributed.worker.multiprocessing-method": "forkserver"}),
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            memory_limit=None,
            host="127.0.0.1",
            dashboard_address=None,
            # With no dashboard, the scheduler would still take its port for health checks.
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        ) as cluster,
    ):
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster) as client:
        cluster.scale(2)
        client.wait_for_workers(2, PATIENCE)
        yield client


@pytest.fixture(autouse=True)
def _one_thread_unless_on_the_cluster(request):
    if "client" in request.fixturenames:
        yield
    else:
        with dask.config.set(scheduler="sync"):
            yield


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def tied(rng):
    """Rows on a small grid, so that nearly every query has a tie for its last place."""
    rows, queries = rng.integers(0, 4, (300, 3)) * 0.1, rng.integers(0, 8, (50, 3)) * 0.05
    return rows, rng.normal(size=300), queries


def blocks(array, lengths):
    return da.from_array(array, (lengths, *array.shape[1:]))


def assert_same(lazy, expected):
    if isinstance(expected, np.ndarray):
        lazy, expected = [lazy], [expected]
    for array, found, wanted in zip(lazy, dask.compute(*lazy), expected, strict=True):
        assert isinstance(array, da.Array)
        assert (array.dtype, array.shape[1:]) == (wanted.dtype, wanted.shape[1:])
        np.testing.assert_array_equal(found, wanted, strict=True)


def assert_like_one_machine(kind, rows, y, queries, lengths=SHARDS, **parameters):
    single = getattr(neighbors, kind.__name__)(**parameters).fit(rows, y)
    model = kind(**parameters).fit(blocks(rows, lengths), blocks(y, 70))
    lazy = blocks(queries, (len(queries) // 2, 0, len(queries) - len(queries) // 2))
    for method in ("predict", "predict_proba", "kneighbors"):
        if hasattr(single, method):
            assert_same(getattr(model, method)(lazy), getattr(single, method)(queries))
    return model


def test_regression_with_ties_and_small_shards(client, tied):
    assert_like_one_machine(KNeighborsRegressor, *tied, n_neighbors=7, weights="distance")


def test_text_labels_that_most_shards_lack(client, tied, rng):
    labels = rng.choice(["low", "middle"], 300).astype("U8")
    labels[[0, 299]] = "zenith", "abyss"
    model = assert_like_one_machine(KNeighborsClassifier, tied[0], labels, tied[2], n_neighbors=4)
    assert model.classes_.tolist() == ["abyss", "low", "middle", "zenith"]


@pytest.mark.parametrize("weights", ["uniform", "distance", lambda d: 1 / (1 + d)])
@pytest.mark.parametrize("dtype", ["f4", "f8", "i8"])
def test_weights_types_and_several_outputs(tied, rng, weights, dtype):
    rows, queries = (tied[0] * 10).astype(dtype), (tied[2] * 10).astype(dtype)
    y = (rng.normal(size=(300, 2)) * [3, 30]).astype(dtype)
    for kind, targets in (KNeighborsRegressor, y), (KNeighborsClassifier, y.round()):
        assert_like_one_machine(kind, rows, targets, queries, FEW_SHARDS, weights=weights)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    "metric",
    [
        *({"metric": name} for name in ("manhattan", "chebyshev", "sqeuclidean", "nan_euclidean")),
        *({"metric": name} for name in ("cosine", "correlation", "haversine")),
        *({"metric": name} for name in ("canberra", "braycurtis", "hamming", "jaccard")),
        {"p": 3},
        {"metric_params": {"w": [1, 0.3, 0]}},
        {"metric": "seuclidean", "metric_params": {"V": [1, 3, 7]}},
        {"metric": "mahalanobis", "metric_params": {"VI": np.eye(3) + 0.3}},
    ],
    ids=str,
)
def test_metrics(tied, rng, metric, dtype):
    columns = 2 if metric == {"metric": "haversine"} else 3
    rows, queries = (array[:, :columns].astype(dtype) for array in (tied[0], tied[2]))
    if metric == {"metric": "nan_euclidean"}:
        rows[rng.random(rows.shape) < 0.3] = queries[0, 1:] = np.nan
    # The user's function sees float32 distances under these two, and the engine does not.
    is_narrow = metric.get("metric") in ("cosine", "nan_euclidean")
    for weights in ["distance", np.exp] if is_narrow else ["distance"]:
        assert_like_one_machine(
            KNeighborsRegressor, rows, tied[1], queries, FEW_SHARDS, weights=weights, **metric
        )


@pytest.mark.parametrize("algorithm", ["kd_tree", "brute"])
@pytest.mark.parametrize("columns", [1, 4, 48])
def test_search_algorithms(rng, algorithm, columns):
    rows, queries = rng.normal(size=(6000, columns)), rng.normal(size=(600, columns))
    assert_like_one_machine(
        KNeighborsRegressor, rows, rows[:, 0], queries, (4000, 5, 1995), algorithm=algorithm
    )


def test_k_is_every_row(tied):
    rows, y, queries = tied
    assert_like_one_machine(KNeighborsRegressor, rows, np.c_[y, -y], queries, n_neighbors=300)


@pytest.mark.parametrize("metric", [{}, {"metric": "mahalanobis"}])
def test_two_reduced_distances_with_one_root(metric):
    """The later row is nearer, by less than its distance can show."""
    metric = metric and {**metric, "metric_params": {"VI": np.eye(2)}}
    rows, queries = np.array([[1, 2.0**-26], [1, 0]]), np.zeros((2, 2))
    model = assert_like_one_machine(
        KNeighborsRegressor, rows, np.arange(2.0), queries, (1, 1), n_neighbors=1, **metric
    )
    distances, found = dask.compute(*model.kneighbors(queries[:1], 2))
    assert (distances.tolist(), found.tolist()) == ([[1, 1]], [[1, 0]])


@pytest.mark.parametrize(
    "sizes", [(1e-120, 1e-150, 1), (1e90, 1, 1e150), (1e-230, 1e-210, 1), (0, 1e-300, 1e-290)]
)
def test_shards_of_very_different_sizes(rng, sizes):
    """Alone, each shard would scale its reduced distances differently, or refuse the queries."""
    rows, queries = (
        np.concatenate([size * rng.normal(size=(count, 2)) for size in sizes]) for count in (20, 5)
    )
    assert_like_one_machine(
        KNeighborsRegressor, rows, rng.normal(size=60), queries, 20, n_neighbors=25
    )


def test_unknown_lengths_and_split_columns(client, tied):
    rows, y, queries = tied
    keep, ask = (np.arange(300) > 110) & (y > -1), queries[:, 0] > 0.1
    lazy_rows = da.from_array(rows, (50, 2))[blocks(keep, 50)]
    model = KNeighborsRegressor().fit(lazy_rows, blocks(y, 77)[blocks(keep, 77)])
    expected = neighbors.KNeighborsRegressor().fit(rows[keep], y[keep]).predict(queries[ask])
    assert_same(model.predict(da.from_array(queries, (20, 1))[blocks(ask, 20)]), expected)


def test_frames(tied):
    frame = pd.DataFrame(tied[0], columns=["a", "b", "c"])
    labels = pd.Series(np.where(tied[1] > 0, "up", "down"))
    single = neighbors.KNeighborsClassifier().fit(frame, labels)
    lazy = dd.from_pandas(frame, npartitions=4)
    model = KNeighborsClassifier().fit(lazy, dd.from_pandas(labels, npartitions=3))
    assert_same(vicini.dask.predict(model, lazy), single.predict(frame))
    with pytest.raises(ValueError, match="same order"):
        model.predict(lazy[["b", "a", "c"]])


@pytest.fixture
def sales(rng):
    frame = pd.DataFrame(rng.random((600, 12)), columns=[*"abcdefghijkl"])
    return frame.assign(y=2 * frame.a, shop=rng.integers(0, 40, 600))


COLUMNS = [*"abcdefgh"]
SHOPS = pd.DataFrame({"shop": range(40), "floor": range(40)})
REORDERINGS = {
    "shuffle": lambda frame: frame.shuffle("shop"),
    "set_index": lambda frame: frame.set_index("shop"),
    "merge": lambda frame: frame.merge(dd.from_pandas(SHOPS, 2), on="shop", broadcast=False),
    "broadcast": lambda frame: frame.merge(dd.from_pandas(SHOPS, 2), on="shop", broadcast=True),
    "small on the left": lambda frame: dd.from_pandas(SHOPS, 1).merge(frame, on="shop"),
    "drop_duplicates": lambda frame: frame.drop_duplicates("a"),
}


@pytest.fixture
def stored(sales, tmp_path):
    """Reading few of its columns, Dask's optimiser joins partitions."""
    dd.from_pandas(sales, npartitions=4).to_parquet(tmp_path)
    return dd.read_parquet(tmp_path)


def arrays(frame):
    return frame[COLUMNS].values, frame.y.values


def assert_in_order(X, y):
    """Each row's target is twice its first cell."""
    model = KNeighborsRegressor(1).fit(X, y)
    for shard in dask.compute(*model._shards):
        np.testing.assert_array_equal(shard._targets[:, 0], 2 * shard._rows.matrix()[:, 0])
    return model


def assert_refused(X, y):
    with pytest.raises(ValueError, match=r"X and y may not be in the same order.*frame.persist"):
        KNeighborsRegressor().fit(X, y)


@pytest.mark.parametrize("how", REORDERINGS)
def test_arrays_from_separate_shuffles_are_refused(stored, how):
    for method in "tasks", "disk":
        with dask.config.set({"dataframe.shuffle.method": method}):
            assert_refused(*arrays(REORDERINGS[how](stored)))


def test_separate_shuffles_on_a_cluster(client, stored):
    assert_refused(*arrays(stored.shuffle("shop")))
    frame = REORDERINGS["merge"](stored)
    assert_refused(*arrays(frame))
    assert_refused(*dask.persist(*arrays(frame)))
    # Each persist is waited for. Before Python 3.12, Dask can deadlock if a frame is used while a
    # scheduler in this process is still reading it.
    wait(X := frame[COLUMNS].persist(), PATIENCE)
    wait(y := frame.y.persist(), PATIENCE)
    assert_refused(X, y)
    wait(held := frame.persist(), PATIENCE)
    X, y = arrays(held)
    assert_refused(X, frame.y.values)
    assert_in_order(X, y)
    assert_in_order(X, da.from_array(y.compute()).persist())


def test_other_ways_to_separate_shuffles(sales):
    frame = dd.from_pandas(sales, npartitions=3).set_index("shop")
    X, y = frame[COLUMNS], frame.y
    assert_refused(X.to_dask_array(lengths=True) * 2, y.to_dask_array(lengths=True).rechunk(100))
    assert_refused(X.values, y)
    assert_refused(X, y.compute())
    model = assert_in_order(X, y)
    assert model.score(X, y, frame.d) == 1
    with pytest.raises(ValueError, match="X and y may not be in the same order"):
        model.score(X, y.values)
    with pytest.raises(ValueError, match="X and sample_weight may not be in the same order"):
        model.score(X, y, frame.d.values)


def test_rows_from_one_shuffle_keep_their_targets(stored):
    frame = stored.shuffle("shop")
    assert_in_order(frame[COLUMNS], frame.y)
    assert_in_order(*arrays(REORDERINGS["merge"](stored).persist()))
    both = frame[["y", *COLUMNS]].values
    assert_in_order(both[:, 1:], both[:, 0])


def test_rows_whose_order_no_shuffle_decides(stored):
    assert_in_order(*arrays(stored[stored.c > 0.3].merge(SHOPS, on="shop")))
    # Counting distinct values takes a shuffle, of other rows.
    assert_in_order(stored[COLUMNS].assign(n=stored.shop.nunique()).values, stored.y.values)
    assert_in_order(stored.set_index("b")[["a"]], stored[["b", "y"]].set_index("b").y)


def test_predictions_have_the_partitions_of_a_parquet_frame(sales, stored):
    lazy = stored[stored.c > 0.3]
    model = neighbors.KNeighborsRegressor(1).fit(sales[["a", "b"]], sales.y)
    found = lazy.assign(predicted=vicini.dask.predict(model, lazy[["a", "b"]])).compute()
    assert found.predicted.tolist() == sales.y[sales.c > 0.3].tolist()


def test_scores_of_frames(sales):
    sales["label"] = np.where(sales.a + sales.c > 1, "up", "down")
    lazy = dd.from_pandas(sales, npartitions=4)
    for kind, target in (KNeighborsRegressor, "y"), (KNeighborsClassifier, "label"):
        scores = []
        for estimator, frame in (kind, lazy), (getattr(neighbors, kind.__name__), sales):
            X, y = frame[["a", "b"]], frame[target]
            scores.append(estimator().fit(X, y).score(X, y, frame.d))
        assert scores[0] == scores[1] < 1


def test_bad_frames(sales):
    labels = pd.Series(["up"] * 600).mask(sales.index == 305)
    lazy = dd.from_pandas(sales.assign(label=labels), npartitions=2)
    with pytest.raises(ValueError, match="block 1 of y: Input y contains NaN: row 5"):
        KNeighborsClassifier().fit(lazy[["a", "b"]], lazy.label)
    with pytest.raises(ValueError, match="column 'town' holds 'Leeds'"):
        KNeighborsRegressor().fit(lazy[["a"]].assign(town="Leeds"), lazy.y)


def test_queries_in_memory_are_copied(tied):
    rows, y, queries = tied
    single = neighbors.KNeighborsRegressor().fit(rows, y)
    expected, lazy = single.predict(queries), KNeighborsRegressor().fit(rows, y).predict(queries)
    queries[:] = 0
    assert_same(lazy, expected)


def test_parameters_changed_after_fitting(tied):
    rows, y, queries = tied
    changes = {"n_neighbors": 9, "weights": "distance"}
    model = KNeighborsRegressor().fit(blocks(rows, 100), y).set_params(**changes)
    single = neighbors.KNeighborsRegressor(**changes).fit(rows, y)
    assert_same(model.predict(queries), single.predict(queries))
    assert model.score(queries, y[:50]) == single.score(queries, y[:50])


def test_neighbours_without_weight(tied):
    rows, y, queries = tied
    model = KNeighborsRegressor(weights=np.zeros_like).fit(blocks(rows, 150), y)
    with pytest.warns(UserWarning, match="no neighbors with any weight"):
        assert np.isnan(model.predict(queries).compute()).all()
    model = KNeighborsClassifier(weights=np.zeros_like).fit(blocks(rows, 150), y > 0)
    for method in model.predict, model.predict_proba:
        with pytest.raises(ValueError, match="zero weights"):
            method(queries).compute()


def test_the_warnings_of_a_single_machine_and_no_others(tied):
    rows, _, queries = tied
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = KNeighborsClassifier(metric="jaccard", algorithm="brute")
        model.fit(blocks(rows, 150), np.arange(300)[:, None] % 30).predict(queries)
    assert [str(warning.message)[:18] for warning in caught] == [
        "A column-vector y ",
        "Data was converted",
    ]


def with_cell(array, value):
    array = array.copy()
    array[205] = value
    return blocks(array, 100)


def test_bad_input(tied):
    rows, y, queries = tied
    X, model = blocks(rows, 100), KNeighborsRegressor()
    for message, arguments in {
        "block 2 of X: Input X contains NaN: row 5, column 0": (with_cell(rows, np.nan), y),
        "block 2 of X: Input X contains infinity": (with_cell(rows, np.inf), y),
        "block 2 of y: Input y contains NaN: row 5": (X, with_cell(y, np.nan)),
        r"inconsistent numbers of samples: \[300, 299\]": (X, y[1:]),
        "no training rows": (X[:0], y[:0]),
        "X must be a 2D array": (X[:, 0], y),
        "y is None": (X, None),
    }.items():
        with pytest.raises(ValueError, match=message):
            model.fit(X, y).fit(*arguments)
        with pytest.raises(NotFittedError):
            model.predict(queries)
    for message, refused in {
        "built-in metrics": KNeighborsRegressor(metric=lambda a, b: 0),
        "not a function or 'precomputed'": KNeighborsRegressor(metric="precomputed"),
        "^the Mahalanobis": KNeighborsRegressor(metric="mahalanobis", metric_params={"VI": [1]}),
        "'n_neighbors' parameter": KNeighborsRegressor(0),
        "Unknown label type": KNeighborsClassifier(),
    }.items():
        with pytest.raises(ValueError, match=message):
            refused.fit(X, y)
    model.fit(X, y)
    with pytest.raises(ValueError, match="X has 2 features"):
        model.predict(X[:, :2])
    with pytest.raises(ValueError, match="n_neighbors = 301, n_samples_fit = 300"):
        model.kneighbors(X, 301)
    with pytest.raises(ValueError, match=r"block 2 of X.*row 5, column 0 of the queries"):
        model.predict(with_cell(rows, np.nan)).compute()
    single = neighbors.KNeighborsRegressor().fit(rows, y)
    with pytest.raises(ValueError, match=r"block 2 of rows.*row 5, column 0 of the queries"):
        vicini.dask.predict(single, with_cell(rows, np.nan)).compute()
    with pytest.raises(TypeError, match="not a Dask Delayed"):
        model.predict(dask.delayed(queries))
    with pytest.raises(NotFittedError):
        vicini.dask.predict(neighbors.KNeighborsRegressor(), X)


def test_each_shard_is_indexed_once_and_stays(client, tmp_path):
    """One shard is nearly all the work, so the idle worker would like to take its searches."""
    log = tmp_path / "indexed"

    def spy(on):
        def init(self, rows, *arguments):
            with log.open("a") as file:
                print(len(rows), file=file)
            Shard.original(self, rows, *arguments)

        if on:
            Shard.original = Shard.__init__
        Shard.__init__ = init if on else Shard.original

    def make(seed, count):
        return np.random.default_rng(seed).random((count, 8))

    counts = (10, 11, 9000)
    parts = [da.from_delayed(dask.delayed(make)(n, n), (n, 8), float) for n in counts]
    X = da.concatenate(parts)
    client.run(spy, True)
    try:
        model = KNeighborsRegressor().fit(X, X[:, 0])
        holders = client.who_has(client.futures_of(model._shards))
        rows, queries = np.concatenate([make(n, n) for n in counts]), make(0, 8000)
        expected = neighbors.KNeighborsRegressor().fit(rows, rows[:, 0]).predict(queries)
        for _ in range(2):
            assert_same(model.predict(blocks(queries, 800)), expected)
    finally:
        client.run(spy, False)
    assert sorted(map(int, log.read_text().split())) == [*counts]
    assert client.who_has(client.futures_of(model._shards)) == holders

    keys = set(holders)
    del model
    gc.collect()
    until(lambda: not keys & {key for held in client.has_what().values() for key in held})


def test_shards_are_spread_evenly(client, tied):
    X = client.persist(blocks(tied[0], 50), workers=[min(client.nthreads())])
    # Stealing may still move a shard that is waiting to be built.
    client.run_on_scheduler(stealing, False)
    try:
        model = KNeighborsRegressor().fit(X, tied[1])
    finally:
        client.run_on_scheduler(stealing, True)
    holders = client.who_has(client.futures_of(model._shards)).values()
    assert sorted(worker for (worker,) in holders) == sorted([*client.nthreads()] * 3)


def test_a_local_scheduler_beside_a_client(client, tied):
    with dask.config.set(scheduler="sync"):
        assert_like_one_machine(KNeighborsRegressor, *tied)


def test_an_estimator_that_outlives_its_client(cluster, tied):
    rows, y, queries = tied
    with Client(cluster):
        model = KNeighborsRegressor().fit(blocks(rows, 100), y)
    with pytest.raises(RuntimeError, match="Fit it again"):
        model.predict(queries)


async def stealing(on, dask_scheduler):
    extension = dask_scheduler.extensions["stealing"]
    await (extension.start() if on else extension.stop())


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_predict_is_lazy_and_opens_the_model_once_on_each_worker(client, tied, tmp_path):
    rows, y, queries = tied
    opened, read = tmp_path / "opened", tmp_path / "read"

    class Spy(neighbors.KNeighborsRegressor):
        def __setstate__(self, state):
            with opened.open("a") as file:
                print(os.getpid(), file=file)
            super().__setstate__(state)

    def noted(block):
        read.touch()
        return block

    model = Spy().fit(rows, y)
    expected = model.predict(queries)
    lazy = vicini.dask.predict(model, blocks(queries, 5).map_blocks(noted, meta=queries))
    assert not read.exists()
    model.fit(rows, -y)
    assert_same(lazy, expected)
    processes = opened.read_text().split()
    assert len(processes) == len(set(processes))
    assert set(map(int, processes)) <= set(client.run(os.getpid).values())


@pytest.mark.filterwarnings("ignore::vicini.DataNote")
def test_predict_with_the_table_model(client):
    homes = pd.read_csv(HOMES)
    prices = homes.pop("price")
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(prices, "s")
    lazy = dd.from_pandas(homes, npartitions=3)
    for model in (
        vicini.Classifier(5).fit(homes, np.where(prices > prices.median(), "dear", "cheap")),
        vicini.Regressor(5).fit(homes, dates),
        vicini.Regressor(5).fit(homes, prices),
    ):
        assert_same(vicini.dask.predict(model, lazy), model.predict(homes))
    priced = lazy.assign(price=vicini.dask.predict(model, lazy)).compute()
    np.testing.assert_array_equal(priced["price"], model.predict(homes))


def test_predict_with_other_models(tied):
    rows, y, _ = tied
    labels, two = np.where(y > 0, "up", "down"), np.column_stack([y, -y])
    for model in (
        neighbors.KNeighborsRegressor().fit(rows, two.astype("f4")),
        neighbors.KNeighborsClassifier().fit(rows, two > 0),
        neighbors.RadiusNeighborsRegressor(0.15).fit(rows, y),
        neighbors.RadiusNeighborsClassifier(0.15).fit(rows, labels),
        make_pipeline(PCA(2), vicini.Regressor(5)).fit(rows, y),
        make_pipeline(OneHotEncoder(), neighbors.KNeighborsRegressor()).fit(rows, y),
    ):
        lazy = da.from_array(rows, ((100, 0, 200), 2))
        assert_same(vicini.dask.predict(model, lazy), model.predict(rows))


def test_predict_finds_the_type_of_answers_to_a_float32_frame(sales):
    X, y = sales[["a", "b"]].astype("f4"), sales.y.astype("f4")
    model = Ridge().fit(X, y)
    lazy = vicini.dask.predict(model, dd.from_pandas(X, npartitions=2))
    assert lazy.dtype == lazy.compute().dtype == np.float32


def test_predict_with_a_model_that_refuses_made_up_rows(tied):
    class Fussy:
        def predict(self, rows):
            if rows.max() >= 1:
                raise ValueError("out of range")
            return rows[:, :2]

    lazy = blocks(tied[0], 100)
    with pytest.raises(ValueError, match=r"out of range.*`meta`"):
        vicini.dask.predict(Fussy(), lazy)
    assert_same(vicini.dask.predict(Fussy(), lazy, meta=np.empty((0, 2))), tied[0][:, :2])


@pytest.mark.parametrize("how", ["killed", "retired"])
def test_a_worker_is_lost_in_the_middle_of_a_job(client, tied, how):
    rows, y, queries = tied
    single = neighbors.KNeighborsRegressor(weights="distance").fit(rows, y)
    model = KNeighborsRegressor(weights="distance").fit(blocks(rows, 30), y)

    def held_back(block, block_id):
        """Keeps the later queries waiting, without taking up the worker's thread."""
        if block_id[0] >= 2:
            secede()
            Event(how).wait()
        return block

    lazy = blocks(queries, 10).map_blocks(held_back, meta=queries)
    jobs = client.persist([model.predict(lazy), vicini.dask.predict(single, lazy)])
    wait([client.futures_of(job.blocks[:2].persist()) for job in jobs], PATIENCE)
    assert not all(future.done() for future in client.futures_of(jobs))

    victim = next(iter(client.who_has(client.futures_of(model._shards)).values()))[0]
    if how == "killed":
        os.kill(client.run(os.getpid, workers=[victim])[victim], signal.SIGKILL)
    else:
        client.retire_workers([victim])
    until(lambda: victim not in client.nthreads())
    Event(how).set()
    wait(jobs, PATIENCE)
    for job in (*jobs, model.predict(queries)):
        assert_same(job, single.predict(queries))


def test_without_dask():
    code = "import sys; sys.modules['dask'] = None; import vicini; vicini.dask"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "ImportError: vicini.dask needs Dask" in result.stderr
