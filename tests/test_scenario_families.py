"""Our own forms of the scenario types, played in episodes and under the built-in runner."""

import math
from collections import defaultdict
from dataclasses import replace
from functools import cache
from itertools import groupby, islice, pairwise

import pytest
from shapely import LineString, MultiLineString, Point
from support import drive, faults

from data_collection.dataset.records import FRAME_STEP_S
from data_collection.episodes.episode import Episode, Setup
from data_collection.episodes.grounds import Grounds
from data_collection.episodes.situations import GeneratedRoutes
from data_collection.episodes.stepping import Equipment
from data_collection.expert.planning import TOP_SPEED_MPS, Expert
from pilot_core.errors import InputError
from pilot_core.route_files import Route, Scenario, write_routes
from pilot_eval.builtin.families import FAMILIES, FAMILY_OF
from pilot_eval.builtin.scenarios import SCENARIOS, act, check_scenarios
from pilot_sim.towns import Towns
from planner.control import Control
from planner.plan import Signal

LONGEST_DRIVE_S = 70
NEAR = {"distance": {"value": "40"}}
# These have no actor that a driver could hit, or one that is timed to miss a driver who keeps pace.
HARMLESS = {
    *FAMILIES["junction"],
    "ControlLoss",
    "HighwayCutIn",
    "InvadingTurn",
    "OppositeVehicleTakingPriority",
    "PedestrianCrossing",
    "VehicleTurningRoute",
    "VehicleTurningRoutePedestrian",
}


@cache
def routes_of(kind):
    return GeneratedRoutes(Towns(), ["TownCounty"], [kind])


@cache
def grounds():
    return Grounds(routes_of("Accident").towns[0], 0)


def episode_of(site, seed=0, cars=0, route_seed=None, **changes):
    """On a route that was generated for the type `site`."""
    _, route, traced = routes_of(site).draw(seed if route_seed is None else route_seed)
    route = replace(route, scenarios=[replace(route.scenarios[0], **changes)])
    return Episode(grounds(), Setup(route, traced, seed, cars), Equipment())


def careless_steps(episode):
    """The expert, blind to all but the road and its signals. Yields what it should have seen."""
    driver = Expert(episode.reader.line, TOP_SPEED_MPS, FRAME_STEP_S)
    while not episode.is_over and episode.time_s < LONGEST_DRIVE_S:
        seen = episode.reader.snapshot(episode.world.frame)
        yield seen
        episode.step(episode.following(driver.decide(replace(seen, others=[])).plan))


def standing_steps(episode, duration_s, after_m=6.0):
    """It drives past the trigger, and stops."""
    for _ in careless_steps(episode):
        if episode.drive.ego.along_m > after_m:
            break
    while episode.time_s < duration_s and not episode.is_over:
        episode.step(lambda: Control(0.0, 0.0, 1.0))
        yield episode.reader.snapshot(episode.world.frame)


def faults_of(episode):
    return faults(episode.drive.record())


def poses_of(seen):
    return [(body.pose, body.half_size_m) for body in (seen.ego, *seen.others)]


def test_every_type_is_in_one_family():
    assert sorted(SCENARIOS) == sorted(FAMILY_OF)
    assert len(SCENARIOS) == sum(map(len, FAMILIES.values())) == 46


@pytest.mark.parametrize("kind", SCENARIOS)
def test_the_expert_gets_through_in_traffic(kind):
    """On one of two routes, since some streams and lights catch it out."""

    def succeeds(seed):
        episode = episode_of(kind, seed, cars=10)
        while not episode.is_over and episode.time_s < LONGEST_DRIVE_S:
            episode.step(episode.following(episode.expert()[1].plan))
        assert episode.skipped == []
        return episode.is_over and not faults_of(episode)

    assert succeeds(2) or succeeds(3)


@pytest.mark.parametrize("kind", sorted(set(SCENARIOS) - HARMLESS))
def test_a_careless_driver_comes_to_grief(kind):
    """With no background traffic, so that only the scenario can be to blame."""

    def first_faults(seed):
        episode = episode_of(kind, seed)
        for _ in careless_steps(episode):
            if faults_of(episode):
                break
        return faults_of(episode)

    expected = {
        "ConstructionObstacle": "collisions_layout",
        "ConstructionObstacleTwoWays": "collisions_layout",
        "DynamicObjectCrossing": "collisions_pedestrian",
        "ParkingCrossingPedestrian": "collisions_pedestrian",
        "YieldToEmergencyVehicle": "yield_emergency_vehicle_infractions",
    }.get(kind, "collisions_vehicle")
    assert any(expected in first_faults(seed) for seed in range(10))


@pytest.mark.parametrize(
    ("kind", "actor", "within_m"),
    [
        ("HighwayCutIn", "vehicle", 0.5),
        ("InvadingTurn", "vehicle", 2.5),
        ("OppositeVehicleTakingPriority", "vehicle", 0.5),
        ("PedestrianCrossing", "walker", 0.5),
        ("VehicleTurningRoute", "bicycle", 0.5),
        ("VehicleTurningRoutePedestrian", "walker", 1.75),
    ],
)
def test_an_actor_that_may_miss_the_ego_does_come_into_its_lane(kind, actor, within_m):
    episode, tracks_m = episode_of(kind), defaultdict(list)
    while not episode.is_over and episode.time_s < LONGEST_DRIVE_S:
        seen, decision = episode.expert()
        for body in seen.others:
            if body.kind == actor and body.is_moving:
                tracks_m[body.id].append(body.pose.position_m)
        episode.step(episode.following(decision.plan))
    route = LineString(episode.dense.points_m[:, :2])
    assert route.distance(MultiLineString([t for t in tracks_m.values() if t[1:]])) < within_m


@pytest.mark.parametrize("family", FAMILIES)
def test_a_drive_repeats_by_seed_and_varies_with_it(family):
    def start(seed):
        episode = episode_of(FAMILIES[family][0], seed, cars=5, route_seed=0)
        return list(map(poses_of, islice(careless_steps(episode), 40)))

    assert start(0) == start(0) != start(1)


def test_an_episode_draws_the_place_of_a_parked_car():
    def offset_m(seed):
        episode = episode_of("ParkedObstacle", seed, route_seed=0, parameters=NEAR)
        *_, seen = standing_steps(episode, 4)
        (car,) = (body for body in seen.others if body.kind == "vehicle" and not body.is_moving)
        return LineString(episode.dense.points_m[:, :2]).distance(Point(car.pose.position_m))

    offsets_m = list(map(offset_m, range(6)))
    assert 0.9 < min(offsets_m) < max(offsets_m) - 0.1 < 1.5


def test_cars_pass_an_ego_that_stands_at_an_obstacle_as_often_as_under_the_evaluator():
    """Under Bench2Drive's, one passes about every 3 s where the limit is 30 km/h."""
    episode, passed, counts = episode_of("Accident", parameters=NEAR), set(), []
    for seen in standing_steps(episode, 40):
        cars = [body for body in seen.others if body.kind == "vehicle" and body.is_moving]
        if episode.time_s > 10:
            passed |= {car.id for car in cars if math.dist(car.pose[:2], seen.ego.pose[:2]) < 6}
            counts.append(len(cars))
    assert 9 <= len(passed) <= 13
    assert max(counts) == 4


def test_a_stream_has_the_speed_and_the_gaps_of_its_route_file():
    flow = {"flow_speed": {"value": "11"}, "source_dist_interval": {"from": "20", "to": "24"}}
    *_, seen = standing_steps(episode_of("NonSignalizedJunctionLeftTurn", parameters=flow), 15)
    cars = sorted((it for it in seen.others if it.kind == "vehicle"), key=lambda body: body.id)
    assert len(cars) >= 3
    assert [car.speed_mps for car in cars] == pytest.approx([11] * len(cars), abs=0.2)
    assert all(19.5 < math.dist(a.pose[:2], b.pose[:2]) < 25.5 for a, b in pairwise(cars))


@pytest.mark.parametrize(
    ("kind", "first_signals"),
    [
        ("PriorityAtJunction", [Signal.GREEN]),
        ("VanillaSignalizedTurnEncounterRedLight", [Signal.RED, Signal.GREEN]),
        ("SignalizedJunctionLeftTurn", [Signal.RED, Signal.GREEN]),
    ],
)
def test_lights_are_held_for_as_long_as_the_ego_waits(kind, first_signals):
    signals = (seen.stop_lines[0].signal for seen in standing_steps(episode_of(kind), 60))
    assert [signal for signal, _ in groupby(signals)] == first_signals


def test_lights_take_turns_again_after_a_scenario():
    episode = episode_of("VanillaSignalizedTurnEncounterGreenLight")
    signals = [s for s, _ in groupby(x.stop_lines[0].signal for x in standing_steps(episode, 60))]
    assert signals[:2] == [Signal.GREEN, Signal.RED]
    assert Signal.GREEN in signals[2:]


def test_a_scenario_that_times_out_takes_its_actors_away(monkeypatch):
    monkeypatch.setattr(act, "SCENARIO_TIMEOUT_S", 20.0)
    episode = episode_of("ConstructionObstacleTwoWays")
    counts = [len(seen.others) for seen in standing_steps(episode, 25)]
    assert faults_of(episode) == {"scenario_timeouts": 1}
    assert counts[-1] == 0 < counts[-40]


def test_a_scenario_on_the_wrong_kind_of_road_is_skipped_and_leaves_nothing():
    episode = episode_of("Accident", kind="AccidentTwoWays")
    *_, seen = standing_steps(episode, 4)
    assert episode.skipped == ["AccidentTwoWays"]
    assert seen.others == []


@pytest.mark.parametrize(
    ("kind", "parameters", "message"),
    [
        ("Accident", {"distance": {"value": "-1"}}, "<distance> with a value from 0"),
        ("ParkingCutIn", {"direction": {"value": "40"}}, "<direction> with a value of left or"),
        ("AccidentTwoWays", {"frequency": {"from": "9", "to": "5"}}, "<frequency> .* in order"),
        ("SignalizedJunctionLeftTurn", {"flow_speed": {"value": "0"}}, "<flow_speed>"),
        ("DynamicObjectCrossing", {"crossing_angle": {"value": "91"}}, "from -90 to 90"),
        ("HighwayExit", {}, "<start_actor_flow> with an x, a y and a z"),
        ("RedLightWithoutLeadVehicle", {}, "has no scenario RedLightWithoutLeadVehicle"),
    ],
)
def test_a_bad_parameter_is_refused(kind, parameters, message):
    with pytest.raises(InputError, match=f"Route 3: .*{message}"):
        check_scenarios(
            Route("3", "TownCounty", [], [], [Scenario(kind, (0, 0, 0), 0, parameters)])
        )


@pytest.mark.parametrize(
    "families",
    [
        ("parking-exit", "red-light-runner"),
        pytest.param(tuple(FAMILIES), marks=pytest.mark.slow),
    ],
)
def test_they_play_through_the_client_too(tmp_path, families):
    """There a call takes effect a tick later, and one on a destroyed actor raises."""
    routes = [replace(routes_of(FAMILIES[f][0]).draw(0).route, id=f) for f in families]
    write_routes(tmp_path / "r.xml", routes)
    records = drive("eval", tmp_path / "run", "--agent=expert", "--routes", tmp_path / "r.xml")
    outcomes = [(r["scores"]["score_route"], r["skipped_scenarios"]) for r in records]
    assert outcomes == [(100, 0)] * len(families)
