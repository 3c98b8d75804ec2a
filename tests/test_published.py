"""Published results, on public data."""

import numpy as np
import pandas as pd
import pytest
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
