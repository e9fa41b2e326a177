"""The scenario types of the built-in runner, with scenario_runner's parameters and defaults.

A scenario is a generator. It starts when the ego reaches its trigger, and each `yield` is a tick.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import carla
import numpy as np

from pilot_core.route_files import Route, Scenario
from pilot_eval.builtin.obstacles import Blockage, construction_two_ways, parked_obstacle
from pilot_eval.builtin.scenario_world import ScenarioWorld
from pilot_eval.builtin.tracing import TracedRoute

# How closely the leaderboard's route parser needs a trigger to match a point of the route.
TRIGGER_WITHIN_M = 2.0
TRIGGER_WITHIN_DEG = 10.0

# DynamicObjectCrossing, as in scenario_runner.
WALKER_MPS = 2.0
REACTION_S = 2.1  # the walker sets off when the ego is this long from the crossing
LATEST_START_M = 6.0  # or this near, so that a crawling ego still meets it

# HardBreakRoute. The time is scenario_runner's, and the distances are ours.
HARD_BRAKE_S = 10.0
HARD_BRAKE_REACH_M = 50.0  # a car that stopped farther ahead would hardly test the ego's braking
NEW_LEADER_AHEAD_M = (30.0, 40.0)  # the second place is tried if the first is taken

# ControlLoss, as in scenario_runner. Each noise is a mean size and its deviation.
DEBRIS_AHEAD_M = (14.0, 48.0, 74.0)
DEBRIS_REACH_M = 2.0
THROTTLE_NOISE = (0.03, 0.01)
STEER_NOISE = (0.055, 0.015)


@dataclass(frozen=True)
class Crossing:
    distance_m: float
    angle_deg: float
    side: int  # 1 for the right
    blocker: str

    @classmethod
    def of(cls, scenario: Scenario) -> "Crossing":
        distance_m = float(scenario.value("distance", "12"))
        angle_deg = float(scenario.value("crossing_angle", "0"))
        side = {"right": 1, "left": -1}.get(scenario.value("direction", "right"))
        if side is None or not abs(angle_deg) <= 90 or not 0 <= distance_m < math.inf:
            raise ValueError(
                "it needs a distance, a direction of left or right, and an angle within 90"
            )
        return cls(
            distance_m,
            angle_deg,
            side,
            scenario.value("blocker_model", "static.prop.vendingmachine"),
        )


def dynamic_object_crossing(stage: ScenarioWorld, scenario: Scenario) -> Iterator[None]:
    """A walker steps out from behind a prop when the ego is about two seconds away."""
    crossing = Crossing.of(scenario)
    lane = stage.lane_ahead(crossing.distance_m)
    road, kerbside = lane.transform, _roadside(lane, crossing.side)
    turn_deg = 0 if "vehicle" in crossing.blocker else 90
    facing = carla.Rotation(yaw=road.rotation.yaw + crossing.side * turn_deg)
    blocker = stage.spawn(crossing.blocker, carla.Transform(kerbside, facing))
    if blocker is None:
        stage.skip(scenario, f"cannot spawn {crossing.blocker} at {kerbside}")
        return
    blocker.set_simulate_physics(False)
    extent = blocker.bounding_box.extent
    behind = road.get_forward_vector() * (max(extent.x, extent.y) + 0.5) + carla.Vector3D(z=1.2)
    heading = carla.Rotation(yaw=road.rotation.yaw - crossing.side * (90 + crossing.angle_deg))
    walker = stage.spawn("walker.*", carla.Transform(carla.Location(kerbside + behind), heading))
    if walker is None:
        stage.skip(scenario, f"no room for its walker at {kerbside}")
        return
    reaction_s = REACTION_S + 0.1 * math.floor(crossing.angle_deg / 5)
    while stage.ego.location.distance(road.location) > max(
        reaction_s * stage.ego.speed_mps, LATEST_START_M
    ):
        yield
    walker.apply_control(carla.WalkerControl(heading.get_forward_vector(), WALKER_MPS))
    yield from stage.wait(2 * road.location.distance(kerbside) / WALKER_MPS)
    walker.destroy()
    blocker.destroy()


def _roadside(lane: carla.Waypoint, side: int) -> carla.Location:
    """The middle of the sidewalk on one side, or a place just off the last lane."""
    outward, edge = lane.transform.get_right_vector() * side, lane
    while edge.lane_type != carla.LaneType.Sidewalk:
        # Left and right swap over beyond the centre line.
        rightwards = (side > 0) == (edge.lane_id * lane.lane_id > 0)
        beyond = edge.get_right_lane() if rightwards else edge.get_left_lane()
        if beyond is None:
            return carla.Location(edge.transform.location + outward * (edge.lane_width / 2 + 1.0))
        edge = beyond
    return edge.transform.location


def hard_brake(stage: ScenarioWorld, scenario: Scenario) -> Iterator[None]:
    """The cars ahead stop for ten seconds. If there are none, one is put there."""
    here_m, traffic = stage.ego.along_m, stage.traffic
    cars = traffic.on_route(here_m + 3.0, here_m + HARD_BRAKE_REACH_M)
    for ahead_m in NEW_LEADER_AHEAD_M:
        if not cars and (leader := traffic.add_leader(here_m + ahead_m)):
            cars = [leader]
    for car in cars:
        traffic.hold(car, True)
    yield from stage.wait(HARD_BRAKE_S)
    for car in cars:
        traffic.hold(car, False)


def control_loss(stage: ScenarioWorld, scenario: Scenario) -> Iterator[None]:
    """Three patches of debris each pull on the steering while the ego is over them."""
    rng = stage.rng
    patches = [stage.lane_ahead(distance_m).transform for distance_m in DEBRIS_AHEAD_M]
    for patch in patches:
        if debris := stage.spawn("static.prop.dirtdebris01", patch):
            debris.set_simulate_physics(False)
    for patch in patches:
        while stage.ego.location.distance(patch.location) > DEBRIS_REACH_M:
            yield
        push, pull = rng.choice((-1, 1)), rng.choice((-1, 1))
        while stage.ego.location.distance(patch.location) <= DEBRIS_REACH_M:
            control = stage.control
            control.throttle = min(max(control.throttle + push * rng.gauss(*THROTTLE_NOISE), 0), 1)
            control.steer = min(max(control.steer + pull * rng.gauss(*STEER_NOISE), -1), 1)
            yield


SCENARIOS: dict[str, Callable[[ScenarioWorld, Scenario], Iterator[None]]] = {
    "DynamicObjectCrossing": dynamic_object_crossing,
    "HardBreakRoute": hard_brake,
    "ControlLoss": control_loss,
    "ParkedObstacle": parked_obstacle,
    "ConstructionObstacleTwoWays": construction_two_ways,
}


def check_scenarios(route: Route) -> None:
    for scenario in route.scenarios:
        if scenario.kind not in SCENARIOS:
            raise route.refusal(
                f"it has a {scenario.kind} scenario, and the built-in runner has only "
                f"{', '.join(SCENARIOS)}",
                scenario.lines.get("scenario"),
                "Use --evaluator leaderboard.",
            )
        try:
            if SCENARIOS[scenario.kind] is dynamic_object_crossing:
                Crossing.of(scenario)
            elif SCENARIOS[scenario.kind] in (parked_obstacle, construction_two_ways):
                Blockage.of(scenario)
        except ValueError as error:
            line = scenario.lines.get("scenario")
            raise route.refusal(f"{scenario.kind}: {error}", line) from error


def trigger_index(route: Route, traced: TracedRoute, scenario: Scenario) -> int:
    offsets_m = scenario.trigger_m - traced.points_m
    # A trigger may lie any way below the road.
    near = (np.hypot(*offsets_m[:, :2].T) < TRIGGER_WITHIN_M) & (offsets_m[:, 2] < TRIGGER_WITHIN_M)
    yaw_rad = math.radians(scenario.trigger_yaw_deg)
    off_rad = np.arctan2(traced.headings[:, 1], traced.headings[:, 0]) - yaw_rad
    matches = np.flatnonzero(near & (np.cos(off_rad) > math.cos(math.radians(TRIGGER_WITHIN_DEG))))
    if not len(matches):
        fault = "does not face along the route" if near.any() else "is not on the route"
        line = scenario.lines.get("trigger_point")
        raise route.refusal(f"the trigger of its {scenario.kind} {fault}", line)
    return int(matches[0])
