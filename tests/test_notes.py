"""Every front gives the notes on a model and its queries, and gives each once."""

import io
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
import vicini
from test_server import call
from web_fixtures import EXAMPLES, WORKED, listening
from web_fixtures import vicini as command

FAR = "far from all the training rows"


def said(work, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        work(*arguments)
    return [str(warning.message) for warning in caught if warning.category is vicini.DataNote]


@pytest.fixture(scope="module")
def wave():
    """A table whose first column is noise, and a model that does not use that."""
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.random((300, 2)), columns=["noise", "a"])
    y = np.sin(12 * X.a) + 0.03 * random.normal(size=300)
    with pytest.warns(vicini.DataNote, match='not used.*"noise"'):
        return X, y, vicini.Regressor().fit(X, y)


@pytest.mark.parametrize("method", ["predict", "predict_interval", "explain", "nearest_distance"])
def test_python_says_a_note_once_for_each_fitted_model(wave, method):
    X, y, _ = wave
    model = vicini.Regressor(3).fit(X, y)
    before = dict(model.__dict__)
    (note,) = said(getattr(model, method), [[0.5, 2000]])
    assert FAR in note
    assert note.endswith('"a"')
    assert said(model.predict, [[0.5, 3000], [0.5, 0.5]]) == []
    assert "among the training rows" in said(model.predict, X)[0]
    assert model.__dict__ == before
    assert said(pickle.loads(pickle.dumps(model)).predict, [[0.5, 2000]]) == [note]
    assert said(model.fit(X, y).predict, [[0.5, 2000]]) == [note]


def test_y_left_in_x_and_a_model_without_skill(wave):
    X, y, _ = wave
    assert "gives away" in said(vicini.Regressor(3).fit, X.assign(y=y), y.rename("y"))[0]
    assert "no better than" in vicini.Regressor(3).fit(X[["noise"]], y).report()
    assert "no better than" not in wave[2].report()


def test_an_unused_column_is_listed_and_may_be_left_out(wave, tmp_path):
    X, _, model = wave
    assert (model.features_, model.unused_features_) == (["a"], ["noise"])
    assert "from 1 column of" in model.report()
    assert 'Not used: "noise"' in model.report()
    queries = X[:1] + 0.01
    expected = model.predict(queries).tolist()
    for given in (queries[["a"]], queries[["a"]].to_numpy(), queries.to_numpy()):
        assert model.predict(given).tolist() == expected

    path, (noise, a) = tmp_path / "wave.vicini", queries.iloc[0]
    model.save(path)
    for cells in (f"a={a}", f"{a}", f"{noise},{a}"):
        printed = pd.read_csv(io.StringIO(command("predict", path, "--at", cells).stdout))
        assert printed.prediction.tolist() == pytest.approx(expected)
    with listening("serve", path) as (_, url):
        assert call(url, "/model")[1]["unused"] == ["noise"]
        reply = call(url, "/predict", {"rows": [{"a": a}, [a], [noise, a]]})[1]
        assert reply["predictions"] == pytest.approx(3 * expected)


def test_a_long_file_gets_each_note_once_with_its_total(tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("a,b\n" + ("2,2\n" * 99_999 + "2000,2000\n") * 3)
    done = command("predict", WORKED[0], path, *WORKED[1:], "--distance")
    assert done.stderr.count(FAR) == 1
    assert f"3 of 300000 queries are {FAR}" in done.stderr
    first = pd.read_csv(io.StringIO(done.stdout), nrows=1)
    assert (first.columns[-1], first.distance[0]) == ("distance", 1)


def test_the_server_gives_notes_and_distances(tmp_path):
    command("fit", *WORKED, "-o", tmp_path / "worked.vicini")
    with listening("serve", tmp_path / "worked.vicini") as (_, url):
        reply = call(url, "/predict", {"rows": [[2, 2], [9, 2008]], "distance": True})[1]
    assert reply["distances"] == pytest.approx([1, np.hypot(2, 1999)])
    assert f"1 of 2 queries is {FAR}" in reply["notes"][0]


def test_the_trace_of_an_incomplete_query_ends_at_its_prediction():
    source = [EXAMPLES / "homes.csv", "--target", "price", "-k", "3", "--features", "area,built"]
    traced = command("trace", *source, "--at", "area=,built=1990").stdout
    printed = command("predict", *source, "--at", "area=,built=1990").stdout
    assert "draws of the query's missing cells" in traced
    assert float(traced.split()[-1]) == pytest.approx(float(printed.split(",")[-1]))
