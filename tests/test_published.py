"""Published results, on public data."""

import numpy as np
import pandas as pd
import pytest
import vicini
from vicini.neighbors import KNeighborsClassifier


def test_optdigits(data):
    """Alpaydin and Kaynak's accuracies for k = 1 to 11, on the official split."""
    arrays = np.load(data / "arrays/optdigits.npz")
    (X, Q), (y, truth) = np.split(arrays["X"], [3823]), np.split(arrays["y"], [3823])
    scores = [100 * KNeighborsClassifier(k).fit(X, y).score(Q, truth) for k in range(1, 12)]
    published = [98.00, 97.38, 97.83, 97.61, 97.89, 97.77, 97.66, 97.66, 97.72, 97.55, 97.89]
    assert scores == pytest.approx(published, abs=0.005)


@pytest.mark.parametrize(("k", "right"), [(1, 126), (3, 134)])
def test_smarket(data, k, right):
    """The lab of chapter 4 in An Introduction to Statistical Learning."""
    table = pd.read_csv(data / "published/Smarket.csv")
    train, test = table[table.Year < 2005], table[table.Year >= 2005]
    model = KNeighborsClassifier(k).fit(train[["Lag1", "Lag2"]], train.Direction)
    assert (model.predict(test[["Lag1", "Lag2"]]) == test.Direction).sum() == right


def test_chicago(data):
    """The parsnip package's regression example, from R's kknn."""
    table = pd.read_csv(data / "published/chicago.csv")
    X, y = table.drop(columns="ridership"), table.ridership
    model = vicini.Regressor(5, weights="triangular").fit(X[:-7], y[:-7])
    assert [float(f"{value:.3}") for value in model.predict(X[-7:])] == [
        20.5,
        21.1,
        21.4,
        21.8,
        19.5,
        7.83,
        5.54,
    ]
    assert model.expected_["mse"] == pytest.approx(11.218, abs=0.0005)


def test_two_classes(data):
    """The same package's classification example."""
    table = pd.read_csv(data / "published/two_class_dat.csv")
    X, y = table.drop(columns="Class"), table.Class
    model = vicini.Classifier(11, weights="triangular").fit(X[10:], y[10:])
    published = [0.177, 0.995, 0.590, 0.770, 0.333, 0.182, 0.692, 0.400, 0.814, 0.0273]
    assert [float(f"{share:.3}") for share in model.predict_proba(X[:10])[:, 0]] == published
    assert 1 - model.expected_["accuracy"] == pytest.approx(0.18694, abs=0.000005)
