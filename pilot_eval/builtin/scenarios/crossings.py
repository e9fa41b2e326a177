"""The scenarios in which someone crosses the road in front of the ego."""

import math

import carla
import numpy as np

from pilot_core.actor_boxes import body_box
from pilot_core.lane_walks import bearing
from pilot_eval.builtin.lane_graph import xyz
from pilot_eval.builtin.scenarios.act import ANY_BICYCLE, ANY_WALKER, MODERN_CAR, Act, Script
from pilot_eval.builtin.scenarios.crossroads import Crossroads
from pilot_eval.builtin.scenarios.mover import HEEDLESS, Mover
from pilot_eval.builtin.scenarios.parameters import TO_THE_LEFT, TO_THE_RIGHT
from pilot_eval.builtin.scenarios.roadside import clear_parking, kerbside
from pilot_eval.builtin.scenarios.trail import Trail, road_trail
from pilot_eval.builtin.traffic import Models

# As in scenario_runner. Each sets off when the ego is so long from where it will cross.
LATEST_START_M = 6.0  # or this near, so that a crawling ego still meets it
WALKER_MPS = 2.0
BEHIND_PROP_S = 2.1
BEHIND_CAR_S = 2.15
FROM_BEHIND_CAR_M = 8.0  # how far that walker goes
AFTER_TURN_MPS = 1.8
CYCLIST_AFTER_TURN = (11.0, 1.8)  # metres past the junction, and seconds
WALKER_AFTER_TURN = (0.5, 2.2)
GROUP_STARTS_WITHIN = (12.0, 3.5)
GROUP_MPS = (1.3, 2.0)
GROUP_LINGERS_S = 1.5  # at most
GROUP_PLACES_M = ((0.4, 1.5), (1.0, 2.5), (1.6, 0.5), (-0.4, 0.8))  # ahead, and back from the road

WALKER_LIFT_M = 1.2  # a walker's origin is at its middle
PACE_SPREAD = 0.25  # in episodes


def from_behind_prop(
    act: Act,
    distance_m: float = 12.0,
    side: int = TO_THE_RIGHT,
    angle_deg: float = 0.0,
    blocker: str = "static.prop.vendingmachine",
) -> Script:
    lane = act.stage.lane_ahead(distance_m)
    road, kerb = lane.transform, kerbside(lane, side)
    _make_room(act, road, kerb)
    facing = carla.Rotation(yaw=road.rotation.yaw + side * (0 if "vehicle" in blocker else 90))
    hide = act.spawn(Models(blocker), carla.Transform(kerb, facing))
    hide.set_simulate_physics(False)
    behind = road.get_forward_vector() * (max(body_box(hide).half_size_m[:2]) + 0.5)
    start = _facing_road(road, carla.Location(kerb + behind), side, angle_deg)
    walker = act.spawn(ANY_WALKER, start)
    yield from act.until_near(road.location, LATEST_START_M, _slanted_s(BEHIND_PROP_S, angle_deg))
    speed_mps = act.stage.about(WALKER_MPS, PACE_SPREAD)
    yield from _walk(act, walker, start, speed_mps, 2 * road.location.distance(kerb))


def from_behind_car(
    act: Act, distance_m: float = 12.0, side: int = TO_THE_RIGHT, angle_deg: float = 0.0
) -> Script:
    stage, at_m = act.stage, act.stage.ego.along_m + distance_m
    road = road_trail(stage, at_m - 10.0, at_m + 15.0)
    right_m = side * stage.lane_ahead(distance_m).lane_width
    act.reserve_route(at_m + 15.0)
    clear_parking(act, road, right_m, at_m, at_m + 3.0)
    at_m += act.park(MODERN_CAR, road.place(at_m, right_m)).bounding_box.extent.x + 0.5
    crossing = road.place(at_m, lift_m=0.0)
    start = _facing_road(crossing, road.place(at_m, right_m, lift_m=0.0).location, side, angle_deg)
    walker = act.spawn(ANY_WALKER, *_or_nearby(start, crossing))
    within_s = _slanted_s(BEHIND_CAR_S, angle_deg)
    yield from act.until_near(crossing.location, LATEST_START_M, within_s)
    yield from _walk(act, walker, start, stage.about(WALKER_MPS, PACE_SPREAD), FROM_BEHIND_CAR_M)


def group_at_junction(act: Act) -> Script:
    """A few walkers cross where the ego enters a junction, whatever its light shows."""
    stage, crossroads = act.stage, Crossroads.ahead(act.stage)
    road, kerb = crossroads.entry.transform, kerbside(crossroads.entry, TO_THE_RIGHT)
    act.reserve_route(crossroads.entry_m)
    _make_room(act, road, kerb)
    group = []
    for ahead_m, back_m in GROUP_PLACES_M[: round(stage.about(3.0, 0.45))]:
        ahead = kerb + road.get_forward_vector() * ahead_m
        # A narrow sidewalk may have a wall right behind it.
        spots = (ahead + road.get_right_vector() * share * back_m for share in (1.0, 0.4, 0.0))
        places = [_facing_road(road, carla.Location(spot), TO_THE_RIGHT) for spot in spots]
        group.append((act.spawn(ANY_WALKER, *places), places[0]))

    def cross(walker: carla.Walker, start: carla.Transform) -> Script:
        yield from stage.wait(stage.rng.uniform(0.0, GROUP_LINGERS_S))
        across_m = 2.3 * start.location.distance(road.location)
        yield from _walk(act, walker, start, stage.rng.uniform(*GROUP_MPS), across_m)
        act.remove(walker)

    yield from act.until_near(road.location, *GROUP_STARTS_WITHIN)
    crossing = [cross(*member) for member in group]
    while crossing := [script for script in crossing if next(script, "ended") is None]:
        yield


def walker_after_turn(act: Act) -> Script:
    """It comes from the outside of the turn, and crosses the whole road."""
    stage, crossroads = act.stage, Crossroads.ahead(act.stage)
    past_m, within_s = WALKER_AFTER_TURN
    lane = _past(crossroads, past_m + abs(stage.off_by(3.0)))
    side = TO_THE_RIGHT if bearing(crossroads.entry, lane) == "left" else TO_THE_LEFT
    road, kerb = lane.transform, kerbside(lane, side)
    act.reserve(_make_room(act, road, kerb))  # or it would walk into a queue
    start = _facing_road(road, kerb, side, stage.off_by(10.0))
    walker = act.spawn(ANY_WALKER, *_or_nearby(start, road))
    yield from act.until_near(road.location, LATEST_START_M, within_s)
    speed_mps = stage.about(AFTER_TURN_MPS, PACE_SPREAD)
    yield from _walk(act, walker, start, speed_mps, kerb.distance(kerbside(lane, -side)))


def cyclist_after_turn(act: Act) -> Script:
    stage, (past_m, within_s) = act.stage, CYCLIST_AFTER_TURN
    lane = _past(Crossroads.ahead(stage), stage.about(past_m, 0.3))
    road, kerb = lane.transform, kerbside(lane, TO_THE_RIGHT)
    act.reserve(_make_room(act, road, kerb))
    start = _facing_road(road, kerb, TO_THE_RIGHT)
    start.location.z = kerb.z + 0.4
    bicycle = act.park(ANY_BICYCLE, *_or_nearby(start, road))
    yield  # by then CARLA knows which of its places it took
    yield from act.until_near(road.location, LATEST_START_M, within_s)
    here_m, across_m = np.array(xyz(bicycle.get_location())), 2 * road.location.distance(kerb)
    ahead = np.array(xyz(start.get_forward_vector()))
    trail = Trail.through(np.array([here_m, here_m + (across_m + 5.0) * ahead]))
    speed_mps = stage.about(AFTER_TURN_MPS, PACE_SPREAD)
    mover = Mover(stage, bicycle, trail, 0.0, HEEDLESS, speed_mps)
    for _ in stage.wait(across_m / speed_mps):
        mover.step(speed_mps)
        yield


def _past(crossroads: Crossroads, distance_m: float) -> carla.Waypoint:
    return (crossroads.exit.next(distance_m) or [crossroads.exit])[0]


def _make_room(act: Act, road: carla.Transform, kerb: carla.Location) -> np.ndarray:
    """Clears the roadside of passers-by and parked cars. Returns the ground that is crossed."""
    across_m = np.linspace(xyz(kerb), xyz(road.location), 8)
    along_m = np.outer(np.arange(-3, 7), xyz(road.get_forward_vector()))
    ground_m: np.ndarray = (across_m[:, None] + along_m).reshape(-1, 3)
    act.stage.traffic.clear_roadside(ground_m)
    return ground_m


def _facing_road(
    road: carla.Transform, at: carla.Location, side: int, angle_deg: float = 0.0
) -> carla.Transform:
    heading = carla.Rotation(yaw=road.rotation.yaw - side * (90 + angle_deg))
    return carla.Transform(carla.Location(at + carla.Vector3D(z=WALKER_LIFT_M)), heading)


def _or_nearby(start: carla.Transform, road: carla.Transform) -> list[carla.Transform]:
    """A pole may stand on the very place."""
    steps = (road.get_forward_vector() * ahead_m for ahead_m in (0.0, 0.5, 1.0, 1.5, 2.0))
    return [carla.Transform(carla.Location(start.location + s), start.rotation) for s in steps]


def _slanted_s(within_s: float, angle_deg: float) -> float:
    """A walker that slants towards the ego sets off sooner."""
    return within_s + 0.1 * math.floor(angle_deg / 5)


def _walk(
    act: Act, walker: carla.Walker, start: carla.Transform, speed_mps: float, distance_m: float
) -> Script:
    walker.apply_control(carla.WalkerControl(start.get_forward_vector(), speed_mps))
    yield from act.stage.wait(distance_m / speed_mps)
