"""Seeded random routes, with weather and the scenario types that the built-in runner has."""

import random
from collections.abc import Iterator

import carla

from data_collection.routes.network import keypoints, point_of
from data_collection.routes.road_sites import BLOCKERS
from data_collection.routes.weather import random_weather
from pilot_core.errors import InputError
from pilot_core.route_files import Route, Scenario

CLEAR_ROAD_M = 35  # a scenario or a lane change needs this much road before the next junction
SCENARIO_GAP_M = (40, 110)  # more than that road, so that one's trigger is past the last one's site
# Only the first adds an actor to be seen and braked for, so it is the most common.
SCENARIO_ODDS = {"DynamicObjectCrossing": 5, "HardBreakRoute": 2, "ControlLoss": 1}
LANE_CHANGE_CHANCE_PER_M = 0.01  # about one in 100 m of the road that allows it

WANDER_ATTEMPTS = 200  # a walk may meet a dead end; after this many the town is taken for too small
WANDER_KEYPOINT_SPACING_M = 20  # sparser ones could let an evaluator trace another way between them


def generate_route(town: carla.Map, route_id: str, length_m: int, rng: random.Random) -> Route:
    starts = [w for w in town.generate_waypoints(5.0) if _clear_road_ahead(w, 15)]
    return route_from(starts, town, route_id, length_m, rng)


def route_from(
    starts: list[carla.Waypoint], town: carla.Map, route_id: str, length_m: int, rng: random.Random
) -> Route:
    for _ in range(WANDER_ATTEMPTS if starts else 0):
        start = rng.choice(starts)
        legs = _wander(start, length_m, rng) if _clear_road_ahead(start, 15) else []
        if sum(map(len, legs)) >= length_m:
            break
    else:
        raise InputError(f"{town.name} has no drivable route of {length_m} m.")
    points_m = [point_of(w) for leg in legs for w in keypoints(leg, WANDER_KEYPOINT_SPACING_M)]
    scenarios = [scenario for leg in legs for scenario in _scenarios(leg, rng)]
    return Route(route_id, town.name, points_m, [random_weather(rng)], scenarios)


def _clear_road_ahead(waypoint: carla.Waypoint, distance_m: int) -> bool:
    ahead = [waypoint.next(step_m) for step_m in range(5, distance_m + 1, 5)]
    return not waypoint.is_junction and all(len(w) == 1 and not w[0].is_junction for w in ahead)


def _wander(start: carla.Waypoint, length_m: int, rng: random.Random) -> list[list[carla.Waypoint]]:
    """Waypoints a metre apart, in legs that are joined by lane changes."""
    legs, walked_m = [[start]], 0
    while walked_m < length_m or any(w.is_junction for w in legs[-1][-12:]):
        here = legs[-1][-1]
        settled = len(legs[-1]) > 20 and not any(w.is_junction for w in legs[-1][-10:])
        if settled and rng.random() < LANE_CHANGE_CHANCE_PER_M and (beside := _other_lane(here)):
            legs.append(beside.next(8.0))
        elif onward := here.next(1.0):
            legs[-1].append(rng.choice(onward))
        else:
            break
        walked_m += 1
        if walked_m > 2 * length_m + 200:
            return []
    return legs


def lanes_to_change_into(waypoint: carla.Waypoint) -> Iterator[carla.Waypoint]:
    """Those beside it that go its way, where the marking allows a change."""
    left, right = carla.LaneChange.Left, carla.LaneChange.Right
    for side, lane in ((left, waypoint.get_left_lane()), (right, waypoint.get_right_lane())):
        usable = lane and lane.lane_type == carla.LaneType.Driving and waypoint.lane_change & side
        if usable and lane.lane_id * waypoint.lane_id > 0:
            yield lane


def _other_lane(waypoint: carla.Waypoint) -> carla.Waypoint | None:
    lanes = lanes_to_change_into(waypoint)
    return next((lane for lane in lanes if _clear_road_ahead(lane, CLEAR_ROAD_M)), None)


def _scenarios(leg: list[carla.Waypoint], rng: random.Random) -> list[Scenario]:
    scenarios, index = [], rng.randint(15, 60)
    while index < len(leg) - CLEAR_ROAD_M:
        if any(waypoint.is_junction for waypoint in leg[index : index + CLEAR_ROAD_M]):
            index += 5
            continue
        (kind,) = rng.choices(list(SCENARIO_ODDS), list(SCENARIO_ODDS.values()))
        values = {}
        if kind == "DynamicObjectCrossing":
            values = {
                "distance": str(rng.randint(12, 30)),
                "blocker_model": f"static.prop.{rng.choice(BLOCKERS)}",
                "crossing_angle": str(rng.randint(-15, 15)),
            }
        parameters = {name: {"value": value} for name, value in values.items()}
        yaw_deg = leg[index].transform.rotation.yaw
        scenarios.append(Scenario(kind, point_of(leg[index]), yaw_deg, parameters))
        index += rng.randint(*SCENARIO_GAP_M)
    return scenarios
