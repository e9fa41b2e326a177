"""The report of a real run, in a real browser, and clips of that run."""

import csv
import json
import shutil
from contextlib import contextmanager

import av
import numpy as np
import pytest
from lxml import html
from playwright.sync_api import sync_playwright
from support import RECKLESS, carla_pilot, drive

import carla_pilot as cp
from data_collection.episodes.clip import MARK_COLOUR
from data_collection.episodes.clip_views import TOP_ROW_PX, TRUE_BOX
from pilot_core.route_files import Route, Scenario, write_routes

NAMES = ["=1+1", "../<img src=x onerror=alert(1)>"]
RUN_NAME = "my run #1+"
COLUMNS_WITH_PAINT = """(canvas, paint) => {
    const top = canvas.height / 2 - 30;
    const {data} = canvas.getContext("2d").getImageData(0, top, canvas.width, 60);
    const rgb = n => (data[4 * n] << 16) + (data[4 * n + 1] << 8) + data[4 * n + 2];
    const pixels = [...Array(data.length / 4).keys()];
    return pixels.filter(n => rgb(n) == parseInt(PAINT[paint].slice(1), 16))
        .map(n => n % canvas.width);
}"""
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
    drive("eval", folder / RUN_NAME, *options)
    assert carla_pilot("report", folder / RUN_NAME, "--out", folder / "page").returncode == 0
    return folder


def test_names_stay_text_and_make_no_path(run):
    page = html.parse(run / "page/report.html")
    assert (page.xpath("//img"), len(page.xpath("//svg"))) == ([], 2)
    assert NAMES[1] in page.getroot().text_content()
    with (run / "page/report.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert [row["route"] for row in rows] == [NAMES[1], f"'{NAMES[0]}"]
    assert rows[0]["reasons"].startswith("Hit a pedestrian")
    assert "hit a pedestrian, crossing from the right at" in rows[0]["details"]
    assert sorted(path.name for path in run.glob("my*/routes/*")) == ["0000", "0001"]


def test_a_video_lasts_as_long_as_its_drive(run):
    (folder,) = run.glob("my*/routes/0001")
    last = json.loads((folder / "track.jsonl").read_text().splitlines()[-1])
    with av.open(folder / "video.mp4") as video:
        assert video.duration / av.time_base == pytest.approx(last["time_s"], abs=0.15)


@contextmanager
def browsing(report):
    """The page must raise no error, and ask nothing of the network."""
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page, trouble = browser.new_page(), []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r.url))
        page.goto(report.as_uri())
        yield page
        browser.close()
    assert trouble == []


def test_the_button_plays_the_video_from_just_before_the_failure(run):
    with browsing(run / "page/report.html") as page:
        button = page.get_by_role("button", name="Watch").first
        hit_s = float(button.get_attribute("data-time"))
        button.click()
        page.wait_for_function("document.querySelector('video').played.length")
        from_s = page.evaluate("document.querySelector('video').played.start(0)")
    assert from_s == pytest.approx(hit_s - 3, abs=0.1)
    assert hit_s > 3.5


@pytest.fixture
def unfilmed(run, tmp_path):
    """A copy of the run, as it would be without --video."""
    return shutil.copytree(run / RUN_NAME, tmp_path / "run", ignore=shutil.ignore_patterns("*.mp4"))


def test_the_view_from_above_plays_and_shows_the_roads_and_the_walker(unfilmed):
    assert carla_pilot("report", unfilmed).returncode == 0
    with browsing(unfilmed / "report.html") as page:
        figure = page.locator("figure.above").first
        event_s = json.loads(figure.locator("script").text_content())["event_s"]
        figure.scroll_into_view_if_needed()
        page.wait_for_function(
            f"parseFloat(document.querySelector('output').value) < {event_s - 1}"
        )
        figure.get_by_role("button", name="Pause").click()

        def painted_at(time_s, paint):
            """The columns of the pixels in the ego's lane that have a paint."""
            figure.get_by_role("slider").fill(str(time_s))
            return figure.locator("canvas").evaluate(COLUMNS_WITH_PAINT, paint)

        ego, walker = (painted_at(event_s, paint) for paint in ("ego", "involved"))
        assert 0 < min(walker) - max(ego) + 10 < 20, "the walker is at the ego's bumper"
        assert painted_at(event_s - 2, "involved") == []
        assert len(set(painted_at(event_s, "lanes"))) > 600


def test_a_town_that_cannot_be_found_costs_the_report_only_its_roads(unfilmed):
    venue = unfilmed / "routes/0001/venue.json"
    venue.write_text(venue.read_text().replace("TownPilot", "Atlantis"))
    done = carla_pilot("report", unfilmed)
    assert (done.returncode, "no roads in Atlantis" in done.stdout) == (0, True)
    assert '"lanes":[]' in (unfilmed / "report.html").read_text()
    with pytest.raises(cp.InputError, match="Give --maps a folder that holds Atlantis"):
        cp.replay(unfilmed, route=NAMES[1], out=unfilmed / "clip.mp4")


def pictures_in(path):
    with av.open(path) as video:
        return [frame.to_ndarray(format="bgr24") for frame in video.decode(video=0)]


def count_of(colour, picture):
    return int((np.abs(picture[:TOP_ROW_PX].astype(int) - colour).max(axis=2) < 30).sum())


def test_a_clip_is_the_same_stretch_of_the_video_and_marks_the_infraction(run, unfilmed, tmp_path):
    out = tmp_path / "a clip.mp4"
    options = ("--route", NAMES[1], "--from=2.05", "--seconds=4", "--out", out)
    done = carla_pilot("replay", unfilmed, *options)
    assert (done.returncode, "Hit a pedestrian" in done.stdout) == (0, True), done.stderr
    clip, video = pictures_in(out), pictures_in(run / RUN_NAME / "routes/0001/video.mp4")
    assert len(clip) == 40
    assert count_of(MARK_COLOUR, clip[0]) < 300 < 2000 < count_of(MARK_COLOUR, clip[-1])
    assert count_of(TRUE_BOX, clip[-1]) > 20
    errors = [np.abs(clip[10][:TOP_ROW_PX].astype(int) - p[:TOP_ROW_PX]).mean() for p in video]
    assert (np.argmin(errors), min(errors) < 5) == (30, True)


def test_a_drive_with_no_result_replays_up_to_its_end(unfilmed, tmp_path):
    (unfilmed / "routes/0000/outcome.json").unlink()
    last = json.loads((unfilmed / "routes/0000/track.jsonl").read_text().splitlines()[-1])
    replayed = cp.replay(unfilmed, route=NAMES[0], from_=1, seconds=99, out=tmp_path / "clip.mp4")
    assert replayed.to_s == pytest.approx(last["time_s"], abs=0.11)
    assert len(pictures_in(replayed.out)) == round(10 * (replayed.to_s - 1))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"route": None}, "Give --route. .* has the routes =1"),
        ({"route": 5}, "There is no route '5'"),
        ({"repetition": 1}, "The last --repetition of .* is 0"),
        ({"from_": 500}, "--from is 500 s, but the drive's log ends at"),
        ({"seconds": 0}, "seconds: Input should be greater than 0"),
        ({"out": "clip.gif"}, "ends in .mp4"),
        ({"out": "nowhere/clip.mp4"}, "there is no folder nowhere"),
        ({"run": "."}, "is not the folder of a run"),
    ],
)
def test_a_bad_request_for_a_clip_loses_no_earlier_one(
    run, tmp_path, monkeypatch, keywords, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "clip.mp4").write_text("earlier")
    with pytest.raises(cp.InputError, match=message):
        cp.replay(**{"run": run / RUN_NAME, "route": NAMES[0], **keywords})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
