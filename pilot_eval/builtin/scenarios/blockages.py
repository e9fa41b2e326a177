"""What blocks a lane. Each is built at a distance along the route, and returns where it ends."""

from collections.abc import Callable

import carla

from pilot_eval.builtin.scenarios.act import BEACONS, MODERN_CAR, Act
from pilot_eval.builtin.scenarios.roadside import kerbside
from pilot_eval.builtin.scenarios.trail import Trail, road_trail
from pilot_eval.builtin.traffic import Models

Blockage = Callable[[Act, float, int], float]

# As in scenario_runner. The shares are of a lane's width, from its middle.
PARKED_OFF_CENTRE_LANES = 0.35  # towards the blocked side
WRECK_OFF_CENTRE_LANES = 0.3
CONES_OFF_CENTRE_LANES = 0.425  # away from it, so that the cones close the lane
WRECK_GAPS_M = (10.0, 6.0)  # from the police car to the first, and on to the second
BARRIER_BEFORE_M = 5.0
CONE_ROW_M = 8.0

POLICE_CAR = Models("vehicle.dodge.charger_police*")
CONE_KINDS = ("constructioncone",) * 4 + ("trafficcone01", "trafficcone02")
HAZARD_LAMPS = carla.VehicleLightState(
    carla.VehicleLightState.LeftBlinker | carla.VehicleLightState.RightBlinker
)
SIGN_AHEAD_M = 10.0  # of the trigger, so that the ego sees it


def parked_car(act: Act, at_m: float, side: int) -> float:
    """It stands half in the lane, with its hazard lamps on."""
    stage = act.stage
    road, width_m = _site(act, at_m, side, "warningaccident")
    right_m = side * stage.about(PARKED_OFF_CENTRE_LANES, 0.2) * width_m
    car = act.park(MODERN_CAR, road.place(at_m, right_m, stage.off_by(4.0)))
    car.set_light_state(HAZARD_LAMPS)
    return at_m


def accident(act: Act, at_m: float, side: int) -> float:
    """A police car stands behind two others."""
    stage = act.stage
    road, width_m = _site(act, at_m, side, "warningaccident")

    def place(along_m: float) -> carla.Transform:
        right_m = side * stage.about(WRECK_OFF_CENTRE_LANES, 0.2) * width_m
        return road.place(along_m, right_m, stage.off_by(8.0))

    act.park(POLICE_CAR, place(at_m)).set_light_state(BEACONS)
    at_m += stage.off_by(2.0)
    for gap_m in WRECK_GAPS_M:
        at_m += gap_m
        act.park(MODERN_CAR, place(at_m), place(at_m + 1.0))
    return at_m


def roadworks(act: Act, at_m: float, side: int) -> float:
    """A barrier stands in the lane, and cones run along its edge and then across it."""
    stage = act.stage
    road, width_m = _site(act, at_m, side, "warningconstruction")
    edge_m = -side * stage.about(CONES_OFF_CENTRE_LANES, 0.1) * width_m
    row_m = 2 * round(stage.about(CONE_ROW_M, 0.5) / 2)
    cones_m = [(float(ahead_m), edge_m) for ahead_m in range(2, row_m + 1, 2)]
    cones_m += [(row_m, edge_m + side * across_m) for across_m in (1, 2, 3)]
    cones = (road.place(at_m + ahead_m, right_m, lift_m=0.0) for ahead_m, right_m in cones_m)
    act.set_props(stage.rng.choice(CONE_KINDS), cones)
    barrier = road.place(at_m - BARRIER_BEFORE_M, stage.off_by(0.2), 270 + stage.off_by(8.0), 0.0)
    act.set_props("trafficwarning", [barrier])
    act.set_props("dirtdebris02", [road.place(at_m + 2.0, 0.0, 90.0, 0.0)])
    return at_m + row_m


def _site(act: Act, at_m: float, side: int, sign: str) -> tuple[Trail, float]:
    """Clears the road and puts up a warning. Returns the road there, and the lane's width."""
    stage = act.stage
    act.reserve_route(at_m + 35.0)
    lane = stage.lane_ahead(SIGN_AHEAD_M)
    facing = carla.Rotation(yaw=lane.transform.rotation.yaw + 90.0)
    act.try_spawn(Models(f"static.prop.{sign}"), carla.Transform(kerbside(lane, side), facing))
    road = road_trail(stage, at_m - 10.0, at_m + 25.0)
    # A car may be parked right beside the lane, where a wreck reaches.
    width_m = stage.lane_ahead(at_m - stage.ego.along_m).lane_width
    stage.traffic.clear_roadside(road.shifted(side * width_m / 2).points_m)
    return road, width_m
