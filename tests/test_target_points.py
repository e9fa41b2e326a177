import numpy as np
import pytest

from pilot_core.frames import Pose
from pilot_core.road_options import RoadOption
from planner.target_points import TargetTracker, thin

FOLLOW, LEFT, CHANGE = RoadOption.LANEFOLLOW, RoadOption.LEFT, RoadOption.CHANGELANERIGHT


def straight(length_m):
    return np.outer(np.arange(length_m + 1.0), (1, 0, 0))


def test_thinning_keeps_ends_commands_lane_changes_and_long_gaps():
    options = [FOLLOW] * 10 + [LEFT] * 10 + [FOLLOW] * 70 + [CHANGE] * 2 + [FOLLOW] * 9
    assert thin(straight(100), options, 50) == [0, 10, 20, 72, 90, 91, 100]


def test_a_target_stays_put_until_the_car_is_within_the_switching_radius():
    tracker = TargetTracker(straight(200), [FOLLOW] * 100 + [LEFT] * 20 + [FOLLOW] * 81, 200)
    seen = {}
    for x_m in np.arange(0, 200, 0.5):
        targets = tracker.update(Pose(x_m, 0, 0))
        seen.setdefault((*(targets.points_m[:, 0] + x_m), *targets[1:]), x_m)
    assert seen == {
        (100, 120, FOLLOW, LEFT): 0,
        (120, 200, LEFT, FOLLOW): 92.5,
        (200, 200, FOLLOW, FOLLOW): 112.5,
    }


def test_targets_are_in_the_ego_frame():
    targets = TargetTracker(straight(30), [FOLLOW] * 31, 50).update(Pose(0, 2, np.pi / 2))
    assert targets.points_m[0] == pytest.approx((-2, -30))
