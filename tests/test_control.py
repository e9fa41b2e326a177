"""A table of manoeuvres: the controller drives the simulator's car, replanning at 4 Hz."""

import math
from typing import NamedTuple

import numpy as np
import pytest

from data_collection.expert.planning import Expert
from data_collection.expert.route import Beside, Lane, RouteLine
from data_collection.expert.snapshot import Body, Snapshot, StopLine
from pilot_core.frames import Pose
from pilot_core.road_options import RoadOption
from pilot_sim.world.drivetrain import Drivetrain
from pilot_sim.world.dynamics import Chassis, VehicleControl
from planner.control import Control, Controller
from planner.plan import PATH_POINTS, WAITING_DISTANCE_M, WAYPOINTS, Plan, Signal

TWO_WAY = Lane(left=Beside.ONCOMING)
STRAIGHT = np.outer(np.arange(200.0), (1, 0, 0))


def right_turn(radius_m):
    angles = np.linspace(0, math.pi / 2, 12)
    arc = np.stack([20 + radius_m * np.sin(angles), radius_m * (1 - np.cos(angles)), 0 * angles], 1)
    return np.vstack([STRAIGHT[:20], arc, arc[-1] + STRAIGHT[1:, [1, 0, 2]]])


class Trace(NamedTuple):
    along_m: np.ndarray
    offset_m: np.ndarray
    speed_mps: np.ndarray
    throttle: np.ndarray
    steer: np.ndarray
    brake: np.ndarray
    reverse: np.ndarray


def perform(
    route_m=STRAIGHT, speed_mps=0.0, offset_m=0.0, stop_at_m=math.inf, seconds=10, others=()
):
    line = RouteLine(route_m, [RoadOption.LANEFOLLOW] * len(route_m), lambda _: TWO_WAY)
    expert, controller, chassis, pose, rows = (
        Expert(line, 8.0),
        Controller(),
        Chassis(2.84),
        Pose(0.0, offset_m),
        [],
    )
    drivetrain, right_mps = Drivetrain(), 0.0
    drivetrain.roll_at(speed_mps)
    light = StopLine(stop_at_m + WAITING_DISTANCE_M[Signal.RED], Signal.RED)
    for tick in range(20 * seconds):
        velocity_mps = tuple((pose.rotation @ (speed_mps, right_mps)).tolist())
        ego = Body(0, "vehicle", pose, 0.7, (2.45, 0.92, 0.75), velocity_mps)
        plan, along_m, *_ = expert.decide(Snapshot(ego, list(others), [light]))
        if tick % 5 == 0:
            controller.follow(plan, pose, tick / 20)
        control = controller.step(pose, speed_mps, tick / 20)
        rows.append((along_m, math.dist(pose[:2], line.at(along_m)), speed_mps, *control))
        speed_mps = drivetrain.next_speed_mps(speed_mps, VehicleControl(**control._asdict()), 0.05)
        turned_rad, right_mps = chassis.turn(control.steer, speed_mps, right_mps, 0.05)
        pose = pose._replace(yaw_rad=pose.yaw_rad + turned_rad)
        pose = Pose(*pose.to_parent(0.05 * np.array([speed_mps, right_mps])), pose.yaw_rad)
    return Trace(*np.array(rows).T)


MANOEUVRES = {
    "pull away": (
        {},
        lambda t: t.speed_mps[90] > 7.5 and t.speed_mps.max() < 8.3 and not t.brake.any(),
    ),
    "stop at a line": (
        {"speed_mps": 8.0, "stop_at_m": 30.0},
        lambda t: abs(t.along_m[-1] - 30) < 0.5 and t.speed_mps[-1] == 0 and t.brake[-1] > 0,
    ),
    "slow to a stop without locking the wheels and setting off again": (
        {"speed_mps": 8.0, "stop_at_m": 30.0},
        lambda t: np.diff(t.speed_mps[t.speed_mps < 4]).max() < 0.01,
    ),
    "stop in an emergency": (
        {"speed_mps": 8.0, "stop_at_m": 1.0},
        lambda t: t.along_m[-1] < 5.5,
    ),
    "stand beside the path with zero throttle and no steering": (
        {"offset_m": 1.0, "stop_at_m": 0.0},
        lambda t: not t.throttle.any() and not t.steer.any() and t.brake.all(),
    ),
    "keep standing after a drive": (
        {"stop_at_m": 15.0, "seconds": 12},
        lambda t: t.along_m[-1] > 14 and not t.throttle[-80:].any() and not t.steer[-80:].any(),
    ),
    "take a tight turn": (
        {"route_m": right_turn(6.0), "speed_mps": 8.0},
        lambda t: t.offset_m.max() < 0.45 and t.along_m[-1] > 50 and t.steer.max() > 0.3,
    ),
    "back away from a barrier, and go round it": (
        {"others": [Body(1, "static", Pose(4.0, 0.0), 1.0, (1.0, 1.4, 1.0))], "seconds": 16},
        lambda t: (
            t.reverse.any()
            and t.speed_mps.min() < -1.5
            and t.offset_m[(t.along_m > 2) & (t.along_m < 6)].min() > 1.4 + 0.92
            and t.along_m[-1] > 30
        ),
    ),
    "rejoin the lane": (
        {"offset_m": 1.5, "speed_mps": 8.0},
        lambda t: t.offset_m[60:].max() < 0.1 and t.steer[0] < 0,
    ),
}


@pytest.mark.parametrize("name", MANOEUVRES)
def test_manoeuvre(name):
    start, succeeded = MANOEUVRES[name]
    assert succeeded(perform(**start))


def one_step(waypoints_m):
    controller = Controller()
    controller.follow(Plan(waypoints_m, STRAIGHT[1 : PATH_POINTS + 1, :2]), Pose(), 0.0)
    return controller.step(Pose(), 0.0, 0.0)


def test_jitter_in_a_standing_plan_is_not_speed():
    control = one_step(np.random.default_rng(0).normal(0, 0.02, (WAYPOINTS, 2)))
    assert (control.throttle, control.steer) == (0, 0)


def test_a_plan_that_is_not_finite_means_full_brake():
    assert one_step(np.full((WAYPOINTS, 2), np.nan)) == Control(brake=1.0)
