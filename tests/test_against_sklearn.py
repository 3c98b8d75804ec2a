"""On data without ties, every answer matches scikit-learn's."""

import numpy as np
import pytest
import sklearn.neighbors as theirs
import vicini.neighbors as ours
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.metrics import DistanceMetric

pytestmark = pytest.mark.filterwarnings("ignore:(Mind that|One or more|Outlier label)")


def positive_definite(rng, columns):
    factor = rng.normal(size=(columns, columns))
    return factor @ factor.T + np.eye(columns)


PLAIN = ["euclidean", "manhattan", "chebyshev", "sqeuclidean", "cosine", "correlation"]
PLAIN += ["canberra", "haversine", "braycurtis", "nan_euclidean"]
METRICS = {
    **{name: lambda rng, columns, name=name: {"metric": name} for name in PLAIN},
    "minkowski": lambda rng, columns: {"p": rng.choice([0.3, 0.5, 1.2, 1.5, 2.6, 3, 7, 20])},
    "weighted": lambda rng, columns: {
        "p": rng.choice([1, 2, 3]),
        "metric_params": {"w": rng.random(columns)},
    },
    "seuclidean": lambda rng, columns: {
        "metric": "seuclidean",
        "metric_params": {"V": rng.random(columns)},
    },
    "mahalanobis": lambda rng, columns: {
        "metric": "mahalanobis",
        "metric_params": {"VI": positive_definite(rng, columns)},
    },
    "callable": lambda rng, columns: {
        "metric": lambda a, b, power: np.sum(np.abs(a - b) ** power),
        "metric_params": {"power": 1.5},
    },
    "precomputed": lambda rng, columns: {"metric": "precomputed"},
}
WEIGHTS = ["uniform", "distance", None, lambda distances: 1 / (1 + distances)]


@st.composite
def problems(draw, metric):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows = draw(st.integers(12, 40 if metric == "callable" else 300))
    columns = 2 if metric == "haversine" else draw(st.integers(4, 20))
    X, Q = np.split(rng.random((rows + 9, columns)), [rows])
    if metric == "nan_euclidean":
        X[:, 1:][rng.random(X[:, 1:].shape) < 0.2] = np.nan
    if metric == "precomputed":
        X, Q = cdist(X, X), cdist(Q, X)
    if metric in ("euclidean", "manhattan", "cosine") and draw(st.booleans()):
        X[:, 2:] *= rng.random(X[:, 2:].shape) < 0.3
        X, Q = csr_array(X), csr_array(Q)
    Q = draw(st.sampled_from([Q, Q, None]))
    return rng, X, Q, METRICS[metric](rng, columns)


def both(name, X, y, **options):
    # Their trees are wrong for non-metrics, and their brute vote drops some metric_params.
    return getattr(ours, name)(**options).fit(X, y), getattr(theirs, name)(
        algorithm="brute", **options
    ).fit(X, y)


def assert_same(actual, expected):
    if isinstance(expected, list | tuple) or expected.dtype == object:
        assert len(actual) == len(expected)
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
        return
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if expected.dtype.kind == "f":
        assert_allclose(actual, expected, rtol=1e-6, atol=1e-9)
    else:
        assert_array_equal(actual, expected)


@pytest.mark.parametrize("metric", METRICS)
@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(
    data=st.data(),
    k=st.integers(1, 10),
    weights=st.sampled_from(WEIGHTS),
    outputs=st.sampled_from([(), (2,)]),
)
def test_neighbours_and_predictions(metric, data, k, weights, outputs):
    rng, X, Q, options = data.draw(problems(metric))
    y = rng.random((X.shape[0], *outputs))
    labels = np.array(["b", "c", "a"])[(y * 3).astype(int)]

    our, their = both("NearestNeighbors", X, None, n_neighbors=k, **options)
    assert our.effective_metric_ == their.effective_metric_
    assert our.effective_metric_params_.keys() == their.effective_metric_params_.keys()
    distances, rows = their.kneighbors(Q)
    assert_same(our.kneighbors(Q), (distances, rows))
    radius = np.median(distances) * 1.0001
    assert_same(
        our.radius_neighbors(Q, radius, sort_results=True),
        their.radius_neighbors(Q, radius, sort_results=True),
    )
    for method, reach in (("kneighbors_graph", k), ("radius_neighbors_graph", radius)):
        graphs = [getattr(model, method)(Q, reach, "distance") for model in (our, their)]
        assert type(graphs[0]) is type(graphs[1])
        assert_same(*(graph.toarray() for graph in graphs))

    for prefix, reach in (
        ("KNeighbors", {"n_neighbors": k}),
        ("RadiusNeighbors", {"radius": radius}),
    ):
        our, their = both(f"{prefix}Regressor", X, y, weights=weights, **reach, **options)
        assert_same(our.predict(Q), their.predict(Q))
        if prefix == "RadiusNeighbors":
            reach["outlier_label"] = "most_frequent"
        our = getattr(ours, f"{prefix}Classifier")(weights=weights, **reach, **options).fit(
            X, labels
        )
        # None means uniform too, and keeps them off that brute vote.
        their_weights = None if weights == "uniform" else weights
        their = both(f"{prefix}Classifier", X, labels, weights=their_weights, **reach, **options)[1]
        assert_same(our.predict_proba(Q), their.predict_proba(Q))
        assert_same(our.predict(Q), their.predict(Q))


@pytest.mark.parametrize(
    "metric", ["hamming", "jaccard", "dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule"]
)
def test_boolean_distances_equal_scipys(metric):
    X, Q = np.split(np.random.default_rng(0).random((160, 21)) < 0.4, [150])
    all_distances = cdist(Q, X, metric)
    distances, rows = ours.NearestNeighbors(metric=metric).fit(X).kneighbors(Q, 20)
    assert_allclose(distances, np.sort(all_distances)[:, :20], rtol=1e-14)
    assert_array_equal(rows, np.argsort(all_distances, kind="stable")[:, :20])


@pytest.mark.parametrize("metric", ["hamming", "sqeuclidean"])
def test_column_weights_equal_scipys(metric):
    rng = np.random.default_rng(0)
    X, w = rng.integers(3, size=(50, 8)), rng.random(8)
    distances, _ = ours.NearestNeighbors(metric=metric, metric_params={"w": w}).fit(X).kneighbors(X)
    assert_allclose(distances, np.sort(cdist(X, X, metric, w=w))[:, :5])


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("euclidean", {}),
        ("chebyshev", {}),
        ("canberra", {}),
        ("minkowski", {"p": 3}),
        ("minkowski", {"p": 1.5, "w": np.array([1.0, 2, 3])}),
        ("seuclidean", {"V": np.array([1.0, 2, 3])}),
        ("mahalanobis", {"V": np.eye(3) + 0.5}),
        ("russellrao", {}),
        ("pyfunc", {"func": lambda a, b: abs(a - b).max()}),
    ],
)
def test_distance_metric_objects(name, params):
    X = np.random.default_rng(0).random((30, 3))
    metric = DistanceMetric.get_metric(name, **params)
    distances, _ = ours.KNeighborsRegressor(metric=metric).fit(X, X[:, 0]).kneighbors(X)
    assert_allclose(distances, np.sort(metric.pairwise(X))[:, :5])


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "nan_euclidean"])
@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("y_dtype", ["f4", "f8", "i4", "?"])
def test_output_dtypes(metric, weights, y_dtype):
    X = np.random.default_rng(0).random((30, 4), dtype="f4")
    our, their = both(
        "KNeighborsRegressor",
        X[:20],
        (X[:20, 0] * 2).astype(y_dtype),
        metric=metric,
        weights=weights,
    )
    assert our.predict(X).dtype == their.predict(X).dtype
    assert our.kneighbors(X)[0].dtype == their.kneighbors(X)[0].dtype


def test_a_radius_for_each_query():
    model = ours.NearestNeighbors().fit([[0], [1], [5]])
    rows = model.radius_neighbors([[0], [0]], np.array([0.5, 5]), return_distance=False)
    assert [each.tolist() for each in rows] == [[0], [0, 1, 2]]


def test_predictions_go_through_a_subclasss_own_search():
    def predict(module):
        class SkipsTheNearest(module.KNeighborsRegressor):
            def kneighbors(self, X=None, n_neighbors=None, return_distance=True):
                distances, rows = super().kneighbors(X, 3)
                return distances[:, 1:], rows[:, 1:]

        return SkipsTheNearest(weights="distance").fit([[0], [1], [3]], [5, 6, 9]).predict([[0.2]])

    assert_allclose(predict(ours), predict(theirs))


def test_a_tree_given_as_the_rows_brings_its_metric():
    X = np.random.default_rng(0).random((40, 3))
    tree = theirs.KDTree(X, metric="manhattan")
    for source in (tree, ours.NearestNeighbors(p=1).fit(X)):
        assert_same(ours.NearestNeighbors().fit(source).kneighbors(X), tree.query(X, 5))


def test_a_callable_may_say_infinity():
    model = ours.NearestNeighbors(metric=lambda a, b: 0 if a == b else np.inf).fit([[0], [1]])
    assert model.kneighbors([[1]], 2)[0].tolist() == [[0, np.inf]]
