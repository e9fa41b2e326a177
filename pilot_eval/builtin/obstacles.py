"""The built-in scenarios in which the ego must leave its lane to get by."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import carla

from pilot_core.route_files import Scenario
from pilot_eval.builtin.scenario_world import ScenarioWorld
from pilot_eval.scoring.results import Infraction

# As in scenario_runner's ParkedObstacle and ConstructionObstacleTwoWays.
ENDS_AFTER_M = 50.0  # past the obstacle
SCENARIO_TIMEOUT_S = 240.0
PARKED_OFF_CENTRE_LANES = 0.35  # towards the blocked side
CONES_OFF_CENTRE_LANES = 0.425  # away from it, so that the cones close the lane

PARKED_MODELS = "vehicle.*_202?"  # these are of generation 2, whose lamps show
HAZARD_LAMPS = carla.VehicleLightState(
    carla.VehicleLightState.LeftBlinker | carla.VehicleLightState.RightBlinker
)

# As in scenario_runner, oncoming cars start a while after the ego has come near the cones.
ONCOMING_STARTS_WITHIN_M = 30.0
ONCOMING_STARTS_AFTER_S = 5.0

ONCOMING_FROM_M = 65.0  # up the other lane; nearer leaves the ego less time to judge a gap


@dataclass(frozen=True)
class Blockage:
    distance_m: float
    side: int  # 1 for the right
    gaps_m: tuple[float, float]  # between oncoming cars

    @classmethod
    def of(cls, scenario: Scenario) -> "Blockage":
        usual_m = "120" if scenario.kind == "ParkedObstacle" else "100"
        distance_m = float(scenario.value("distance", usual_m))
        side = {"right": 1, "left": -1}.get(scenario.value("direction", "right"))
        gaps = {"from": "20", "to": "100"} | scenario.parameters.get("frequency", {})
        low_m, high_m = float(gaps["from"]), float(gaps["to"])
        if side is None or not 0 <= distance_m < math.inf or not 0 < low_m <= high_m < math.inf:
            raise ValueError("it needs a distance, a direction of left or right, and a frequency")
        return cls(distance_m, side, (low_m, high_m))


def parked_obstacle(stage: ScenarioWorld, scenario: Scenario) -> Iterator[None]:
    """A car with its hazard lamps on stands half in the lane."""
    blockage = Blockage.of(scenario)
    lane, at_m = _clear_the_way(stage, blockage)
    place = _beside(
        lane, 0.0, blockage.side * PARKED_OFF_CENTRE_LANES * lane.lane_width, lift_m=0.3
    )
    if not (car := stage.spawn(PARKED_MODELS, place)):
        stage.skip(scenario, f"no room for its car at {place.location}")
        return
    car.apply_control(carla.VehicleControl(hand_brake=True))
    car.set_light_state(HAZARD_LAMPS)
    yield from _until_passed(stage, at_m)
    car.destroy()


def construction_two_ways(stage: ScenarioWorld, scenario: Scenario) -> Iterator[None]:
    """A barrier and cones close the lane, and cars keep coming down the other one."""
    blockage = Blockage.of(scenario)
    lane, at_m = _clear_the_way(stage, blockage)
    edge_m = -blockage.side * CONES_OFF_CENTRE_LANES * lane.lane_width
    cones_m = [(2.0 * n, edge_m) for n in (1, 2, 3, 4)]
    cones_m += [(8.0, edge_m + blockage.side * n) for n in (1, 2, 3)]
    props = [stage.spawn("static.prop.constructioncone", _beside(lane, *at)) for at in cones_m]
    props.append(stage.spawn("static.prop.trafficwarning", _beside(lane, -5.0, 0.0, turn_deg=270)))
    oncoming = _oncoming_cars(stage, at_m, blockage.gaps_m)
    for _ in _until_passed(stage, at_m):
        yield next(oncoming, None)
    stage.may_use_oncoming_lane = False
    for prop in filter(None, props):
        prop.destroy()


def _clear_the_way(stage: ScenarioWorld, blockage: Blockage) -> tuple[carla.Waypoint, float]:
    """Returns the obstacle's place on the road, and along the route."""
    at_m = stage.ego.along_m + blockage.distance_m
    stage.traffic.keep_clear(stage.ego.along_m, at_m + 20.0)
    return stage.lane_ahead(blockage.distance_m), at_m


def _beside(
    lane: carla.Waypoint, ahead_m: float, right_m: float, lift_m: float = 0.0, turn_deg: float = 0.0
) -> carla.Transform:
    road = lane.transform
    location = road.transform(carla.Location(ahead_m, right_m, lift_m))
    return carla.Transform(
        carla.Location(location), carla.Rotation(yaw=road.rotation.yaw + turn_deg)
    )


def _until_passed(stage: ScenarioWorld, at_m: float) -> Iterator[None]:
    """The scenario has a time limit of its own, in place of the one for being blocked."""
    deadline_s = stage.ego.time_s + SCENARIO_TIMEOUT_S
    while stage.ego.along_m < at_m + ENDS_AFTER_M:
        if stage.ego.time_s > deadline_s:
            stage.infractions.append(Infraction("scenario_timeouts", "Agent timed out a scenario"))
            return
        stage.excused_at_s = stage.ego.time_s
        yield


def _oncoming_cars(
    stage: ScenarioWorld, at_m: float, gaps_m: tuple[float, float]
) -> Iterator[None]:
    while at_m - stage.ego.along_m > ONCOMING_STARTS_WITHIN_M:
        yield
    yield from stage.wait(ONCOMING_STARTS_AFTER_S)
    stage.may_use_oncoming_lane = True
    other_lane = stage.lane_ahead(at_m - stage.ego.along_m).get_left_lane()
    sources = other_lane.previous(ONCOMING_FROM_M) if other_lane else []
    while sources and stage.ego.along_m < at_m:
        stage.traffic.add_at(sources[0])
        yield from stage.wait(stage.rng.uniform(*gaps_m) / stage.ego.speed_limit_mps)
