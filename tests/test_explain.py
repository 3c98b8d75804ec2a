"""Grids add up, their adjustments are the true ones, and every form shows the same grid."""

import json
import pickle
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
import vicini
from web_fixtures import EXAMPLES
from web_fixtures import vicini as command

pytestmark = pytest.mark.filterwarnings("ignore::vicini.DataNote")
SALES, TO_VALUE = (pd.read_csv(EXAMPLES / name) for name in ("sales.csv", "to_value.csv"))


@pytest.fixture(scope="module")
def model():
    return vicini.Regressor().fit(SALES.drop(columns="price"), SALES.price)


@pytest.fixture(scope="module")
def saved(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "sales.vicini"
    model.save(path)
    return path


def rows(explanation):
    return explanation.comparables + explanation.others["rows"]


def assert_adds_up(explanation, prediction):
    weights = np.array([row["weight"] for row in rows(explanation)])
    assert weights.min() > 0
    assert weights.sum() == pytest.approx(1, rel=1e-12)
    for own in np.split(weights, [len(explanation.comparables)]):
        assert own.tolist() == sorted(own, reverse=True)
    for row in rows(explanation):
        steps = sum(row["adjustments"].values()) + explanation.remainder
        assert row["target"] + steps == pytest.approx(row["adjusted"], rel=1e-12)
    lines = explanation.comparables + [explanation.others] * bool(explanation.others["rows"])
    total = sum(line["weight"] * line["adjusted"] for line in lines)
    assert total == pytest.approx(prediction, rel=1e-11)


def test_a_grid_adds_up_whatever_the_query_lacks(model):
    queries = SALES.drop(columns="price").sample(40, random_state=0).assign(built=1980)
    queries = queries.mask(np.random.default_rng(0).random(queries.shape) < 0.1)
    for explanation, prediction in zip(model.explain(queries), model.predict(queries), strict=True):
        assert_adds_up(explanation, prediction)
        assert explanation.remainder == 0
        signed = sum(row["weight"] * row["target"] for row in explanation.neighbours)
        assert signed == pytest.approx(prediction)


@pytest.mark.parametrize("aggregate", ["linear", "kriging"])
def test_adjustments_are_the_true_effects(aggregate):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(10, 20, (410, 3)), columns=["up", "down", "idle"])
    y = 3 * table.up - 2 * table.down + random.normal(0, 0.05, 410)
    model = vicini.Regressor(30, aggregate=aggregate).fit(table[:400], y[:400])
    for explanation, truth in zip(model.explain(table[400:]), y[400:], strict=True):
        # A grid adds up to the prediction, and so takes on its error.
        slack = 0.1 + 1.5 * abs(explanation.prediction - truth)
        assert explanation.rates == pytest.approx({"up": 3, "down": -2, "idle": 0}, abs=slack)
        for row in rows(explanation):
            expected = explanation.rates["up"] * (explanation.query["up"] - table.up[row["row"]])
            assert row["adjustments"]["up"] == pytest.approx(expected)


def test_a_tuned_model_finds_what_made_the_prices(model):
    queries = SALES.drop(columns="price").sample(30, random_state=1).assign(condition="fair")
    frame = model.explain(queries.assign(area=100, built=1975)).to_frame()
    for name, own, (least, most) in (("area", 100, (2000, 4200)), ("built", 1975, (250, 800))):
        rates = (frame[f"adjustment_{name}"] / (own - frame[name]))[frame[name] != own]
        assert (rates > 0).mean() > 0.99
        assert least < rates.quantile(0.15) < rates.quantile(0.85) < most
    shares = (frame.adjustment_condition / frame.price).groupby(frame.condition).median()
    expected = {"poor": 1 / 0.88 - 1, "fair": 0, "good": 1 / 1.07 - 1}
    assert shares.to_dict() == pytest.approx(expected, abs=0.04)


def test_the_trend_adjusts_by_the_models_own_difference_and_shares_an_interaction():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(-1, 1, (830, 8)), columns=list("abcdefgh"))
    y = 4 * table.a * table.b + table[list("cdefgh")].sum(axis=1) + random.normal(0, 0.3, 830)
    model = vicini.Regressor(comparables=5, weights="uniform").fit(table[:800], y[:800])
    frame = model.explain(table[800:]).to_frame()
    # Only the model's own differences add up to its prediction under its own weights.
    assert np.isclose(frame.weight, 0.2, rtol=1e-9).mean() > 0.8
    query = table.loc[frame.index.get_level_values("query")].set_index(frame.index)
    truths = {"a": 2 * (query.a - frame.a) * (query.b + frame.b), "c": query.c - frame.c}
    for name, truth in truths.items():
        assert (frame[f"adjustment_{name}"] - truth).std() < 0.45 * truth.std()


def test_the_comparables_of_a_wide_mean_are_its_nearest_rows():
    model = vicini.Regressor(weights="uniform", aggregate="mean")
    model.fit(SALES.drop(columns="price"), SALES.price)
    for explanation in model.explain(TO_VALUE):
        nearest = {row["row"] for row in explanation.neighbours[:5]}
        assert {row["row"] for row in explanation.comparables} == nearest
        assert all(row["adjustments"] for row in explanation.comparables)
        assert_adds_up(explanation, explanation.prediction)


@pytest.mark.parametrize("count", [2, 5, 8])
def test_given_comparables_are_all_that_a_prediction_uses(count, tmp_path):
    # Repeated rows tie for the last place.
    sales = pd.concat([SALES[:200], SALES[:100].assign(price=SALES.price + 900)]).drop(columns="id")
    model = vicini.Regressor(comparables=count).fit(sales.drop(columns="price"), sales.price)
    model.save(tmp_path / "few.vicini")
    loaded = vicini.load(tmp_path / "few.vicini")
    assert loaded.comparables == count
    queries = SALES[500:530].drop(columns=["id", "price"])
    queries = queries.mask(np.random.default_rng(0).random(queries.shape) < 0.1)
    for own, prediction in zip(loaded.explain(queries), model.predict(queries), strict=True):
        assert len(own.comparables) == len(own.neighbours) == count
        assert not own.others["rows"]
        assert " more " not in str(own)
        assert count == 2 or own.remainder == 0
        assert_adds_up(own, prediction)


def test_five_comparables_lose_little_and_keep_their_promise(tmp_path):
    X, y = SALES.drop(columns="price"), SALES.price
    usual, few = (vicini.Regressor(comparables=own).fit(X[::2], y[::2]) for own in (None, 5))
    errors = [np.sqrt(np.mean((own.predict(X[1::2]) - y[1::2]) ** 2)) for own in (usual, few)]
    assert errors[1] < 1.15 * errors[0]
    assert few.expected_["rmse"] == pytest.approx(errors[1], rel=0.25)
    lower, upper = few.predict_interval(X[1::2], 0.9).T
    assert 0.84 < y[1::2].between(lower, upper).mean() < 0.97
    few.save(tmp_path / "old.vicini")
    command("fit", tmp_path / "old.vicini", "-o", tmp_path / "new.vicini")
    assert [own["k"] for own in vicini.load(tmp_path / "new.vicini").blend_] == [5]


def test_comparables_can_vote(tmp_path):
    model = vicini.Classifier(comparables=5).fit(SALES.drop(columns="type")[:300], SALES.type[:300])
    for own in model.explain(SALES[500:530], tmp_path / "report.html"):
        tally = own.to_frame().groupby("type").weight.sum()
        assert len(own.comparables) == 5
        assert tally.to_dict() == pytest.approx({row["class"]: row["share"] for row in own.votes})
    assert "adjusted by a boosted trend" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"comparables": 0}, "from 1 to the number of rows, 20"),
        ({"comparables": 21}, "from 1 to the number of rows, 20"),
        ({"comparables": 2.5}, "comparables must be a whole number"),
        ({"comparables": 5, "k": 5}, "textbook kNN"),
        ({"comparables": 5, "aggregate": "median"}, "must be mean"),
    ],
)
def test_impossible_comparables_are_refused(options, words):
    with pytest.raises(ValueError, match=words):
        vicini.Regressor(**options).fit(SALES.drop(columns="price")[:20], SALES.price[:20])


def test_comparables_with_no_trend_say_that_they_are_not_adjusted():
    model = vicini.Regressor(comparables=20).fit(SALES.drop(columns="price")[:20], SALES.price[:20])
    assert any("not adjusted" in note for note in model.notes_)
    assert len(model.explain(TO_VALUE)[0].comparables) == 20


def test_a_prediction_that_is_held_at_zero_still_adds_up():
    x = np.arange(1.0, 101)
    model = vicini.Regressor(20, aggregate="linear").fit(x[:, None], 1000 / x + 101 - x)
    for query in ([[140.0]], [[1e6]], [[-50.0]]):
        assert_adds_up(model.explain(query)[0], model.predict(query)[0])


def test_textbook_knn_has_no_adjustments():
    model = vicini.Regressor(9, weights="distance").fit(SALES.drop(columns="price"), SALES.price)
    explanation = model.explain(TO_VALUE)[0]
    assert_adds_up(explanation, explanation.prediction)
    assert len(rows(explanation)) == 9
    assert not any(row["adjustments"] for row in rows(explanation))
    assert "adjust" not in str(explanation)


def test_a_vote_has_positive_weights_and_a_tally_that_adds_up():
    X, y = SALES.drop(columns="condition"), SALES.condition
    model = vicini.Classifier(40, aggregate="kriging").fit(X[:580], y[:580])
    explanations = model.explain(X[580:])
    assert any(row["weight"] < 0 for own in explanations for row in own.neighbours)
    for explanation, shares in zip(explanations, model.predict_proba(X[580:]), strict=True):
        frame = explanation.to_frame()
        tally = frame.groupby("condition").weight.sum().reindex(model.classes_, fill_value=0)
        assert frame.weight.min() > 0
        assert tally.tolist() == pytest.approx(shares.tolist())
        totals = re.findall(r"^total +(\S+)", str(explanation), re.MULTILINE)
        assert sum(map(float, totals)) == pytest.approx(1, abs=2e-4)


def test_dates_are_adjusted_in_days():
    x = np.arange(50.0)
    dates = pd.Series(pd.Timestamp("2024-01-01") + pd.to_timedelta(2 * x, "D"), name="due")
    text = str(vicini.Regressor(9, aggregate="linear").fit({"x": x}, dates).explain({"x": [20.5]}))
    assert re.search(r"x: 0.5 lower +\+1.0 days", text), text


def test_the_frame_has_the_users_own_index():
    sales = SALES.set_index("id")
    X, y = sales.drop(columns="price"), sales.price
    model = vicini.Regressor(20, aggregate="linear").fit(X[:300], y[:300])
    model.add(X[300:], y[300:])
    model = pickle.loads(pickle.dumps(model))
    explanations = model.explain(TO_VALUE.set_index("id"))
    frame = explanations.to_frame()
    assert frame.index.unique("query").tolist() == TO_VALUE.id.tolist()
    assert frame.price.tolist() == y[frame.index.get_level_values("comparable")].tolist()
    totals = (frame.weight * frame.adjusted).groupby("query").sum()
    assert totals.tolist() == pytest.approx([own.prediction for own in explanations])
    assert explanations[1].to_frame().weight.equals(frame.loc["V-2"].weight)


def test_the_command_gives_the_same_grid_and_opens_its_last_line(model, saved):
    explanations, queries = model.explain(TO_VALUE), EXAMPLES / "to_value.csv"
    assert command("explain", saved, queries).stdout == f"{explanations}\n"
    first = json.loads(command("explain", saved, queries, "--json").stdout)[0]
    assert first["comparables"] == explanations[0].comparables
    opened = command("explain", saved, queries, "--all").stdout
    assert opened.count("price of row") == sum(len(rows(own)) for own in explanations)
    assert re.search(r"area: \d+ m² larger +-[\d,]+\n", opened)


def test_a_report_has_a_page_for_each_query_and_needs_nothing_else(model, saved, tmp_path):
    command("explain", saved, EXAMPLES / "to_value.csv", "-o", tmp_path / "command.html")
    explanations = model.explain(TO_VALUE, tmp_path / "python.html")
    html = (tmp_path / "python.html").read_text(encoding="utf-8")
    assert html == (tmp_path / "command.html").read_text(encoding="utf-8")
    assert not re.search(r"<script|https?:|src=|url\(|@import", html)
    pages, intervals = html.split("<article>")[1:], model.predict_interval(TO_VALUE, 0.9)
    for page, name, own, (low, high) in zip(
        pages, TO_VALUE.id, explanations, intervals, strict=True
    ):
        assert f"id {name}</h1>" in page
        assert f"<strong>{own.prediction:,.0f}<" in page
        assert f"90% interval: {low:,.0f} to {high:,.0f}" in page
        assert "adjustments are made by a boosted trend" in page
        assert page.count('class="comparable"') == len(own.comparables)
        assert all(f"{row['adjusted']:,.0f}" in page for row in rows(own))


def test_a_workbook_holds_the_grid_as_numbers(model, tmp_path):
    (explanation,) = model.explain(TO_VALUE[:1], tmp_path / "report.xlsx", coverage=0.8)
    book = openpyxl.load_workbook(tmp_path / "report.xlsx")
    lines = {line[0]: line for line in book["Comparables"].iter_rows(values_only=True)}
    assert lines["80% interval"][1:3] == pytest.approx(model.predict_interval(TO_VALUE[:1], 0.8)[0])
    adjusted, weights = (np.array(lines[name][4::2]) for name in ("adjusted price", "weight"))
    assert adjusted @ weights == pytest.approx(explanation.prediction)
    assert book["Neighbours"].max_row == 1 + len(explanation.neighbours)


def test_text_stays_text_in_a_report(tmp_path):
    table = {"<u>": ["=1+1", "<b>"] * 3, "x": range(6)}
    model = vicini.Regressor(6, aggregate="linear").fit(table, pd.Series(range(6), name="<i>"))
    query = pd.DataFrame({"<u>": ["<b>"], "x": [2.5]}, index=["<s>"])
    model.explain(query, tmp_path / "report.html")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(f"&lt;{tag}&gt;" in html for tag in "ubis")
    assert not re.search("<[uis]>", html)
    model.explain(query, tmp_path / "report.xlsx")
    cells = [
        cell
        for sheet in openpyxl.load_workbook(tmp_path / "report.xlsx")
        for cell in sum(sheet.rows, ())
    ]
    assert {cell.data_type for cell in cells if cell.value == "=1+1"} == {"s"}


def test_a_report_that_cannot_be_made_leaves_no_file(model, tmp_path):
    with pytest.raises(ValueError, match=r"\.html or \.xlsx"):
        model.explain(TO_VALUE, tmp_path / "report.pdf")
    with pytest.raises(ValueError, match="between 0 and 1"):
        model.explain(TO_VALUE, tmp_path / "report.html", coverage=90)
    with pytest.raises(FileNotFoundError):
        model.explain(TO_VALUE, tmp_path / "nowhere" / "report.html")
    assert not list(tmp_path.iterdir())


def test_grids_and_reports_name_comparables_by_the_index(tmp_path):
    sales = pd.read_csv(EXAMPLES / "sales.csv", index_col="id")[:200]
    X, y = sales.drop(columns="price"), sales.price
    model = vicini.Regressor(comparables=3).fit(X[1:], y[1:])
    [found] = model.explain(X[:1], output=tmp_path / "report.html")
    for shown in (repr(found), found._repr_html_(), (tmp_path / "report.html").read_text()):
        assert all(label in shown for label in found.to_frame().index)
    # The labels change nothing else.
    [plain] = (
        vicini.Regressor(comparables=3).fit(X[1:].reset_index(drop=True), y[1:]).explain(X[:1])
    )
    assert found == plain
    steps = [
        [line.split() for line in repr(own).splitlines() if line[:2] == "  "]
        for own in (found, plain)
    ]
    assert steps[0] == steps[1] != []
