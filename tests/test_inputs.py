"""Each form of input gives the same answer, and bad input a clear error."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn import neighbors
from sklearn.exceptions import DataConversionWarning
from vicini.neighbors import (
    KNeighborsClassifier,
    KNeighborsRegressor,
    KNeighborsTransformer,
    NearestNeighbors,
    kneighbors_graph,
)

X = np.random.default_rng(0).integers(0, 2, size=(300, 9)).astype(float)
y = np.arange(300.0)
NAMES = list("abcdefghi")


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def misaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


def with_repeated_cells(array):
    halves = sparse.csr_array(array / 2)
    return sparse.csr_array(
        (halves.data.repeat(2), halves.indices.repeat(2), halves.indptr * 2), array.shape
    )


FORMS = {
    **{
        dtype: lambda a, dtype=dtype: a.astype(dtype)
        for dtype in ["?", "u1", "i8", "f2", "f4", ">f8", "g", "O"]
    },
    "list": np.ndarray.tolist,
    "fortran": np.asfortranarray,
    "strided": lambda a: np.repeat(a, 2, axis=1)[:, ::2],
    "reversed": lambda a: a[::-1].copy()[::-1],
    "read-only": read_only,
    "misaligned": misaligned,
    "pandas": pd.DataFrame,
    "csr": sparse.csr_matrix,
    "csc": sparse.csc_array,
    "integer coo": lambda a: sparse.coo_array(a.astype("i1")),
    "repeated cells": with_repeated_cells,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_array(form):
    expected = KNeighborsRegressor().fit(X, y).predict(X[:40])
    assert_array_equal(KNeighborsRegressor().fit(form(X), y).predict(X[:40]), expected)
    assert_array_equal(KNeighborsRegressor().fit(X, y).predict(form(X[:40])), expected)


@pytest.mark.parametrize(
    "frame", [lambda a: pd.DataFrame(a, columns=NAMES), lambda a: pl.DataFrame(a, NAMES)]
)
def test_frames_and_their_column_names(frame):
    table = frame(X)
    if not hasattr(neighbors.NearestNeighbors().fit(table), "feature_names_in_"):
        pytest.skip("this scikit-learn is too old to read this table's names")
    model = KNeighborsClassifier().fit(table, table["a"])
    assert model.feature_names_in_.tolist() == NAMES
    assert_array_equal(model.predict(table), KNeighborsClassifier().fit(X, X[:, 0]).predict(X))
    with pytest.warns(UserWarning, match="does not have valid feature names"):
        model.predict(X)
    with pytest.raises(ValueError, match="same order"):
        model.predict(table[NAMES[::-1]])
    assert (
        kneighbors_graph(table, 3, include_self=True) != kneighbors_graph(X, 3, include_self=True)
    ).nnz == 0


@pytest.mark.parametrize("Transformer", [KNeighborsTransformer, neighbors.KNeighborsTransformer])
def test_set_output_refuses_a_sparse_graph_as_scikit_learn_does(Transformer):
    with pytest.raises(ValueError, match="sparse"):
        Transformer().set_output(transform="pandas").fit_transform(X)


@pytest.mark.parametrize("Model", [NearestNeighbors, neighbors.NearestNeighbors])
def test_a_boolean_metric_warns_of_other_data_as_scikit_learn_does(Model):
    with pytest.warns(DataConversionWarning, match="converted to boolean for metric dice"):
        Model(metric="dice", algorithm="brute").fit(X).kneighbors(X)


@pytest.mark.parametrize("form", [np.asarray, np.float32, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_a_bad_value_is_named_by_row_and_column(form, value, word):
    bad = X.copy()
    bad[17, 4] = value
    with pytest.raises(ValueError, match=f"row 17, column 4 of the training rows is {word}"):
        KNeighborsRegressor().fit(form(bad), y)
    with pytest.raises(ValueError, match=f"row 17, column 4 of the queries is {word}"):
        KNeighborsRegressor().fit(form(X), y).predict(form(bad))
    with pytest.raises(ValueError, match=f"row 17, column 4 of the targets is {word}"):
        KNeighborsRegressor().fit(X, bad)


def test_text_is_named_by_row_and_column():
    table = pd.DataFrame({"rooms": [1, 2, 3], "area": [50, "big", 70]})
    with pytest.raises(ValueError, match="row 1, column 'area' holds 'big'"):
        NearestNeighbors().fit(table)
    with pytest.raises(ValueError, match="row 1, column 1 holds 'big'"):
        NearestNeighbors().fit(table.to_numpy().tolist())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: KNeighborsRegressor().fit(X[:0], y[:0]), "0 sample"),
        (lambda: KNeighborsRegressor().fit(X, y[1:]), "inconsistent numbers of samples"),
        (lambda: KNeighborsRegressor(0).fit(X, y), "'n_neighbors' parameter"),
        (lambda: KNeighborsRegressor().fit(X, y).kneighbors(X, 0), "n_neighbors > 0"),
        (lambda: KNeighborsRegressor(300).fit(X, y).predict(None), "n_neighbors < n_samples_fit"),
        (lambda: KNeighborsRegressor().fit(X, y).predict(X[:, 1:]), "8 features.*expecting 9"),
        (lambda: KNeighborsRegressor(metric_params={"w": [1]}).fit(X, y), "each of the 9 columns"),
        (lambda: NearestNeighbors().fit(X).radius_neighbors(X, np.nan), "radius must be a number"),
    ],
)
def test_other_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_refit_that_fails_leaves_no_mixture_of_two_fits():
    model = KNeighborsRegressor().fit(X, y)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(X * np.nan, -y)
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(X)
