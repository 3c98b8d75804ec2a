"""Class weights and calibrated probabilities, in Python and the command."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
import vicini
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.utils.class_weight import compute_sample_weight
from web_fixtures import vicini as command

pytestmark = pytest.mark.filterwarnings("ignore::vicini.DataNote")


def draw(rows, seed, offset=-3.5):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2))
    truth = 1 / (1 + np.exp(-offset - 2 * X[:, 0]))
    return X, rng.random(rows) < truth, truth


@pytest.mark.parametrize(
    ("labels", "weights"),
    [
        (["no", "yes"], "balanced"),
        (["cat", "dog"], {"dog": 4, "cat": 0.5}),
        ([0, 1], {1: 3}),
        ([False, True], {True: 3}),
        ([2, 7], {7: 2.5}),
    ],
)
def test_class_weights_are_scikit_learns_sample_weights(labels, weights, tmp_path):
    X, y, _ = draw(200, 0)
    y = np.array(labels)[y.astype(int)]
    model = clone(vicini.Classifier(15, class_weight=weights)).fit(X, y)
    expected = vicini.Classifier(15).fit(X, y, compute_sample_weight(weights, y)).predict_proba(X)
    model.save(tmp_path / "model.vicini")
    loaded = vicini.load(tmp_path / "model.vicini")
    for same in (model, loaded, clone(loaded).fit(X, y), pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(same.predict_proba(X), expected, atol=1e-12)


@pytest.mark.parametrize(
    ("weights", "words"), [("even", "balanced"), ([1, 2], "dict"), ({"maybe": 2}, "maybe")]
)
def test_bad_class_weights_are_named(weights, words):
    with pytest.raises(ValueError, match=words):
        vicini.Classifier(3, class_weight=weights).fit(*draw(200, 0)[:2])


def test_tuned_probabilities_are_near_the_truth_and_agree_with_predict():
    (X, y, _), (queries, actual, truth) = draw(2000, 1, 0), draw(4000, 2, 0)
    model = vicini.Classifier().fit(X, y)
    found = model.predict_proba(queries)
    assert 0 < found.min() < found.max() < 1
    assert log_loss(actual, found) < 1.03 * log_loss(actual, truth)
    assert (model.classes_[found.argmax(axis=1)] == model.predict(queries)).all()


def test_the_report_gives_a_rare_class_its_recall(tmp_path):
    X, y, _ = draw(600, 3)
    table = tmp_path / "claims.csv"
    pd.DataFrame(X, columns=["a", "b"]).assign(fraud=np.where(y, "yes", "no")).to_csv(
        table, index=False
    )
    fit = ["fit", table, "--target=fraud", "-k50"]
    plain, balanced = (
        json.loads(command(*fit, "--json", *more).stdout)["expected"]["classes"][1]
        for more in ([], ["--class-weights=balanced"])
    )
    assert plain["recall"] < 0.4 < 0.6 < balanced["recall"]
    assert f"Recall:   {plain['recall']:.1%} for yes" in command(*fit).stdout
