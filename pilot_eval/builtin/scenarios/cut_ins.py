"""The scenarios in which a car pulls into the ego's lane."""

import carla

from pilot_core.lane_walks import Track, track_from
from pilot_eval.builtin.scenarios.act import ANY_CAR, MODERN_CAR, Act, Script, UnplayableError
from pilot_eval.builtin.scenarios.crossroads import Crossroads, through_junction
from pilot_eval.builtin.scenarios.mover import LIKE_AN_AGENT, Conduct, Mover
from pilot_eval.builtin.scenarios.parameters import TO_THE_LEFT, TO_THE_RIGHT
from pilot_eval.builtin.scenarios.roadside import clear_parking, next_lane_m
from pilot_eval.builtin.scenarios.stream import same_way_beside
from pilot_eval.builtin.scenarios.trail import Trail, road_trail

# As in scenario_runner. A car sets off when the ego is within so many metres or seconds.
PARKED_AHEAD_M = 35.0
HIDING_CAR_BEHIND_M = 7.0
LEAVES_PARKING_WITHIN = (10.0, 2.35)
LEAVES_PARKING_KMH = 20.0
QUEUE_GAP_M = 11.0
QUEUE_PLACES = (-2, -1, 1, 2, 3)  # of the cars that stay, from the one that pulls out
LEAVES_QUEUE_WITHIN = (15.0, 2.7)
LEAVES_QUEUE_KMH = 60.0
RAMP_LEAD_M = 10.0  # of the ramp's car over the ego, where the ramp ends
RAMP_CHANGE_S = 2.0

PULL_OUT_M = 8.0  # of road, in which a standing car gets into the lane
KEEPS_PACE = Conduct(True, 5.0, 0.3, 20.0, 20.0)  # its speed follows the ego's at once
FASTEST_ON_RAMP_MPS = 40.0


def parking_cut_in(act: Act, side: int = TO_THE_RIGHT) -> Script:
    stage = act.stage
    ahead_m = stage.about(PARKED_AHEAD_M, 0.15)
    at_m, right_m = stage.ego.along_m + ahead_m, next_lane_m(stage.lane_ahead(ahead_m), side, 1)
    road = road_trail(stage, at_m - 15.0, at_m + 40.0)
    clear_parking(act, road, right_m, at_m - HIDING_CAR_BEHIND_M, at_m + PULL_OUT_M)
    act.park(MODERN_CAR, road.place(at_m - HIDING_CAR_BEHIND_M, right_m))
    yield from _pull_out(act, road, at_m, right_m, LEAVES_PARKING_WITHIN, LEAVES_PARKING_KMH)


def static_cut_in(act: Act, distance_m: float = 100.0, side: int = TO_THE_RIGHT) -> Script:
    """One car leaves a queue that stands in the next lane."""
    stage, first_m = act.stage, act.stage.ego.along_m + distance_m
    gap_m, right_m = stage.about(QUEUE_GAP_M, 0.1), next_lane_m(stage.lane_ahead(distance_m), side)
    at_m = first_m - QUEUE_PLACES[0] * gap_m
    road = road_trail(stage, first_m - 20.0, at_m + 80.0)
    act.reserve(road.shifted(right_m).between(road.start_m, at_m + 4 * gap_m))
    for place in QUEUE_PLACES:
        act.park(ANY_CAR, road.place(at_m + place * gap_m, right_m + stage.off_by(0.2)))
    yield from _pull_out(act, road, at_m, right_m, LEAVES_QUEUE_WITHIN, LEAVES_QUEUE_KMH)


def _pull_out(
    act: Act, road: Trail, at_m: float, right_m: float, within: tuple[float, float], kmh: float
) -> Script:
    stage = act.stage
    act.reserve_route(road.end_m)
    car = act.spawn(MODERN_CAR, road.place(at_m, right_m))
    car.apply_control(carla.VehicleControl(brake=1.0))
    yield from act.until_near(road.place(at_m).location, *within)
    trail = road.swerving(at_m, stage.about(PULL_OUT_M, 0.15), right_m, 0.0)
    conduct = LIKE_AN_AGENT._replace(pull_mps2=stage.about(LIKE_AN_AGENT.pull_mps2, 0.25))
    mover = Mover(stage, car, trail, at_m, conduct)
    yield from mover.drive_to(trail.end_m - 10.0, stage.about(kmh, 0.25) / 3.6)
    act.hand_over(car)


def highway_cut_in(act: Act, other_at: carla.Location) -> Script:
    """A car comes down a ramp so as to end up just ahead of the ego, and then moves left."""
    stage = act.stage
    ramp = through_junction(stage.town.get_waypoint(other_at))
    end = ramp[-1]
    ego_end_m = Crossroads.ahead(stage, ramp[-2].junction_id).exit_m
    end_m, trail = Trail.of(ramp).end_m, Trail.of(ramp + _onward(end))
    act.reserve(trail.points_m)
    act.reserve_route(ego_end_m + 100.0)
    car = act.spawn(ANY_CAR, trail.place(0.0), trail.place(3.0))
    mover, goal_m = Mover(stage, car, trail, 0.0, KEEPS_PACE), stage.about(RAMP_LEAD_M, 0.3)
    while mover.along_m < end_m + goal_m - 5.0 and not mover.has_arrived:
        share = (end_m + goal_m - mover.along_m) / max(ego_end_m - stage.ego.along_m, 5.0)
        mover.step(min(share * stage.ego.speed_mps, FASTEST_ON_RAMP_MPS))
        yield
    speed_mps = max(stage.about(0.9, 0.12) * mover.speed_mps, 5.0)
    change_m = stage.about(RAMP_CHANGE_S, 0.25) * speed_mps
    if same_way_beside(end, TO_THE_LEFT):
        mover.trail = trail.swerving(mover.along_m, change_m, 0.0, next_lane_m(end, TO_THE_LEFT))
        act.reserve(mover.trail.points_m)
    yield from mover.drive_to(mover.along_m + 2.5 * change_m, speed_mps)
    act.hand_over(car)


def _onward(end: carla.Waypoint) -> Track:
    track = track_from(end, 150)
    if len(track) < 10:
        raise UnplayableError("there is no road after its ramp")
    return track
