import math

import numpy as np
import pytest

from data_collection.expert.planning import Expert
from data_collection.expert.route import RouteLine
from data_collection.expert.snapshot import Body, Snapshot, StopLine
from planner.frames import Pose
from planner.plan import Signal
from planner.target_points import RoadOption

CAR, PERSON = (2.45, 0.92, 0.75), (0.2, 0.2, 0.9)
ROAD_M = np.outer(np.arange(200.0), (1, 0, 0))


def expert():
    return Expert(RouteLine(ROAD_M, [RoadOption.LANEFOLLOW] * len(ROAD_M)))


def body(kind, x_m, y_m, velocity_mps=(0.0, 0.0), size=CAR, z_m=0.7, **more):
    yaw_rad = math.atan2(velocity_mps[1], velocity_mps[0])
    return Body(1, kind, Pose(x_m, y_m, yaw_rad), z_m, size, velocity_mps, **more)


def reach_m(driver, others=(), lines=(), speed_mps=8.0, x_m=0.0):
    """How far the expert plans to drive in four seconds."""
    ego = body("vehicle", x_m, 0, (speed_mps, 0))
    return driver.decide(Snapshot(ego, list(others), list(lines), 8.0)).plan.travelled_m[-1]


@pytest.mark.parametrize(
    "other",
    [
        body("vehicle", 15, -3.5, (-8, 0)),
        body("vehicle", -6, 0, (9, 0)),
        body("vehicle", 15, 0, z_m=8.0),
        body("walker", 15, 4, size=PERSON),
        body("walker", 15, 3, (0, 2), PERSON),
        body("static", 15, 0, size=(0.9, 0.7, 0.03)),
    ],
    ids=["oncoming", "following", "on a bridge", "on the sidewalk", "walking away", "debris"],
)
def test_it_keeps_its_speed_past(other):
    assert reach_m(expert(), [other]) == pytest.approx(32)


@pytest.mark.parametrize(
    ("other", "nearest_edge_m"),
    [
        (body("vehicle", 22, 0), 19.55),
        (body("static", 20, 0.5, size=(0.2, 0.2, 0.3)), 19.8),
        (body("walker", 18, 4.5, (0, -2), PERSON), 17.8),
        (body("vehicle", 20, -14, (0, 6)), 19.08),
    ],
    ids=["a standing car", "a cone", "a walker stepping out", "cross traffic"],
)
def test_it_stops_short_of(other, nearest_edge_m):
    assert 2.9 < nearest_edge_m - (reach_m(expert(), [other]) + CAR[0]) < 4.5


def test_it_falls_back_from_a_slower_leader_without_stopping():
    assert 12 < reach_m(expert(), [body("vehicle", 12, 0, (4, 0))]) < 16 + 12 - 2 * CAR[0] - 3


@pytest.mark.parametrize(
    ("signal", "line_m", "expected_m"),
    [
        (Signal.RED, 20, 14.5),
        (Signal.GREEN, 20, 32),
        (Signal.YELLOW, 20, 14.5),
        (Signal.YELLOW, 8, 32),
    ],
)
def test_lights(signal, line_m, expected_m):
    assert reach_m(expert(), lines=[StopLine(line_m, signal)]) == pytest.approx(expected_m, abs=0.1)


def test_only_a_full_stop_at_the_sign_releases_it():
    driver, sign = expert(), [StopLine(12.0, Signal.STOP_SIGN)]
    assert reach_m(driver, lines=sign, speed_mps=0.0) < 7.8  # stopping early does not count
    assert reach_m(driver, lines=sign, speed_mps=0.5, x_m=7.6) < 0.2
    assert reach_m(driver, lines=sign, speed_mps=0.0, x_m=7.7) > 10
    assert reach_m(driver, lines=sign, speed_mps=2.0, x_m=8.5) > 10


def test_a_lane_change_is_smooth_and_waits_for_a_car_alongside():
    points_m = np.vstack([ROAD_M[:21], ROAD_M[25:] + (0, 3.5, 0)])
    options = [RoadOption.LANEFOLLOW] * len(points_m)
    options[20:22] = [RoadOption.CHANGELANERIGHT] * 2
    line = RouteLine(points_m, options)
    assert np.abs(line.yaws_rad).max() < 0.35
    assert reach_m(Expert(line)) > 25
    assert reach_m(Expert(line), [body("vehicle", -1, 3.5, (8, 0))]) < 16
