"""The scenarios in which the ego must leave its lane to get by."""

import carla

from pilot_core.lane_walks import neighbours, track_from, track_to
from pilot_eval.builtin.scenarios.act import ANY_BICYCLE, MODERN_CAR, Act, Script, UnplayableError
from pilot_eval.builtin.scenarios.blockages import Blockage
from pilot_eval.builtin.scenarios.escort import escort
from pilot_eval.builtin.scenarios.mover import HEEDLESS, WARY_AGENT, Mover
from pilot_eval.builtin.scenarios.parameters import TO_THE_LEFT, TO_THE_RIGHT, Span
from pilot_eval.builtin.scenarios.roadside import clear_parking, next_lane_m
from pilot_eval.builtin.scenarios.stream import Stream, at_the_limit
from pilot_eval.builtin.scenarios.trail import Trail, road_trail

# As in scenario_runner.
ENDS_AFTER_M = 50.0  # past the obstacle
OPENS_WITHIN_M = 50.0  # the oncoming lane may be used a while after the ego has come this near
OPENS_AFTER_S = 5.0
USUAL_ONCOMING_GAPS_M = (38.0, 42.0)  # until then, which leaves no time to pass
ONCOMING_FROM_M = 30.0  # up the other lane, and farther by the speed limit
ONCOMING_FROM_S = 5.4
CYCLISTS_APART_M = 9.0
CYCLIST_OFF_CENTRE_LANES = 0.275
HALTS_AHEAD_OF_CYCLISTS_M = 75.0  # how far the next lane's cars get ahead of the ego
DOOR_OPENS_WITHIN = (10.0, 3.0)  # metres and seconds

TRAFFIC_STARTS_WITHIN_M = 80.0  # of the obstacle: no sensor sees farther


def obstacle(
    act: Act,
    build: Blockage,
    distance_m: float = 120.0,
    side: int = TO_THE_RIGHT,
    traffic_kmh: float = 60.0,
) -> Script:
    """The way round is a lane that goes the same way."""
    act.limit_time()
    at_m = act.stage.ego.along_m + distance_m
    end_m = build(act, at_m, side) + ENDS_AFTER_M
    yield from act.until_past(at_m - TRAFFIC_STARTS_WITHIN_M)
    escort(act, end_m - act.stage.ego.along_m, (-side,), traffic_kmh)
    yield from act.until_past(end_m)


def obstacle_two_ways(
    act: Act,
    build: Blockage,
    opens_within_m: float = OPENS_WITHIN_M,
    distance_m: float = 120.0,
    side: int = TO_THE_RIGHT,
    oncoming_gaps_m: Span = (20.0, 100.0),
) -> Script:
    """The way round is the oncoming lane."""
    act.limit_time()
    at_m = act.stage.ego.along_m + distance_m
    last_m = build(act, at_m, side)

    def oncoming() -> Script:
        yield from act.until_past(at_m - TRAFFIC_STARTS_WITHIN_M)
        stream = _oncoming_stream(act, last_m)
        yield from act.until_past(at_m - opens_within_m)
        yield from _open_oncoming_lane(act)
        stream.gaps_m, stream.starts_from_rest = oncoming_gaps_m, True

    act.meanwhile(oncoming())
    yield from act.until_past(last_m + ENDS_AFTER_M)


def cyclists(
    act: Act,
    distance_m: float = 100.0,
    bicycle_kmh: float = 10.0,
    ride_m: float = 50.0,
    traffic_kmh: float = 60.0,
) -> Script:
    riders = _set_off_cyclists(act, distance_m, bicycle_kmh, ride_m)
    yield from _until_behind(act, riders[0], TRAFFIC_STARTS_WITHIN_M)
    ahead_m = riders[-1].trail.end_m + ENDS_AFTER_M - act.stage.ego.along_m
    escort(act, ahead_m, (TO_THE_LEFT,), traffic_kmh, HALTS_AHEAD_OF_CYCLISTS_M)
    yield from _until_behind(act, riders[-1], -ENDS_AFTER_M)


def cyclists_two_ways(
    act: Act,
    distance_m: float = 100.0,
    bicycle_kmh: float = 10.0,
    ride_m: float = 50.0,
    oncoming_gap_m: float = 100.0,
) -> Script:
    riders = _set_off_cyclists(act, distance_m, bicycle_kmh, ride_m)

    def oncoming() -> Script:
        yield from _until_behind(act, riders[0], TRAFFIC_STARTS_WITHIN_M)
        stream = _oncoming_stream(act, riders[0].along_m, ride_m / 2)
        yield from _until_behind(act, riders[0], OPENS_WITHIN_M)
        yield from _open_oncoming_lane(act)
        stream.gaps_m, stream.starts_from_rest = (oncoming_gap_m, oncoming_gap_m), True

    act.meanwhile(oncoming())
    yield from _until_behind(act, riders[-1], -ENDS_AFTER_M)


def opening_door(act: Act, distance_m: float = 50.0, side: int = TO_THE_RIGHT) -> Script:
    """Soon after the door opens no more cars set off, as in scenario_runner.

    There `frequency` spaces cars that come up behind the ego, so it is not read here.
    """
    act.limit_time()
    stage, at_m = act.stage, act.stage.ego.along_m + distance_m
    road = road_trail(stage, at_m - 10.0, at_m + 10.0)
    right_m = next_lane_m(stage.lane_ahead(distance_m), side, -1)
    right_m -= side * abs(stage.off_by(0.3))  # any farther out, the door would not reach the ego
    act.reserve_route(at_m + 20.0)
    clear_parking(act, road, right_m, at_m, at_m)
    car = act.park(MODERN_CAR, road.place(at_m, right_m))

    def open_it() -> Script:
        stream = _oncoming_stream(act, at_m)
        yield from act.until_near(road.place(at_m).location, *DOOR_OPENS_WITHIN)
        car.open_door(carla.VehicleDoor.FL if side == TO_THE_RIGHT else carla.VehicleDoor.FR)
        yield from _open_oncoming_lane(act)
        stream.is_open = False

    act.meanwhile(open_it())
    yield from act.until_past(at_m + ENDS_AFTER_M)


def _oncoming_stream(act: Act, at_m: float, farther_m: float = 0.0) -> Stream:
    stage = act.stage
    lane = stage.lane_ahead(at_m - stage.ego.along_m)
    if neighbours(lane)[0] != "oncoming":
        raise UnplayableError("there is no oncoming lane on the left of its obstacle")
    other, from_m = lane.get_left_lane(), ONCOMING_FROM_S * stage.ego.speed_limit_mps + farther_m
    track = track_to(other, round(ONCOMING_FROM_M + from_m))
    track += track_from(other, round(TRAFFIC_STARTS_WITHIN_M))
    stream = Stream(act, Trail.of(track), at_the_limit(act), USUAL_ONCOMING_GAPS_M, WARY_AGENT)
    stream.start_full()
    return stream


def _open_oncoming_lane(act: Act) -> Script:
    stage = act.stage
    yield from stage.wait(OPENS_AFTER_S)
    stage.may_use_oncoming_lane = True
    act.at_end(lambda: setattr(stage, "may_use_oncoming_lane", False))


def _set_off_cyclists(act: Act, distance_m: float, speed_kmh: float, ride_m: float) -> list[Mover]:
    """They ride along the lane's edge and then stop. The hindmost is first."""
    act.limit_time()
    stage, at_m = act.stage, act.stage.ego.along_m + distance_m
    apart_m, count = stage.about(CYCLISTS_APART_M, 0.4), round(stage.about(2.0, 0.4))
    road = road_trail(stage, at_m - 5.0, at_m + count * apart_m + ride_m + 10.0)
    act.reserve_route(road.end_m + 20.0)
    width_m, riders = stage.lane_ahead(distance_m).lane_width, []

    def ride(rider: Mover) -> Script:
        yield from rider.drive_to(rider.along_m + ride_m, speed_kmh / 3.6)
        while True:
            rider.step(0.0)
            yield

    for along_m in (at_m + number * apart_m for number in range(count)):
        edge = road.shifted(stage.about(CYCLIST_OFF_CENTRE_LANES, 0.2) * width_m)
        bicycle = act.spawn(ANY_BICYCLE, edge.place(along_m))
        riders.append(Mover(stage, bicycle, edge, along_m, HEEDLESS))
        act.meanwhile(ride(riders[-1]))
    return riders


def _until_behind(act: Act, rider: Mover, by_m: float) -> Script:
    while act.stage.ego.along_m < rider.along_m - by_m:
        yield
