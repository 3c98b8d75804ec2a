"""The user's own table or model, in the page."""

import json

import pytest
from playwright.sync_api import expect
from web_fixtures import EXAMPLES, MARKUP, MARKUP_TABLE, WORKED, settle, vicini

HOMES = [EXAMPLES / "homes.csv", "--target", "price", "-k", "5"]


def answer(page):
    settle(page)
    return float(page.inner_text("#answer").replace(",", ""))


def drop(page, name, text):
    page.evaluate(
        """([name, text]) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], name));
            document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
        }""",
        [name, text],
    )
    settle(page)


def test_a_query_gets_the_commands_answer(visit, explore):
    page = visit(explore(*HOMES))
    expected = json.loads(vicini("fit", *HOMES, "--json").stdout)["expected"]["rmse"]
    shown = float(page.locator("#scores dd").first.inner_text().replace(",", ""))
    assert shown == pytest.approx(expected, abs=1)
    assert page.locator("#importance li").count() == 7

    query = {"sold": "2024-03-01", "district": "Harbour", "rooms": "4", "area": "120"}
    query |= {"built": "", "garden": "yes", "station_km": "1.5"}
    for name, cell in query.items():
        page.locator("#query").get_by_label(name).fill(cell)
    at = ",".join(f"{name}={cell}" for name, cell in query.items())
    row = vicini("predict", *HOMES, "--at", at, "--interval", "0.9").stdout.splitlines()[1]
    prediction, lower, upper = map(float, row.split(",")[-3:])
    assert answer(page) == pytest.approx(prediction, abs=1)
    expect(page.locator("#answer-range")).to_have_text(
        f"90% interval: {lower:,.0f} to {upper:,.0f}"
    )
    neighbours = json.loads(vicini("explain", *HOMES, "--at", at, "--json").stdout)["neighbours"]
    rows = page.locator("#comparables td:first-child").all_inner_texts()
    assert rows == ["query", *(str(neighbour["row"]) for neighbour in neighbours), "total"]


def test_sliding_a_column_moves_the_prediction(visit, explore):
    page = visit(explore(*HOMES))
    page.get_by_label("Slide a column").select_option("area")
    page.locator("#slide").press("Home")
    small = answer(page)
    page.locator("#slide").press("End")
    assert answer(page) > 1.3 * small
    for column in ("sold", "district", "garden"):
        page.get_by_label("Slide a column").select_option(column)
        before = page.locator("#query").get_by_label(column).input_value()
        page.locator("#slide").press("End")
        settle(page)
        if page.locator("#query").get_by_label(column).input_value() == before:
            page.locator("#slide").press("Home")
        expect(page.locator("#query").get_by_label(column)).not_to_have_value(before)


def test_clicking_a_point_questions_its_row(visit, explore):
    page = visit(explore(*HOMES))
    page.locator("#dots").click()
    expect(page.locator("#query-origin")).to_contain_text("Row ")
    settle(page)
    row, distance = page.locator("#comparables tbody tr").nth(1).locator("td").all_inner_texts()[:2]
    assert distance == "0.0000"
    expect(page.locator("#query-origin")).to_contain_text(f"Row {row},")


def test_the_target_can_be_chosen_and_be_a_class(visit, explore):
    page = visit(explore(EXAMPLES / "homes.csv", "-k", "5"))
    expect(page.locator("#fit")).to_be_hidden()
    page.get_by_label("Column to predict").select_option("district")
    expect(page.locator("#scores")).to_contain_text("Expected accuracy")
    assert sum(map(int, page.locator("#confusion button").all_inner_texts())) == 300
    page.get_by_role("button", name="of Harbour predicted as Harbour").click()
    expect(page.locator("#answer")).to_have_text("Harbour")


def test_a_saved_model_opens_by_name_or_as_a_file(visit, explore, tmp_path):
    model = tmp_path / "worked.vicini"
    vicini("fit", *WORKED, "-o", model)
    uploaded = visit(f"{explore()}/#data")
    uploaded.get_by_label("Open a file").set_input_files(model)
    for page in (visit(explore(model)), uploaded):
        for name in "ab":
            page.locator("#query").get_by_label(name, exact=True).fill("2")
        assert answer(page) == 21.667


def test_markup_in_a_dropped_file_stays_text(visit, explore):
    page = visit(explore())
    drop(page, "<img src=x>.csv", MARKUP_TABLE)
    for target, place in [("<b>y</b>", "#comparables"), (MARKUP, "#confusion")]:
        page.get_by_label("Column to predict").select_option(target)
        expect(page.locator("#answer-name")).to_have_text(f"Predicted {target}")
        expect(page.locator(place)).to_contain_text("<u>plain</u>")
        expect(page.locator("#comparables")).to_contain_text(MARKUP)
        assert page.locator("#data :is(img, i, u, script)").count() == 0
    expect(page.locator("#data-title")).to_have_text("<img src=x>.csv")


def test_faults_are_named_and_leave_the_model_open(visit, explore):
    url = explore(*HOMES)
    page = visit(url, refusals=True)
    before = answer(page)
    drop(page, "empty.csv", "")
    expect(page.locator("#data-error")).not_to_be_empty()
    assert answer(page) == before
    page.locator("#query").get_by_label("sold").fill("soon")
    page.keyboard.press("Tab")
    expect(page.locator("#query-error")).to_contain_text('"sold" must be a date')

    drop(visit(url), "other.csv", "a,b\n1,2\n3,4\n")
    page.locator("#query").get_by_label("area").fill("80")
    expect(page.locator("#query-error")).to_contain_text("reload the page")
