"""Small inputs that kNN tools are known to get wrong, with the right answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from vicini.neighbors import KNeighborsClassifier as C
from vicini.neighbors import KNeighborsRegressor as R
from vicini.neighbors import NearestNeighbors, RadiusNeighborsRegressor

every_algorithm = pytest.mark.parametrize("algorithm", ["auto", "brute", "kd_tree", "ball_tree"])


@every_algorithm
def test_the_worked_example(algorithm):
    X = [[1, 1], [2, 1], [4, 1], [8, 7], [9, 8], [7, 9]]
    model = R(3, algorithm=algorithm).fit(X, [10, 20, 35, 80, 90, 85])
    distances, rows = model.kneighbors([[2, 2]])
    assert rows.tolist() == [[1, 0, 2]]
    assert distances.tolist() == [[1, 2**0.5, 5**0.5]]
    assert model.predict([[2, 2]]).tolist() == [65 / 3]


@every_algorithm
def test_a_large_offset(algorithm):
    X = np.zeros((4, 16))
    X[:, 0] = 1.7e9 + np.arange(4)
    assert R(1, algorithm=algorithm).fit(X, [0, 10, 20, 30]).predict(X).tolist() == [0, 10, 20, 30]


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "correlation", "nan_euclidean"])
def test_a_row_is_at_zero_from_itself(metric):
    X = np.array([[8.2, 9.4, 2.5], [0, 0, 0]])
    assert NearestNeighbors(metric=metric, algorithm="brute").fit(X).kneighbors(X[:1], 1)[0] == 0


@every_algorithm
@pytest.mark.parametrize("n_jobs", [1, 2, 5])
def test_ties_go_to_the_lowest_rows(algorithm, n_jobs):
    options = {"algorithm": algorithm, "n_jobs": n_jobs}
    assert R(2, **options).fit([[1]] * 599 + [[0]], range(600)).predict([[0]]) == 299.5
    alternating = np.resize([-1, 1], (61, 1))
    assert R(1, **options).fit(alternating, range(61)).predict([[0]]) == 0


def test_exact_matches_share_all_the_weight():
    assert R(3, weights="distance").fit([[0], [0], [1]], [1, 3, 100]).predict([[0]]) == 2


def test_a_tied_vote_goes_to_the_first_class():
    assert C(2).fit([[0], [3]], ["b", "a"]).predict([[1]]) == "a"


@every_algorithm
def test_leave_one_out_with_duplicates(algorithm):
    model = NearestNeighbors(n_neighbors=1, algorithm=algorithm).fit([[5], [5], [9]])
    assert model.kneighbors(return_distance=False).ravel().tolist() == [1, 0, 0]


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "jaccard"])
def test_all_rows_equal(metric):
    X = np.ones((200_000, 3))
    rows = NearestNeighbors(n_neighbors=3, metric=metric).fit(X).kneighbors(X[:50_000])[1]
    assert (rows == [0, 1, 2]).all()


def test_k_above_the_row_count():
    with pytest.raises(ValueError, match="n_neighbors = 5, n_samples_fit = 2"):
        C(5, p=1).fit([[0.0], [1.0]], [0, 1]).predict_proba([[0.0]])


def test_an_empty_radius():
    with pytest.warns(UserWarning, match="no neighbors within specified radius"):
        assert np.isnan(RadiusNeighborsRegressor(1).fit([[0], [1]], [3, 4]).predict([[9]]))


def test_no_column_in_common():
    model = R(2, metric="nan_euclidean").fit([[0, np.nan], [1, 2]], [100, 2])
    assert model.predict([[np.nan, 1]]) == 2
    assert_array_equal(model.kneighbors([[np.nan, 1]])[0], [[2**0.5, np.nan]])
    with pytest.warns(UserWarning, match="predicting NaN"):
        assert np.isnan(model.predict([[np.nan, np.nan]]))


@pytest.mark.parametrize("size", [1e200, 1e-200, 1e290, 1e-300])
@pytest.mark.parametrize("p", [1, 2, 3])
def test_overflow_and_underflow(size, p):
    X, query = np.array([[1], [3], [4]]) * size, [[3.9 * size]]
    for form in [np.asarray] + [csr_array] * (p != 3):
        distances, rows = NearestNeighbors(p=p).fit(form(X)).kneighbors(query, 2)
        assert rows.tolist() == [[2, 1]]
        assert_allclose(distances / size, [[0.1, 0.9]])


def test_tiny_differences_among_ordinary_values():
    model = NearestNeighbors().fit([[1e-200], [3e-200], [4e-200], [1.0]])
    assert model.kneighbors([[3.9e-200]], 2)[1].tolist() == [[2, 1]]


def test_a_query_too_far_to_measure_is_refused():
    with pytest.raises(ValueError, match=r"row 1, column 0 of the queries is 1e200, too large"):
        NearestNeighbors().fit([[0], [1]]).kneighbors([[0], [1e200]], 1)


def test_a_large_minkowski_p():
    distances, rows = (
        NearestNeighbors(p=500).fit([[900, 0], [0, 500], [300, 300]]).kneighbors([[0, 0]], 3)
    )
    assert rows.tolist() == [[2, 1, 0]]
    assert_allclose(distances, [[300 * 2 ** (1 / 500), 500, 900]])


@pytest.mark.parametrize("metric", ["braycurtis", lambda a, b: np.sum((a - b) ** 4) - 0.01])
def test_what_is_not_a_true_metric_gets_the_full_scan(metric):
    X, Q = np.split(np.random.default_rng(0).random((420, 3)) ** 3, [400])
    expected = np.argsort(cdist(Q, X, metric), axis=1)[:, :5]
    assert_array_equal(NearestNeighbors(metric=metric).fit(X).kneighbors(Q)[1], expected)


@pytest.mark.parametrize("form", [np.array, csr_array])
@pytest.mark.parametrize(
    "metric", ["euclidean", "cosine", "precomputed", lambda a, b: abs(a - b).sum()]
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.EfficiencyWarning")
def test_the_callers_objects_are_neither_kept_nor_changed(form, metric):
    rng = np.random.default_rng(0)
    original, y = rng.random((12, 12)), rng.random(12)
    X = form(original)
    model = R(3, metric=metric).fit(X, y)
    before = model.predict(X), model.predict(None)
    assert_array_equal(X if form is np.array else X.data.reshape(12, 12), original)
    X *= 0.5
    y[:] = 0
    assert_array_equal((model.predict(form(original)), model.predict(None)), before)


def test_metric_params_are_neither_kept_nor_changed():
    params = {"w": np.array([1.0, 0.0])}
    model = C(1, metric_params=params).fit([[0, 9], [2, 0]], [0, 1])
    model.predict_proba([[0, 0]])
    assert list(params) == ["w"]
    params["w"][:] = 1
    assert model.predict([[0, 0]]) == 0


@pytest.mark.parametrize("form", [np.array, csr_array])
def test_one_huge_cell_never_blurs_the_other_rows(form):
    def nearest(huge):
        return NearestNeighbors().fit(form([[0.0], [1], [2], [3], [huge]])).kneighbors([[2.9]], 2)

    assert_allclose(nearest(1e190), [[[0.1, 0.9]], [[3, 2]]])
    with pytest.raises(ValueError, match="row 1, column 0 of the training rows is 1e0, too small"):
        nearest(1e280)


@pytest.mark.parametrize("size", [5e-324, 2.0**-1000])
def test_a_tiny_mahalanobis_matrix(size):
    X, Q = np.split(np.random.default_rng(0).normal(size=(600, 3)), [500])
    matrix = np.array([[10.0, 3, 0], [3, 6, 1], [0, 1, 9]])
    model = NearestNeighbors(metric="mahalanobis", metric_params={"VI": matrix * size}).fit(X)
    distances, rows = model.kneighbors(Q)
    expected = cdist(Q, X, "mahalanobis", VI=matrix)
    assert_array_equal(rows, np.argsort(expected)[:, :5])
    assert_allclose(distances / size**0.5, np.sort(expected)[:, :5])
