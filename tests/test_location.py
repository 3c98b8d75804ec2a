"""A latitude and a longitude as one distance among other columns."""

import pickle

import numpy as np
import pandas as pd
import pytest
import vicini
from sklearn.metrics.pairwise import haversine_distances

pytestmark = pytest.mark.filterwarnings("ignore::vicini.DataNote")

RADIUS = 6371.0088
FEATURES = ["depth", "lon", "kind", "lat"]
# The least and greatest latitude and longitude.
REGIONS = {"date line": (-19, -15, 178, 182), "pole": (84, 90, 0, 360), "globe": (-90, 90, 0, 360)}


def places(region, rows, seed):
    """The target is smooth on the globe."""
    random, (south, north, west, east) = np.random.default_rng(seed), REGIONS[region]
    table = pd.DataFrame(
        {
            "depth": random.normal(0, 30, rows),
            "lon": (random.uniform(west, east, rows) + 180) % 360 - 180,
            "kind": random.choice(["reef", "sand"], rows),
            "lat": random.uniform(south, north, rows),
        }
    )
    waves = np.sin(3 * points(table) / (RADIUS * np.radians(north - south) / 2)).sum(axis=1)
    return table, waves + table.depth / 100 + random.normal(0, 0.02, rows)


def points(table):
    north, east = np.radians(table.lat), np.radians(table.lon)
    return RADIUS * np.c_[np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)]


@pytest.mark.parametrize("scale", ["none", "standard"])
@pytest.mark.parametrize("region", REGIONS)
def test_textbook_distance_holds_the_chord(region, scale):
    (rows, y), (queries, _) = places(region, 400, 0), places(region, 50, 1)
    model = vicini.Regressor(3, metric="haversine", features=FEATURES, scale=scale)
    model = pickle.loads(pickle.dumps(model.fit(rows, y)))

    angles = haversine_distances(*(np.radians(own[["lat", "lon"]]) for own in (queries, rows)))
    parts = [
        (2 * RADIUS * np.sin(angles / 2), np.sqrt(points(rows).var(axis=0).sum())),
        (queries.depth.to_numpy()[:, None] - rows.depth.to_numpy(), rows.depth.std(ddof=0)),
        (queries.kind.to_numpy()[:, None] != rows.kind.to_numpy(), 0.5**0.5),
    ]
    right = np.sqrt(sum((own / (1 if scale == "none" else spread)) ** 2 for own, spread in parts))
    distances, ids = model.kneighbors(queries, 3)
    np.testing.assert_array_equal(ids, np.argsort(right)[:, :3])
    np.testing.assert_allclose(distances, np.sort(right)[:, :3])


def test_other_columns_join_haversine_distance_only_when_named():
    rows, y = places("date line", 50, 0)
    with pytest.warns(vicini.DataNote, match='left out "depth".* `features`'):
        assert vicini.Regressor(3, metric="haversine").fit(rows, y).features_ == ["lat", "lon"]
    model = vicini.Regressor(3, metric="haversine", features=FEATURES).fit(rows, y)
    assert model.features_ == FEATURES
    wrong = rows.assign(lat=95.0)
    for call in (model.predict, lambda X: model.add(X, y), lambda X: model.fit(X, y)):
        with pytest.raises(ValueError, match="a latitude, from -90 to 90"):
            call(wrong)


def test_a_location_lies_beside_a_vector_and_may_be_missing():
    rows = {"v": np.array([[0.0, 3.0], [0.0, 0.0], [0.0, 0.0]]), "y": [0.0, 0.0, 0.0]}
    rows["x"] = [179.99, -179.99, np.nan]
    model = vicini.Regressor(1, metric="haversine", features=["v", "x", "y"], scale="none")
    model.fit(rows, [0.5, 1.5, 2.5])
    distances, ids = model.kneighbors({"v": np.zeros((1, 2)), "x": [180.0], "y": [0.0]}, 3)
    assert ids.tolist() == [[2, 1, 0]]
    np.testing.assert_allclose(distances, [[0, 1.112, np.hypot(3, 1.112)]], atol=1e-3)


@pytest.mark.parametrize("options", [{}, {"metric": "haversine", "features": FEATURES}], ids=str)
@pytest.mark.parametrize("region", ["date line", "pole"])
def test_a_tuned_model_finds_and_explains_neighbours_across_the_date_line(region, options):
    (rows, y), (queries, _) = places(region, 600, 0), places(region, 20, 1)
    model = pickle.loads(pickle.dumps(vicini.Regressor(**options).fit(rows, y)))
    queries["lon"] = 179.999
    sides = np.sign(rows.lon.to_numpy()[model.kneighbors(queries, 10)[1]])
    assert 0.3 < (sides < 0).mean() < 0.7
    predictions = model.predict(queries)
    assert np.abs(predictions - model.predict(queries.assign(lon=-179.999))).mean() < 0.1 * y.std()
    for explanation, prediction in zip(model.explain(queries[:3]), predictions, strict=False):
        total = sum(own["weight"] * own["target"] for own in explanation.neighbours)
        assert total == pytest.approx(prediction)
        assert "location" in str(explanation)
