"""The scenarios that play at an ordinary junction."""

from collections.abc import Collection
from contextlib import suppress

import carla
import numpy as np

from pilot_core.lane_walks import Bearing, Movement, track_from, track_to
from pilot_eval.builtin.lane_graph import place_of, xyz
from pilot_eval.builtin.scenarios.act import (
    ANY_BICYCLE,
    BEACONS,
    EMERGENCY_VEHICLE,
    MODERN_CAR,
    Act,
    Script,
    UnplayableError,
)
from pilot_eval.builtin.scenarios.crossroads import Crossroads, HeldLights, through_junction
from pilot_eval.builtin.scenarios.mover import HEEDLESS, Mover
from pilot_eval.builtin.scenarios.parameters import TO_THE_RIGHT, Span
from pilot_eval.builtin.scenarios.stream import Stream
from pilot_eval.builtin.scenarios.trail import Trail, road_trail

# As in scenario_runner.
LIGHT_CHANGES_AFTER_S = 5.0
ENDS_PAST_JUNCTION_M = 10.0
ONCOMING_REACH_S = (4.0, 2.5)  # of a stream's travel, before the junction and after it
CROSSING_REACH_S = (5.0, 3.0)
BICYCLES_GO_ON_M = 40
BIKE_LANE_WITHIN_M = 10.0
RUNNER_REACH_M = (30, 10)
RUNNER_KMH = 60.0
RUNNER_STARTS_WITHIN = (12.0, 2.2)  # metres and seconds, from the ego to where the ways cross
BLOCKER_PAST_JUNCTION_M = 5.0
BLOCKER_SEEN_WITHIN_M = 13.0
BLOCKER_STAYS_S = 10.0


def turn_at_stream(
    act: Act,
    heading: Bearing,
    turn: Bearing,
    has_lights: bool,
    flow_mps: float = 20.0,
    flow_gaps_m: Span = (25.0, 50.0),
) -> Script:
    """The ego crosses or joins cars that arrive with that heading and make that turn."""
    act.limit_time()
    stage, crossroads = act.stage, Crossroads.ahead(act.stage)
    ways = crossroads.others(heading, turn)
    is_crossed = (heading, turn) == ("back", "straight")
    goal = crossroads.exit.transform.location
    nearest = min(ways, key=lambda way: way.exit.transform.location.distance(goal))
    way = stage.rng.choice(ways) if is_crossed else nearest
    if has_lights:
        lights = HeldLights(act, crossroads)
        act.meanwhile(_red_then_green(act, lights, lights.governing(way.entry)))
    crossroads.close_to_traffic(act)
    before_s, after_s = ONCOMING_REACH_S if heading == "back" else CROSSING_REACH_S
    trail = _trail_of(way, round(before_s * flow_mps), round(after_s * flow_mps))
    stream = Stream(act, trail, flow_mps, flow_gaps_m)
    if heading == "back":
        stream.start()
    else:
        stream.start_full(empty_m=_inside_m(trail, way.entry, way.exit))
    yield from act.until_past(crossroads.exit_m + ENDS_PAST_JUNCTION_M)


def bicycle_stream(
    act: Act, source: carla.Location, flow_mps: float = 10.0, flow_gaps_m: Span = (20.0, 50.0)
) -> Script:
    act.limit_time()
    crossroads = Crossroads.ahead(act.stage)
    lane = act.stage.town.get_waypoint(source, True, carla.LaneType.Biking)
    if not lane or lane.transform.location.distance(source) > BIKE_LANE_WITHIN_M:
        raise UnplayableError("there is no bicycle lane at its start_actor_flow")
    track = through_junction(lane)
    trail = Trail.of(track + track_from(track[-1], BICYCLES_GO_ON_M))
    with suppress(UnplayableError):  # this type is also played where there are no lights
        act.meanwhile(_red_then_green(act, HeldLights(act, crossroads)))
    crossroads.close_to_traffic(act)
    empty_m = _inside_m(trail, next(w for w in track if w.is_junction), track[-1])
    Stream(act, trail, flow_mps, flow_gaps_m, models=ANY_BICYCLE).start_full(empty_m=empty_m)
    yield from act.until_past(crossroads.exit_m)


def priority_taker(act: Act, has_lights: bool, side: int = TO_THE_RIGHT) -> Script:
    """An emergency vehicle shoots across from one side, timed to meet the ego."""
    stage, crossroads = act.stage, Crossroads.ahead(act.stage)
    ways = crossroads.others("left" if side == TO_THE_RIGHT else "right", "straight")
    trail = _trail_of(stage.rng.choice(ways), *RUNNER_REACH_M)
    if has_lights:
        lights = HeldLights(act, crossroads)
        lights.show_green(lights.egos)
    crossroads.close_to_traffic(act)
    act.reserve(trail.points_m)
    stage.traffic.clear_roadside(trail.shifted(2.0).points_m)  # a fire engine overhangs its lane
    car = act.spawn(EMERGENCY_VEHICLE, *map(trail.place, (0.0, 2.0, 4.0, 6.0)))
    car.apply_control(carla.VehicleControl(brake=1.0))
    car.set_light_state(BEACONS)
    yield  # by then CARLA knows which of its places it took
    yield from act.until_near(_met_going_straight(trail, crossroads.entry), *RUNNER_STARTS_WITHIN)
    speed_mps = stage.about(RUNNER_KMH, 0.12) / 3.6
    mover = Mover(stage, car, trail, trail.locate(car.get_location())[0], HEEDLESS, speed_mps)
    mover.lamps |= int(BEACONS)
    for _ in stage.wait(trail.end_m / speed_mps):
        mover.step(speed_mps)
        yield
    act.remove(car)
    yield from act.until_past(crossroads.exit_m)


def blocked_exit(act: Act) -> Script:
    """A car stands just beyond the junction, and drives off once the ego has waited."""
    act.limit_time()
    stage, crossroads = act.stage, Crossroads.ahead(act.stage)
    crossroads.close_to_traffic(act)
    at_m = crossroads.exit_m + stage.about(BLOCKER_PAST_JUNCTION_M, 0.5)
    place = road_trail(stage, at_m - 5.0, at_m + 5.0).place(at_m, stage.off_by(0.25))
    car = act.park(MODERN_CAR, place)
    car.set_light_state(carla.VehicleLightState.Brake)
    yield from act.until_near(place.location, BLOCKER_SEEN_WITHIN_M)
    yield from stage.wait(stage.about(BLOCKER_STAYS_S, 0.4))
    act.hand_over(car)


def green_light(act: Act) -> Script:
    crossroads = Crossroads.ahead(act.stage)
    lights = HeldLights(act, crossroads)
    lights.show_green(lights.egos)
    yield from act.until_past(crossroads.exit_m)


def red_light_first(act: Act) -> Script:
    crossroads = Crossroads.ahead(act.stage)
    act.meanwhile(_red_then_green(act, HeldLights(act, crossroads)))
    yield from act.until_past(crossroads.exit_m + ENDS_PAST_JUNCTION_M)


def green_light_first(act: Act) -> Script:
    """It turns red with no yellow, and a while later the lights go on as they were."""
    lights = HeldLights(act, Crossroads.ahead(act.stage))
    for green in (lights.egos, []):
        lights.show_green(green)
        yield from act.stage.wait(act.stage.about(LIGHT_CHANGES_AFTER_S, 0.4))


def plain_junction(act: Act) -> Script:
    """The route and the background traffic are all there is to it."""
    yield from act.until_past(Crossroads.ahead(act.stage).exit_m)


def _red_then_green(
    act: Act, lights: HeldLights, always_green: Collection[carla.TrafficLight] = ()
) -> Script:
    lights.show_green(always_green)
    yield from act.stage.wait(act.stage.about(LIGHT_CHANGES_AFTER_S, 0.4))
    lights.show_green([*lights.egos, *always_green])


def _trail_of(way: Movement, before_m: int, after_m: int) -> Trail:
    return Trail.of(track_to(way.entry, before_m) + way.inside + track_from(way.exit, after_m))


def _inside_m(trail: Trail, entry: carla.Waypoint, end: carla.Waypoint) -> Span:
    return trail.locate(entry.transform.location)[0], trail.locate(end.transform.location)[0]


def _met_going_straight(trail: Trail, entry: carla.Waypoint) -> carla.Location:
    right = xyz(entry.transform.get_right_vector())
    beside_m = np.abs((trail.points_m - place_of(entry)) @ right)
    return trail.place(float(beside_m.argmin())).location
