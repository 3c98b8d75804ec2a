"""The playground, in Chromium."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect
from web_fixtures import settle


class Playground:
    def __init__(self, page):
        self.page = page
        self.responses = []
        page.on("response", lambda response: self.responses.append(response))

    def last(self, route):
        """The latest request to a route, and its reply."""
        settle(self.page)
        response = next(each for each in reversed(self.responses) if each.url.endswith(route))
        return response.request.post_data_json, response.json()

    def picture(self):
        """The points, and the curve's x and y."""
        request, reply = self.last("picture")
        return np.array(request["points"]), *(np.array(reply["curve"][axis]) for axis in "xy")

    def press(self, name):
        self.page.get_by_role("button", name=name).click()
        settle(self.page)

    def errors(self):
        settle(self.page)
        return [float(self.page.inner_text(stat)) for stat in ("#training", "#held-out")]

    def place(self, across, down):
        box = self.page.locator("#canvas").bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def points(self):
        with self.page.expect_download() as download:
            self.press("Export CSV")
        lines = download.value.path().read_text().splitlines()
        return [[float(cell) for cell in line.split(",")] for line in lines[1:]]


@pytest.fixture
def play(visit, playground_url):
    return Playground(visit(playground_url))


def test_k_1_copies_the_noise(play):
    play.press("Copy the noise")
    training, held_out = play.errors()
    assert play.page.inner_text("#training-name") == "Training MSE"
    assert training == 0
    assert held_out > 0.6**2
    points, xs, ys = play.picture()
    assert np.interp(points[:, 0], xs, ys) == pytest.approx(points[:, 1])


def test_k_30_flattens_the_wave(play):
    usual = play.errors()
    play.press("Flatten it")
    points, _, ys = play.picture()
    assert len(points) == 60
    assert ys.std() < 0.35 * points[:, 1].std()
    assert min(play.errors()) > 4 * max(usual)


def test_distance_weights_meet_each_point_and_follow_the_wave(play):
    def gap_from_the_wave():
        grid = np.linspace(1, 9, 800)
        return np.mean((np.interp(grid, *play.picture()[1:]) - 5 - 2.8 * np.sin(1.25 * grid)) ** 2)

    play.press("Copy the noise")
    copying = gap_from_the_wave()
    play.press("Weigh by distance")
    points, xs, ys = play.picture()
    assert play.errors()[0] == 0
    assert np.interp(points[:, 0], xs, ys) == pytest.approx(points[:, 1])
    assert gap_from_the_wave() < 0.6 * copying


def test_k_9_outvotes_the_strays_that_k_1_follows(play):
    def pull():
        points, xs, ys = play.picture()
        trend = 3.6 + 0.28 * points[:, 0]
        return abs(np.interp(points[:, 0], xs, ys) - trend)[abs(points[:, 1] - trend) > 2]

    play.press("Follow the strays")
    assert len(pull()) == 5
    assert pull().min() > 2.5
    play.press("Outvote them")
    by_mean = pull()
    assert by_mean.max() < 0.7
    play.page.get_by_label("Combine with").select_option("median")
    assert pull().mean() < 0.5 * by_mean.mean()


def test_past_the_edge_the_mean_is_flat_and_the_linear_fit_is_not(play):
    play.press("Past the edge")
    points, xs, ys = play.picture()
    assert points[:, 0].max() < 8
    assert np.interp(10, xs, ys) == np.interp(8, xs, ys)
    play.press("Fit a line")
    _, xs, ys = play.picture()
    assert (np.interp(10, xs, ys) - np.interp(8, xs, ys)) / 2 == pytest.approx(0.7, abs=0.15)


def test_equal_weights_make_a_staircase_with_exact_steps(play, playground_url):
    play.page.goto(f"{playground_url}/#playground?k=2&points=1*1_2*3_4*5_8*9")
    expect(play.page.locator("#count")).to_have_text("4")
    _, xs, ys = play.picture()
    assert xs.tolist() == [0, 2.5, 2.5, 5, 5, 10]
    assert ys.tolist() == [2, 2, 4, 4, 7, 7]
    assert play.errors() == [1.75, 10.75]


def test_points_are_added_dragged_deleted_and_restored(play):
    mouse = play.page.mouse
    play.press("Clear")
    assert play.points() == []
    mouse.click(*play.place(0.3, 0.7))
    mouse.click(*play.place(0.7, 0.7))
    first, second = play.points()
    assert play.picture()[2] == pytest.approx(first[1])

    mouse.move(*play.place(0.7, 0.7))
    mouse.down()
    mouse.move(*play.place(0.8, 0.2), steps=5)
    mouse.up()
    kept, moved = play.points()
    assert kept == first
    assert moved[0] > second[0] + 0.9
    assert moved[1] > second[1] + 5
    assert play.picture()[2] == pytest.approx((first[1] + moved[1]) / 2)

    mouse.click(*play.place(0.3, 0.7), button="right")
    assert play.points() == [moved]
    for expected in ([first, moved], [first, second], [first], []):
        play.press("Undo")
        assert play.points() == expected
    play.press("Undo")
    assert len(play.points()) == 60


def test_the_keyboard_edits_points(play):
    play.press("Clear")
    for key in ["Enter", "Shift+ArrowRight", "Enter", "Space", "Shift+ArrowUp", "Space"]:
        play.page.locator("#canvas").press(key)
    assert play.points() == [[5, 5], [6, 6]]
    play.page.locator("#canvas").press("Delete")
    assert play.points() == [[5, 5]]
    play.page.keyboard.press("Control+z")
    assert play.points() == [[5, 5], [6, 6]]


def test_hovering_shows_the_weighted_sum(visit, playground_url):
    page = visit(f"{playground_url}/#playground?k=2&weights=distance&points=4*2_8*6_0*9")
    page.locator("#canvas").press("ArrowUp")
    expect(page.locator("#sum")).to_contain_text("0.750 \u00d7 2.00 + 0.250 \u00d7 6.00 = 3.00")
    page.locator("#canvas").hover(position={"x": 60, "y": 100})
    expect(page.locator("#sum")).to_contain_text("\u00d7 9.00")


def test_best_k_has_the_least_leave_one_out_error(play):
    play.page.get_by_label("Combine with").select_option("linear")
    losses = play.last("losses")[1]["losses"]
    play.press("Best k")
    assert play.page.get_by_label("Neighbours (k)").input_value() == str(np.argmin(losses) + 1)
    assert play.errors()[1] == pytest.approx(min(losses), abs=5e-4)


def test_the_band_and_residuals_are_drawn(play):
    drawings = [play.page.locator("#canvas").screenshot()]
    for box in ("Show residuals", "90% interval"):
        play.page.get_by_label(box).check()
        settle(play.page)
        drawings.append(play.page.locator("#canvas").screenshot())
    assert len(set(drawings)) == 3
    request, reply = play.last("picture")
    (x, y), band = np.transpose(request["points"]), reply["band"]
    lower, upper = (np.interp(x, band["x"], band[end]) for end in ("lower", "upper"))
    assert np.mean((lower <= y) & (y <= upper)) >= 0.9


def test_a_slow_reply_never_overwrites_a_newer_one(play):
    held = []
    play.page.route("**/picture", lambda route: held.append(route), times=1)
    for k in ("2", "3", "17"):
        play.page.get_by_label("Neighbours (k)").fill(k)
    # Gives any later request the time to overtake the held one.
    play.page.evaluate("fetch('api/data').then(() => new Promise(requestAnimationFrame))")
    assert held[0].request.post_data_json["k"] == 2
    held[0].continue_()
    assert play.last("picture")[1]["k"] == 17
    expect(play.page.locator("#canvas")).to_have_attribute("aria-label", re.compile("k = 17$"))


def test_the_url_holds_the_state(play, visit, playground_url):
    play.page.get_by_label("Data set").select_option("step")
    play.page.get_by_label("Weighting").select_option("gaussian")
    settle(play.page)
    play.page.mouse.click(*play.place(0.1, 0.1))
    expect(play.page).to_have_url(re.compile("points="))
    copy = Playground(visit(play.page.url))
    assert (copy.points(), copy.errors()) == (play.points(), play.errors())
    assert copy.page.get_by_label("Weighting").input_value() == "gaussian"

    damaged = visit(f"{playground_url}/#playground?k=-4&view=x&size=1e9&points=1*2_x*y_3_99*1")
    assert Playground(damaged).points() == [[1, 2]]


def test_two_columns_give_a_surface_and_regions(play, playground_url):
    play.page.goto(f"{playground_url}/#playground?view=surface&k=1&points=2*5*1_8*5*9")
    expect(play.page.locator("#count")).to_have_text("2")
    grid = play.last("picture")[1]["grid"]
    halves = np.hsplit(np.reshape(grid["values"], (grid["side"], -1)), 2)
    assert [np.unique(half).tolist() for half in halves] == [[1], [9]]

    play.page.get_by_text("Vote", exact=True).click()
    play.page.get_by_label("Data set").select_option("clusters")
    assert set(play.last("picture")[1]["grid"]["values"]) == {0, 1, 2}
    assert play.page.inner_text("#training") == "0.0%"
    play.page.locator("#canvas").press("Shift+ArrowUp")
    expect(play.page.locator("#sum")).to_contain_text("B 100%")


def test_the_picture_exports_as_an_image(play):
    with play.page.expect_download() as download:
        play.press("Export image")
    image = download.value.path().read_bytes()
    assert image.startswith(b"\x89PNG")
    assert int.from_bytes(image[16:20], "big") == play.page.evaluate("canvas.width")


def test_a_phone_can_tap_and_never_scrolls_sideways(visit, playground_url):
    phone = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "color_scheme": "dark"}
    play = Playground(visit(playground_url, **phone))
    play.page.touchscreen.tap(*play.place(0.4, 0.08))
    expect(play.page.locator("#count")).to_have_text("61")
    play.page.get_by_text("Erase").tap()
    play.page.touchscreen.tap(*play.place(0.4, 0.08))
    expect(play.page.locator("#count")).to_have_text("60")
    for section in ("Replay", "Your data", "Playground"):
        play.page.get_by_role("link", name=section).tap()
        expect(play.page.get_by_role("region", name=section)).to_be_visible()
        settle(play.page)
        assert play.page.evaluate("document.documentElement.scrollWidth") == 360


def test_every_control_has_a_label(play):
    unlabelled = """[...document.querySelectorAll("input, select, canvas")]
        .filter((control) => !control.ariaLabel && !control.labels?.length)
        .map((control) => control.id)"""
    assert play.page.evaluate(unlabelled) == []
