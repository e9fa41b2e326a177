"""The built-in criteria on scripted drives, and the results file."""

import json
import math

import carla
import pytest
from support import SHARED

from pilot_core.route_files import Route
from pilot_eval.builtin import criteria, sensors
from pilot_eval.builtin.ego import Progress
from pilot_eval.builtin.tracing import trace
from pilot_eval.scoring.results import Infraction, results_file, route_record
from pilot_eval.scoring.rules import percentages


@pytest.fixture(scope="module")
def route(town):
    """Eighty metres northwards. The oncoming lane is 4 m to the left."""
    return trace(town.map, Route("0", town.name, [(215, -275, 0), (215, -355, 0)]))


def judge(criterion, route, positions_m, speed_mps=5.0, tick_s=0.05):
    progress, found = Progress(route), []
    for tick, (ahead_m, right_m) in enumerate(positions_m):
        transform = carla.Transform(
            carla.Location(215 + right_m, -275 - ahead_m), carla.Rotation(yaw=-90)
        )
        ego = progress.update(tick * tick_s, transform, speed_mps, 30 / 3.6)
        if new := criterion.update(ego):
            found += [(ego.time_s, infraction) for infraction in new]
    return found + [(ego.time_s, infraction) for infraction in criterion.finish(ego)]


@pytest.mark.parametrize(("right_m", "share"), [(2.2, None), (3.0, 25), (-4.0, 25)])
def test_sidewalks_and_oncoming_lanes_are_outside_the_route(town, route, right_m, share):
    drive_m = [(s + 0.5, right_m if 20 <= s < 40 else 0) for s in range(81)]
    found = judge(criteria.OutsideLanes(town.map), route, drive_m)
    assert percentages([i.message for _, i in found]) == (
        [pytest.approx(share, abs=2)] if share else []
    )


def test_deviation_starts_at_thirty_metres(route):
    assert (
        judge(criteria.Deviation(route), route, [(0, m + 0.5) for m in range(31)], tick_s=1)[0][0]
        == 30
    )


def test_standing_ends_a_route_and_so_does_crawling(route):
    assert judge(criteria.Blocked(), route, [(0, 0)] * 200, speed_mps=0.05, tick_s=1)[0][0] == 181
    assert not judge(criteria.Blocked(), route, [(0, 0)] * 200, speed_mps=0.15, tick_s=1)
    assert judge(criteria.Timeout(), route, [(10.5, 0)] * 400, tick_s=1)[0][0] == pytest.approx(
        312, abs=1
    )


@pytest.mark.parametrize(("traffic_mps", "percents"), [([8, 12], [50] * 5), ([4], []), ([], [])])
def test_minimum_speed_judges_each_quarter_and_the_last_twice(route, traffic_mps, percents):
    criterion = criteria.MinimumSpeed(route.along_m[-1], lambda: traffic_mps)
    found = judge(criterion, route, [(s + 0.5, 0) for s in range(81)])
    assert percentages([i.message for _, i in found]) == percents


def test_the_penalty_follows_leaderboard_2_1():
    infractions = [
        Infraction("collisions_pedestrian", ""),
        Infraction("red_light", ""),
        Infraction("min_speed_infractions", "75.0%"),
        Infraction("outside_route_lanes", "10.0%"),
        Infraction("vehicle_blocked", ""),
    ]
    record = route_record("r", 50.0, infractions)
    assert record["scores"] == {"score_route": 50, "score_penalty": 0.36, "score_composed": 18}
    assert record["status"] == "Failed - Agent got blocked"
    assert route_record("r", 100.0, [])["status"] == "Perfect"


def test_totals_wait_for_every_route():
    records = [route_record("r", 100.0, [])]
    waiting, whole = (results_file(records, n, [])["_checkpoint"]["global_record"] for n in (2, 1))
    assert (waiting, whole["status"]) == ({}, "Perfect")


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs results written by the official evaluator")
def test_totals_match_those_of_the_official_code():
    theirs = json.loads((SHARED / "results" / "lb21_synthetic_replay.json").read_text())
    records = theirs["_checkpoint"]["records"]
    ours = results_file(records, len(records), theirs["sensors"])
    assert ours["labels"] == theirs["labels"]
    assert list(map(float, ours["values"])) == pytest.approx(
        list(map(float, theirs["values"])), abs=1e-3
    )
    for key in ("status", "scores_std_dev"):
        assert (
            ours["_checkpoint"]["global_record"][key] == theirs["_checkpoint"]["global_record"][key]
        )


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"type": "sensor.camera.depth", "id": "depth"}, "allows 0 of sensor.camera.depth"),
        ({"type": "sensor.opendrive_map", "id": "map"}, "allows 0 of sensor.opendrive_map"),
        ({"type": "sensor.camera.rgb", "id": "rgb"}, "more than one sensor has the id rgb"),
        ({"type": "sensor.camera.rgb", "id": "high", "z": math.pi}, "high is over 3.0 m"),
    ],
)
def test_the_sensors_track_accepts_our_rig_but_not(config, extra, message):
    assert sensors.validate(config.rig.specs()).count("carla_camera") == 3
    with pytest.raises(sensors.InvalidSensorsError, match=message):
        sensors.validate([*config.rig.specs(), extra])
