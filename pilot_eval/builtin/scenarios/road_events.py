"""The scenarios along an open road that share no kind of actor with others."""

import math

from pilot_core.lane_walks import neighbours
from pilot_core.road_options import RoadOption
from pilot_eval.builtin.scenarios.act import (
    BEACONS,
    EMERGENCY_VEHICLE,
    MODERN_CAR,
    Act,
    Script,
    UnplayableError,
)
from pilot_eval.builtin.scenarios.escort import escort
from pilot_eval.builtin.scenarios.mover import LIKE_TRAFFIC, WARY_AGENT, Conduct, Mover
from pilot_eval.builtin.scenarios.parameters import TO_THE_LEFT, TO_THE_RIGHT
from pilot_eval.builtin.scenarios.roadside import clear_parking, lane_beside, next_lane_m
from pilot_eval.builtin.scenarios.stream import Stream, at_the_limit
from pilot_eval.builtin.scenarios.trail import Trail, road_trail
from pilot_eval.builtin.traffic import Models
from pilot_eval.scoring.results import Infraction

# HardBreakRoute. The time is scenario_runner's, and the distances are ours.
HARD_BRAKE_S = 10.0
HARD_BRAKE_REACH_M = 50.0  # a car that stopped farther ahead would hardly test the ego's braking
NEW_LEADER_AHEAD_M = (30.0, 40.0)  # the second place is tried if the first is taken

# The rest are as in scenario_runner. Each noise is a mean size and its deviation.
DEBRIS_AHEAD_M = (14.0, 48.0, 74.0)
DEBRIS_REACH_M = 2.0
THROTTLE_NOISE = (0.03, 0.01)
STEER_NOISE = (0.055, 0.015)

SIREN_FASTER_MPS = 25.0  # than the ego
SIREN_CONDUCT = Conduct(True, 10.0, 1.0, 40.0, 40.0)
MUST_YIELD_WITHIN = (50.0, 10.0)  # once it is within those metres, the ego has those seconds

INVADERS_FROM_M = 30.0  # beyond the scenario's distance
INVADER_GAP_M = 40.0
INVADER_INSET_M = 0.7  # of its middle from the centre line, with no `offset`

UNSCRIPTED_FOR_M = 200.0


def hard_brake(act: Act) -> Script:
    """The cars ahead stop for a while. If there are none, one is put there."""
    stage = act.stage
    here_m, traffic = stage.ego.along_m, stage.traffic
    cars = traffic.on_route(here_m + 3.0, here_m + HARD_BRAKE_REACH_M)
    for ahead_m in NEW_LEADER_AHEAD_M:
        if not cars and (leader := traffic.add_leader(here_m + stage.about(ahead_m, 0.3))):
            cars = [leader]
    if not cars:
        raise UnplayableError("there is no room for a car ahead")
    for car in cars:
        traffic.hold(car, True)
    yield from stage.wait(stage.about(HARD_BRAKE_S, 0.4))
    for car in cars:
        traffic.hold(car, False)


def control_loss(act: Act) -> Script:
    """Three patches of debris each pull on the steering while the ego is over them."""
    stage, rng = act.stage, act.stage.rng
    patches = [stage.lane_ahead(stage.about(ahead_m, 0.15)).transform for ahead_m in DEBRIS_AHEAD_M]
    for patch in patches:
        if debris := stage.spawn(Models("static.prop.dirtdebris01"), patch):
            debris.set_simulate_physics(False)
    for patch in patches:
        yield from act.until_near(patch.location, DEBRIS_REACH_M)
        push, pull = rng.choice((-1, 1)), rng.choice((-1, 1))
        while stage.ego.location.distance(patch.location) <= DEBRIS_REACH_M:
            control = stage.control
            control.throttle = min(max(control.throttle + push * rng.gauss(*THROTTLE_NOISE), 0), 1)
            control.steer = min(max(control.steer + pull * rng.gauss(*STEER_NOISE), -1), 1)
            yield


def emergency_from_behind(act: Act, distance_m: float = 140.0) -> Script:
    """It keeps to the ego's lane, and stays behind an ego that does not make way."""
    stage, from_m = act.stage, act.stage.ego.along_m - distance_m
    road = road_trail(stage, from_m, stage.ego.along_m + 2 * UNSCRIPTED_FOR_M)
    if road.start_m > from_m + 5.0:
        raise UnplayableError(f"the road does not go back for {distance_m:g} m")
    act.reserve(road.points_m)
    escort(act, UNSCRIPTED_FOR_M)
    car = act.spawn(EMERGENCY_VEHICLE, road.place(from_m), road.place(from_m + 3.0))
    mover = Mover(stage, car, road, from_m, SIREN_CONDUCT)
    mover.lamps |= int(BEACONS)
    faster_mps, (near_m, allowed_s) = stage.about(SIREN_FASTER_MPS, 0.3), MUST_YIELD_WITHIN
    deadline_s = math.inf
    while stage.ego.time_s < deadline_s and stage.ego.completion_percent < 100:
        behind_m = stage.ego.along_m - mover.along_m
        if mover.has_arrived or behind_m < -near_m:
            return
        if behind_m < near_m:
            deadline_s = min(deadline_s, stage.ego.time_s + allowed_s)
        mover.step(stage.ego.speed_mps + faster_mps)
        yield
    if mover.along_m < stage.ego.along_m:
        message = "Agent failed to yield to an emergency vehicle"
        stage.infractions.append(Infraction("yield_emergency_vehicle_infractions", message))


def parking_exit(
    act: Act,
    side: int = TO_THE_RIGHT,
    front_m: float = 20.0,
    behind_m: float = 10.0,
    flow_gap_m: float = 25.0,
) -> Script:
    """The ego is put between two parked cars, and must pull out into traffic."""
    act.limit_time()
    stage, at_m = act.stage, act.stage.ego.along_m
    road = road_trail(stage, at_m - max(2 * flow_gap_m, behind_m + 10.0), at_m + front_m + 50.0)
    right_m = next_lane_m(stage.lane_ahead(0.0), side, 1)
    clear_parking(act, road, right_m, at_m - behind_m, at_m + front_m)
    for along_m in (at_m + front_m, at_m - behind_m):
        act.park(MODERN_CAR, road.place(along_m, right_m + stage.off_by(0.15)))
    stage.car.set_transform(road.place(at_m, right_m + stage.off_by(0.1)))
    yield  # CARLA moves it on the next tick, and a car is to stand where it was
    gaps_m = flow_gap_m, 2 * flow_gap_m
    stream = Stream(act, road, at_the_limit(act), gaps_m, LIKE_TRAFFIC, starts_from_rest=True)
    stream.start_full(one_at_m=at_m + stage.off_by(8.0))
    yield from act.until_past(at_m + front_m + 15.0)


def invading_cars(act: Act, distance_m: float = 100.0, invasion_m: float = 0.25) -> Script:
    """Cones narrow the other lane, so that its cars come over the centre line."""
    act.limit_time()
    stage, lane = act.stage, act.stage.lane_ahead(distance_m / 2)
    if neighbours(lane)[0] != "oncoming":
        raise UnplayableError("there is no oncoming lane on the left of the route")
    end_m = stage.ego.along_m + distance_m + INVADERS_FROM_M
    road = road_trail(stage, stage.ego.along_m, end_m)
    other = Trail(road.shifted(next_lane_m(lane, TO_THE_LEFT)).points_m[::-1])
    width_m = lane_beside(lane, TO_THE_LEFT).lane_width
    act.reserve_route(end_m)
    act.reserve(other.points_m)
    cones_m = range(15, 15 + round(distance_m / 2), 5)
    act.set_props("constructioncone", (other.place(m, 0.4 * width_m, lift_m=0.0) for m in cones_m))
    trail = other.shifted(INVADER_INSET_M - invasion_m - width_m / 2)
    gaps_m = (stage.about(INVADER_GAP_M, 0.3),) * 2
    Stream(act, trail, at_the_limit(act), gaps_m, WARY_AGENT, starts_from_rest=True).start()
    yield from act.until_past(end_m)


def lane_changes(act: Act) -> Script:
    """The route changes lane, and the lane that it first changes into is busy."""
    stage = act.stage
    sides = {RoadOption.CHANGELANELEFT: TO_THE_LEFT, RoadOption.CHANGELANERIGHT: TO_THE_RIGHT}
    changes = [
        sides[option] for option in stage.route.options[stage.ego.index :] if option in sides
    ]
    escort(act, UNSCRIPTED_FOR_M, tuple(changes[:1]))
    yield from timed_drive(act)


def timed_drive(act: Act) -> Script:
    act.limit_time()
    yield from act.until_past(act.stage.ego.along_m + UNSCRIPTED_FOR_M)
