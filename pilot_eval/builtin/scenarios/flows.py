"""The scenarios whose stream runs between two places that the route file names.

These are at ramps and on country roads. Their cars brake for nothing.
"""

import carla

from pilot_core.errors import InputError
from pilot_core.lane_walks import Track, neighbours
from pilot_core.route_files import Route
from pilot_eval.builtin.lane_graph import place_of
from pilot_eval.builtin.scenarios.act import Act, Script, UnplayableError
from pilot_eval.builtin.scenarios.crossroads import Crossroads
from pilot_eval.builtin.scenarios.parameters import TO_THE_LEFT, TO_THE_RIGHT, Span
from pilot_eval.builtin.scenarios.stream import Stream, same_way_beside
from pilot_eval.builtin.scenarios.trail import Trail
from pilot_eval.builtin.tracing import trace

USUAL_FLOW_MPS = 10.0
USUAL_FLOW_GAPS_M = (20.0, 50.0)
LONGEST_DETOUR = 3.0  # times the straight line; a longer way has missed its lane and gone round


def merge(
    act: Act,
    fills_all_lanes: bool,
    source: carla.Location,
    sink: carla.Location,
    flow_mps: float = USUAL_FLOW_MPS,
    flow_gaps_m: Span = USUAL_FLOW_GAPS_M,
) -> Script:
    """The ego joins the stream from a ramp."""
    act.limit_time()
    ends = [[act.stage.town.get_waypoint(place)] for place in (source, sink)]
    if fills_all_lanes:
        ends = [_carriageway(lane) for (lane,) in ends]
    for first, last in zip(*ends, strict=False):
        Stream(act, Trail.of(_way(act, first, last)), flow_mps, flow_gaps_m).start_full()
    end_m = _along_route_m(act, sink)
    act.reserve_route(end_m)
    yield from act.until_past(end_m)


def leave_highway(
    act: Act,
    source: carla.Location,
    sink: carla.Location,
    flow_mps: float = USUAL_FLOW_MPS,
    flow_gaps_m: Span = USUAL_FLOW_GAPS_M,
) -> Script:
    """The stream is in the lane that leads to the exit."""
    act.limit_time()
    way = _way(act, *map(act.stage.town.get_waypoint, (source, sink)))
    junction_id = next((waypoint.junction_id for waypoint in way if waypoint.is_junction), None)
    end_m = Crossroads.ahead(act.stage, junction_id).exit_m
    Stream(act, Trail.of(way), flow_mps, flow_gaps_m).start_full()
    yield from act.until_past(end_m)


def country_road(
    act: Act,
    is_joined: bool,
    source: carla.Location,
    sink: carla.Location,
    flow_mps: float = USUAL_FLOW_MPS,
    flow_gaps_m: Span = USUAL_FLOW_GAPS_M,
) -> Script:
    """The ego turns left across the stream, and may have to join a second that runs against it."""
    act.limit_time()
    crossroads = Crossroads.ahead(act.stage)
    first, last = map(act.stage.town.get_waypoint, (source, sink))
    ways = [_way(act, first, last)]
    if is_joined:
        if any(neighbours(lane)[0] != "oncoming" for lane in (first, last)):
            raise UnplayableError("there is no oncoming lane beside its flow")
        ways.append(_way(act, last.get_left_lane(), first.get_left_lane()))
    crossroads.close_to_traffic(act)
    for way in ways:
        Stream(act, Trail.of(way), flow_mps, flow_gaps_m).start()
    yield from act.until_past(max(crossroads.exit_m, is_joined * _along_route_m(act, source)))


def _way(act: Act, first: carla.Waypoint, last: carla.Waypoint) -> Track:
    town, ends_m = act.stage.town, [place_of(first), place_of(last)]
    apart_m = first.transform.location.distance(last.transform.location)
    try:
        traced = trace(town, Route("flow", town.name, ends_m))
    except InputError:
        traced = None
    if not traced or traced.along_m[-1] > LONGEST_DETOUR * apart_m:
        raise UnplayableError("no lane leads from its start_actor_flow to its end_actor_flow")
    return traced.waypoints


def _carriageway(lane: carla.Waypoint) -> Track:
    """All the lanes that go its way, from the right."""
    while beside := same_way_beside(lane, TO_THE_RIGHT):
        lane = beside
    lanes = [lane]
    while beside := same_way_beside(lanes[-1], TO_THE_LEFT):
        lanes.append(beside)
    return lanes


def _along_route_m(act: Act, place: carla.Location) -> float:
    route, index = act.stage.route, act.stage.ego.index
    apart_m2 = ((route.points_m[index:] - (place.x, place.y, place.z)) ** 2).sum(axis=1)
    return float(route.along_m[index + apart_m2.argmin()])
