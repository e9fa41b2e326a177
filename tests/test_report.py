"""The report of a real run, in a real browser."""

import csv
import json
import shutil

import av
import pytest
from lxml import html
from playwright.sync_api import sync_playwright
from support import RECKLESS, carla_pilot, drive

from pilot_core.route_files import Route, Scenario, write_routes

NAMES = ["=1+1", "../<img src=x onerror=alert(1)>"]
QUIET = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    walker = Scenario("DynamicObjectCrossing", (215, -285, 0), 270, {"distance": {"value": "25"}})
    routes = [
        Route(NAMES[0], "TownPilot", [(215, -280, 0), (215, -295, 0)]),
        Route(NAMES[1], "TownPilot", [(215, -280, 0), (215, -325, 0)], scenarios=[walker]),
    ]
    write_routes(folder / "routes.xml", routes)
    options = ("--routes", folder / "routes.xml", "--agent", RECKLESS, "--video", "--workers=2")
    drive("eval", folder / "my run #1+", *options)
    assert carla_pilot("report", folder / "my run #1+", "--out", folder / "page").returncode == 0
    return folder


def test_names_stay_text_and_make_no_path(run):
    page = html.parse(run / "page/report.html")
    assert (page.xpath("//img"), len(page.xpath("//svg"))) == ([], 2)
    assert NAMES[1] in page.getroot().text_content()
    with (run / "page/report.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["route"] for row in rows] == [NAMES[1], f"'{NAMES[0]}"]
    assert rows[0]["reasons"].startswith("Hit a pedestrian")
    assert sorted(path.name for path in run.glob("my*/routes/*")) == ["0000", "0001"]


def test_a_video_lasts_as_long_as_its_drive(run):
    (folder,) = run.glob("my*/routes/0001")
    last = json.loads((folder / "track.jsonl").read_text().splitlines()[-1])
    with av.open(folder / "video.mp4") as video:
        assert video.duration / av.time_base == pytest.approx(last["time_s"], abs=0.15)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_the_button_plays_the_video_from_just_before_the_failure(run):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page, trouble = browser.new_page(), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r.url))
        page.goto((run / "page/report.html").as_uri())
        button = page.get_by_role("button", name="Watch").first
        hit_s = float(button.get_attribute("data-time"))
        button.click()
        page.wait_for_function("document.querySelector('video').played.length")
        from_s = page.evaluate("document.querySelector('video').played.start(0)")
        browser.close()
    assert (from_s, trouble) == (pytest.approx(hit_s - 3, abs=0.1), [])
    assert hit_s > 3.5
