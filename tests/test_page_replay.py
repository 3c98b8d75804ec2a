"""The replay, in the page and as a handout."""

import pytest
from playwright.sync_api import expect
from web_fixtures import MARKUP, MARKUP_TABLE, WORKED, settle, vicini


@pytest.fixture(params=["page", "handout"])
def replay(request, visit, playground_url, tmp_path):
    if request.param == "page":
        return visit(f"{playground_url}/#replay")
    vicini("trace", *WORKED, "--at", "2,2", "-o", tmp_path / "lesson.html")
    return visit((tmp_path / "lesson.html").as_uri())


def last_column(page, loop):
    return page.locator(".loops table").nth(loop).locator("td:last-child").all_inner_texts()


def test_stepping_shows_the_worked_example(replay):
    seen = {}
    while replay.get_by_role("button", name="Next").is_enabled():
        replay.keyboard.press("ArrowRight")
        line = replay.inner_text(".listing [aria-current]").strip()
        seen.setdefault(line, []).extend(replay.locator(".changes dd").all_inner_texts()[-1:])
    distances = ["unset → 2", "2 → 1", "1 → 5", "5 → 61", "61 → 85", "85 → 74"]
    assert seen["row.d2 = sum(diff ** 2)"] == distances
    assert seen["nearest = order[:k]"] == ["unset → [1, 0, 2]"]
    assert seen["total += row.target"] == ["0 → 20", "20 → 30", "30 → 65"]
    assert seen["prediction = total / k"] == ["unset → 21.6667"]
    assert last_column(replay, 0) == ["2", "1", "5", "61", "85", "74"]
    assert last_column(replay, 2) == ["20", "30", "65"]


def test_it_goes_back_scrubs_and_plays(replay):
    start = replay.locator(".scene canvas").screenshot()
    replay.keyboard.press("End")
    replay.get_by_role("button", name="Back").click()
    expect(replay.locator(".narration")).to_have_text("Divide: 65 / 3 = 21.6667.")
    assert replay.locator(".scene canvas").screenshot() != start
    replay.get_by_label("Step", exact=True).fill("4")
    assert last_column(replay, 0) == ["2", "1", "·", "·", "·", "·"]
    replay.get_by_label("Step", exact=True).fill("18")
    replay.get_by_role("button", name="Play").click()
    expect(replay.locator(".narration")).to_have_text("The predicted y is 21.6667.")
    expect(replay.get_by_role("button", name="Play")).to_be_visible()


def test_edits_are_recorded_anew(visit, playground_url):
    page = visit(f"{playground_url}/#replay", refusals=True)
    page.keyboard.press("End")
    result = expect(page.locator(".narration"))
    page.get_by_label("y of row 2").fill("60")
    result.to_contain_text("is 30.")
    page.get_by_label("k", exact=True).fill("7")
    expect(page.locator("#replay-error")).to_contain_text("only 6 training rows")
    page.get_by_label("k", exact=True).fill("1")
    page.get_by_label("Query a").fill("4")
    result.to_contain_text("is 60.")
    page.get_by_label("Remove row 2").click()
    result.to_contain_text("is 20.")

    page.get_by_role("button", name="Reset the example").click()
    page.get_by_label("Weights", exact=True).select_option("distance")
    weights = [1, 2**-0.5, 5**-0.5]
    result.to_contain_text(f"is {(20 + 10 * weights[1] + 35 * weights[2]) / sum(weights):.4f}.")
    page.get_by_label("Answer with").select_option("classify")
    result.to_contain_text("is blue.")
    settle(page)
    assert last_column(page, 2) == ["1", "0.7071", "1.4472"]


def test_markup_stays_text_in_a_handout(visit, tmp_path):
    table, lesson = tmp_path / "table.csv", tmp_path / "lesson.html"
    table.write_text(MARKUP_TABLE)
    flags = ["--target", MARKUP, "-k", "1", "--at", "7.5,3.25"]
    vicini("trace", table, *flags, "-o", lesson)
    page = visit(lesson.as_uri())
    page.keyboard.press("End")
    expect(page.locator(".narration")).to_have_text(f"The predicted {MARKUP} is {MARKUP}.")
    assert page.locator("main :is(img, i, u)").count() == 0
