"""Several targets from the same neighbours, in Python, the command and the server."""

import io
import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import vicini
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from test_server import call
from web_fixtures import EXAMPLES, listening
from web_fixtures import vicini as command

pytestmark = pytest.mark.filterwarnings("ignore::vicini.DataNote")

NEW = EXAMPLES / "new_homes.csv"


def table(rows, seed=0):
    """Each target follows a column of its own, and they differ greatly in size."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(-2, 2, (rows, 6)), columns=list("pqrstu"))
    noise = 0.05 * random.normal(size=(2, rows))
    return X, pd.DataFrame({"a": 1e6 * (np.sin(2 * X.p) + noise[0]), "b": X.q**2 + noise[1]})


X, Y = table(300)
Q, TRUTH = table(200, 1)


@pytest.fixture(scope="module")
def tuned():
    return vicini.Regressor().fit(X, Y)


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_with_k_the_answers_are_those_of_scikit_learn(weights):
    ours = {"weights": weights, "scale": "none"}
    model = vicini.Regressor(4, **ours).fit(X.to_numpy(), Y.to_numpy().tolist())
    expected = KNeighborsRegressor(4, weights=weights).fit(X, Y)
    assert_allclose(model.predict(Q.to_numpy()), expected.predict(Q), rtol=1e-9)
    assert model.score(Q.to_numpy(), TRUTH) == pytest.approx(expected.score(Q, TRUTH))

    labels = np.column_stack([np.where(Y.a > 0, "up", "down"), Y.b.round().abs().astype(str)])
    model = vicini.Classifier(4, **ours).fit(X, labels)
    expected = KNeighborsClassifier(4, weights=weights).fit(X, labels.astype(str))
    assert_array_equal(model.predict(Q), expected.predict(Q))
    for at in range(2):
        assert_array_equal(model.classes_[at], expected.classes_[at])
        assert_allclose(model.predict_proba(Q)[at], expected.predict_proba(Q)[at], atol=1e-12)


@pytest.mark.parametrize(
    "options", [{"weights": "rank"}, {"aggregate": "median"}, {"ties": "first"}, {"same": "q"}]
)
def test_one_search_gives_what_a_search_for_each_target_does(options):
    # Half the rows are at a few points, where they are pooled. Some queries lack a cell.
    rows, queries = (pd.concat([own[:99], own[99:].gt(0) * 1.5])[["p", "q"]] for own in (X, Q))
    queries.loc[::7, "p"] = np.nan
    weights = 1 + np.arange(300) % 3
    for model, y, method in [
        (vicini.Regressor(6, **options), Y, "predict_interval"),
        (vicini.Classifier(6, **options | {"aggregate": None}), Y > 0.5, "predict_proba"),
    ]:
        found = getattr(model.fit(rows, y, weights), method)(queries)
        found = found if isinstance(found, list) else found.swapaxes(0, 1)
        for at in range(2):
            assert_array_equal(found[at], getattr(model.for_target(at), method)(queries))


def test_tuning_serves_every_target(tuned):
    errors = (tuned.predict(Q) - TRUTH).std()
    assert (errors < 0.35 * (vicini.Regressor(5).fit(X, Y).predict(Q) - TRUTH).std()).all()
    for name, expected in zip("ab", tuned.expected_, strict=True):
        assert errors[name] == pytest.approx(expected["rmse"], rel=0.3)
    lower, upper = np.moveaxis(tuned.predict_interval(Q, 0.8), 2, 0)
    assert_allclose(((lower <= TRUTH) & (upper >= TRUTH)).mean(), 0.8, atol=0.1)
    assert tuned.predict_quantiles(Q, [0.1, 0.5, 0.9]).shape == (200, 2, 3)


def test_the_targets_have_the_same_neighbours(tuned):
    queries = Q[:20].assign(q=Q.q[:10])
    for at, name in enumerate("ab"):
        alone = tuned.for_target(name)
        assert_array_equal(alone.kneighbors(queries, 30), tuned.kneighbors(queries, 30))
        assert_array_equal(alone.predict(queries), tuned.predict(queries)[:, at])
    explained = tuned.explain(Q[:3])
    assert [(own.label, own.target) for own in explained] == [
        (q, t) for q in range(3) for t in "ab"
    ]
    assert_allclose([own.prediction for own in explained], tuned.predict(Q[:3]).ravel())
    assert explained.to_frame().index.names == ["target", "query", "comparable"]
    assert_array_equal(tuned.neighbours(Q[:1])["b"], Y.b[tuned.kneighbors(Q[:1])[1][0]])


def test_a_constant_target_changes_no_other():
    model = vicini.Regressor().fit(X[:60], {"same": np.full(60, 2.5), "b": Y.b[:60]})
    assert_allclose(model.predict(Q)[:, 0], 2.5)
    assert (model.predict(Q)[:, 1] - TRUTH.b).std() < 0.4 * TRUTH.b.std()


@pytest.mark.parametrize("k", [3, None])
def test_edits_reach_every_target_and_are_saved(k, tuned, tmp_path):
    model = vicini.Regressor(k).fit(X, Y) if k else pickle.loads(pickle.dumps(tuned))
    before = model.predict(Q)
    assert_array_equal(model.add(Q[:30], pl.from_pandas(TRUTH[:30][["b", "a"]])), range(300, 330))
    assert (model.predict(Q[:30]) != before[:30]).all()
    model.remove(range(300, 330))
    assert_allclose(model.predict(Q), before, rtol=1e-9)
    model.remove(range(20))
    model.save(tmp_path / "model.vicini")
    assert_allclose(vicini.load(tmp_path / "model.vicini").predict(Q), model.predict(Q), rtol=1e-9)
    alone = vicini.load(tmp_path / "model.vicini", target="b")
    assert_allclose(pickle.loads(pickle.dumps(alone)).predict(Q), model.predict(Q)[:, 1], rtol=1e-9)
    assert list(alone.retune().rows()) == [*X, "b"]

    model.remove(range(20, 240))
    fresh = vicini.Regressor(k).fit(X[240:], Y[240:])
    assert_array_equal(model.retune().predict(Q), fresh.predict(Q))
    assert {own["row"] for own in model.explain(Q[:1])[1].neighbours} <= set(range(240, 300))


def test_a_row_needs_all_its_targets():
    with pytest.warns(vicini.DataNote, match='left out 100 rows with no "b"'):
        model = vicini.Regressor(3).fit(X, Y.assign(b=Y.b[100:]))
    assert_array_equal(model.row_ids_, range(100, 300))
    with pytest.raises(ValueError, match=r"a column for each of \['a', 'b'\], but has 1"):
        model.add(Q, TRUTH.a)
    with pytest.raises(ValueError, match=r"needs the columns \['a', 'b'\]"):
        model.add(Q, TRUTH.rename(columns={"b": "c"}))
    with pytest.raises(ValueError, match="class weights must be for one target"):
        vicini.Classifier(3, class_weight="balanced").fit(X, Y > 1)


def test_each_target_is_evaluated_as_it_is_alone():
    both = vicini.Regressor(3).fit(X, Y)
    for test in ((), (Q, TRUTH)):
        found = both.evaluate(*test)
        for name, scores in zip("ab", found["targets"], strict=True):
            alone = vicini.Regressor(3).fit(X, Y[name]).evaluate(*test and (Q, TRUTH[name]))
            assert scores == {**alone, "target": name}
            assert_array_equal(found.rows[f"surprise_{name}"], alone.rows["surprise"])


def predicted(*arguments):
    return pd.read_csv(io.StringIO(command("predict", *arguments).stdout))


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "homes.vicini"
    command("fit", EXAMPLES / "homes.csv", "--target", "price,garden", "-k", "5", "-o", path)
    return path


def test_the_command_predicts_numbers_beside_classes(mixed):
    found = predicted(mixed, NEW, "--interval", "0.9", "--distance")
    added = ["prediction_price", "lower_price", "upper_price", "prediction_garden", "distance"]
    assert list(found)[-5:] == added
    for name, other in (("price", "garden"), ("garden", "price")):
        flags = "--target", name, "--ignore", other, "-k", "5"
        expected = predicted(EXAMPLES / "homes.csv", NEW, *flags).prediction
        assert_array_equal(found[f"prediction_{name}"], expected)
        assert_array_equal(predicted(mixed, NEW, "--target", name).prediction, expected)
    assert list(predicted(mixed, NEW, "--probabilities"))[-1] == "probability_yes_garden"
    both = predicted(mixed, NEW, "--interval", "0.9", "--probabilities")
    assert {"upper_price", "probability_yes_garden"} <= set(both)
    with pytest.raises(ValueError, match="both numbers and classes"):
        vicini.load(mixed)


def test_the_command_reports_on_every_target(mixed, tmp_path):
    for job in ("fit", "info", "evaluate"):
        each = json.loads(command(job, mixed, "--json").stdout)["targets"]
        assert [own["target"] for own in each] == ["price", "garden"]
    for name in ("report.html", "report.xlsx", "rows.csv"):
        command("explain", mixed, NEW, "-o", tmp_path / name)
    page, queries = (tmp_path / "report.html").read_text(encoding="utf-8"), len(pd.read_csv(NEW))
    assert page.count("<p>Predicted price") == page.count("<p>Predicted garden") == queries
    rows = pd.read_csv(tmp_path / "rows.csv").groupby(["query", "target"]).row.agg(list).unstack()
    assert len(rows) == queries
    assert rows.price.equals(rows.garden)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("predict --target price,Price", '"price" twice'),
        ("predict --target price,are", 'no column "are"'),
        ("predict --target price,area --features rooms,area", '"area" cannot also be a feature'),
        ("predict --target price,area --within area=5", 'cannot read the target "area"'),
        ("predict --target price,area --probabilities", "only classification"),
        ("predict --target price --interval 0.9 --probabilities", "only classification"),
        ("trace --target price,area", "name one with --target"),
    ],
)
def test_what_cannot_work_is_refused(flags, message):
    job, *flags = flags.split()
    done = command(job, EXAMPLES / "homes.csv", NEW, "-k", "3", *flags, check=False)
    assert done.returncode
    assert message in done.stderr


def test_a_comma_may_be_in_the_name_of_a_target(tmp_path):
    path, columns = tmp_path / "table.csv", {"x": X.p, "a": Y.a, "b": Y.b, "a,b": X.q, "c, m": X.r}
    pd.DataFrame(columns).to_csv(path, index=False)
    flags = "--features", "x", "-k", "1", "--at", "0.5"
    assert list(predicted(path, "--target", "a,b", *flags)) == ["x", "prediction"]
    found = predicted(path, "--target", "b,c, m,a", *flags)
    assert list(found) == ["x", "prediction_b", "prediction_c, m", "prediction_a"]


def test_the_server_answers_by_target(mixed):
    rows, expected = pd.read_csv(NEW).to_dict("records"), predicted(mixed, NEW)
    with listening("serve", mixed) as (_, url):
        _, reply = call(url, "/predict", {"rows": rows, "interval": 0.9, "probabilities": True})
        assert reply["predictions"] == {
            "price": pytest.approx(list(expected.prediction_price)),
            "garden": list(expected.prediction_garden),
        }
        assert (list(reply["lower"]), reply["classes"]) == (["price"], {"garden": ["no", "yes"]})
        _, reply = call(url, "/explain", {"rows": rows[:1]})
        assert [own["target"] for own in reply["explanations"]] == ["price", "garden"]
        assert list(call(url, "/neighbours", {"rows": rows})[1]["columns"])[-2:] == [
            "price",
            "garden",
        ]
        assert [own["task"] for own in call(url, "/model")[1]["targets"]] == ["regress", "classify"]
