"""Whole commands, through the real client and the embedded server."""

import json

import av
import numpy as np
import pytest
from support import (
    DATASET_OPTIONS,
    RECKLESS,
    carla_pilot,
    drive,
    faults,
    records_in,
    running_server,
)

from agent.overhead import CHOSEN
from leaderboard_configs import SCENARIO_ROUTES, SHIPPED_WEIGHTS
from pilot_core.route_files import Route, Scenario, read_routes, write_routes
from planner.plan import Signal

SMOKE_FLOOR = 60  # leaves room for one collision, since machines round differently


def mean_score(records):
    return np.mean([record["scores"]["score_composed"] for record in records])


def test_the_expert_drives_the_smoke_routes_without_a_fault(tmp_path):
    records = drive("eval", tmp_path, "--agent", "expert", "--workers", 2)
    assert [(r["scores"]["score_route"], faults(r)) for r in records] == [(100, {})] * 3


def test_the_expert_passes_a_parked_car_and_roadworks(tmp_path):
    kinds = ("ParkedObstacle", "ConstructionObstacleTwoWays")
    ids = [r.id for r in read_routes(SCENARIO_ROUTES) if r.scenarios[0].kind in kinds]
    routes = ("--routes", SCENARIO_ROUTES, "--routes-subset", ",".join(ids), "--workers", 2)
    passed = drive("eval", tmp_path / "expert", "--agent", "expert", *routes)
    assert [(r["scores"]["score_route"], faults(r)) for r in passed] == [(100, {})] * 2


def test_bench_sim_races_embree_on_the_same_rays():
    done = carla_pilot("bench", "sim", "--part=speed", "--ticks=2", "--json")
    race = json.loads(done.stdout)["small rig"]
    assert race["rays"] == 3 * 128 * 256 + 64 * 469
    assert race["agreement"] > 0.99


def test_the_shipped_policy_drives_the_smoke_routes(tmp_path):
    records = drive("eval", tmp_path, "--workers", 2, "--benchmark=smoke")
    assert mean_score(records) >= SMOKE_FLOOR
    assert SHIPPED_WEIGHTS.stat().st_size < 15e6
    log = [
        json.loads(line) for line in (tmp_path / "routes/0000/drive.jsonl").read_text().splitlines()
    ]
    plans = [step for step in log if "candidates" in step]
    assert any(step["speed_mps"] < 0.1 and step["signal"]["red"] > 0.5 for step in plans), (
        "no wait at red"
    )
    assert {"confidence", "risk", "collision", "waypoints_m"} < plans[0]["candidates"][0].keys()


def test_the_blind_baseline_has_no_camera_or_lidar_and_drives_below_the_floor(tmp_path):
    records = drive("eval", tmp_path, "--agent=blind", "--workers", 2, "--benchmark=smoke")
    sensors = json.loads((tmp_path / "results.json").read_text())["sensors"]
    assert sensors == ["carla_gnss", "carla_imu", "carla_speedometer"]
    assert max(record["scores"]["score_route"] for record in records) == 100
    assert mean_score(records) < SMOKE_FLOOR


@pytest.mark.parametrize("agent", ["learned", "expert"])
def test_a_video_shows_the_cameras_and_the_plan(tmp_path, agent):
    write_routes(tmp_path / "hop.xml", [Route("0", "TownPilot", [(215, -280, 0), (215, -295, 0)])])
    drive("eval", tmp_path / "run", "--routes", tmp_path / "hop.xml", "--agent", agent, "--video")
    with av.open(tmp_path / "run/routes/0000/video.mp4") as video:
        last = [frame.to_ndarray(format="bgr24") for frame in video.decode()][-1].astype(int)
    chase, cameras, panel = last[:352, :640], last[378:570], last[570:-66]
    assert min(chase.std(), cameras.std()) > 15
    assert (np.abs(panel - CHOSEN).max(axis=2) < 30).sum() > 100


def test_a_reckless_agent_is_caught(tmp_path):
    walker = Scenario("DynamicObjectCrossing", (215, -285, 0), 270, {"distance": {"value": "25"}})
    leader = Scenario("HardBreakRoute", (215, -282, 0), 270)
    routes = [
        Route("light", "TownPilot", [(215, -229, 0), (215, -275, 0)]),
        Route("sign", "TownPilot", [(188, -375, 0), (235, -375, 0)]),
        Route("walker", "TownPilot", [(215, -280, 0), (215, -325, 0)], scenarios=[walker]),
        Route("wall", "TownPilot", [(412.7, -141.6, 0), (364, -140, 0)]),
        Route("[/car]", "TownPilot", [(215, -280, 0), (215, -325, 0)], scenarios=[leader]),
    ]
    write_routes(tmp_path / "routes.xml", routes)
    records = drive(
        "eval",
        tmp_path / "run",
        "--routes",
        tmp_path / "routes.xml",
        "--agent",
        RECKLESS,
        "--workers",
        2,
    )
    expected = [
        "red_light",
        "stop_infraction",
        "collisions_pedestrian",
        "collisions_layout",
        "collisions_vehicle",
    ]
    for record, key in zip(records, expected, strict=True):
        assert key in faults(record), record


def test_an_agent_that_crashes_keeps_its_partial_score(tmp_path, short_route):
    done = carla_pilot(
        "eval",
        "--routes",
        short_route,
        "--agent",
        RECKLESS,
        "--agent-config",
        "crash",
        "--out",
        tmp_path,
    )
    (record,) = records_in(tmp_path / "results.json")
    assert (done.returncode, record["status"]) == (1, "Failed - Agent crashed")
    assert 5 < record["scores"]["score_route"] < 50
    assert "told to crash" in (tmp_path / "routes/0000/evaluator.log").read_text()


def test_a_running_server_serves_route_after_route(tmp_path, short_route):
    with running_server(tmp_path) as port:
        options = ("--agent", "expert", "--server", f"127.0.0.1:{port}", "--repetitions", 2)
        records = drive("eval", tmp_path / "run", "--routes", short_route, *options)
    assert [r["route_id"] for r in records] == ["RouteScenario_7_rep0", "RouteScenario_7_rep1"]
    assert [r["scores"]["score_route"] for r in records] == [100, 100]


def test_a_collected_route_is_whole_and_agrees_with_itself(dataset):
    (route,) = dataset.usable_routes()
    assert list(dataset.root.glob("data/simlingo/*/*/*/Town*")) == [route.path]
    assert route.result() == records_in(dataset.root / "results.json")[0]
    frames = [route.measurement(index) for index in range(route.frame_count())]
    assert set(np.diff([frame.frame for frame in frames])) == {5}
    assert {f.stop_line.signal for f in frames if f.stop_line} >= {Signal.RED, Signal.GREEN}
    assert (
        max(np.linalg.norm(f.pose.position_m - f.pose_estimate.position_m) for f in frames[8:])
        < 0.5
    )
    index, walker = next(
        (i, box)
        for i in range(len(frames))
        for box in route.boxes(i)
        if box.kind == "walker" and abs(box.position[1]) < 1
    )
    reached_s = 0.1 * np.searchsorted(frames[index].plan.travelled_m, walker.position[0] - 2.45)
    assert abs(walker.position[1] + reached_s * walker.velocity_mps[1]) > 2.2  # a metre to spare
    on_walker = (
        np.abs(route.observation(index).lidar_m - walker.position) < (0.45, 0.45, 0.7)
    ).all(axis=1)
    assert on_walker.sum() > 10


def test_running_again_resumes_and_another_run_is_refused(dataset):
    log = dataset.root / "routes/0000/evaluator.log"
    before = log.stat().st_mtime_ns
    drive("collect", dataset.root, *DATASET_OPTIONS)
    refused = carla_pilot("collect", "--out", dataset.root, *DATASET_OPTIONS, "--seed", 1)
    assert (refused.returncode, log.stat().st_mtime_ns) == (2, before)
    assert "holds a run with different seed" in refused.stderr
